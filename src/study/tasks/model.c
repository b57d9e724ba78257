/* task: {type: model}, a model file that plays in its own world. */
#include "base/numbers.h"
#include "study/tasks/tasks.h"

#include <string.h>

/* Reads each file once, however many groups use it. */
static evoke_status load(struct study *study, section *task, const model_file **file,
                         evoke_error *error)
{
    memory_pool *pool = study->pool;
    node *written = NULL;
    const char *name = NULL, *variable = NULL;
    TRY(section_text(task, "variable", &variable, error));
    TRY(section_require(task, "file", &written, error));
    TRY(node_text(written, &name, error));
    const char *key = pool_format(pool, "%s\n%s", name, variable ? variable : "");
    size_t found = 0;
    while (found < study->inputs.count && strcmp(study->inputs.items[found].written, key) != 0)
        found++;
    if (found == study->inputs.count) {
        study_input input = {.written = key};
        file_content content;
        TRY(node_place(file_read_or_shipped(pool, study->folder, name, &content, error), written,
                       error));
        TRY(model_file_read(pool, content, variable, study->job->listener, &input.model, error));
        const char *extension = mat_recognise(content)    ? "mat"
                                : json_recognise(content) ? "json"
                                                          : "yaml";
        input.copy = pool_format(pool, "inputs/model-%zu.%s", found + 1, extension);
        TRY(document_spell(pool, &input.model.content, error));
        study->identity = folder_identify_file(study->identity, input.model.content);
        APPEND(study->inputs, pool, input);
    }
    APPEND(study->renamed, pool, (study_renaming){written, study->inputs.items[found].copy});
    *file = &study->inputs.items[found].model;
    return EVOKE_OK;
}

/* A trial whose actions are given is a record of one play. Simulated agents keep its starting
 * states and make their own choices; otherwise every group would do the same. */
static evoke_status release(memory_pool *pool, evoke_trial *trial, bool *released,
                            evoke_error *error)
{
    const evoke_shape *shape = &trial->model->shape;
    if (!trial->actions || shape->policies == 1)
        return EVOKE_OK;
    *released = true;
    trial->actions = trial->outcomes = NULL;
    if (trial->runs) { /* each keeps its own model */
        evoke_trial *runs;
        ALLOCATE(runs, pool, shape->epochs);
        for (size_t t = 0; t < shape->epochs; t++)
            runs[t].model = trial->runs[t].model;
        trial->runs = runs;
    }
    if (!trial->states)
        return EVOKE_OK;
    int *states;
    ALLOCATE(states, pool, shape->epochs * shape->factors);
    for (size_t i = 0; i < shape->epochs * shape->factors; i++)
        states[i] = i < shape->factors ? trial->states[i] : EVOKE_DRAW;
    trial->states = states;
    return EVOKE_OK;
}

static evoke_status read_model(struct study *study, study_group *group, section *task,
                               section *agent, evoke_error *error)
{
    (void)agent;
    const model_file *file = NULL;
    bool replay = false, released = false;
    TRY(load(study, task, &file, error));
    group->chooser.length = file->usual_trials;
    if (section_get(task, "trials") ||
        !(study_any_group_gives(group, "file") || study_any_group_gives(group, "variable")))
        TRY(section_whole(task, "trials", 1, MOST_TRIALS, &group->chooser.length, error));
    TRY(section_flag(task, "replay", &replay, error));
    group->file = *file;
    TRY(model_file_trials(study->pool, file, file->trial_count, &group->trials, error));
    group->chooser.trials = group->trials;
    group->chooser.trial_count = file->trial_count;
    for (size_t i = 0; !replay && i < file->trial_count; i++)
        TRY(release(study->pool, &group->trials[i], &released, error));
    if (released && study->groups.count == 0 && !node_find(study->root, "recordings"))
        listener_notice(study->job->listener,
                        "%s records actions; agents start where it did and choose their own "
                        "(task.replay: true follows it).",
                        file->content.name);

    const evoke_model *model = group_model(group);
    group->own_rewards = section_get(task, "rewards");
    TRY(model_read_parts(study->pool, section_get(task, "rewards"), model, EVOKE_C, ARRAY_VALUES,
                         group->rewards, error));
    for (size_t g = 0; g < model->shape.modalities; g++) {
        const double *rewards = group->own_rewards ? group->rewards[g] : model->arrays[EVOKE_C][g];
        for (size_t i = 1; rewards && i < evoke_shape_size(&model->shape, EVOKE_C, g); i++)
            group->rewarded |= rewards[i] != rewards[0];
    }
    return EVOKE_OK;
}

/* By the file's own preferences, so that every group is scored alike. */
static void pay_outcomes(const study_group *group, evoke_behaviour *played)
{
    double *paid = evoke_behaviour_extra(played, "reward");
    for (size_t step = 0; step < played->steps; step++) {
        const evoke_model *model =
            group->file.trials[smaller(played->trial[step], group->file.trial_count - 1)].model;
        const double *const *rewards = group->own_rewards ? group->rewards : model->arrays[EVOKE_C];
        const int *outcomes = played->outcomes + step * played->modalities;
        paid[step] = 0;
        for (size_t g = 0; g < played->modalities; g++)
            if (rewards[g] && outcomes[g] >= 0)
                paid[step] += rewards[g][played->epoch[step] * model->shape.outcomes[g] +
                                         (size_t)outcomes[g]];
    }
}

const task_type task_model = {.name = "model", .read = read_model, .pay = pay_outcomes};
