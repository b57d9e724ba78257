/* task: {type: doom}, the arena and the agent of Cullen et al. (2018). */
#include "base/numbers.h"
#include "pipeline/study/analysis.h"
#include "pipeline/study/outside.h"

#include <stdlib.h>

const char *const doom_states[] = {"far left",  "far left fired", "left",  "left fired",
                                   "centre",    "centre fired",   "right", "right fired",
                                   "far right", "far right fired"};

static void name_states(evoke_model *model, size_t positions)
{
    static const char *const actions[] = {
        [EVOKE_LEFT] = "left", [EVOKE_RIGHT] = "right", [EVOKE_FIRE] = "fire"};
    evoke_labels *labels = &model->labels;
    labels->state[0] = labels->outcome[0] = (const char **)doom_states + (5 - positions);
    labels->action[0] = (const char **)actions;
}

/* The paper's C vector, written into the pipeline unless it has one. */
static void default_preferences(section *agent, const study_group *group)
{
    static const double six[] = {0.1, 0, 0.2, 0.6, 0.1, 0},
                        ten[] = {0.05, 0, 0.05, 0, 0.2, 0.6, 0.05, 0, 0.05, 0};
    node *own = group->written, *target = node_find(own, "positions") ? own : agent->map;
    if (node_find(agent->map, "log_preferences") || node_find(own, "preferences") ||
        node_is(node_find(own, "log_preferences"), NODE_LIST))
        return;
    const node *shared = node_find(agent->map, "preferences");
    if (shared &&
        (shared->file || target == agent->map || node_count(shared) == 2 * group->positions))
        return;
    node *list = node_put(agent->pool, target, "preferences", node_new(agent->pool, NODE_LIST));
    for (size_t s = 0; s < 2 * group->positions; s++)
        node_append(agent->pool, list,
                    node_of_number(agent->pool, group->positions == 3 ? six[s] : ten[s]));
}

static evoke_status read_script(section *agent, study_group *group, evoke_error *error)
{
    enum { AGENT, OPTIMAL, RANDOM };
    static const char *const players[] = {"agent", "optimal", "random"};
    size_t player = AGENT;
    TRY(section_choice(agent, "player", players, COUNT_OF(players), &player, error));
    if (player == AGENT)
        return EVOKE_OK;
    double *script;
    ALLOCATE(script, agent->pool, 2 * group->positions * EVOKE_DOOM_ACTIONS);
    for (int i = 0; i < 2 * (int)group->positions * EVOKE_DOOM_ACTIONS; i++)
        script[i] = player == RANDOM ||
                    i % EVOKE_DOOM_ACTIONS ==
                        evoke_arena_best_action(group->positions, i / EVOKE_DOOM_ACTIONS);
    group->script = script;
    return EVOKE_OK;
}

evoke_status episodes_read(study_group *group, section *task, section *agent, size_t states,
                           size_t actions, evoke_model **model, evoke_error *error)
{
    size_t depth = 2;
    group->decisions = SIZE_MAX;
    group->rewarded = true;
    TRY(section_whole(task, "decisions", 1, MOST_TRIALS, &group->decisions, error));
    group->episodes = group->decisions == SIZE_MAX ? 64 : SIZE_MAX;
    if (section_get(task, "episodes") || !study_any_group_gives(group, "decisions"))
        TRY(section_whole(task, "episodes", 1, MOST_TRIALS, &group->episodes, error));
    TRY(section_whole(agent, "depth", 1, EVOKE_MAX_EPOCHS - 1, &depth, error));
    TRY(node_place(evoke_episodes_model(states, actions, depth, model, error),
                   section_get(agent, "depth"), error));
    TRY(pool_adopt(task->pool, *model, free, error));
    (*model)->labels.factor[0] = (*model)->labels.modality[0] = "state";
    ALLOCATE(group->trials, task->pool, 1);
    group->trials->model = *model;
    group->trial_count = 1;
    return EVOKE_OK;
}

evoke_status episodes_start(subject *who, const evoke_seat *seat, evoke_world world,
                            evoke_player **player, evoke_error *error)
{
    const study_group *group = who->group;
    evoke_episodes plan = {.model = who->trials->model,
                           .world = world,
                           .episodes = group->episodes,
                           .decisions = group->decisions,
                           .script = group->script,
                           .imagining = who->imagining};
    if (who->person) {
        plan.recorded = who->person->decisions;
        plan.decisions = who->person->trial_count;
        plan.episodes = SIZE_MAX;
    }
    return evoke_player_of_episodes(seat, &plan, player, error);
}

static evoke_status read_doom(study *whole, study_group *group, section *task, section *agent,
                              evoke_error *error)
{
    static const char *const worlds[] = {"arena", "vizdoom"};
    size_t real = 0;
    evoke_model *model = NULL;
    group->positions = 5;
    TRY(section_choice(task, "world", worlds, COUNT_OF(worlds), &real, error));
    if (real)
        TRY(outside_join(whole, group, worlds[real], section_get(task, "world"), error));
    TRY(section_whole(task, "positions", 0, 1000, &group->positions, error));
    if (group->positions != 3 && group->positions != 5)
        return REFUSE_AT(section_get(task, "positions"), error,
                         "the arena has 3 or 5 positions, not %zu", group->positions);
    TRY(episodes_read(group, task, agent, 2 * group->positions, EVOKE_DOOM_ACTIONS, &model, error));
    name_states(model, group->positions);
    default_preferences(agent, group);
    TRY(truth_read(whole, group, task, error));
    return read_script(agent, group, error);
}

static evoke_status start_doom(subject *who, const evoke_seat *seat, evoke_player **player,
                               evoke_error *error)
{
    evoke_arena *arena;
    if (who->group->world)
        return episodes_start(who, seat, outside_game(who), player, error);
    ALLOCATE(arena, who->pool, 1);
    arena->positions = who->group->positions;
    return episodes_start(who, seat, evoke_arena_world(arena), player, error);
}

const task_type task_doom = {
    .name = "doom", .episodic = true, .read = read_doom, .start = start_doom};
