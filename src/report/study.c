/* From a study to its result folder. */
#include "report/report.h"
#include "report/rows.h"

evoke_status study_write_inputs(const struct study *study, const result_folder *folder,
                                evoke_error *error)
{
    for (size_t i = 0; i < study->inputs.count; i++) {
        const file_content *content = &study->inputs.items[i].model.content;
        TRY(folder_add(folder, study->inputs.items[i].copy,
                       &(text_buffer){study->pool, (char *)content->bytes, content->size, 0},
                       error));
    }
    return EVOKE_OK;
}

/* A model's own trials may be over in seconds, long before the vessels have answered. */
static evoke_status report_short_bold(const struct study *study, const group_results *results,
                                      name_list *findings, evoke_error *error)
{
    enum { SECONDS_TO_PEAK = 10 };
    const double seconds = (double)results->tallies[SIGNAL_BOLD][0].count * study->lfp.step_seconds;
    if (seconds > 0 && seconds < SECONDS_TO_PEAK)
        APPEND(*findings, study->pool,
               pool_format(study->pool,
                           "The signal ends after %s s, before BOLD has peaked; play for longer, "
                           "or add --set timing.after_s=20.",
                           format_number(study->pool, seconds, 2)));
    return EVOKE_OK;
}

static evoke_status report_assumption(const struct study *study, name_list *findings,
                                      evoke_error *error)
{
    const evoke_settings *first = &group_model(study->groups.items)->settings;
    bool differ = false;
    for (size_t g = 1; g < study->groups.count; g++) {
        const evoke_settings *own = &group_model(&study->groups.items[g])->settings;
        differ |= own->sensitivity != first->sensitivity ||
                  own->reward_sensitivity != first->reward_sensitivity;
    }
    if (differ && (study->circuit.balloons.count || study->circuit.eeg.present))
        APPEND(*findings, study->pool,
               "A blunted response to reward follows from the groups' assumed sensitivities; it is "
               "not a finding.");
    return EVOKE_OK;
}

/* {group: {person: {run: file}}}, from which an export takes its BIDS entities; or null. */
static node *name_scans(const struct study *study)
{
    memory_pool *pool = study->pool;
    node *groups = NULL;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        node *people = NULL;
        for (size_t i = 0; i < group->people.count; i++) {
            const evoke_behaviour *own = group->people.items[i].behaviour;
            node *runs = NULL;
            for (const evoke_run *run = own->runs; run < own->runs + own->run_count; run++) {
                if (!run->file)
                    continue;
                groups = groups ? groups : node_new(pool, NODE_MAP);
                people =
                    people ? people : node_put(pool, groups, group->name, node_new(pool, NODE_MAP));
                runs = runs ? runs
                            : node_put(pool, people, group->people.items[i].name,
                                       node_new(pool, NODE_MAP));
                node_put(pool, runs, run->name, node_of_text(pool, run->file));
            }
        }
    }
    return groups;
}

evoke_status study_begin_result(struct study *study, result_writer *result, evoke_error *error)
{
    *result = (result_writer){.job = study->job,
                              .name = study->name,
                              .settings = study->root,
                              .scans = name_scans(study),
                              .drawn = study_draws_updates(study),
                              .identity = study->identity};
    for (size_t i = 0; i < study->renamed.count; i++)
        study->renamed.items[i].written->text = study->renamed.items[i].path;
    TRY(study_check_idle(study, error));
    if (!study->has_lfp && node_find(study->root, "bold")) {
        listener_notice(study->job->listener, "There will be no BOLD, since the LFP is off.");
        node_remove(study->root, "bold"); /* or a repeat would turn both on */
    }
    TRY(result_begin(result, error));
    readings_tell(study->job, study->readings.items, study->readings.count, false);
    if (study->groups.items->chooser.kind == EVOKE_IN_TRIALS)
        model_tell_scheme(study->pool, study->groups.items->trials, study->job->listener);
    if (study->shrunk_towards)
        listener_notice(study->job->listener,
                        "%s For groups and scores, give the single fits, participants/MODEL.tsv.",
                        study_why_untested(study));
    if (result->drawn)
        listener_notice(study->job->listener, "%s", DRAWN_UPDATES);
    return EVOKE_OK;
}

evoke_status study_play_into(struct study *study, size_t first, size_t end,
                             const result_folder *folder, group_results **results,
                             evoke_error *error)
{
    row_writer writer = {.folder = folder};
    const study_observer observer = rows_observer(&writer);
    if (study->keep & KEEP_TRACES)
        TRY(study_tune_electrode(study, error));
    return study_simulate(study, first, end, &observer, results, error);
}

evoke_status study_conclude(const struct study *study, const group_results *results,
                            result_writer *result, evoke_error *error)
{
    name_list findings = {0};
    TRY(study_report(study, results, result->folder, error));
    TRY(circuit_report(study, results, result->folder, error));
    TRY(study_compare(study, results, result->folder, &findings, error));
    if (study->has_bold)
        TRY(report_short_bold(study, results, &findings, error));
    TRY(report_assumption(study, &findings, error));
    TRY(regressors_conclude(study, results, &findings, error));
    TRY(readings_write(study->readings.items, study->readings.count, result->folder, error));
    TRY(study_write_methods(study, result->folder, error));
    TRY(study_write_inputs(study, result->folder, error));
    result->groups = study_groups_as_used(study);
    result_time(result, "statistics");
    return result_finish(result, &findings, error);
}
