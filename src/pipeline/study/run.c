/* `evoke run`: from a study to its result folder. */
#include "pipeline/export/export.h"
#include "pipeline/result.h"
#include "pipeline/shard/shard.h"

#include <string.h>

evoke_status study_write_inputs(const study *whole, const result_folder *folder, evoke_error *error)
{
    for (size_t i = 0; i < whole->inputs.count; i++) {
        const file_content *content = &whole->inputs.items[i].model.content;
        TRY(folder_add(folder, whole->inputs.items[i].copy,
                       &(text_buffer){whole->pool, (char *)content->bytes, content->size, 0},
                       error));
    }
    return EVOKE_OK;
}

/* A --set of a shared value that every group replaces changes nothing. */
static void tell_overridden(const study *whole, const char *part)
{
    const node *shared = node_find(whole->root, part);
    for (size_t i = 0; i < node_count(shared); i++) {
        const node *value = node_at(shared, i);
        bool idle = value->kind == NODE_SCALAR && value->file && strcmp(value->file, "--set") == 0;
        for (size_t g = 0; g < whole->groups.count; g++)
            idle = idle && node_find(whole->groups.items[g].written, value->key);
        if (idle)
            listener_notice(whole->job->listener,
                            "%s.%s changes nothing, since every group has its own; set "
                            "groups.%s.%s instead.",
                            part, value->key, whole->groups.items[whole->groups.count - 1].name,
                            value->key);
    }
}

/* A model's own trials may be over in seconds, long before the vessels have answered. */
static evoke_status report_short_bold(const study *whole, const group_results *results,
                                      name_list *findings, evoke_error *error)
{
    enum { SECONDS_TO_PEAK = 10 };
    const double seconds = (double)results->tallies[SIGNAL_BOLD][0].count * whole->lfp.step_seconds;
    if (seconds > 0 && seconds < SECONDS_TO_PEAK)
        APPEND(*findings, whole->pool,
               pool_format(whole->pool,
                           "The signal ends after %s s, before BOLD has peaked; play for longer, "
                           "or add --set timing.after_s=20.",
                           text_figure(whole->pool, seconds, 2)));
    return EVOKE_OK;
}

evoke_status study_begin_result(study *whole, result_writer *result, evoke_error *error)
{
    *result = (result_writer){.job = whole->job,
                              .name = whole->name,
                              .settings = whole->root,
                              .identity = whole->identity};
    for (size_t i = 0; i < whole->renamed.count; i++)
        whole->renamed.items[i].written->text = whole->renamed.items[i].path;
    TRY(result_begin(result, error));
    tell_overridden(whole, "agent");
    tell_overridden(whole, "task");
    if (!whole->has_lfp && node_find(whole->root, "bold"))
        listener_notice(whole->job->listener, "There will be no BOLD: it needs `lfp: {}` too.");
    if (!whole->groups.items->task->episodic && whole->groups.items->task != &task_igt)
        model_tell_scheme(whole->pool, whole->groups.items->trials, whole->job->listener);
    return EVOKE_OK;
}

evoke_status study_conclude(const study *whole, const group_results *results, result_writer *result,
                            evoke_error *error)
{
    name_list findings = {0};
    TRY(study_report(whole, results, result->folder, error));
    TRY(study_compare(whole, results, result->folder, &findings, error));
    if (whole->has_bold)
        TRY(report_short_bold(whole, results, &findings, error));
    if (whole->tr > 0 && (whole->keep & KEEP_EPOCHS) && (whole->keep & KEEP_TRACES))
        TRY(design_report(whole->job, whole->root, result->folder, &findings, error));
    TRY(study_write_methods(whole, result->folder, error));
    TRY(study_write_inputs(whole, result->folder, error));
    result->groups = study_groups_as_used(whole);
    result_time(result, "statistics");
    return result_finish(result, &findings, error);
}

evoke_status study_run(study *whole, evoke_error *error)
{
    result_writer result;
    TRY(study_begin_result(whole, &result, error));
    group_results *results = NULL;
    if (whole->keep & KEEP_TRACES)
        TRY(study_tune_electrode(whole, error));
    TRY(study_simulate(whole, result.folder, &results, error));
    result_time(&result, "simulation");
    return study_conclude(whole, results, &result, error);
}

static evoke_status run_work(command_job *job, evoke_error *error)
{
    const char *input = NULL;
    study whole;
    TRY(command_input(job, "a pipeline: a file, or a name that `evoke new` lists", &input, error));
    TRY(study_load(job, input, &whole, error));
    TRY(command_apply_option(job, "seed", false, whole.root, "seed", error));
    const node *shard = section_get(&job->options, "shard");
    TRY(section_close(&job->options, error));
    if (shard)
        return shard_run(&whole, shard, error);
    if (node_find(whole.root, "sweep"))
        return sweep_run(&whole, error);
    TRY(study_read(&whole, error));
    return study_run(&whole, error);
}

evoke_status evoke_command_run(const evoke_request *request, evoke_error *error)
{
    return command_perform(run_work, request, error);
}
