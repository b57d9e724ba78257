/* A solved trial under SPM's field names, in SPM's order of indices. */
#include "base/numbers.h"
#include "io/model_file.h"
#include "model/settings.h"

#include <gsl/gsl_sf_psi.h>
#include <math.h>

static const char *const given_names[EVOKE_KINDS] = {"A", "B", "C", "D", "E"};
static const char *const count_names[EVOKE_KINDS] = {"a", "b", "c", "d", "e"};
static const char *const floor_names[EVOKE_KINDS] = {"a_0", "b_0", "c_0", "d_0", "e_0"};

/* An array whose axes lie `strides` apart in the source. */
static node *strided(memory_pool *pool, const double *source, size_t rank, const size_t *sizes,
                     const size_t *strides)
{
    node *made = node_of_array(pool, rank, sizes);
    size_t index[MOST_DIMENSIONS] = {0}, place = 0;
    for (size_t i = 0; made && i < made->array.count; i++) {
        made->array.values[i] = source[place];
        for (size_t axis = 0; axis < rank; axis++) {
            place += strides[axis];
            if (++index[axis] < sizes[axis])
                break;
            place -= strides[axis] * sizes[axis];
            index[axis] = 0;
        }
    }
    return made;
}

static node *dense(memory_pool *pool, const double *source, size_t rank, const size_t *sizes)
{
    node *made = node_of_array(pool, rank, sizes);
    if (made && source)
        numbers_copy(made->array.values, source, made->array.count);
    return made;
}

static node *matrix(memory_pool *pool, const double *source, size_t rows, size_t columns)
{
    return dense(pool, source, 2, (size_t[]){rows, columns});
}

static node *counting_from_one(memory_pool *pool, const int *indices, size_t rows, size_t columns)
{
    node *made = matrix(pool, NULL, rows, columns);
    for (size_t i = 0; made && i < rows * columns; i++)
        made->array.values[i] = indices[i] < 0 ? NAN : (double)indices[i] + 1;
    return made;
}

static node *model_array(memory_pool *pool, const evoke_shape *shape, evoke_kind kind, size_t part,
                         const double *values)
{
    size_t sizes[1 + EVOKE_MAX_PARTS];
    const size_t rank = evoke_shape_axes(shape, kind, part, sizes);
    return dense(pool, values, rank, sizes);
}

/* A cell of the parts of one kind, or nothing if there are none. */
static void put_parts(memory_pool *pool, node *fields, const char *name, const evoke_shape *shape,
                      evoke_kind kind, const double *const *parts)
{
    node *cell = node_new(pool, NODE_LIST), *last = NULL;
    for (size_t part = 0; part < evoke_shape_parts(shape, kind); part++) {
        node *array = node_append(pool, cell,
                                  parts[part] ? model_array(pool, shape, kind, part, parts[part])
                                              : node_new(pool, NODE_NULL));
        if (parts[part])
            last = array;
    }
    if (last)
        node_put(pool, fields, name, kind == EVOKE_E ? last : cell);
}

/* Where the struct keeps the sensitivities, C holds the utilities that they will scale. */
static void fill_preferences(const evoke_model *model, size_t modality, size_t time, double *column)
{
    if (spm_keeps_sensitivities(model)) {
        evoke_model unscaled = *model;
        evoke_settings *own = &unscaled.settings;
        own->sensitivity = own->reward_sensitivity = own->punishment_sensitivity = 1;
        evoke_model_utilities(&unscaled, modality, time, NULL, column);
        return;
    }
    model_preferences(model, modality, time, NULL, column);
    for (size_t o = 0; o < model->shape.outcomes[modality]; o++)
        column[o] = log(column[o] + 1e-16);
}

/* The world's arrays as SPM's solver leaves them: normalised, and C as log probabilities. */
static void put_world(memory_pool *pool, node *fields, const evoke_model *model, evoke_kind kind)
{
    node *cell = node_new(pool, NODE_LIST), *array = NULL;
    for (size_t part = 0; part < evoke_shape_parts(&model->shape, kind); part++) {
        const double *given = model->arrays[kind][part] || kind > EVOKE_B
                                  ? model->arrays[kind][part]
                                  : model->counts[kind][part];
        const size_t rows = evoke_shape_rows(&model->shape, kind, part);
        array = node_append(pool, cell, model_array(pool, &model->shape, kind, part, given));
        if (!array)
            return;
        double *values = array->array.values;
        if (kind != EVOKE_C)
            numbers_normalise(values, given, rows, array->array.count);
        for (size_t start = 0; kind == EVOKE_C && start < array->array.count; start += rows)
            fill_preferences(model, part, start / rows, values + start);
    }
    if (kind != EVOKE_E || model->arrays[kind][0])
        node_put(pool, fields, given_names[kind], kind == EVOKE_E ? array : cell);
}

static node *names_cell(memory_pool *pool, const char *const *names, size_t count)
{
    node *cell = node_new(pool, NODE_LIST);
    for (size_t i = 0; i < count; i++)
        node_append(pool, cell, node_of_text(pool, names[i]));
    return cell;
}

static node *label_struct(memory_pool *pool, const evoke_model *model)
{
    const evoke_shape *shape = &model->shape;
    node *label = node_new(pool, NODE_MAP);
    node_put(pool, label, "factor", names_cell(pool, model->labels.factor, shape->factors));
    node *states = node_put(pool, label, "name", node_new(pool, NODE_LIST));
    node_put(pool, label, "modality", names_cell(pool, model->labels.modality, shape->modalities));
    node *outcomes = node_put(pool, label, "outcome", node_new(pool, NODE_LIST)),
         *actions = node_put(pool, label, "action", node_new(pool, NODE_LIST));
    for (size_t f = 0; f < shape->factors; f++) {
        node_append(pool, states, names_cell(pool, model->labels.state[f], shape->states[f]));
        node_append(pool, actions, names_cell(pool, model->labels.action[f], shape->actions[f]));
    }
    for (size_t g = 0; g < shape->modalities; g++)
        node_append(pool, outcomes, names_cell(pool, model->labels.outcome[g], shape->outcomes[g]));
    return label;
}

static node *policy_array(memory_pool *pool, const evoke_model *model)
{
    const size_t steps = evoke_shape_steps(&model->shape), policies = model->shape.policies,
                 factors = model->shape.factors;
    const node *flat = counting_from_one(pool, model->policies, steps * factors, policies);
    return flat ? strided(pool, flat->array.values, 3, (size_t[]){steps, policies, factors},
                          (size_t[]){factors, steps * factors, 1})
                : NULL;
}

static node *link_cell(memory_pool *pool, const evoke_model *model)
{
    const evoke_shape *lower = &model->lower->shape;
    node *cell = node_new(pool, NODE_LIST);
    for (size_t g = 0; cell && g < model->shape.modalities; g++)
        for (size_t f = 0; f < lower->factors; f++) {
            const size_t outcomes = model->links[g].states && model->links[g].factor == f
                                        ? model->shape.outcomes[g]
                                        : 0;
            node *K = node_append(pool, cell,
                                  matrix(pool, NULL, outcomes ? lower->states[f] : 0, outcomes));
            for (size_t o = 0; K && o < outcomes; o++)
                K->array.values[o * lower->states[f] + (size_t)model->links[g].states[o]] = 1;
            cell->rows = lower->factors;
        }
    return cell;
}

static void put_depth(memory_pool *pool, node *fields, const evoke_model *model)
{
    const size_t depth = model->settings.search_depth;
    if (model->settings.solver == EVOKE_SOPHISTICATED)
        node_put(pool, fields, "N",
                 node_of_number(pool, (double)(depth ? depth - 1 : model->shape.epochs)));
}

/* Every trial of an array has the same fields, so `evoke` is there even if it is empty. */
static void put_extras(memory_pool *pool, node *fields, const evoke_model *model)
{
    const evoke_shape *shape = &model->shape;
    node *own = spm_own_settings(pool, model),
         *n = node_put(pool, fields, "n", matrix(pool, NULL, shape->modalities, shape->epochs));
    for (size_t i = 0; n && model->own_outcomes && i < n->array.count; i++)
        n->array.values[i] = model->own_outcomes[i];
    if (model->own_outcomes)
        node_put(pool, fields, "lambda", node_of_number(pool, model->settings.lambda));
    put_depth(pool, fields, model);
    put_parts(pool, own, "learning_rates", shape, EVOKE_C, model->learning_rates);
    node_put(pool, fields, "evoke", node_count(own) ? own : matrix(pool, NULL, 0, 0));
}

node *solved_model(memory_pool *pool, const evoke_model *model)
{
    node *fields = node_new(pool, NODE_MAP);
    node_put(pool, fields, "T", node_of_number(pool, (double)model->shape.epochs));
    if (model->shape.moving)
        node_put(pool, fields, "U", policy_array(pool, model));
    node_put(pool, fields, "V", policy_array(pool, model));
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++) {
        put_world(pool, fields, model, kind);
        put_parts(pool, fields, count_names[kind], &model->shape, kind, model->counts[kind]);
        put_parts(pool, fields, floor_names[kind], &model->shape, kind, model->floors[kind]);
    }
    evoke_settings settings = model->settings;
    for (size_t i = 0; i < SETTING_FIELDS; i++)
        if (setting_is_spm(&setting_fields[i]))
            node_put(pool, fields, setting_fields[i].name,
                     node_of_number(pool, *setting_value(&settings, &setting_fields[i])));
    put_extras(pool, fields, model);
    node_put(pool, fields, "label", label_struct(pool, model));
    if (model->lower)
        node_put(pool, fields, "link", link_cell(pool, model));
    return fields;
}

static void put_beliefs(memory_pool *pool, node *fields, const evoke_inference *trace,
                        const evoke_shape *shape)
{
    const size_t states = evoke_shape_all_states(shape), units = shape->epochs * states,
                 epochs = trace->epochs;
    node *cells[4];
    for (size_t i = 0; i < 4; i++)
        cells[i] = node_put(pool, fields, (const char *[]){"xn", "vn", "X", "Q"}[i],
                            node_new(pool, NODE_LIST));
    for (size_t f = 0, first = 0; f < shape->factors; first += shape->states[f++]) {
        const size_t sizes[] = {EVOKE_ITERATIONS, shape->states[f], epochs, epochs},
                     strides[] = {units, 1, states, EVOKE_ITERATIONS * units};
        node_append(pool, cells[0], strided(pool, trace->xn + first, 4, sizes, strides));
        node_append(pool, cells[1], strided(pool, trace->vn + first, 4, sizes, strides));
        node_append(pool, cells[2],
                    strided(pool, trace->X + first, 2, (size_t[]){shape->states[f], trace->horizon},
                            (size_t[]){1, states}));
        node_append(pool, cells[3],
                    strided(pool, trace->Q + first, 3,
                            (size_t[]){shape->states[f], shape->epochs, shape->policies},
                            (size_t[]){1, states, units}));
    }
}

static void put_policies(memory_pool *pool, node *fields, const evoke_inference *trace,
                         const evoke_shape *shape, bool as_struct)
{
    /* With moving policies SPM drops the last epoch of R and un; with one policy it has no
     * precision. */
    const size_t epochs = trace->epochs, policies = shape->policies,
                 chosen = epochs - shape->moving;
    const size_t samples = policies > 1 ? EVOKE_ITERATIONS * epochs : 0,
                 precisions = policies > 1 ? epochs : 1;
    size_t sizes[1 + EVOKE_MAX_PARTS];
    for (size_t f = 0; f <= shape->factors; f++)
        sizes[f] = f < shape->factors ? shape->actions[f] : epochs - 1;
    node_put(pool, fields, "R", matrix(pool, trace->R, policies, chosen));
    node_put(pool, fields, "F", matrix(pool, trace->F, policies, epochs));
    node_put(pool, fields, "G", matrix(pool, trace->G, policies, epochs));
    node_put(pool, fields, "P", dense(pool, trace->P, shape->factors + 1, sizes));
    node_put(pool, fields, "un",
             policies > 1 ? matrix(pool, trace->un, policies, EVOKE_ITERATIONS * chosen)
                          : matrix(pool, NULL, 1, 1));
    node_put(pool, fields, "w",
             as_struct ? matrix(pool, trace->w, 1, precisions)
                       : dense(pool, trace->w, 1, &precisions));
    node_put(pool, fields, "wn", dense(pool, trace->wn, 1, &samples));
    node *dopamine = node_put(pool, fields, "dn", dense(pool, NULL, 1, &samples));
    if (dopamine)
        evoke_dopamine(trace->wn, samples, dopamine->array.values);
}

/* Where the output of spm_MDP_VB_XX differs. Its N tells a reader that the updates were drawn. */
static void put_search(memory_pool *pool, node *fields, const evoke_inference *trace,
                       const evoke_model *model, bool as_struct)
{
    const size_t moves = model->shape.policies, epochs = trace->epochs,
                 samples = EVOKE_ITERATIONS * epochs;
    for (size_t i = 0; i < 3; i++)
        node_remove(fields, (const char *[]){"vn", "G", "Q"}[i]);
    const size_t *sizes = (size_t[]){1, epochs} + !as_struct, rank = 1 + as_struct;
    node_put(pool, fields, "F", strided(pool, trace->F, rank, sizes, (size_t[]){moves, moves}));
    node_put(pool, fields, "w", dense(pool, trace->w, rank, sizes));
    node_put(pool, fields, "un", matrix(pool, trace->un, moves, samples - EVOKE_ITERATIONS));
    node_put(pool, fields, "wn", dense(pool, trace->wn, 1, &samples));
    node *dopamine = node_put(pool, fields, "dn", dense(pool, NULL, 1, &samples));
    if (dopamine)
        evoke_solver_dopamine(EVOKE_SOPHISTICATED, trace->wn, samples, dopamine->array.values);
    put_depth(pool, fields, model);
}

/* JSON has [modality][outcome][epoch]; SPM has a cell {modality, epoch}. */
static node *evidence(memory_pool *pool, const evoke_inference *trace, const evoke_shape *shape,
                      bool as_struct)
{
    size_t all = 0;
    for (size_t g = 0; g < shape->modalities; g++)
        all += shape->outcomes[g];
    node *cell = node_new(pool, NODE_LIST);
    const double *next = trace->O;
    for (size_t t = 0; cell && t < (as_struct ? trace->epochs : 1); t++)
        for (size_t g = 0; g < shape->modalities; next += shape->outcomes[g++]) {
            node_append(pool, cell,
                        strided(pool, next, 2,
                                (size_t[]){shape->outcomes[g], as_struct ? 1 : trace->epochs},
                                (size_t[]){1, all}));
            cell->rows = shape->modalities;
        }
    return cell;
}

/* SPM's H: the expected F of the policies, less their divergence from the prior. */
static node *total_free_energy(memory_pool *pool, const evoke_inference *trace,
                               const evoke_model *before)
{
    const size_t policies = before->shape.policies;
    node *H = matrix(pool, NULL, 1, trace->epochs);
    double *prior = pool_take(pool, policies, sizeof *prior);
    for (size_t t = 0; H && prior && t < trace->epochs; t++) {
        const double *R = trace->R + t * policies, *F = trace->F + t * policies,
                     *G = trace->G + t * policies;
        const double precision =
            trace->wn[(t + 1) * EVOKE_ITERATIONS - 2]; /* as it stood when R was formed */
        numbers_normalise(prior,
                          before->counts[EVOKE_E][0] ? before->counts[EVOKE_E][0]
                                                     : before->arrays[EVOKE_E][0],
                          policies, policies);
        for (size_t k = 0; k < policies; k++)
            prior[k] = R[k] > 0 || F[k] != 0 ? log(prior[k] + 1e-16) + precision * G[k] : -INFINITY;
        numbers_softmax(prior, policies);
        for (size_t k = 0; k < policies; k++)
            H->array.values[t] += R[k] * (F[k] - log(R[k] + 1e-16) + log(prior[k] + 1e-16));
    }
    return H;
}

/* KL(Dirichlet(after) || Dirichlet(before)), summed over columns and over counts above zero. */
static double divergence(const double *after, const double *before, size_t rows, size_t size)
{
    double sum = 0;
    int sign;
    for (size_t start = 0; start < size; start += rows) {
        const double total = numbers_sum(after + start, rows),
                     total_before = numbers_sum(before + start, rows);
        if (total <= 0 || total_before <= 0)
            continue;
        sum += lgamma_r(total, &sign) - lgamma_r(total_before, &sign);
        for (size_t i = start; i < start + rows; i++)
            if (after[i] > 0 && before[i] > 0)
                sum += lgamma_r(before[i], &sign) - lgamma_r(after[i], &sign) +
                       (after[i] - before[i]) * (gsl_sf_psi(after[i]) - gsl_sf_psi(total));
    }
    return sum;
}

static void put_counts(memory_pool *pool, node *fields, const evoke_agent *agent,
                       const evoke_model *before, bool as_struct)
{
    static const char *const score_names[EVOKE_KINDS] = {"Fa", "Fb", "Fc", "Fd", "Fe"};
    const evoke_shape *shape = &before->shape;
    error_tame_gsl();
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++) {
        const size_t parts = evoke_shape_parts(shape, kind);
        const double *counts[EVOKE_MAX_PARTS] = {0};
        double scores[EVOKE_MAX_PARTS] = {0};
        for (size_t part = 0; part < parts; part++) {
            counts[part] = evoke_agent_counts(agent, kind, part);
            if (counts[part] && as_struct)
                scores[part] = -divergence(counts[part], before->counts[kind][part],
                                           evoke_shape_rows(shape, kind, part),
                                           evoke_shape_size(shape, kind, part));
        }
        put_parts(pool, fields, count_names[kind], shape, kind, counts);
        if (as_struct)
            put_parts(pool, fields, floor_names[kind], shape, kind, before->floors[kind]);
        if (as_struct && node_get(fields, count_names[kind]))
            node_put(pool, fields, score_names[kind], matrix(pool, scores, 1, parts));
    }
}

node *solved_trial(memory_pool *pool, const evoke_event *ended, const evoke_model *before,
                   const node *model_fields)
{
    const bool as_struct = model_fields;
    const evoke_model *model = evoke_agent_model(ended->agent);
    const evoke_inference *trace = evoke_agent_inference(ended->agent);
    const evoke_shape *shape = &model->shape;
    node *fields = node_new(pool, NODE_MAP);
    for (size_t i = 0; i < node_count(model_fields); i++)
        node_borrow(pool, fields, node_at(model_fields, i));
    node_put(pool, fields, "s",
             counting_from_one(pool, ended->states, shape->factors, trace->epochs));
    node_put(pool, fields, "o",
             counting_from_one(pool, ended->outcomes, shape->modalities, trace->epochs));
    node_put(pool, fields, "u",
             counting_from_one(pool, trace->u, shape->factors, trace->epochs - 1));
    put_beliefs(pool, fields, trace, shape);
    put_policies(pool, fields, trace, shape, as_struct);
    if (model->settings.solver == EVOKE_SOPHISTICATED)
        put_search(pool, fields, trace, model, as_struct);
    put_counts(pool, fields, ended->agent, before, as_struct);
    for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++)
        node_put(pool, fields, evoke_readout_name(kind),
                 as_struct ? matrix(pool, trace->readouts[kind], 1, trace->epochs)
                           : dense(pool, trace->readouts[kind], 1, &trace->epochs));
    if (as_struct || model->lower)
        node_put(pool, fields, "O", evidence(pool, trace, shape, as_struct));
    if (ended->level || (as_struct && model->settings.carry_beliefs)) {
        const double *initial[EVOKE_MAX_PARTS] = {0};
        for (size_t f = 0, first = 0; f < shape->factors; first += shape->states[f++])
            initial[f] = as_struct && model->counts[EVOKE_D][f] ? model->arrays[EVOKE_D][f]
                                                                : trace->D + first;
        put_parts(pool, fields, "D", shape, EVOKE_D, initial);
    }
    if (!as_struct)
        return fields;
    node_put(pool, fields, "T", node_of_number(pool, (double)trace->epochs));
    if (model->settings.solver == EVOKE_STANDARD)
        node_put(pool, fields, "H", total_free_energy(pool, trace, before));
    node_put(pool, fields, "rt", matrix(pool, NULL, 1, trace->epochs)); /* in SPM, processor time */
    return fields;
}
