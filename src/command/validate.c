/* `evoke validate`: what a model's signals add to simpler accounts of a recording. */
#include "base/numbers.h"
#include "report/ladder.h"
#include "report/report.h"

static evoke_status read_rival_rates(memory_pool *pool, node *own, number_list *rates,
                                     evoke_error *error)
{
    enum { MOST_RATES = 12 };
    static const double usual[] = {0.05, 0.15, 0.3, 0.6, 1};
    node *written = node_find(own, "rival_rate");
    if (!written) {
        written = node_put(pool, own, "rival_rate", node_new(pool, NODE_LIST));
        for (size_t i = 0; i < COUNT_OF(usual); i++)
            node_append(pool, written, node_of_number(pool, usual[i]));
        TRY(pool_check(pool, error));
    }
    if (node_count(written) > MOST_RATES)
        return REFUSE_AT(written, error, "give up to %d rates", MOST_RATES);
    for (size_t i = 0; i < larger(node_count(written), 1); i++) {
        double rate = 0;
        TRY(node_number(node_count(written) ? node_at(written, i) : written, 0.001, 1, &rate,
                        error));
        APPEND(*rates, pool, rate);
    }
    return EVOKE_OK;
}

static evoke_status read_options(command_job *job, node *own, struct validation *all,
                                 name_list *wanted, name_list *series, evoke_error *error)
{
    section keys = {.pool = job->pool, .map = own};
    TRY(command_apply_option(job, "signal", true, own, "signal", error));
    TRY(command_apply_option(job, "series", false, own, "series", error));
    TRY(command_apply_option(job, "epoch", false, own, "epoch", error));
    TRY(command_apply_option(job, "rival-rate", true, own, "rival_rate", error));
    TRY(command_apply_option(job, "permutations", false, own, "permutations", error));
    if (section_get(&keys, "signal"))
        TRY(node_names(job->pool, section_get(&keys, "signal"), wanted, error));
    if (section_get(&keys, "series"))
        TRY(node_names(job->pool, section_get(&keys, "series"), series, error));
    all->of_series = series->count > 0;
    if (!all->of_series && wanted->count == 0)
        return REFUSE(
            error,
            "give what was recorded: --signal COLUMN of the events, or --series FILE... with --tr");
    if (section_get(&keys, "epoch") && all->of_series)
        return REFUSE(error,
                      "--epoch is for amplitudes; a series has every epoch at its own onset");
    if (section_get(&keys, "epoch"))
        TRY(section_whole(&keys, "epoch", 1, 256, &all->epoch, error));
    if (section_get(&keys, "permutations"))
        TRY(section_whole(&keys, "permutations", 99, 10000000, &all->permutations, error));
    return read_rival_rates(job->pool, own, &all->rival_rates, error);
}

/* Only the paper's signals are wanted of the pipeline, and its BOLD only beside scans. */
static evoke_status set_signals(command_job *job, struct study *study, bool of_series,
                                evoke_error *error)
{
    static const char *const unused[] = {"regions",    "conditions", "eeg",  "measures", "scanner",
                                         "electrode",  "statistics", "keep", "power",    "design",
                                         "population", "bold",       "scan"};
    const size_t count = COUNT_OF(unused) - (of_series ? 2 : 0);
    if (!of_series && (section_get(&job->options, "tr") || section_get(&job->options, "sidecar") ||
                       section_get(&job->options, "slice-time-ref")))
        return REFUSE(error, "--tr, --sidecar and --slice-time-ref are for --series");
    for (size_t i = 0; i < count; i++) {
        TRY(command_refuse_idle(job->pool, study->root, unused[i],
                                "this validation does not use it", error));
        node_remove(study->root, unused[i]);
    }
    if (!node_find(study->root, "lfp"))
        node_put(job->pool, study->root, "lfp", node_new(job->pool, NODE_MAP));
    if (!of_series)
        return EVOKE_OK;
    TRY(study_apply_scan(job, study, error));
    if (!node_find(study->root, "scan"))
        return REFUSE(error, "--series needs the time between scans; give --tr or --sidecar");
    if (!node_find(study->root, "bold"))
        node_put(job->pool, study->root, "bold", node_new(job->pool, NODE_MAP));
    node_remove(node_find(study->root, "scan"), "scans");
    return node_put_path(job->pool, study->root, "timing.after_s",
                         node_of_number(job->pool, EVOKE_HRF_SECONDS), error);
}

static evoke_status validate_work(command_job *job, evoke_error *error)
{
    memory_pool *pool = job->pool;
    struct study study;
    struct validation all = {.study = &study, .left_out.pool = pool};
    node *own = node_new(pool, NODE_MAP);
    name_list wanted = {0}, series = {0}, findings = {0};
    const char *input = NULL;
    bool dry_run = false;
    TRY(pool_check(pool, error));
    TRY(command_input(job, "a model or a pipeline", &input, error));
    TRY(study_load_recorded(job, input, true, &study, error));
    TRY(read_options(job, own, &all, &wanted, &series, error));
    TRY(set_signals(job, &study, all.of_series, error));
    TRY(command_apply_option(job, "seed", false, study.root, "seed", error));
    TRY(section_flag(&job->options, "dry-run", &dry_run, error));
    TRY(section_close(&job->options, error));
    study.name = pool_format(pool, "%s-validated", study.name);
    study.validation = &all;
    TRY(study_read(&study, error));
    if (all.epoch > (study_in_episodes(&study) ? 1 : group_model(study.groups.items)->shape.epochs))
        return REFUSE(error, "--epoch is %zu, and a trial of this model has no such epoch",
                      all.epoch);
    TRY(validation_load(&all, &wanted, &series, &study.identity, error));
    if (dry_run) {
        readings_tell(job, study.readings.items, study.readings.count, true);
        return EVOKE_OK;
    }
    if (all.permutations == 0) /* enough that the least p outlasts its correction */
        all.permutations =
            smaller(larger(10000, 100 * all.signals.count * SUMS_OF_SIGNAL), 200000) - 1;
    study.measure = validation_reduce;
    node_put(pool, own, "permutations", node_of_number(pool, (double)all.permutations));
    node_put(pool, study.root, "validate", own);

    result_writer result;
    group_results *results = NULL;
    TRY(study_begin_result(&study, &result, error));
    TRY(study_simulate(&study, 0, study.agents, NULL, &results, error));
    result_time(&result, "simulation");
    TRY(ladder_report(&all, result.folder, &findings, error));
    TRY(slopes_report(&all, result.folder, &findings, error));
    TRY(ladder_write_methods(&all, result.folder, error));
    TRY(readings_write(study.readings.items, study.readings.count, result.folder, error));
    TRY(study_write_inputs(&study, result.folder, error));
    result_time(&result, "statistics");
    return result_finish(&result, &findings, error);
}

evoke_status evoke_command_validate(const evoke_request *request, evoke_error *error)
{
    return command_perform(validate_work, request, error);
}
