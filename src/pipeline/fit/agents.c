/* Fitting the settings of any active-inference model to recorded outcomes and actions.
 *
 * A parameter set is scored as `evoke predict` would replay a person who had those settings in the
 * participants table. The sets of a batch play together, and so share the engine's vector lanes. */
#include "base/numbers.h"
#include "pipeline/fit/fitting.h"
#include "pipeline/study/recordings.h"
#include "pipeline/study/subject.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <string.h>

RELEASER(evoke_engine_free)
RELEASER(evoke_player_free)

enum { BATCH = 16 };

typedef struct {
    study whole;
    evoke_choice_model model;
    evoke_parameter parameters[EVOKE_MOST_PARAMETERS];
} agent_data;

/* One person's record, and the group whose model meets it. */
typedef struct {
    const agent_data *data;
    const study_group *group;
    person record;
    evoke_engine *engine;
    shared_progress unwatched; /* the fit's own progress is checked between batches */
} replay;

static evoke_status settings_at(memory_pool *pool, const agent_data *data, const node *own,
                                const double *point, node **settings, evoke_error *error)
{
    *settings = own ? node_copy(pool, own) : node_new(pool, NODE_MAP);
    TRY(pool_check(pool, error));
    for (size_t k = 0; k < data->model.dimensions; k++)
        TRY(node_put_path(pool, *settings, data->parameters[k].name, node_of_number(pool, point[k]),
                          error));
    return EVOKE_OK;
}

/* Seats the person at one point, as the only member of a copy of their group. */
static evoke_status seat_point(memory_pool *pool, replay *led, const double *point, subject *who,
                               evoke_player **player, evoke_error *error)
{
    study_group *group;
    person *own;
    ALLOCATE(group, pool, 1);
    ALLOCATE(own, pool, 1);
    *own = led->record;
    TRY(settings_at(pool, led->data, led->record.settings, point, &own->settings, error));
    *group = *led->group;
    group->people.items = own;
    group->people.count = 1;
    *who = (subject){
        .pool = pool, .whole = &led->data->whole, .group = group, .progress = &led->unwatched};
    return subject_start(who, player, error);
}

static evoke_status score_batch(memory_pool *pool, replay *led, const double *points, size_t count,
                                double *logliks, evoke_error *error)
{
    subject *subjects;
    evoke_player *players[BATCH];
    ALLOCATE(subjects, pool, count);
    for (size_t i = 0; i < count; i++)
        TRY(seat_point(pool, led, points + i * led->data->model.dimensions, &subjects[i],
                       &players[i], error));
    TRY(evoke_play(led->engine, players, count, error));
    for (size_t i = 0; i < count; i++)
        logliks[i] = subjects[i].log_likelihood;
    return EVOKE_OK;
}

static evoke_status evaluate(void *context, const double *points, size_t count, double *logliks,
                             evoke_error *error)
{
    replay *led = context;
    for (size_t first = 0; first < count; first += BATCH) {
        memory_pool pool = {0};
        const evoke_status status =
            score_batch(&pool, led, points + first * led->data->model.dimensions,
                        smaller(BATCH, count - first), logliks + first, error);
        pool_free(&pool);
        TRY(status);
    }
    return EVOKE_OK;
}

/* The joint action of one epoch of a record; SIZE_MAX if none was made. */
static size_t action_at(const person *record, const evoke_shape *shape, size_t trial, size_t epoch)
{
    if (record->decisions)
        return epoch == 0 && record->decisions[trial].action >= 0
                   ? (size_t)record->decisions[trial].action
                   : SIZE_MAX;
    const evoke_trial *played = &record->trials[trial];
    if (!played->actions || (played->epochs && epoch >= played->epochs))
        return SIZE_MAX;
    size_t joint = 0;
    for (size_t f = shape->factors; f-- > 0;) {
        const int action = played->actions[epoch * shape->factors + f];
        if (action == EVOKE_MISSING || (action < 0 && shape->actions[f] > 1))
            return SIZE_MAX;
        joint = joint * shape->actions[f] + (action < 0 ? 0 : (size_t)action);
    }
    return joint;
}

static evoke_status find_baseline(memory_pool *pool, const replay *led, evoke_baseline *baseline,
                                  evoke_error *error)
{
    const evoke_shape *shape = &group_model(led->group)->shape;
    const size_t actions = evoke_shape_joint_actions(shape);
    unsigned *picks;
    ALLOCATE(picks, pool, actions);
    *baseline = (evoke_baseline){0};
    for (size_t trial = 0; trial < led->record.trial_count; trial++)
        for (size_t epoch = 0; epoch + 1 < shape->epochs; epoch++) {
            const size_t action = action_at(&led->record, shape, trial, epoch);
            if (action < actions) {
                picks[action]++;
                baseline->trials++;
            }
        }
    if (baseline->trials == 0)
        return REFUSE(error, "no action was recorded");
    error_tame_gsl();
    baseline->log_evidence = gsl_sf_lnfact((unsigned)actions - 1) -
                             gsl_sf_lnfact((unsigned)(baseline->trials + actions - 1));
    for (size_t i = 0; i < actions; i++) {
        baseline->loglik += picks[i] ? picks[i] * log(picks[i] / (double)baseline->trials) : 0;
        baseline->log_evidence += gsl_sf_lnfact(picks[i]);
    }
    return EVOKE_OK;
}

/* What a simulated player does, kept as a person's record would have it. */
typedef struct {
    memory_pool *pool;
    evoke_decision *decisions;
    evoke_trial *trials;
} recorder;

static evoke_status record_event(void *context, const evoke_event *event, evoke_error *error)
{
    const recorder *kept = context;
    if (kept->decisions && event->kind == EVOKE_STEPPED)
        kept->decisions[event->trial] =
            (evoke_decision){event->states[0], event->actions[0], event->transition};
    if (kept->decisions || event->kind != EVOKE_ENDED)
        return EVOKE_OK;
    const evoke_shape *shape = &evoke_agent_model(event->agent)->shape;
    const evoke_inference *inferred = evoke_agent_inference(event->agent);
    int *outcomes, *actions;
    ALLOCATE(outcomes, kept->pool, shape->epochs * shape->modalities);
    ALLOCATE(actions, kept->pool, shape->epochs * shape->factors);
    memcpy(outcomes, event->outcomes, shape->epochs * shape->modalities * sizeof *outcomes);
    memcpy(actions, inferred->u, (shape->epochs - 1) * shape->factors * sizeof *actions);
    kept->trials[event->trial].outcomes = outcomes;
    kept->trials[event->trial].actions = actions;
    return EVOKE_OK;
}

/* Replaces the record by one of the same length, played in the model's own world. */
static evoke_status simulate(memory_pool *pool, replay *led, const double *point, uint64_t seed,
                             evoke_error *error)
{
    const size_t count = led->record.trial_count;
    const study_group *group = led->group;
    recorder kept = {.pool = pool};
    subject *who;
    study_group *playing;
    evoke_player *player = NULL;
    ALLOCATE(who, pool, 1);
    ALLOCATE(playing, pool, 1);
    TRY(seat_point(pool, led, point, who, &player, error));
    *playing = *group;
    playing->episodes = SIZE_MAX;
    playing->decisions = count;
    if (group->task->episodic)
        ALLOCATE(kept.decisions, pool, count);
    else {
        evoke_trial *trials;
        ALLOCATE(trials, pool, count);
        ALLOCATE(kept.trials, pool, count);
        for (size_t i = 0; i < count; i++) {
            trials[i] = group->trials[smaller(i, group->trial_count - 1)];
            trials[i].model = who->trials[i].model;
            trials[i].epochs = kept.trials[i].epochs = led->record.trials[i].epochs;
            kept.trials[i].model = led->record.trials[i].model;
        }
        who->trials = trials;
    }
    who->group = playing;
    who->person = NULL;
    const evoke_seat seat = {.watch = record_event, .context = &kept, .seed = seed, .group = ""};
    TRY(group->task->start(who, &seat, &player, error));
    TRY(pool_adopt(pool, player, evoke_player_free_release, error));
    led->record.decisions = kept.decisions;
    led->record.trials = kept.trials;
    return evoke_play(led->engine, &player, 1, error);
}

static evoke_status open_agent(const fitting *all, fit_case which, memory_pool *pool,
                               evoke_objective *objective, evoke_baseline *baseline,
                               evoke_error *error)
{
    const agent_data *data = all->data;
    const study_group *group = data->whole.groups.items;
    size_t index = which.person;
    replay *led;
    ALLOCATE(led, pool, 1);
    while (index >= group->people.count)
        index -= group++->people.count;
    *led = (replay){data, group, group->people.items[index], NULL, {.next_asked = INFINITY}};
    TRY(evoke_engine_new(all->job->isa, &led->engine, error));
    TRY(pool_adopt(pool, led->engine, evoke_engine_free_release, error));
    if (which.simulated) {
        evoke_random random = fit_stream(all, which, DRAWS_PLAY);
        TRY(simulate(pool, led, which.simulated, evoke_random_bits(&random), error));
    }
    *objective = (evoke_objective){data->model.dimensions, data->parameters, evaluate, led};
    return find_baseline(pool, led, baseline, error);
}

static evoke_status read_bounds(memory_pool *pool, node *written, evoke_parameter *parameter,
                                evoke_error *error)
{
    section known = {.pool = pool};
    const char *text = written->text, *colon = strchr(text, ':'), *name = written->key,
               *first = pool_copy(pool, name, strcspn(name, "."));
    parameter->name = name;
    model_ask_keys(&known);
    section_get(&known, "lower");
    if (text_find_name(first, known.asked.items, known.asked.count) < 0)
        return REFUSE(error, "--free: a model has no setting '%s'; %s", first,
                      text_suggest(pool, first, known.asked.items, known.asked.count));
    if (!colon ||
        !text_to_number(pool_copy(pool, text, (size_t)(colon - text)), &parameter->lower) ||
        !text_to_number(colon + 1, &parameter->upper) || parameter->lower >= parameter->upper)
        return REFUSE(error, "--free: give %s a lower and a higher bound, as in 0.5:16, not '%s'",
                      name, text);
    return EVOKE_OK;
}

/* One entry of counts that the model lacks would leave the others at 0, and so rule them out. */
static evoke_status check_new_counts(const evoke_model *before, const evoke_model *after,
                                     evoke_error *error)
{
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&after->shape, kind); part++) {
            const double *counts = before->counts[kind][part] ? NULL : after->counts[kind][part],
                         *world = after->arrays[kind][part];
            for (size_t i = 0; counts && i < evoke_shape_size(&after->shape, kind, part); i++)
                if (counts[i] == 0 && (!world || world[i] != 0))
                    return REFUSE(error,
                                  "--free: the model has no counts %c there, so the other entries "
                                  "would be 0; give it counts first, in its file or with --set",
                                  "abcde"[kind]);
        }
    return EVOKE_OK;
}

static evoke_status read_free(memory_pool *pool, const node *written, agent_data *data,
                              evoke_error *error)
{
    double corners[2][EVOKE_MOST_PARAMETERS] = {0};
    if (node_count(written) == 0 || node_count(written) > EVOKE_MOST_PARAMETERS)
        return REFUSE(error, "--free names %zu settings; give 1 to %d", node_count(written),
                      EVOKE_MOST_PARAMETERS);
    data->model.dimensions = node_count(written);
    for (size_t k = 0; k < node_count(written); k++) {
        TRY(read_bounds(pool, node_at(written, k), &data->parameters[k], error));
        corners[0][k] = data->parameters[k].lower;
        corners[1][k] = data->parameters[k].upper;
    }
    for (size_t i = 0; i < 2; i++) {
        evoke_trial trial = *data->whole.groups.items->trials;
        node *settings = NULL;
        TRY(settings_at(pool, data, NULL, corners[i], &settings, error));
        TRY(error_place(study_amend_trials(pool, settings, &trial, 1, error), error, "--free"));
        TRY(check_new_counts(group_model(data->whole.groups.items), trial.model, error));
        TRY(error_place(evoke_model_check(trial.model, error), error, "--free"));
    }
    return EVOKE_OK;
}

/* The study that `evoke predict` would make of these files, without its signals. */
static evoke_status read_study(fitting *all, section *keys, agent_data *data, evoke_error *error)
{
    memory_pool *pool = all->pool;
    study *whole = &data->whole;
    node *written = section_get(keys, "model");
    name_list names = {0};
    double lapse = 0.01;
    if (written)
        TRY(node_names(pool, written, &names, error));
    if (names.count != 1)
        return REFUSE(error, "with --free, --model names one model file or pipeline");
    TRY(section_number(keys, "lapse", 1e-300, 0.5, &lapse, error));
    node_put(pool, all->job->options.map, "--events", node_copy(pool, section_get(keys, "data")));
    TRY(study_load_recorded(all->job, names.items[0], whole, error));
    TRY(node_put_path(pool, whole->root, "recordings.lapse", node_of_number(pool, lapse), error));
    if (node_find(whole->root, "figures"))
        node_put(pool, keys->map, "figures", node_copy(pool, node_find(whole->root, "figures")));
    node_remove(whole->root, "figures");
    TRY(study_read(whole, error));
    whole->has_lfp = whole->has_bold = false;
    node_put(pool, keys->map, "pipeline", whole->root);
    section_get(keys, "pipeline");
    all->result.identity = whole->identity;
    all->description = pool_format(
        pool,
        "An active-inference agent was led through each participant's outcomes and actions, and "
        "each action was scored by the probability that the agent gave it, with a lapse rate of "
        "%s.",
        text_figure(pool, lapse, 6));
    APPEND(all->findings, pool,
           pool_format(pool, "Actions are scored with a lapse rate of %s.",
                       text_figure(pool, lapse, 6)));
    return EVOKE_OK;
}

/* In a simulated result, each group numbers its own agents. */
static evoke_status list_people(fitting *all, const study *whole, evoke_error *error)
{
    name_list ids = {0};
    for (const study_group *group = whole->groups.items;
         group < whole->groups.items + whole->groups.count; group++) {
        if (group->script)
            return REFUSE_AT(group->written, error, "a scripted player has no settings to fit");
        for (size_t i = 0; i < group->people.count; i++) {
            const char *id = group->people.items[i].name;
            APPEND(ids, all->pool, id);
            APPEND(all->people, all->pool,
                   (participant){id, id, strcmp(group->name, "participants") ? group->name : NULL,
                                 SIZE_MAX});
        }
    }
    const bool repeated = names_find_repeat(ids.items, ids.count);
    for (size_t i = 0; repeated && i < all->people.count; i++) {
        participant *who = &all->people.items[i];
        who->name =
            pool_format(all->pool, "%s:%s", who->group ? who->group : "participants", who->id);
    }
    return EVOKE_OK;
}

static evoke_status read_agents(fitting *all, section *keys, evoke_error *error)
{
    agent_data *data;
    ALLOCATE(data, all->pool, 1);
    all->data = data;
    TRY(read_study(all, keys, data, error));
    const evoke_model *model = group_model(data->whole.groups.items);
    if (model->shape.policies == 1)
        return REFUSE(error, "this model has one policy, so it makes no choices to fit");
    if (model->lower && section_get(keys, "recover"))
        return REFUSE(error, "--recover takes models of one level; leave it out");
    data->model = (evoke_choice_model){.name = data->whole.name,
                                       .summary = "an active-inference agent",
                                       .parameters = data->parameters};
    TRY(read_free(all->pool, section_get(keys, "free"), data, error));
    APPEND(all->models, all->pool, &data->model);
    all->baseline_dimensions = evoke_shape_joint_actions(&model->shape) - 1;
    return list_people(all, &data->whole, error);
}

const fit_source fit_of_agents = {.read = read_agents, .open = open_agent, .slow = true};
