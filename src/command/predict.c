/* `evoke predict`: a run whose agents are led through real people's recordings. */
#include "command/run.h"

/* Whoever has scalp EEG is shown the circuit's signals; others, those of beliefs. */
static evoke_status choose_panels(const struct study *study, evoke_error *error)
{
    memory_pool *pool = study->pool;
    const bool of_circuit = study->circuit.eeg.present;
    const char *const of_beliefs[] = {"erp", "bold", "amplitude", "design", "collinearity"},
                      *const of_events[] = {"evoked", "evoked_contrast", "topography", "brain",
                                            "design"};
    node *figures = node_find(study->root, "figures")
                        ? node_find(study->root, "figures")
                        : node_put(pool, study->root, "figures", node_new(pool, NODE_MAP));
    if (!node_is(figures, NODE_MAP) || node_find(figures, "panels"))
        return EVOKE_OK;
    node *list = node_put(pool, figures, "panels", node_new(pool, NODE_LIST));
    for (size_t i = 0; i < (study->scan.tr > 0 ? COUNT_OF(of_beliefs) : of_circuit ? 4 : 3); i++)
        node_append(pool, list, node_of_text(pool, (of_circuit ? of_events : of_beliefs)[i]));
    return pool_check(pool, error);
}

static evoke_status predict_work(command_job *job, evoke_error *error)
{
    enum { SECONDS_TO_SETTLE = 20 }; /* after the last event, if the number of scans is not given */
    memory_pool *pool = job->pool;
    const char *input = NULL;
    struct study study;
    TRY(command_input(job, "a model, a pipeline, or a folder of SPM structs", &input, error));
    TRY(study_load_recorded(job, input, true, &study, error));
    TRY(study_apply_scan(job, &study, error));
    TRY(command_apply_option(job, "scans", true, study.root, "scan.scans", error));
    TRY(command_apply_option(job, "seed", false, study.root, "seed", error));
    bool dry_run = false;
    TRY(section_flag(&job->options, "dry-run", &dry_run, error));
    TRY(section_close(&job->options, error));
    TRY(command_refuse_idle(pool, study.root, "power", "only `evoke power` reads it", error));
    TRY(command_refuse_idle(pool, study.root, "design", "only `evoke design` reads it", error));
    const node *scan = node_find(study.root, "scan");
    const bool cards = study_task_is(&study, "igt") || study_task_is(&study, "bandit");
    /* Where there are no onsets, responses to choices made back to back would run together. */
    if (cards && !scan && !node_find(study.root, "timing")) {
        TRY(node_put_path(pool, study.root, "timing.between_decisions_s", node_of_number(pool, 1),
                          error));
        TRY(node_put_path(pool, study.root, "timing.between_episodes_s", node_of_number(pool, 3),
                          error));
    }
    if ((scan || cards) && !node_find(scan, "scans") &&
        !node_find(node_find(study.root, "timing"), "after_s"))
        TRY(node_put_path(pool, study.root, "timing.after_s",
                          node_of_number(pool, SECONDS_TO_SETTLE), error));
    for (size_t i = 0; i < 2; i++)
        if (!node_find(study.root, i ? "bold" : "lfp"))
            node_put(pool, study.root, i ? "bold" : "lfp", node_new(pool, NODE_MAP));
    study.name = pool_format(pool, "%s-predicted", study.name);
    TRY(study_read(&study, error));
    TRY(choose_panels(&study, error));
    if (!evoke_behaviour_is_timed(study.groups.items->people.items->behaviour))
        listener_notice(
            job->listener,
            "The recordings give no onsets, so trials follow the pipeline's timing, by default %s.",
            cards ? "with rests of 1 s within a trial and 3 s after it" : "back to back");
    return study_run(&study, dry_run, error);
}

evoke_status evoke_command_predict(const evoke_request *request, evoke_error *error)
{
    return command_perform(predict_work, request, error);
}
