/* The arrays, policies, settings and labels of one SPM struct. MATLAB drops trailing dimensions of
 * size 1 and is careless of rows and columns, so sizes are compared axis by axis. */
#include "base/numbers.h"
#include "io/model_file.h"
#include "model/settings.h"

#include <math.h>
#include <string.h>

#define OTHER_SOLVER                                                                               \
    "this struct is for spm_MDP_VB_XXX; evoke runs models for spm_MDP_VB_X and spm_MDP_VB_XX"

/* A cell array's parts. A bare array is its own only part. */
static size_t part_count(const node *field)
{
    return node_is(field, NODE_LIST) ? node_count(field) : field != NULL;
}

static node *part_of(node *field, size_t part)
{
    return spm_unless_empty(part >= part_count(field)  ? NULL
                            : field->kind == NODE_LIST ? node_at(field, part)
                                                       : field);
}

static evoke_status refuse_unsupported(const node *fields, evoke_error *error)
{
    static const char *const unsupported[] = {"linkC", "linkE", "demi", "VOX"};
    static const char *const foreign[] = {"id", "ID", "GA", "GB", "GD", "GU", "GV", "h"};
    static const char *const older[] = {"A_ENV", "B_ENV"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (spm_field(fields, unsupported[i]))
            return REFUSE_AT(
                node_get(fields, unsupported[i]), error,
                "evoke does not run models with '%s', and leaving it out would change the result",
                unsupported[i]);
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (spm_field(fields, foreign[i]))
            return REFUSE_AT(node_get(fields, foreign[i]), error,
                             "with a field '%s', " OTHER_SOLVER, foreign[i]);
    if (node_is(spm_field(fields, "H"), NODE_LIST))
        return REFUSE_AT(node_get(fields, "H"), error, "with preferred states H, " OTHER_SOLVER);
    if (spm_field(fields, "O") && !spm_field(fields, "X"))
        return REFUSE_AT(node_get(fields, "O"), error,
                         "evoke does not take likelihoods O in place of outcomes; give o");
    /* There B is a cell over actions, so it has several parts though A has one factor. */
    const node *A = spm_field(fields, "A"), *B = spm_field(fields, "B");
    const bool by_action = node_is(A, NODE_ARRAY) && A->array.rank <= 2 && part_count(B) > 1 &&
                           array_size(&node_at(B, 1)->array, 0) == array_size(&A->array, 1);
    if (by_action)
        return REFUSE_AT(B, error,
                         "with a B for each action, this struct is for the older spm_MDP_VB, which "
                         "evoke does not run; for spm_MDP_VB_X, stack them as B{1}(:,:,action)");
    for (size_t i = 0; i < COUNT_OF(older); i++)
        if (spm_field(fields, older[i]))
            return REFUSE_AT(node_get(fields, older[i]), error,
                             "this field is for a lab's form of the older spm_MDP_VB, which evoke "
                             "does not run");
    return EVOKE_OK;
}

/* The sizes of A's or B's parts, from the array itself or else from its counts. */
static evoke_status measure(memory_pool *pool, node *fields, const char *upper, const char *lower,
                            size_t *parts, size_t *rows, size_t *slices, evoke_error *error)
{
    node *given = spm_field(fields, upper), *counts = spm_field(fields, lower);
    *parts = larger(part_count(given), part_count(counts));
    if (*parts > EVOKE_MAX_PARTS)
        return REFUSE_AT(given ? given : counts, error, "this has %zu parts and the limit is %d",
                         *parts, EVOKE_MAX_PARTS);
    for (size_t part = 0; part < larger(*parts, 1); part++) {
        const node *source = part_of(given, part) ? part_of(given, part) : part_of(counts, part);
        number_array array;
        if (!source)
            return REFUSE_AT(fields, error, "the model has neither %s{%zu} nor %s{%zu}", upper,
                             part + 1, lower, part + 1);
        TRY(node_array(pool, source, &array, error));
        rows[part] = array_size(&array, 0);
        if (slices)
            slices[part] = array_size(&array, 2);
    }
    return EVOKE_OK;
}

static evoke_status read_policies(memory_pool *pool, const node *field, evoke_model *model,
                                  evoke_error *error)
{
    evoke_shape *shape = &model->shape;
    number_array array;
    TRY(node_array(pool, field, &array, error));
    const bool matrix = shape->moving && array.rank <= 2 && array_size(&array, 1) == shape->factors;
    const size_t steps = matrix ? 1 : array_size(&array, 0);
    shape->policies = array_size(&array, matrix ? 0 : 1);
    if (!shape->moving)
        shape->epochs = steps + 1;
    if (shape->moving && shape->policies == 1 && array.count == shape->factors) {
        bool mask = true, choice = false;
        for (size_t f = 0; f < shape->factors; f++) {
            mask &= array.values[f] == 0 || array.values[f] == 1;
            choice |= array.values[f] == 0 || shape->actions[f] > 1;
        }
        if (mask && choice)
            return REFUSE_AT(field, error, "U marks the controllable factors, so " OTHER_SOLVER);
    }
    if (array.count != steps * shape->policies * shape->factors || (shape->moving && steps != 1))
        return REFUSE_AT(
            field, error,
            "this must be %s x policies x %zu factors; if it is policies x factors, " OTHER_SOLVER,
            shape->moving ? "1" : "steps", shape->factors);
    int *policies;
    ALLOCATE(policies, pool, array.count);
    for (size_t i = 0; i < array.count; i++) {
        const size_t step = i % steps, k = i / steps % shape->policies,
                     f = i / steps / shape->policies;
        const double action = array.values[i];
        if (!(action >= 1 && action <= (double)shape->actions[f]) || action != floor(action))
            return REFUSE_AT(field, error,
                             "policy %zu takes action %g of factor %zu, which has %zu", k + 1,
                             action, f + 1, shape->actions[f]);
        policies[(k * steps + step) * shape->factors + f] = (int)action - 1;
    }
    model->policies = policies;
    return node_place(evoke_shape_check(shape, error), field->parent, error);
}

static evoke_status read_shape(memory_pool *pool, node *fields, evoke_model *model,
                               evoke_error *error)
{
    evoke_shape *shape = &model->shape;
    TRY(measure(pool, fields, "B", "b", &shape->factors, shape->states, shape->actions, error));
    TRY(measure(pool, fields, "A", "a", &shape->modalities, shape->outcomes, NULL, error));
    const node *U = spm_field(fields, "U"), *V = spm_field(fields, "V"),
               *T = spm_field(fields, "T");
    shape->moving = U || !V;
    if (shape->moving && !T)
        return REFUSE_AT(fields, error,
                         "without deep policies V, the model needs T, its number of epochs");
    if (shape->moving)
        TRY(node_whole(T, 1, EVOKE_MAX_EPOCHS, &shape->epochs, error));
    if (U || V)
        return read_policies(pool, U ? U : V, model, error);
    return node_place(model_list_policies(pool, model, error), fields, error);
}

/* Only N tells a struct for spm_MDP_VB_XX from one for spm_MDP_VB_X. */
static evoke_status read_search(memory_pool *pool, const node *fields, evoke_model *model,
                                evoke_error *error)
{
    const node *N = spm_field(fields, "N");
    size_t beyond = 0;
    if (!N)
        return EVOKE_OK;
    TRY(node_whole(N, 0, MOST_TRIALS, &beyond, error));
    model->settings.search_depth = beyond < model->shape.epochs ? beyond + 1 : 0;
    return node_place(model_use_solver(pool, model, EVOKE_SOPHISTICATED, error), N, error);
}

static const char *describe_sizes(memory_pool *pool, const size_t *sizes, size_t rank)
{
    text_buffer text = {.pool = pool};
    for (size_t axis = 0; axis < rank; axis++)
        text_add(&text, "%s%zu", axis ? " x " : "", sizes[axis]);
    return rank ? text_string(&text) : "1";
}

static evoke_status read_part(memory_pool *pool, const node *source, const evoke_shape *shape,
                              evoke_kind kind, size_t part, const double **values,
                              evoke_error *error)
{
    const size_t rows = evoke_shape_rows(shape, kind, part),
                 size = evoke_shape_size(shape, kind, part);
    size_t wanted[1 + EVOKE_MAX_PARTS];
    const size_t rank = evoke_shape_axes(shape, kind, part, wanted);
    number_array array;
    TRY(node_array(pool, source, &array, error));
    const bool is_vector = kind >= EVOKE_C && array.count == rows &&
                           larger(array_size(&array, 0), array_size(&array, 1)) == rows;
    /* SPM never reaches the columns of C that lie beyond the trial. */
    if (kind == EVOKE_C && array.rank == 2 && array.sizes[0] == rows && array.count > size) {
        *values = array.values;
        return EVOKE_OK;
    }
    bool fits = array.count == size;
    for (size_t axis = 0; axis < rank; axis++)
        fits &= array_size(&array, axis) == wanted[axis];
    if (!fits && !is_vector)
        return REFUSE_AT(source, error, "this is %s, but the rest of the model needs %s",
                         describe_sizes(pool, array.sizes, array.rank),
                         describe_sizes(pool, wanted, rank));
    *values = array.values;
    if (array.count == size)
        return EVOKE_OK;
    double *repeated; /* one column of C serves every epoch */
    ALLOCATE(repeated, pool, size);
    for (size_t i = 0; i < size; i++)
        repeated[i] = array.values[i % rows];
    *values = repeated;
    return EVOKE_OK;
}

static evoke_status read_kind(memory_pool *pool, node *fields, const char *name,
                              const evoke_shape *shape, evoke_kind kind, const double **parts,
                              evoke_error *error)
{
    node *field = spm_field(fields, name);
    const size_t count = evoke_shape_parts(shape, kind);
    if (!field)
        return EVOKE_OK;
    if (kind == EVOKE_E)
        return read_part(pool, field, shape, kind, 0, parts, error);
    if (part_count(field) != count)
        return REFUSE_AT(field, error, "this has %zu parts, but the model has %zu %s",
                         part_count(field), count,
                         kind == EVOKE_A || kind == EVOKE_C ? "modalities" : "factors");
    for (size_t part = 0; part < count; part++)
        if (part_of(field, part))
            TRY(read_part(pool, part_of(field, part), shape, kind, part, parts + part, error));
    return EVOKE_OK;
}

static const char *label_at(node *list, size_t index)
{
    const node *label = part_of(list, index);
    return node_is(label, NODE_SCALAR) ? label->text : NULL;
}

static evoke_status read_names(memory_pool *pool, node *list, size_t count, const char ***names,
                               evoke_error *error)
{
    ALLOCATE(*names, pool, count);
    for (size_t i = 0; i < count; i++)
        (*names)[i] = label_at(list, i);
    return EVOKE_OK;
}

static node *label_field(node *fields, const char *name, const char *older_name)
{
    node *field = spm_field(node_get(fields, "label"), name);
    return field ? field : spm_field(fields, older_name);
}

static evoke_status read_labels(memory_pool *pool, node *fields, evoke_model *model,
                                evoke_error *error)
{
    evoke_labels *labels = &model->labels;
    for (size_t f = 0; f < model->shape.factors; f++) {
        labels->factor[f] = label_at(label_field(fields, "factor", "Bname"), f);
        TRY(read_names(pool, part_of(label_field(fields, "name", "Sname"), f),
                       model->shape.states[f], &labels->state[f], error));
        TRY(read_names(pool, part_of(label_field(fields, "action", "Uname"), f),
                       model->shape.actions[f], &labels->action[f], error));
    }
    for (size_t g = 0; g < model->shape.modalities; g++) {
        labels->modality[g] = label_at(label_field(fields, "modality", "Aname"), g);
        TRY(read_names(pool, part_of(label_field(fields, "outcome", "Oname"), g),
                       model->shape.outcomes[g], &labels->outcome[g], error));
    }
    return model_name_the_rest(pool, model, error);
}

/* Floors came to Smith's tutorial when its omega turned from retention to forgetting. */
static bool learns_without_floors(const evoke_model *model)
{
    bool counts = false, floors = false;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&model->shape, kind); part++) {
            counts |= model->counts[kind][part] != NULL;
            floors |= model->floors[kind][part] != NULL;
        }
    return counts && !floors;
}

/* Whether a solved struct still has the outcomes that it learned from, which its O remembers. */
static bool repeats_its_trial(memory_pool *pool, const node *fields)
{
    const node *seen = spm_field(fields, "O");
    number_array o;
    evoke_error reported_later;
    if (!spm_field(fields, "X") || !spm_field(fields, "o") ||
        node_array(pool, node_get(fields, "o"), &o, &reported_later) != EVOKE_OK)
        return false;
    if (!node_is(seen, NODE_LIST) || !seen->rows)
        return true;
    bool same = o.count == node_count(seen);
    for (size_t i = 0; same && i < o.count; i++) {
        const number_array *weights = &node_at(seen, i)->array;
        same = isnan(o.values[i]) || (o.values[i] >= 1 && o.values[i] <= (double)weights->count &&
                                      weights->values[(size_t)o.values[i] - 1] > 0);
    }
    return same;
}

evoke_status spm_read_level(memory_pool *pool, node *fields, const evoke_model *first,
                            evoke_model *model, evoke_error *error)
{
    static const char *const names[EVOKE_KINDS][3] = {{"A", "a", "a_0"},
                                                      {"B", "b", "b_0"},
                                                      {"C", "c", "c_0"},
                                                      {"D", "d", "d_0"},
                                                      {"E", "e", "e_0"}};
    if (fields->kind != NODE_MAP)
        return REFUSE_AT(fields, error, "expected an MDP struct");
    TRY(refuse_unsupported(fields, error));
    *model = (evoke_model){.settings = evoke_settings_default()};
    TRY(read_shape(pool, fields, model, error));
    TRY(read_search(pool, fields, model, error));
    if (first && !evoke_shape_equal(&first->shape, &model->shape))
        return REFUSE_AT(fields, error,
                         "the numbers of states, outcomes, actions, epochs and policies must be "
                         "those of the first trial");
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++) {
        TRY(read_kind(pool, fields, names[kind][0], &model->shape, kind, model->arrays[kind],
                      error));
        TRY(read_kind(pool, fields, names[kind][2], &model->shape, kind, model->floors[kind],
                      error));
        if (first)
            memcpy(model->counts[kind], first->counts[kind], sizeof model->counts[kind]);
        else
            TRY(read_kind(pool, fields, names[kind][1], &model->shape, kind, model->counts[kind],
                          error));
        if (!first && spm_field(fields, names[kind][1]) && repeats_its_trial(pool, fields))
            return REFUSE_AT(
                node_get(fields, names[kind][1]), error,
                "this struct is already solved, so these are the counts after the trial; save the "
                "struct that went into the solver, or clear o and u to go on from these counts, or "
                "use `evoke lfp` on this one");
    }
    TRY(read_kind(pool, node_get(fields, "evoke"), "learning_rates", &model->shape, EVOKE_C,
                  model->learning_rates, error));
    for (size_t i = 0; i < SETTING_FIELDS; i++) {
        const setting_field *setting = &setting_fields[i];
        const node *value = setting_is_spm(setting) ? spm_field(fields, setting->name) : NULL;
        double *number = setting_value(&model->settings, setting);
        /* Scripts turn off pruning and early ends with huge values, which act as our limits do. */
        const bool open = number == &model->settings.zeta || number == &model->settings.chi;
        if (value)
            TRY(node_number(value, number == &model->settings.chi ? -HUGE_VAL : setting->least,
                            open ? HUGE_VAL : setting->most, number, error));
        *number = fmax(setting->least, fmin(*number, setting->most));
    }
    TRY(spm_read_extras(pool, fields, model, error));
    model->settings.alpha_stated = spm_field(fields, "alpha");
    model->settings.omega_unclear = spm_field(fields, "omega") && learns_without_floors(model);
    if (!first)
        return read_labels(pool, fields, model, error);
    model->labels = first->labels;
    return EVOKE_OK;
}
