/* One array of a model, in the ways that a person may write it (docs/models.md). */
#include "base/numbers.h"
#include "io/model_file.h"

#include <math.h>

/* An index of the array. The first holds the entries of a column; the others pick the column. */
typedef struct {
    const char *key;  /* that selects it in a rule */
    const char *what; /* in a message */
    const char *const *names;
    size_t count;
} axis;

typedef struct {
    memory_pool *pool;
    const evoke_model *model;
    evoke_kind kind;
    size_t part, rows, size, rank;
    array_meaning meaning;
    axis axes[1 + EVOKE_MAX_PARTS];
    double *values;
    const node **origins; /* [column]: what last wrote it */
} builder;

static evoke_status numbered_axis(builder *array, axis *numbered, const char *key, size_t count,
                                  evoke_error *error)
{
    const char **names;
    ALLOCATE(names, array->pool, count);
    for (size_t i = 0; i < count; i++)
        names[i] = pool_format(array->pool, "%zu", i + 1);
    *numbered = (axis){key, key, names, count};
    return EVOKE_OK;
}

static evoke_status name_axes(builder *array, evoke_error *error)
{
    const evoke_shape *shape = &array->model->shape;
    const evoke_labels *labels = &array->model->labels;
    const size_t part = array->part;
    axis *axes = array->axes;
    array->rank = array->kind == EVOKE_A   ? 1 + shape->factors
                  : array->kind == EVOKE_B ? 3
                  : array->kind == EVOKE_C ? 2
                                           : 1;
    if (array->kind == EVOKE_E)
        return numbered_axis(array, axes, "policy", array->rows, error);
    if (array->kind == EVOKE_B || array->kind == EVOKE_D) {
        axes[0] = (axis){"to", "state", labels->state[part], array->rows};
        axes[1] = (axis){"from", "from state", labels->state[part], array->rows};
        axes[2] = (axis){"action", "action", labels->action[part], shape->actions[part]};
        return EVOKE_OK;
    }
    axes[0] = (axis){"gives", "outcome", labels->outcome[part], array->rows};
    if (array->kind == EVOKE_C)
        return numbered_axis(array, axes + 1, "epoch", shape->epochs, error);
    for (size_t f = 0; f < shape->factors; f++)
        axes[1 + f] =
            (axis){labels->factor[f], labels->factor[f], labels->state[f], shape->states[f]};
    return EVOKE_OK;
}

static const double HUGE_ENTRY = 1e100;

static bool are_allowed(array_meaning meaning, const double *values, size_t count)
{
    const double least = meaning == ARRAY_VALUES ? -HUGE_ENTRY : 0,
                 most = meaning == ARRAY_VALUES || meaning == ARRAY_COUNTS ? HUGE_ENTRY : 1;
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= least && values[i] <= most))
            return false;
    return true;
}

static evoke_status read_entry(const builder *array, const node *at, double *value,
                               evoke_error *error)
{
    TRY(node_number(at, -HUGE_ENTRY, HUGE_ENTRY, value, error));
    if (are_allowed(array->meaning, value, 1))
        return EVOKE_OK;
    if (array->meaning == ARRAY_COUNTS)
        return REFUSE_AT(at, error, "a count cannot be negative, as %g is", *value);
    return REFUSE_AT(at, error, "%g is not a probability from 0 to 1%s", *value,
                     array->kind == EVOKE_C ? "; for values on any scale, use log_preferences"
                                            : "");
}

/* A name, a map from names to numbers, or a full list. NaN marks the entries that stay. */
static evoke_status read_column(const builder *array, node *at, double *column, evoke_error *error)
{
    const axis *entries = &array->axes[0];
    const bool replaces = array->meaning == ARRAY_PROBABILITIES || array->meaning == ARRAY_SHARES;
    numbers_fill(column, array->rows, replaces ? 0 : NAN);
    TRY(node_unpack(array->pool, at, 2, error));
    if (at->kind == NODE_LIST && node_count(at) != array->rows)
        return REFUSE_AT(at, error, "this has %zu entries; it needs %zu, one for each %s",
                         node_count(at), array->rows, entries->what);
    if (at->kind != NODE_LIST && at->kind != NODE_MAP) {
        size_t index = 0;
        double number = 0;
        if (!replaces && at->text && !text_to_number(at->text, &number) &&
            text_find_name(at->text, entries->names, entries->count) >= 0)
            return REFUSE_AT(at, error,
                             "a name alone is for probabilities; here it needs a %s, as in {%s: 1}",
                             array->meaning == ARRAY_COUNTS ? "count" : "number", at->text);
        if (!replaces) {
            TRY(read_entry(array, at, column, error));
            numbers_fill(column, array->rows, *column);
        } else if (at->text && text_same_name(at->text, "uniform") &&
                   text_find_name(at->text, entries->names, entries->count) < 0)
            numbers_normalise(column, NULL, array->rows, array->rows);
        else {
            TRY(node_choice(array->pool, at, entries->what, entries->names, entries->count, &index,
                            error));
            column[index] = 1;
        }
    }
    for (size_t i = 0; i < node_count(at); i++) {
        const node *entry = node_at(at, i);
        const int index = at->kind == NODE_LIST
                              ? (int)i
                              : text_find_name(entry->key, entries->names, entries->count);
        if (index < 0)
            return REFUSE_AT(entry, error, "there is no %s '%s'; %s", entries->what, entry->key,
                             text_suggest(array->pool, entry->key, entries->names, entries->count));
        TRY(read_entry(array, entry, column + index, error));
    }
    return EVOKE_OK;
}

/* Writes `written` into every column whose indices are all chosen; a null choice takes all. */
static evoke_status write_columns(builder *array, node *written, bool *const *chosen,
                                  evoke_error *error)
{
    double *column;
    ALLOCATE(column, array->pool, array->rows);
    TRY(read_column(array, written, column, error));
    for (size_t place = 0; place < array->size / array->rows; place++) {
        bool matches = true;
        for (size_t i = 1, rest = place; matches && i < array->rank; rest /= array->axes[i++].count)
            matches = !chosen[i] || chosen[i][rest % array->axes[i].count];
        for (size_t row = 0; matches && row < array->rows; row++)
            if (!isnan(column[row]))
                array->values[place * array->rows + row] = column[row];
        if (matches)
            array->origins[place] = written;
    }
    return EVOKE_OK;
}

static evoke_status apply_rule(builder *array, node *rule, evoke_error *error)
{
    section keys;
    bool *chosen[1 + EVOKE_MAX_PARTS] = {0};
    TRY(section_open(array->pool, rule, &keys, error));
    for (size_t i = 1; i < array->rank; i++) {
        const axis *along = &array->axes[i];
        node *condition = section_get(&keys, along->key);
        if (!condition)
            continue;
        ALLOCATE(chosen[i], array->pool, along->count);
        TRY(node_choices(array->pool, condition,
                         array->kind == EVOKE_B && i == 1 ? "state" : along->what, along->names,
                         along->count, chosen[i], error));
    }
    node *result = section_get(&keys, array->axes[0].key);
    TRY(section_close(&keys, error));
    TRY(section_require(&keys, array->axes[0].key, &result, error));
    return write_columns(array, result, chosen, error);
}

/* Nested lists, first index outermost, that fill `count` values from `first`. */
static evoke_status apply_full(builder *array, const node *written, size_t first, size_t count,
                               evoke_error *error)
{
    number_array full;
    TRY(node_array(array->pool, written, &full, error));
    bool fits = full.count == count;
    text_buffer wanted = {.pool = array->pool};
    for (size_t i = 0, spanned = 1; i < array->rank && (spanned < count || i < 2);
         spanned *= array->axes[i++].count) {
        fits &= array_size(&full, i) == array->axes[i].count;
        text_add(&wanted, "%s%zu (%s)", i ? " x " : "", array->axes[i].count, array->axes[i].what);
    }
    if (!fits)
        return REFUSE_AT(written, error, "written in full, this must be %s, the first outermost",
                         text_string(&wanted));
    const bool allowed = are_allowed(array->meaning, full.values, count);
    for (size_t i = 0; !allowed && i < count; i++) { /* to find the one to refuse */
        const node entry = {.kind = NODE_ARRAY, .array = {.count = 1, .values = full.values + i}};
        TRY(node_place(read_entry(array, &entry, array->values + first + i, error), written,
                       error));
    }
    numbers_copy(array->values + first, full.values, count);
    for (size_t column = first / array->rows; column < (first + count) / array->rows; column++)
        array->origins[column] = written;
    return EVOKE_OK;
}

static evoke_status apply_by_action(builder *array, const node *written, evoke_error *error)
{
    const axis *actions = &array->axes[2];
    for (size_t i = 0; i < node_count(written); i++) {
        const node *matrix = node_at(written, i);
        const int action = text_find_name(matrix->key, actions->names, actions->count);
        if (action < 0)
            return REFUSE_AT(
                matrix, error, "there is no action '%s'; %s", matrix->key,
                text_suggest(array->pool, matrix->key, actions->names, actions->count));
        TRY(apply_full(array, matrix, (size_t)action * array->rows * array->rows,
                       array->rows * array->rows, error));
    }
    return EVOKE_OK;
}

/* A modality that shows the state of one factor. */
static evoke_status apply_copy(builder *array, node *written, evoke_error *error)
{
    const evoke_shape *shape = &array->model->shape;
    size_t factor = 0, stride = 1;
    TRY(node_choice(array->pool, written, "factor", array->model->labels.factor, shape->factors,
                    &factor, error));
    if (shape->states[factor] != array->rows)
        return REFUSE_AT(written, error,
                         "to show this factor the modality needs %zu outcomes, and it has %zu",
                         shape->states[factor], array->rows);
    for (size_t f = 0; f < factor; f++)
        stride *= shape->states[f];
    for (size_t i = 0; i < array->size; i++)
        array->values[i] = i % array->rows == i / array->rows / stride % array->rows;
    return EVOKE_OK;
}

/* Counts as scale x the true probabilities + plus. */
static evoke_status apply_scaled(builder *array, node *written, evoke_error *error)
{
    section keys;
    double scale = 1, plus = 0;
    TRY(section_open(array->pool, written, &keys, error));
    TRY(section_number(&keys, "scale", 0, 1e12, &scale, error));
    if (section_get(&keys, "plus"))
        TRY(section_number(&keys, "plus", 0, 1e12, &plus, error));
    numbers_normalise(array->values, array->model->arrays[array->kind][array->part], array->rows,
                      array->size);
    for (size_t i = 0; i < array->size; i++)
        array->values[i] = scale * array->values[i] + plus;
    return section_close(&keys, error);
}

/* The axis that a map such as {from: {left: ...}} selects along; 0 if it is not of that form. */
static size_t selected_axis(const builder *array, const node *written)
{
    const node *only =
        node_is(written, NODE_MAP) && node_count(written) ? node_at(written, 0) : NULL;
    for (size_t i = 1; only && only->kind == NODE_MAP && i < array->rank; i++)
        if (text_same_name(only->key, array->axes[i].key))
            return i;
    return 0;
}

/* Columns picked by nested keys, so that a path such as action.left.from.centre.right names one
 * entry. */
static evoke_status apply_nested(builder *array, node *written, bool **chosen, evoke_error *error)
{
    const size_t index = selected_axis(array, written);
    if (index == 0)
        return write_columns(array, written, chosen, error);
    if (node_count(written) > 1)
        return REFUSE_AT(node_at(written, 1), error, "put this inside '%s', or use a list of rules",
                         node_at(written, 0)->key);
    const axis *along = &array->axes[index];
    const node *places = node_at(written, 0);
    for (size_t i = 0; i < node_count(places); i++) {
        node *entry = node_at(places, i);
        const int place = text_find_name(entry->key, along->names, along->count);
        if (place < 0)
            return REFUSE_AT(entry, error, "there is no %s '%s'; %s", along->what, entry->key,
                             text_suggest(array->pool, entry->key, along->names, along->count));
        ALLOCATE(chosen[index], array->pool, along->count);
        chosen[index][place] = true;
        TRY(apply_nested(array, entry, chosen, error));
    }
    chosen[index] = NULL;
    return EVOKE_OK;
}

static evoke_status apply(builder *array, node *written, evoke_error *error)
{
    bool *everywhere[1 + EVOKE_MAX_PARTS] = {0};
    const node *first =
        written->kind == NODE_LIST && node_count(written) ? node_at(written, 0) : NULL;
    if (array->meaning == ARRAY_COUNTS && array->kind != EVOKE_C && node_find(written, "scale"))
        return apply_scaled(array, written, error);
    if (selected_axis(array, written))
        return apply_nested(array, written, everywhere, error);
    if (written->kind == NODE_ARRAY || node_is(first, NODE_LIST) || node_is(first, NODE_ARRAY))
        return apply_full(array, written, 0, array->size, error);
    if (array->kind == EVOKE_B && written->kind == NODE_MAP)
        return apply_by_action(array, written, error);
    if (array->kind == EVOKE_A && array->meaning == ARRAY_PROBABILITIES &&
        written->kind == NODE_SCALAR)
        return apply_copy(array, written, error);
    if (!node_is(first, NODE_MAP))
        return write_columns(array, written, everywhere, error);
    for (size_t i = 0; i < node_count(written); i++)
        TRY(apply_rule(array, node_at(written, i), error));
    return EVOKE_OK;
}

static evoke_status check_sums(const builder *array, const node *written, evoke_error *error)
{
    const double rounding = 0.005; /* allows 0.333 three times */
    for (size_t place = 0; place < array->size / array->rows; place++) {
        const double sum = numbers_sum(array->values + place * array->rows, array->rows);
        const bool counts = array->meaning == ARRAY_COUNTS;
        /* Columns that came unnormalised from SPM, and were not touched, pass. */
        if (sum > 0 && (counts || !array->origins[place] || fabs(sum - 1) <= rounding))
            continue;
        const evoke_labels *labels = &array->model->labels;
        text_buffer where = {.pool = array->pool};
        text_add(&where, "%c", (counts ? "abcde" : "ABCDE")[array->kind]);
        if (array->kind == EVOKE_A || array->kind == EVOKE_C)
            text_add(&where, " for modality '%s'", labels->modality[array->part]);
        else if (array->kind != EVOKE_E)
            text_add(&where, " for factor '%s'", labels->factor[array->part]);
        for (size_t i = array->rank, stride = array->size / array->rows; i-- > 1;) {
            stride /= array->axes[i].count;
            text_add(&where, ", %s '%s'", array->axes[i].what,
                     array->axes[i].names[place / stride % array->axes[i].count]);
        }
        return REFUSE_AT(array->origins[place] ? array->origins[place] : written, error,
                         "%s sums to %.6g; it must %s", text_string(&where), sum,
                         counts ? "have a count above 0" : "sum to 1");
    }
    return EVOKE_OK;
}

evoke_status model_read_array(memory_pool *pool, node *written, const evoke_model *model,
                              evoke_kind kind, size_t part, array_meaning meaning,
                              const double **values, evoke_error *error)
{
    builder array = {.pool = pool,
                     .model = model,
                     .kind = kind,
                     .part = part,
                     .meaning = meaning,
                     .rows = evoke_shape_rows(&model->shape, kind, part),
                     .size = evoke_shape_size(&model->shape, kind, part)};
    TRY(name_axes(&array, error));
    ALLOCATE(array.values, pool, array.size);
    ALLOCATE(array.origins, pool, array.size / array.rows);
    if (*values)
        numbers_copy(array.values, *values, array.size);
    TRY(apply(&array, written, error));
    if (meaning == ARRAY_PROBABILITIES || meaning == ARRAY_COUNTS)
        TRY(check_sums(&array, written, error));
    *values = array.values;
    return EVOKE_OK;
}
