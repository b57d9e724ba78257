/* task: {type: model}, a model file that plays in its own world. */
#include "io/folder.h"
#include "pipeline/study/subject.h"

#include <string.h>

/* Reads each file once, however many groups use it. */
static evoke_status load(study *whole, section *task, const model_file **file, evoke_error *error)
{
    memory_pool *pool = whole->pool;
    node *written = NULL;
    const char *name = NULL, *variable = NULL;
    TRY(section_text(task, "variable", &variable, error));
    TRY(section_require(task, "file", &written, error));
    TRY(node_text(written, &name, error));
    const char *key = pool_format(pool, "%s\n%s", name, variable ? variable : "");
    size_t found = 0;
    while (found < whole->inputs.count && strcmp(whole->inputs.items[found].written, key) != 0)
        found++;
    if (found == whole->inputs.count) {
        study_input input = {.written = key};
        file_content content;
        TRY(node_place(file_read_or_shipped(pool, whole->folder, name, &content, error), written,
                       error));
        TRY(model_file_read(pool, content, variable, whole->job->listener, &input.model, error));
        const char *extension = mat_recognise(content)    ? "mat"
                                : json_recognise(content) ? "json"
                                                          : "yaml";
        input.copy = pool_format(pool, "inputs/model-%zu.%s", found + 1, extension);
        whole->identity = folder_identify(whole->identity, content.bytes, content.size);
        APPEND(whole->inputs, pool, input);
    }
    APPEND(whole->renamed, pool, (study_renaming){written, whole->inputs.items[found].copy});
    *file = &whole->inputs.items[found].model;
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
    trial->runs = NULL;
    if (!trial->states)
        return EVOKE_OK;
    int *states;
    ALLOCATE(states, pool, shape->epochs * shape->factors);
    for (size_t i = 0; i < shape->epochs * shape->factors; i++)
        states[i] = i < shape->factors ? trial->states[i] : EVOKE_DRAW;
    trial->states = states;
    return EVOKE_OK;
}

static evoke_status read_model(study *whole, study_group *group, section *task, section *agent,
                               evoke_error *error)
{
    (void)agent;
    const model_file *file = NULL;
    bool replay = false, released = false;
    TRY(load(whole, task, &file, error));
    group->trial_count = file->usual_trials;
    if (section_get(task, "trials") ||
        !(study_any_group_gives(group, "file") || study_any_group_gives(group, "variable")))
        TRY(section_whole(task, "trials", 1, MOST_TRIALS, &group->trial_count, error));
    TRY(section_flag(task, "replay", &replay, error));
    group->file = *file;
    TRY(model_file_trials(whole->pool, file, group->trial_count, &group->trials, error));
    for (size_t i = 0; !replay && i < group->trial_count; i++)
        TRY(release(whole->pool, &group->trials[i], &released, error));
    if (released && whole->groups.count == 0 && !node_find(whole->root, "recordings"))
        listener_notice(whole->job->listener,
                        "%s records actions; agents start where it did and choose their own "
                        "(task.replay: true follows it).",
                        file->content.name);

    const evoke_model *model = group_model(group);
    group->own_rewards = section_get(task, "rewards");
    TRY(model_read_parts(whole->pool, section_get(task, "rewards"), model, EVOKE_C, ARRAY_VALUES,
                         group->rewards, error));
    for (size_t g = 0; g < model->shape.modalities; g++) {
        const double *rewards = group->own_rewards ? group->rewards[g] : model->arrays[EVOKE_C][g];
        for (size_t i = 1; rewards && i < evoke_shape_size(&model->shape, EVOKE_C, g); i++)
            group->rewarded |= rewards[i] != rewards[0];
    }
    return EVOKE_OK;
}

static evoke_status start_model(subject *who, const evoke_seat *seat, evoke_player **player,
                                evoke_error *error)
{
    return evoke_player_of_trials(seat, who->trials, who->trial_count, player, error);
}

const task_type task_model = {.name = "model", .read = read_model, .start = start_model};
