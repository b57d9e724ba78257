/* From a participant's steps to the rows of what was recorded, and on to the ladder's sums. */
#include "base/numbers.h"
#include "study/validate/validation.h"

#include <math.h>

static const double EVENT_SECONDS = 0.24, HIGH_PASS_SECONDS = 128;

/* A step's part in one row: its amplitude's, or the response to it at a scan. */
typedef struct {
    size_t step, row;
    double weight, since;
} step_share;

typedef struct {
    struct participant *participant;
    const struct validation *all;
    const validated_person *person;
    const evoke_signals *bold;
    memory_pool *pool;
    size_t first_run, end_run, rows;
    LIST(step_share) shares;
    number_list base, sources;
    double *signals;
} unit_design;

static evoke_status add_column(unit_design *unit, number_list *columns, double **column,
                               evoke_error *error)
{
    enum { MOST_VALUES = 1 << 27 };
    if (columns->count + unit->rows > MOST_VALUES)
        return REFUSE(
            error,
            "the design would hold over %d numbers, which is the limit; give fewer runs at a time",
            MOST_VALUES);
    RESERVE(*columns, unit->pool, columns->count + unit->rows);
    *column = columns->items + columns->count;
    columns->count += unit->rows;
    numbers_fill(*column, unit->rows, 0);
    return EVOKE_OK;
}

/* If a predictor is the same at all the steps that have an amplitude, as a value is at an outcome,
 * it is taken from the start of their trials. */
static evoke_status add_predictor(unit_design *unit, number_list *columns, const double *values,
                                  bool may_look_back, evoke_error *error)
{
    const evoke_behaviour *played = unit->participant->behaviour;
    const step_share *first = unit->shares.items, *end = first + unit->shares.count;
    bool looks_back = may_look_back && !unit->all->of_series;
    double *column = NULL;
    TRY(add_column(unit, columns, &column, error));
    for (const step_share *own = first; looks_back && own < end; own++)
        looks_back = values[own->step] == values[first->step];
    for (const step_share *own = first; own < end; own++)
        column[own->row] +=
            own->weight * values[own->step - (looks_back ? played->epoch[own->step] : 0)];
    return EVOKE_OK;
}

/* A card is one step as it was read, and three as it is played. */
static size_t played_step(const unit_design *unit, size_t read, size_t *cards)
{
    const evoke_behaviour *given = unit->person->record->behaviour;
    const size_t epochs = unit->participant->session->model->shape.epochs;
    if (unit->participant->chooser.kind != EVOKE_AT_DECKS)
        return read;
    return given->actions[read] == EVOKE_MISSED
               ? SIZE_MAX
               : epochs * (*cards)++ + (unit->all->epoch ? unit->all->epoch : epochs) - 1;
}

static evoke_status lay_amplitudes(unit_design *unit, evoke_error *error)
{
    const evoke_behaviour *given = unit->person->record->behaviour;
    const size_t signals = unit->all->signals.count;
    LIST(recorded_signals) found = {0}; /* [row]: its run's values, from that row on */
    for (size_t read = 0, start = 0, cards = 0; read < given->steps; read++) {
        const size_t run = given->run[read], step = played_step(unit, read, &cards);
        const recorded_signals *own = &unit->person->runs[run];
        start = read > 0 && run == given->run[read - 1] ? start : read;
        bool any = false;
        for (size_t i = 0; own->rows && i < signals; i++)
            any |= !isnan(own->values[i * own->rows + read - start]);
        if (!any || step == SIZE_MAX || run < unit->first_run || run >= unit->end_run)
            continue;
        APPEND(unit->shares, unit->pool, (step_share){step, unit->rows++, 1, 0});
        APPEND(found, unit->pool, (recorded_signals){own->rows, own->values + read - start});
    }
    ALLOCATE(unit->signals, unit->pool, signals * unit->rows);
    for (size_t row = 0; row < found.count; row++)
        for (size_t i = 0; i < signals; i++)
            unit->signals[i * unit->rows + row] =
                found.items[row].values[i * found.items[row].rows];
    return EVOKE_OK;
}

static evoke_status lay_scans(unit_design *unit, evoke_error *error)
{
    const evoke_behaviour *played = unit->participant->behaviour;
    const evoke_scan *scan = &unit->all->study->scan;
    const double peak = evoke_hrf(5.1, EVENT_SECONDS);
    for (size_t run = unit->first_run; run < unit->end_run; run++)
        unit->rows += unit->person->runs[run].rows;
    ALLOCATE(unit->signals, unit->pool, unit->all->signals.count * unit->rows);
    for (size_t run = unit->first_run, start = 0; run < unit->end_run;
         start += unit->person->runs[run++].rows) {
        const recorded_signals *own = &unit->person->runs[run];
        for (size_t i = 0; i < unit->all->signals.count; i++) { /* each run about its own mean */
            const double *values = own->values + i * own->rows;
            double sum = 0, count = 0;
            for (size_t row = 0; row < own->rows; row++) {
                sum += isnan(values[row]) ? 0 : values[row];
                count += !isnan(values[row]);
            }
            for (size_t row = 0; row < own->rows; row++)
                unit->signals[i * unit->rows + start + row] = values[row] - sum / fmax(count, 1);
        }
        for (size_t step = 0; step < played->steps; step++) {
            if (played->runs[played->run[step]].name !=
                unit->person->record->behaviour->runs[run].name)
                continue;
            for (size_t row = (size_t)fmax(played->onset[step] / scan->tr - 1, 0); row < own->rows;
                 row++) {
                const double since = evoke_scan_time(scan, row) - played->onset[step];
                if (since > EVOKE_HRF_SECONDS + EVENT_SECONDS)
                    break;
                if (since >= 0)
                    APPEND(unit->shares, unit->pool,
                           (step_share){step, start + row, evoke_hrf(since, EVENT_SECONDS) / peak,
                                        since});
            }
        }
    }
    return EVOKE_OK;
}

static evoke_status add_cosines(unit_design *unit, evoke_error *error)
{
    for (size_t run = unit->first_run, start = 0; run < unit->end_run;
         start += unit->person->runs[run++].rows) {
        const size_t scans = unit->person->runs[run].rows,
                     highest = (size_t)(2 * (double)scans * unit->all->study->scan.tr /
                                        HIGH_PASS_SECONDS);
        for (size_t k = 0; scans && k <= highest; k++) {
            double *column = NULL;
            TRY(add_column(unit, &unit->base, &column, error));
            for (size_t i = 0; i < scans; i++)
                column[start + i] = cos(M_PI * (double)k * ((double)i + 0.5) / (double)scans);
        }
    }
    return EVOKE_OK;
}

/* For each kind of step, its mean amplitude; or its canonical response, and tents that can take any
 * other shape. */
static evoke_status add_onsets(unit_design *unit, evoke_error *error)
{
    const evoke_behaviour *played = unit->participant->behaviour;
    const double apart = fmax(unit->all->study->scan.tr, 0.5);
    const size_t width = unit->all->of_series
                             ? (size_t)((EVOKE_HRF_SECONDS + EVENT_SECONDS) / apart) + 3
                             : 1,
                 first = unit->base.count;
    size_t kinds = 0;
    for (size_t i = 0; i < unit->shares.count; i++)
        kinds = larger(kinds, step_kind(played, unit->shares.items[i].step) + 1);
    for (size_t i = 0; i < kinds * width; i++)
        TRY(add_column(unit, &unit->base, &(double *){NULL}, error));
    for (const step_share *own = unit->shares.items;
         unit->base.items && own < unit->shares.items + unit->shares.count; own++) {
        double *row =
            unit->base.items + first + step_kind(played, own->step) * width * unit->rows + own->row;
        row[0] += own->weight;
        if (!unit->all->of_series)
            continue;
        const double place = own->since / apart, above = place - floor(place);
        row[((size_t)place + 1) * unit->rows] += 1 - above;
        row[((size_t)place + 2) * unit->rows] += above;
    }
    return unit->all->of_series ? add_cosines(unit, error) : EVOKE_OK;
}

static evoke_status add_bold(unit_design *unit, evoke_error *error)
{
    const evoke_signals *bold = unit->bold;
    double *column = NULL;
    TRY(add_column(unit, &unit->sources, &column, error));
    for (size_t run = unit->first_run;
         unit->all->of_series && bold->runs == unit->person->record->behaviour->run_count &&
         run < unit->end_run;
         column += unit->person->runs[run++].rows) {
        const evoke_trace trace = evoke_signals_trace(bold, 0, run);
        TRY(evoke_scan_trace(&unit->all->study->scan, &trace, unit->person->runs[run].rows, column,
                             error));
    }
    return EVOKE_OK;
}

static evoke_status reduce_unit(unit_design *unit, const step_predictors *predictors,
                                evoke_ladder_sums *sums, evoke_error *error)
{
    evoke_ladder_data data = {.source_count = SOURCES, .signal_count = unit->all->signals.count};
    TRY(unit->all->of_series ? lay_scans(unit, error) : lay_amplitudes(unit, error));
    if (unit->rows == 0)
        return EVOKE_OK;
    TRY(add_onsets(unit, error));
    data.base_ends[0] = unit->base.count / unit->rows;
    for (size_t i = 0; i < predictors->labels.count; i++)
        TRY(add_predictor(unit, &unit->base, predictors->labels.items[i], false, error));
    data.base_ends[1] = unit->base.count / unit->rows;
    for (size_t i = 0; i < predictors->rivals.count; i++)
        TRY(add_predictor(unit, &unit->base, predictors->rivals.items[i], true, error));
    data.base_ends[2] = unit->base.count / unit->rows;
    for (size_t i = 0; i < SOURCE_BOLD; i++)
        TRY(add_predictor(unit, &unit->sources, predictors->sources[i], true, error));
    TRY(add_bold(unit, error));
    data.rows = unit->rows;
    data.base = unit->base.items;
    data.sources = unit->sources.items;
    data.signals = unit->signals;
    return evoke_ladder_reduce(&data, sums, error);
}

evoke_status validation_reduce(struct participant *participant, evoke_error *error)
{
    const struct validation *all = participant->study->validation;
    const validated_person *person = all->people + participant->index;
    step_predictors predictors;
    evoke_signals bold;
    for (const study_group *group = all->study->groups.items; group < participant->group; group++)
        person += group->agents;
    TRY(validation_predictors(participant, &predictors, error));
    TRY(participant_place(validation_bold(participant, &bold, error), participant, error));
    for (size_t i = 0; i < person->units; i++) {
        memory_pool pool = {0};
        unit_design unit = {.participant = participant,
                            .all = all,
                            .person = person,
                            .bold = &bold,
                            .pool = &pool,
                            .first_run = i,
                            .end_run = all->by_run ? i + 1 : person->record->behaviour->run_count};
        const evoke_status status = reduce_unit(
            &unit, &predictors, person->sums + i * all->signals.count * SUMS_OF_SIGNAL, error);
        TRY(participant_place(pool_finish(&pool, status, error), participant, error));
    }
    return EVOKE_OK;
}
