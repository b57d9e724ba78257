#include "io/updates.h"

#include "base/numbers.h"
#include "io/model_file.h"
#include "io/table.h"

#include <math.h>
#include <string.h>

/* A column of rates has a name, and holds numbers. Others are a row's label, or a note. */
static bool holds_rates(const data_table *table, int column)
{
    if (!*table->header[column])
        return false;
    if (table->numbers && table->numbers[column])
        return true;
    for (size_t row = 0; row < table->rows; row++) {
        const char *cell = table_text(table, row, column);
        if (*cell && !cell[strspn(cell, "0123456789+-.,eE")])
            return true;
    }
    return false;
}

static evoke_status read_times(memory_pool *pool, file_content file, data_table *table,
                               int *time_column, unit_rates *updates, evoke_error *error)
{
    double *times = NULL;
    TRY(table_parse(pool, file, "time", table, error));
    TRY(table_require(table, "time", time_column, error));
    TRY(table_numbers(table, *time_column, false, &times, error));
    TRY(table_time_step(table, times, &updates->step_seconds, error));
    updates->times = times;
    updates->samples = table->rows;
    return table_check_seconds(table, *time_column, updates->step_seconds, error);
}

/* Refuses what is no probability, and takes what was rounded past 1 back to it. */
static evoke_status settle_rates(const data_table *table, unit_rates *updates, evoke_error *error)
{
    const size_t units = updates->units.count;
    for (size_t i = 0; i < updates->rates.count; i++) {
        double *rate = &updates->rates.items[i];
        if (!(*rate >= 0 && *rate <= 1 + 1e-6))
            return REFUSE_ROW(table, i / units, error,
                              "%s is %g; a unit's rate is a probability, from 0 to 1",
                              updates->units.items[i % units], *rate);
        if (*rate > 1)
            *rate = 1;
    }
    return EVOKE_OK;
}

static evoke_status read_table(memory_pool *pool, file_content file, const evoke_listener *listener,
                               unit_rates *updates, evoke_error *error)
{
    data_table table;
    int time_column = 0;
    LIST(int) columns = {0};
    TRY(read_times(pool, file, &table, &time_column, updates, error));
    for (int column = 0; column < (int)table.columns; column++) {
        if (column == time_column)
            continue;
        if (holds_rates(&table, column)) {
            APPEND(columns, pool, column);
            APPEND(updates->units, pool, table.header[column]);
        } else if (*table.header[column])
            listener_notice(listener, "Column '%s' holds no numbers, so it is not a unit.",
                            table.header[column]);
    }
    if (columns.count == 0)
        return REFUSE(error, "%s has no column of rates beside time", table.name);
    RESERVE(updates->rates, pool, table.rows * columns.count);
    for (size_t row = 0; row < table.rows; row++)
        for (size_t unit = 0; unit < columns.count; unit++)
            TRY(table_number(&table, row, columns.items[unit],
                             &updates->rates.items[updates->rates.count++], error));
    return settle_rates(&table, updates, error);
}

/* Times, and one array of [sample][unit] whose name starts those of the units. */
static bool is_timed_array(const evoke_value *value)
{
    const evoke_value *items = value && value->kind == EVOKE_MAP ? value->items : NULL;
    return items && value->count == 2 && items[1].kind == EVOKE_NUMBERS && items[1].rank == 2 &&
           items[1].sizes[0] > 0 && items[1].sizes[1] == items[0].count;
}

/* Whether all are from +0 to 1. Their bits are ordered as they are, and compare faster. */
static bool are_probabilities(const double *values, size_t count)
{
    const uint64_t one = 0x3FF0000000000000;
    uint64_t signs = 0;
#pragma omp simd reduction(| : signs)
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, values + i, sizeof bits);
        signs |= bits | (one - bits);
    }
    return signs >> 63 == 0;
}

/* The caller's array is used where it lies, unless some rate must be changed. */
static evoke_status read_timed_array(memory_pool *pool, file_content file, unit_rates *updates,
                                     evoke_error *error)
{
    const evoke_value *rates = (const evoke_value *)file.value->items + 1,
                      times = {.kind = EVOKE_MAP, .items = file.value->items, .count = 1};
    data_table table;
    file.value = &times;
    TRY(read_times(pool, file, &table, &(int){0}, updates, error));
    for (size_t unit = 0; unit < rates->sizes[0]; unit++)
        APPEND(updates->units, pool, pool_format(pool, "%s%zu", rates->name, unit));
    updates->rates.count = rates->count;
    if (are_probabilities(rates->items, rates->count)) {
        updates->rates.items = (double *)rates->items;
        return EVOKE_OK;
    }
    RESERVE(updates->rates, pool, rates->count);
    numbers_copy(updates->rates.items, rates->items, rates->count);
    return settle_rates(&table, updates, error);
}

/* The xn of one trial or run: for each factor, [iteration][state][time][epoch]. */
typedef struct {
    number_array factors[EVOKE_MAX_PARTS];
    size_t count, iterations, epochs;
} solved_updates;

typedef struct {
    memory_pool *pool;
    const update_choice *choice;
    const evoke_listener *listener;
    unit_rates *updates;
    number_list sample;
} joiner;

static const node *xn_of(const node *trial)
{
    if (!node_is(trial, NODE_MAP))
        return trial;
    return node_get(trial, "expected") ? node_get(node_get(trial, "expected"), "xn")
                                       : node_get(trial, "xn");
}

static evoke_status read_xn(const joiner *job, const node *trial, solved_updates *xn,
                            evoke_error *error)
{
    const node *field = xn_of(trial);
    if (!field)
        return REFUSE_AT(trial, error, "this has no xn; solve the model first, with `evoke solve`");
    xn->count = field->kind == NODE_LIST ? node_count(field) : 1;
    if (xn->count < 1 || xn->count > EVOKE_MAX_PARTS)
        return REFUSE_AT(field, error, "expected from 1 to %d factors", EVOKE_MAX_PARTS);
    if (job->choice->factor > xn->count)
        return REFUSE_AT(field, error, "there is no factor %zu; this has %zu", job->choice->factor,
                         xn->count);
    for (size_t f = 0; f < xn->count; f++) {
        const number_array *array = &xn->factors[f];
        TRY(node_array(job->pool, field->kind == NODE_LIST ? node_at(field, f) : field,
                       &xn->factors[f], error));
        xn->iterations = array_size(xn->factors, 0);
        xn->epochs = array_size(xn->factors, 3);
        if (array->count == 0 || array->rank < 2 || array->rank > 4 ||
            array_size(array, 0) != xn->iterations || array_size(array, 3) != xn->epochs)
            return REFUSE_AT(field, error,
                             "each factor must be iterations x states x times x epochs, with the "
                             "same iterations and epochs");
        for (size_t i = 0; i < array->count; i++)
            if (!(array->values[i] >= 0 && array->values[i] <= 1 + 1e-6))
                return REFUSE_AT(field, error,
                                 "this holds %g; a unit's rate is a probability, from 0 to 1",
                                 array->values[i]);
    }
    return EVOKE_OK;
}

/* Adds one level's units to the sample. A level of two has only its beliefs about the first time.
 */
static evoke_status add_units(joiner *job, const solved_updates *xn, const char *level,
                              size_t iteration, size_t epoch, evoke_error *error)
{
    for (size_t f = 0; f < xn->count; f++) {
        const number_array *array = &xn->factors[f];
        const size_t states = array_size(array, 1), times = array_size(array, 2);
        if (job->choice->factor && job->choice->factor != f + 1)
            continue;
        for (size_t j = 0; j < (*level ? 1 : times); j++) {
            const size_t first = job->sample.count;
            for (size_t s = 0; s < states; s++) {
                APPEND(job->sample, job->pool,
                       fmin(1, array->values[iteration +
                                             xn->iterations * (s + states * (j + times * epoch))]));
                if (job->updates->samples > 0)
                    continue;
                const char *factor = xn->count > 1 && !job->choice->factor
                                         ? pool_format(job->pool, "f%zu_", f + 1)
                                         : "";
                APPEND(job->updates->units, job->pool,
                       pool_format(job->pool, "%s%ss%zu_j%zu", level, factor, s + 1, j + 1));
            }
            if (!job->choice->keep_zeros && numbers_sum(job->sample.items + first, states) == 0)
                numbers_fill(job->sample.items + first, states, 1 / (double)states);
        }
    }
    return EVOKE_OK;
}

static evoke_status end_sample(joiner *job, const node *trial, evoke_error *error)
{
    unit_rates *updates = job->updates;
    if (job->sample.count != updates->units.count)
        return REFUSE_AT(trial, error, "this has %zu units but the first trial has %zu",
                         job->sample.count, updates->units.count);
    RESERVE(updates->rates, job->pool, updates->rates.count + job->sample.count);
    numbers_copy(updates->rates.items + updates->rates.count, job->sample.items, job->sample.count);
    updates->rates.count += job->sample.count;
    updates->samples++;
    job->sample.count = 0;
    return EVOKE_OK;
}

/* In each upper epoch the lower run plays while the upper units hold, and then the reverse. */
static evoke_status add_two_levels(joiner *job, const node *trial, const solved_updates *upper,
                                   const node *runs, evoke_error *error)
{
    if ((runs->kind == NODE_LIST ? node_count(runs) : 1) != upper->epochs)
        return REFUSE_AT(runs, error, "expected one run for each of %zu epochs", upper->epochs);
    for (size_t t = 0; t < upper->epochs; t++) {
        solved_updates lower;
        TRY(read_xn(job, runs->kind == NODE_LIST ? node_at(runs, t) : runs, &lower, error));
        const size_t run = lower.iterations * lower.epochs;
        for (size_t i = 0; i < run + upper->iterations; i++) {
            const size_t below = smaller(i, run - 1), start = t * upper->iterations;
            const size_t above = i >= run ? start + i - run : t > 0 ? start - 1 : 0;
            if (job->choice->upper)
                TRY(add_units(job, upper, "upper_", above % upper->iterations,
                              above / upper->iterations, error));
            if (job->choice->lower)
                TRY(add_units(job, &lower, "lower_", below % lower.iterations,
                              below / lower.iterations, error));
            TRY(end_sample(job, trial, error));
        }
    }
    return EVOKE_OK;
}

static evoke_status add_trial(joiner *job, const node *trial, evoke_error *error)
{
    solved_updates xn;
    TRY(read_xn(job, trial, &xn, error));
    /* The output of spm_MDP_VB_XX may lack N, but it is alone in having no G. */
    const bool drawn = spm_field(trial, "N") || (node_get(trial, "R") && !node_get(trial, "G"));
    if (drawn && job->updates->samples == 0)
        listener_notice(job->listener, "%s", DRAWN_UPDATES);
    if (spm_field(trial, "mdp"))
        return add_two_levels(job, trial, &xn, spm_field(trial, "mdp"), error);
    if (!job->choice->upper || !job->choice->lower)
        return REFUSE_AT(trial, error, "this model has no lower level; leave out --level");
    for (size_t i = 0; i < xn.iterations * xn.epochs; i++) {
        TRY(add_units(job, &xn, "", i % xn.iterations, i / xn.iterations, error));
        TRY(end_sample(job, trial, error));
    }
    return EVOKE_OK;
}

static bool is_solved(const node *variable)
{
    const node *first =
        variable->kind == NODE_LIST && node_count(variable) ? node_at(variable, 0) : variable;
    return node_get(first, "xn") || (first->kind == NODE_ARRAY &&
                                     (first->array.rank > 2 || strcmp(variable->key, "xn") == 0));
}

evoke_status updates_read(memory_pool *pool, file_content file, const update_choice *choice,
                          const evoke_listener *listener, unit_rates *updates, evoke_error *error)
{
    node *root = NULL, *trials = NULL;
    *updates = (unit_rates){0};
    if (choice->variable && !mat_recognise(file))
        return REFUSE(error,
                      "%s is not a .mat file, so it has no variable '%s'; leave out --variable",
                      file.name, choice->variable);
    if (mat_recognise(file)) {
        TRY(mat_read(pool, file, &root, error));
        TRY(mat_pick(pool, root, choice->variable, is_solved, "a solved MDP struct or an xn array",
                     listener, &trials, error));
    } else if (file.value && file.value->kind == EVOKE_LIST && file.value->count > 0)
        TRY(document_read(pool, file, true, &trials, error));
    else if (json_recognise(file)) {
        TRY(json_read(pool, file, true, &root, error));
        trials = spm_field(root, "trials");
        if (!trials)
            return REFUSE_AT(root, error,
                             "expected the \"trials\" of one agent, as `evoke solve` writes them");
    } else if (is_timed_array(file.value))
        return read_timed_array(pool, file, updates, error);
    else
        return read_table(pool, file, listener, updates, error);
    joiner job = {.pool = pool, .choice = choice, .listener = listener, .updates = updates};
    if (trials->kind != NODE_LIST || node_at(trials, 0)->kind != NODE_MAP)
        return add_trial(&job, trials, error);
    if (trials->rows > 1)
        return REFUSE_AT(trials, error,
                         "this holds %zu agents, one in each row; save one row of trials",
                         trials->rows);
    for (size_t i = 0; i < node_count(trials); i++)
        TRY(add_trial(&job, node_at(trials, i), error));
    return pool_check(pool, error);
}
