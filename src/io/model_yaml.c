/* A model file in YAML: its names, policies, link and changes (docs/models.md). */
#include "base/numbers.h"
#include "io/model_file.h"

#include <string.h>

enum { MOST_NAMES = 4096 };

static evoke_status read_names(memory_pool *pool, node *written, const char ***names, size_t *count,
                               evoke_error *error)
{
    if (written->kind == NODE_SCALAR)
        return node_whole(written, 1, MOST_NAMES, count, error); /* named by number */
    if (node_count(written) < 1 || node_count(written) > MOST_NAMES || written->kind != NODE_LIST)
        return REFUSE_AT(written, error, "expected a list of 1 to %d names, or how many there are",
                         MOST_NAMES);
    name_list list;
    TRY(node_names(pool, written, &list, error));
    for (size_t i = 1; i < list.count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(list.items[i], list.items[j]) == 0)
                return REFUSE_AT(written, error, "'%s' is listed twice", list.items[i]);
    *names = list.items;
    *count = list.count;
    return EVOKE_OK;
}

static evoke_status require_parts(section *keys, const char *key, node **parts, evoke_error *error)
{
    TRY(section_require(keys, key, parts, error));
    if ((*parts)->kind == NODE_MAP && node_count(*parts) >= 1 &&
        node_count(*parts) <= EVOKE_MAX_PARTS)
        return EVOKE_OK;
    return REFUSE_AT(*parts, error, "expected from 1 to %d entries, each as 'name: ...'",
                     EVOKE_MAX_PARTS);
}

static evoke_status read_factor(memory_pool *pool, node *written, size_t f, evoke_model *model,
                                evoke_error *error)
{
    model->labels.factor[f] = written->key;
    model->shape.actions[f] = 1;
    node *states = written;
    if (written->kind == NODE_MAP) {
        section keys;
        TRY(section_open(pool, written, &keys, error));
        node *actions = section_get(&keys, "actions");
        section_get(&keys, "states");
        TRY(section_close(&keys, error));
        TRY(section_require(&keys, "states", &states, error));
        if (actions)
            TRY(read_names(pool, actions, &model->labels.action[f], &model->shape.actions[f],
                           error));
    }
    return read_names(pool, states, &model->labels.state[f], &model->shape.states[f], error);
}

/* One step: a map from factors to actions, or just the action if one factor has any. */
static evoke_status read_step(memory_pool *pool, node *step, const evoke_model *model, int *actions,
                              evoke_error *error)
{
    const evoke_shape *shape = &model->shape;
    section keys = {.pool = pool, .map = step};
    size_t controlled = 0;
    for (size_t f = 0; f < shape->factors; f++)
        controlled += shape->actions[f] > 1;
    if (step->kind != NODE_MAP && controlled != 1)
        return REFUSE_AT(step, error, "name each factor's action, as in {%s: ...}",
                         model->labels.factor[0]);
    for (size_t f = 0; f < shape->factors; f++) {
        if (shape->actions[f] == 1)
            continue;
        node *action = step;
        size_t index = 0;
        if (step->kind == NODE_MAP)
            TRY(section_require(&keys, model->labels.factor[f], &action, error));
        TRY(node_choice(pool, action, "action", model->labels.action[f], shape->actions[f], &index,
                        error));
        actions[f] = (int)index;
    }
    return step->kind == NODE_MAP ? section_close(&keys, error) : EVOKE_OK;
}

static evoke_status read_policies(section *keys, evoke_model *model, evoke_error *error)
{
    evoke_shape *shape = &model->shape;
    node *written = section_get(keys, "policies");
    evoke_solver solver = EVOKE_STANDARD;
    TRY(model_read_solver(keys, &solver, error));
    TRY(node_unpack(keys->pool, written, MOST_DEPTH, error));
    const bool sequences = node_count(written) && node_is(node_at(written, 0), NODE_LIST);
    shape->moving = solver == EVOKE_SOPHISTICATED && !sequences;
    TRY(section_flag(keys, "moving", &shape->moving, error));
    if (!written)
        return node_place(model_list_policies(keys->pool, model, error), keys->map, error);
    if (written->kind != NODE_LIST)
        return REFUSE_AT(written, error,
                         "expected a list of policies; leave it out to have them all");
    shape->policies = node_count(written);
    TRY(node_place(evoke_shape_check(shape, error), written, error));
    const size_t steps = evoke_shape_steps(shape);
    int *actions;
    ALLOCATE(actions, keys->pool, shape->policies * steps * shape->factors);
    model->policies = actions;
    for (size_t k = 0; k < shape->policies; k++) {
        node *policy = node_at(written, k);
        TRY(node_unpack(keys->pool, policy, MOST_DEPTH, error));
        const bool listed = policy->kind == NODE_LIST;
        if ((listed ? node_count(policy) : 1) != steps)
            return REFUSE_AT(policy, error,
                             "a policy needs %zu steps, one between each pair of epochs", steps);
        for (size_t step = 0; step < steps; step++, actions += shape->factors)
            TRY(read_step(keys->pool, listed ? node_at(policy, step) : policy, model, actions,
                          error));
    }
    return EVOKE_OK;
}

/* States stay as they are unless a rule says otherwise. */
static evoke_status stand_still(section *keys, evoke_model *model, evoke_error *error)
{
    for (size_t f = 0; f < model->shape.factors; f++) {
        const size_t n = model->shape.states[f];
        const node *given = node_get(section_get(keys, "transitions"), model->labels.factor[f]);
        double *identity;
        if (node_is(given, NODE_ARRAY) && given->array.count == n * n * model->shape.actions[f])
            continue; /* all of it would be replaced */
        ALLOCATE(identity, keys->pool, n * n * model->shape.actions[f]);
        for (size_t column = 0; column < n * model->shape.actions[f]; column++)
            identity[column * n + column % n] = 1;
        model->arrays[EVOKE_B][f] = identity;
    }
    return EVOKE_OK;
}

static evoke_status read_level(section *keys, evoke_model *model, evoke_error *error)
{
    static const char *const own_keys[] = {"epochs", "factors", "modalities", "policies", "moving"};
    evoke_shape *shape = &model->shape;
    *model = (evoke_model){.settings = evoke_settings_default()};
    /* A misspelt key is the likeliest cause of a missing one, so look for that first. */
    model_ask_keys(keys);
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        section_get(keys, own_keys[i]);
    TRY(section_close(keys, error));

    node *epochs = NULL, *factors = NULL, *modalities = NULL;
    TRY(section_require(keys, "epochs", &epochs, error));
    TRY(node_whole(epochs, 1, EVOKE_MAX_EPOCHS, &shape->epochs, error));
    TRY(require_parts(keys, "factors", &factors, error));
    TRY(require_parts(keys, "modalities", &modalities, error));
    for (; shape->factors < node_count(factors); shape->factors++)
        TRY(read_factor(keys->pool, node_at(factors, shape->factors), shape->factors, model,
                        error));
    for (size_t g = 0; g < node_count(modalities); shape->modalities = ++g) {
        model->labels.modality[g] = node_at(modalities, g)->key;
        TRY(read_names(keys->pool, node_at(modalities, g), &model->labels.outcome[g],
                       &shape->outcomes[g], error));
    }
    TRY(model_name_the_rest(keys->pool, model, error));
    TRY(read_policies(keys, model, error));
    TRY(stand_still(keys, model, error));
    TRY(model_amend(keys, model, error));
    for (size_t g = 0; g < shape->modalities; g++)
        if (!model->arrays[EVOKE_A][g] && !model->counts[EVOKE_A][g])
            return REFUSE_AT(node_at(modalities, g), error, "this modality has no likelihood");
    return EVOKE_OK;
}

/* "modality: lower factor", whose states have the names of the modality's outcomes. */
static evoke_status read_link(memory_pool *pool, node *link, evoke_model *model, evoke_error *error)
{
    const evoke_model *lower = model->lower;
    const int g = text_find_name(link->key, model->labels.modality, model->shape.modalities);
    if (g < 0)
        return REFUSE_AT(
            link, error, "there is no modality '%s'; %s", link->key,
            text_suggest(pool, link->key, model->labels.modality, model->shape.modalities));
    size_t f = 0;
    int *states;
    TRY(node_choice(pool, link, "lower factor", lower->labels.factor, lower->shape.factors, &f,
                    error));
    ALLOCATE(states, pool, model->shape.outcomes[g]);
    for (size_t o = 0; o < model->shape.outcomes[g]; o++) {
        states[o] = text_find_name(model->labels.outcome[g][o], lower->labels.state[f],
                                   lower->shape.states[f]);
        if (states[o] < 0)
            return REFUSE_AT(link, error,
                             "the lower factor needs a state named '%s', as the outcome is",
                             model->labels.outcome[g][o]);
    }
    model->links[g].factor = f;
    model->links[g].states = states;
    return EVOKE_OK;
}

static evoke_status read_lower(section *keys, evoke_model *model, evoke_error *error)
{
    node *written = section_get(keys, "lower"), *links = section_get(keys, "link");
    if (!written && !links)
        return EVOKE_OK;
    section lower_keys;
    evoke_model *lower;
    ALLOCATE(lower, keys->pool, 1);
    TRY(section_require(keys, "lower", &written, error));
    TRY(require_parts(keys, "link", &links, error));
    TRY(section_open(keys->pool, written, &lower_keys, error));
    TRY(read_level(&lower_keys, lower, error));
    model->lower = lower;
    for (size_t i = 0; i < node_count(links); i++)
        TRY(read_link(keys->pool, node_at(links, i), model, error));
    return EVOKE_OK;
}

/* Replaces the model with the one that holds from the trial of this change. */
static evoke_status read_change(memory_pool *pool, node *change, const evoke_model **model,
                                size_t *trial, evoke_error *error)
{
    section keys;
    node *when = NULL;
    evoke_model *changed;
    const size_t previous = *trial;
    ALLOCATE(changed, pool, 1);
    *changed = **model;
    TRY(section_open(pool, change, &keys, error));
    TRY(section_require(&keys, "trial", &when, error));
    TRY(node_whole(when, 1, MOST_TRIALS, trial, error));
    if (*trial <= previous)
        return REFUSE_AT(when, error,
                         "list changes in the order of their trials, one entry for each trial");
    TRY(model_amend(&keys, changed, error));
    TRY(section_close(&keys, error));
    if (memcmp(changed->counts, (*model)->counts, sizeof changed->counts) != 0)
        return REFUSE_AT(change, error, "counts are learned, so a change cannot set them");
    *model = changed;
    return EVOKE_OK;
}

evoke_status model_from_yaml(memory_pool *pool, node *root, model_file *file, evoke_error *error)
{
    static const char *const own_keys[] = {"lower", "link", "trials", "changes", "free"};
    section keys;
    evoke_model *first;
    ALLOCATE(first, pool, 1);
    TRY(section_open(pool, root, &keys, error));
    if (node_find(root, "task"))
        return REFUSE_AT(root, error, "this is a pipeline, not a model; use `evoke run`");
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        section_get(&keys, own_keys[i]);
    TRY(read_level(&keys, first, error));
    TRY(read_lower(&keys, first, error));
    TRY(node_place(evoke_model_check(first, error), root, error));

    const node *changes = section_get(&keys, "changes");
    if (changes && changes->kind != NODE_LIST)
        return REFUSE_AT(changes, error, "expected a list, each entry starting '- trial: N'");
    LIST(evoke_trial) trials = {0};
    const evoke_model *model = first;
    for (size_t i = 0, trial = 0; i < node_count(changes); i++) {
        const evoke_trial before = {.model = model};
        TRY(read_change(pool, node_at(changes, i), &model, &trial, error));
        while (trials.count + 1 < trial)
            APPEND(trials, pool, before);
    }
    APPEND(trials, pool, (evoke_trial){.model = model});
    file->free = section_get(&keys, "free");
    file->trials = trials.items;
    file->usual_trials = file->trial_count = trials.count;
    return section_whole(&keys, "trials", 1, MOST_TRIALS, &file->usual_trials, error);
}
