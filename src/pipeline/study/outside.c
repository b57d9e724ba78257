/* The caller's worlds, and task: {type: environment}, which puts the DOOM agent into any of them.
 */
#include "pipeline/study/outside.h"

#include "base/numbers.h"

#include <string.h>

enum { MOST_NAMES = 256 };

evoke_status outside_join(study *whole, study_group *group, const char *name, const node *written,
                          evoke_error *error)
{
    const evoke_world *world = whole->job->request->world;
    if (node_find(group->written, "recordings") || node_find(whole->root, "recordings"))
        return EVOKE_OK; /* people have played already */
    group->world = name;
    if (world && world->name && strcmp(world->name, name) == 0) {
        whole->shares_world = true;
        return EVOKE_OK;
    }
    if (group->task == &task_doom)
        return REFUSE_AT(written, error,
                         "the real game is played through Python: install evoke-neuro[doom], and "
                         "use `python -m evoke run` in place of `evoke run`");
    return REFUSE_AT(written, error,
                     "'%s' is played through Python: give it to evoke.run as "
                     "world=evoke.Environment(...)",
                     name);
}

int doom_merge_positions(int state)
{
    const int position = state / 2;
    return 2 * ((position >= 2) + (position > 2)) + state % 2;
}

static evoke_status reset_coarsely(void *context, uint64_t seed, int *state, evoke_error *error)
{
    const evoke_world *game = context;
    TRY(game->reset(game->context, seed, state, error));
    *state = doom_merge_positions(*state);
    return EVOKE_OK;
}

static evoke_status step_coarsely(void *context, int action, evoke_transition *transition,
                                  evoke_error *error)
{
    const evoke_world *game = context;
    TRY(game->step(game->context, action, transition, error));
    transition->state = doom_merge_positions(transition->state);
    return EVOKE_OK;
}

evoke_world outside_game(const subject *who)
{
    const evoke_world *game = who->whole->job->request->world;
    if (who->group->positions == 5)
        return *game;
    return (evoke_world){reset_coarsely, step_coarsely, (void *)game, game->name};
}

/* A list of names, or a count of things that are named by their numbers. */
static evoke_status read_names(section *task, const char *key, name_list *names, evoke_error *error)
{
    node *written = NULL;
    size_t count = 0;
    TRY(section_require(task, key, &written, error));
    if (written->kind != NODE_LIST)
        TRY(node_whole(written, 2, MOST_NAMES, &count, error));
    else if (node_count(written) < 2 || node_count(written) > MOST_NAMES)
        return REFUSE_AT(written, error, "expected from 2 to %d names", MOST_NAMES);
    else
        TRY(node_names(task->pool, written, names, error));
    for (size_t i = 0; i < count; i++)
        APPEND(*names, task->pool, pool_format(task->pool, "%zu", i + 1));
    return EVOKE_OK;
}

static evoke_status read_player(section *agent, study_group *group, size_t choices,
                                evoke_error *error)
{
    static const char *const players[] = {"agent", "random"};
    size_t random = 0;
    double *script;
    TRY(section_choice(agent, "player", players, COUNT_OF(players), &random, error));
    if (!random)
        return EVOKE_OK;
    ALLOCATE(script, agent->pool, choices);
    numbers_fill(script, choices, 1);
    group->script = script;
    return EVOKE_OK;
}

static evoke_status read_environment(study *whole, study_group *group, section *task,
                                     section *agent, evoke_error *error)
{
    name_list states = {0}, actions = {0};
    node *world = NULL;
    const char *name = NULL;
    evoke_model *model = NULL;
    TRY(section_require(task, "world", &world, error));
    TRY(node_text(world, &name, error));
    TRY(outside_join(whole, group, name, world, error));
    TRY(read_names(task, "states", &states, error));
    TRY(read_names(task, "actions", &actions, error));
    TRY(episodes_read(group, task, agent, states.count, actions.count, &model, error));
    model->labels.state[0] = model->labels.outcome[0] = states.items;
    model->labels.action[0] = actions.items;
    return read_player(agent, group, states.count * actions.count, error);
}

static evoke_status start_environment(subject *who, const evoke_seat *seat, evoke_player **player,
                                      evoke_error *error)
{
    const evoke_world *world = who->whole->job->request->world;
    return episodes_start(who, seat, who->person ? (evoke_world){0} : *world, player, error);
}

const task_type task_environment = {
    .name = "environment", .episodic = true, .read = read_environment, .start = start_environment};
