/* From a file and the command line to the tree of a pipeline. */
#include "io/result_file.h"
#include "study/study.h"

#include <string.h>

static evoke_status apply_scheme(command_job *job, node *root, evoke_error *error)
{
    TRY(command_apply_option(job, "solver", false, root, "agent.solver", error));
    return command_apply_option(job, "scheme", false, root, "agent.scheme", error);
}

evoke_status study_load(command_job *job, const char *input, struct study *loaded,
                        evoke_error *error)
{
    memory_pool *pool = job->pool;
    file_content file;
    node *root = NULL;
    TRY(file_read_or_shipped(pool, ".", input, &file, error));
    if (mat_recognise(file))
        return REFUSE(error,
                      "%s is a model; solve it with `evoke solve`, or name it in a pipeline as "
                      "task: {type: model, file: ...}",
                      input);
    TRY(document_read(pool, file, false, &root, error));
    if (root->kind != NODE_MAP)
        return REFUSE_AT(root, error,
                         "this is not a pipeline; `evoke new anhedonia` prints one to start from");
    if (node_find(root, "factors") || node_get(root, "model"))
        return REFUSE_AT(root, error,
                         "this is a model; solve it with `evoke solve`, or name it in a pipeline "
                         "as task: {type: model, file: ...}");
    TRY(result_check_format(root, error));
    /* A stored run that does not say is from when groups always shared their draws. */
    if (node_get(root, "format") && node_get(root, "record") && !node_find(root, "shared_draws"))
        node_put(pool, root, "shared_draws", node_of_flag(pool, true));
    node_remove(root, "format");
    node_remove(root, "record");
    *loaded = (struct study){.pool = pool,
                             .job = job,
                             .root = root,
                             .name = strcmp(input, "-") == 0 ? "result" : path_stem(pool, input),
                             .folder = path_folder(pool, input)};
    TRY(command_apply_sets(job, root, "", error));
    return apply_scheme(job, root, error);
}

static evoke_status is_pipeline(command_job *job, const char *input, bool *pipeline,
                                evoke_error *error)
{
    file_content file;
    node *root = NULL;
    *pipeline = false;
    TRY(file_read_or_shipped(job->pool, ".", input, &file, error));
    if (mat_recognise(file))
        return EVOKE_OK;
    TRY(document_read(job->pool, file, true, &root, error));
    *pipeline = !node_find(root, "factors") && !node_get(root, "model");
    return EVOKE_OK;
}

static evoke_status put_text(struct study *study, const char *path, const char *text,
                             evoke_error *error)
{
    return node_put_path(study->pool, study->root, path, node_of_text(study->pool, text), error);
}

/* A pipeline round a bare model, or round a folder of structs that each bring their own. */
static evoke_status wrap_model(command_job *job, const char *input, struct study *study,
                               evoke_error *error)
{
    memory_pool *pool = job->pool;
    *study = (struct study){.pool = pool,
                            .job = job,
                            .root = node_new(pool, NODE_MAP),
                            .name = path_stem(pool, path_absolute(pool, input)),
                            .folder = "."};
    TRY(pool_check(pool, error));
    TRY(command_apply_option(job, "variable", false, study->root, "task.variable", error));
    if (!file_is_folder(input))
        return put_text(study, "task.file", input, error);
    name_list files;
    TRY(recordings_list(pool, input, false, &files, error));
    if (!text_ends_with(files.items[0], ".mat") || section_get(&job->options, "events"))
        return REFUSE(error, "a folder in place of the model must hold one SPM struct for each "
                             "person, and then takes no --events");
    TRY(put_text(study, "task.file", files.items[0], error));
    TRY(put_text(study, "recordings.events", input, error));
    return node_put_path(pool, study->root, "recordings.own_models", node_of_flag(pool, true),
                         error);
}

/* A pipeline's "choices" have no table of participants, so with one they become its recordings. */
static evoke_status move_choices(struct study *study, node *task, evoke_error *error)
{
    node *people = node_new(study->pool, NODE_MAP);
    TRY(pool_check(study->pool, error));
    layout_inherit(study->pool, people, task);
    for (size_t i = 0; i < node_count(people); i++)
        node_remove(task, node_at(people, i)->key);
    node_put(study->pool, people, "events", node_copy(study->pool, node_find(task, "choices")));
    node_remove(task, "choices");
    return node_put_path(study->pool, study->root, "recordings", people, error);
}

static evoke_status apply_people(command_job *job, bool cards, struct study *study,
                                 evoke_error *error)
{
    node *task = node_find(study->root, "task");
    if (cards && node_find(task, "choices") && section_get(&job->options, "participants"))
        TRY(move_choices(study, task, error));
    const bool own = cards && node_find(task, "choices");
    TRY(command_apply_paths(job, "events", study->folder, study->root,
                            own ? "task.choices" : "recordings.events", error));
    TRY(command_apply_paths(job, "participants", study->folder, study->root,
                            "recordings.participants", error));
    TRY(command_apply_option(job, "by", false, study->root, "recordings.by", error));
    TRY(layout_apply_options(job, study->root, own ? "task." : "recordings.", error));
    if (!own && !node_find(node_find(study->root, "recordings"), "events"))
        return REFUSE(error, "give the recordings with --events FILE...");
    if (!cards)
        return EVOKE_OK;
    TRY(command_apply_paths(job, "parameters", study->folder, study->root, "agent.parameters",
                            error));
    return command_apply_option(job, "payscale", false, study->root, "task.payscale", error);
}

evoke_status study_load_recorded(command_job *job, const char *input, bool takes_cards,
                                 struct study *study, evoke_error *error)
{
    bool pipeline = false;
    study->root = NULL;
    if (takes_cards)
        TRY(study_wrap_rule(job, input, study, error));
    if (!study->root && !file_is_folder(input))
        TRY(is_pipeline(job, input, &pipeline, error));
    if (!study->root)
        TRY(pipeline ? study_load(job, input, study, error) : wrap_model(job, input, study, error));
    const bool cards = study_task_is(study, "igt") || study_task_is(study, "bandit");
    if (cards && !takes_cards)
        return REFUSE(error,
                      "%s has a choice model as its player; fit that by name, as in --model aif",
                      input);
    if (takes_cards && !cards &&
        (section_get(&job->options, "parameters") || section_get(&job->options, "payscale")))
        return REFUSE(error, "--parameters and --payscale are for a choice model, such as rw; a "
                             "model file takes people's settings from --participants");
    TRY(apply_people(job, cards, study, error));
    /* These describe a simulation, and would cut a person's run short or repeat it. */
    static const char *const simulated[] = {"name", "agents", "sweep", "figures", "population"};
    for (size_t i = 0; i < COUNT_OF(simulated); i++)
        node_remove(study->root, simulated[i]);
    node_remove(node_find(study->root, "lfp"), "decisions");
    node_remove(node_find(study->root, "lfp"), "trials");
    TRY(command_apply_sets(job, study->root, "", error));
    node *people = node_find(study->root, "recordings");
    if (cards)
        TRY(study_follow_fit(study, people ? people : node_find(study->root, "task"), error));
    return apply_scheme(job, study->root, error);
}

evoke_status study_apply_scan(command_job *job, struct study *study, evoke_error *error)
{
    TRY(command_apply_option(job, "tr", false, study->root, "scan.tr", error));
    TRY(command_apply_option(job, "slice-time-ref", false, study->root, "scan.slice_time_ref",
                             error));
    TRY(command_apply_paths(job, "sidecar", study->folder, study->root, "scan.sidecar", error));
    return EVOKE_OK;
}
