/* The labels, the rival models and the model's own sources, step by step. */
#include "base/numbers.h"
#include "study/validate/validation.h"

#include <math.h>

static evoke_status add_labels(const struct participant *participant, step_predictors *made,
                               evoke_error *error)
{
    const evoke_behaviour *played = participant->behaviour;
    for (size_t g = 0; g < played->modalities; g++) {
        const size_t outcomes = participant->session->model->shape.outcomes[g];
        double **columns;
        ALLOCATE(columns, participant->pool, MOST_KINDS * outcomes);
        for (size_t step = 0; step < played->steps; step++) {
            const int outcome = played->outcomes[step * played->modalities + g];
            if (outcome < 0)
                continue;
            double **column = &columns[step_kind(played, step) * outcomes + (size_t)outcome];
            if (!*column) {
                ALLOCATE(*column, participant->pool, played->steps);
                APPEND(made->labels, participant->pool, *column);
            }
            (*column)[step] = 1;
        }
    }
    return EVOKE_OK;
}

/* Rescorla and Wagner's rule, with a value for each first action on each first sight; in a bandit,
 * in each game. */
static evoke_status learn_values(const struct participant *participant, const double *rewards,
                                 double rate, double *values, double *errors, evoke_error *error)
{
    const evoke_behaviour *played = participant->behaviour;
    const double usual =
        numbers_sum(rewards, played->steps) / (double)evoke_behaviour_trials(played);
    LIST(uint64_t) options = {0};
    number_list expected = {0};
    const evoke_choices choices = evoke_behaviour_choices(participant->session->choices);
    for (size_t first = 0, end = 0, choice = 0; first < played->steps; first = end, choice++) {
        while (end < played->steps && played->trial[end] == played->trial[first])
            end++;
        if (played->actions[first * played->factors] < 0 &&
            participant->session->model->shape.epochs > 1)
            continue;
        uint64_t option = folder_identify(0, played->outcomes + first * played->modalities,
                                          played->modalities * sizeof(int));
        option = folder_identify(option, played->actions + first * played->factors,
                                 played->factors * sizeof(int));
        while (choices.bandit && choices.decks[choice] == EVOKE_MISSED)
            choice++;
        if (choices.bandit)
            option =
                folder_identify(option, (double[]){choices.stimuli[choice], choices.blocks[choice]},
                                2 * sizeof(double));
        size_t known = 0;
        while (known < options.count && options.items[known] != option)
            known++;
        if (known == options.count) {
            APPEND(options, participant->pool, option);
            APPEND(expected, participant->pool, usual);
        }
        values[first] = expected.items[known];
        errors[end - 1] = numbers_sum(rewards + first, end - first) - values[first];
        expected.items[known] += rate * errors[end - 1];
    }
    return EVOKE_OK;
}

/* The surprise of one who counts each epoch's outcomes, from a half each, and forgets at that rate.
 */
static evoke_status count_outcomes(const struct participant *participant, double rate,
                                   double *surprise, evoke_error *error)
{
    const evoke_behaviour *played = participant->behaviour;
    for (size_t g = 0; g < played->modalities; g++) {
        const size_t outcomes = participant->session->model->shape.outcomes[g];
        double *all;
        ALLOCATE(all, participant->pool, MOST_KINDS * outcomes);
        for (size_t step = 0; step < played->steps; step++) {
            const int outcome = played->outcomes[step * played->modalities + g];
            double *counts = all + step_kind(played, step) * outcomes;
            if (outcome < 0)
                continue;
            surprise[step] -= log((counts[outcome] + 0.5) /
                                  (numbers_sum(counts, outcomes) + 0.5 * (double)outcomes));
            for (size_t o = 0; o < outcomes; o++)
                counts[o] *= 1 - rate;
            counts[outcome]++;
        }
    }
    return EVOKE_OK;
}

/* Nobody knows a region's own rate. A weighted sum of rivals at several comes close to any. */
static evoke_status add_rivals(const struct participant *participant, step_predictors *made,
                               evoke_error *error)
{
    const number_list *rates = &participant->study->validation->rival_rates;
    for (const double *rate = rates->items; rate < rates->items + rates->count; rate++) {
        double *columns[3];
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            ALLOCATE(columns[i], participant->pool, participant->behaviour->steps);
            APPEND(made->rivals, participant->pool, columns[i]);
        }
        TRY(learn_values(participant, made->sources[SOURCE_OUTCOME], *rate, columns[0], columns[1],
                         error));
        TRY(count_outcomes(participant, *rate, columns[2], error));
    }
    return EVOKE_OK;
}

/* A missing value becomes the mean of its kind of step, which the base takes up. */
static void fill_gaps(const evoke_behaviour *played, double *values)
{
    double sums[MOST_KINDS] = {0}, counts[MOST_KINDS] = {0};
    for (size_t step = 0; step < played->steps; step++)
        if (isfinite(values[step])) {
            sums[step_kind(played, step)] += values[step];
            counts[step_kind(played, step)]++;
        }
    for (size_t step = 0; step < played->steps; step++)
        if (!isfinite(values[step]))
            values[step] = sums[step_kind(played, step)] / fmax(counts[step_kind(played, step)], 1);
}

evoke_status validation_predictors(const struct participant *participant, step_predictors *made,
                                   evoke_error *error)
{
    const evoke_behaviour *played = participant->behaviour;
    const evoke_timeline *timeline = participant->timeline;
    *made = (step_predictors){0};
    for (size_t source = 0; source < SOURCE_BOLD; source++) {
        const double *given =
            source == SOURCE_RMS
                ? NULL
                : evoke_behaviour_extra(played, source == SOURCE_OUTCOME
                                                    ? "reward"
                                                    : evoke_readout_name(source - SOURCE_READOUTS));
        double *values;
        ALLOCATE(values, participant->pool, played->steps);
        for (size_t step = 0; step < played->steps; step++)
            values[step] = given ? given[step] : NAN;
        /* A run's first epoch has no earlier belief to step from, and would be an outlier. */
        for (size_t i = 1; source == SOURCE_RMS && i < timeline->epoch_count; i++)
            if (!timeline->epochs[i].imagined &&
                timeline->epochs[i].run == timeline->epochs[i - 1].run)
                values[timeline->epochs[i].step] = timeline->epochs[i].amplitudes[0];
        fill_gaps(played, values);
        made->sources[source] = values;
    }
    TRY(add_rivals(participant, made, error));
    return add_labels(participant, made, error);
}

/* Replaces a drive by its mean at each lag from each kind of epoch. */
static evoke_status even_out(const struct participant *participant, const evoke_trace *drive,
                             size_t run, double *even, evoke_error *error)
{
    enum { LEAD = 32, LAGS = 256 }; /* samples: the filter reaches ahead of an epoch */
    const evoke_timeline *timeline = participant->timeline;
    const ptrdiff_t origin =
        (ptrdiff_t)evoke_signals_run_start(&participant->signals[SIGNAL_RMS], run);
    double sums[MOST_KINDS * LAGS] = {0}, counts[MOST_KINDS * LAGS] = {0};
    size_t *cells;
    ALLOCATE(cells, participant->pool, drive->samples);
    const evoke_epoch *next = timeline->epochs, *end = next + timeline->epoch_count, *latest = NULL;
    while (next < end && next->run < run)
        next++;
    for (size_t i = 0; i < drive->samples; i++) {
        const ptrdiff_t now = origin + (ptrdiff_t)i + LEAD;
        while (next < end && next->run == run && next->start <= now)
            latest = next++;
        cells[i] = latest ? smaller(latest->epoch, MOST_KINDS - 1) * LAGS +
                                smaller((size_t)(now - latest->start), LAGS - 1)
                          : LAGS - 1;
        sums[cells[i]] += drive->values[i];
        counts[cells[i]]++;
    }
    for (size_t i = 0; i < drive->samples; i++)
        even[i] = sums[cells[i]] / counts[cells[i]];
    return EVOKE_OK;
}

/* Most of the paper's BOLD says only that events happened. Tents take up nearly all of that, but
 * the rest would match any real response that is sharper than they are. */
evoke_status validation_bold(const struct participant *participant, evoke_signals *varying,
                             evoke_error *error)
{
    const evoke_signals *rms = &participant->signals[SIGNAL_RMS];
    evoke_signals both = *rms, bold;
    size_t refused = 0;
    double **drives;
    *varying = (evoke_signals){0};
    if (!participant->study->validation->of_series || rms->samples == 0)
        return EVOKE_OK;
    ALLOCATE(drives, participant->pool, 2);
    ALLOCATE(drives[1], participant->pool, rms->samples);
    drives[0] = rms->values[0];
    both.channels = 2;
    both.values = drives;
    for (size_t run = 0; run < rms->runs; run++) {
        const evoke_trace drive = evoke_signals_trace(rms, 0, run);
        TRY(even_out(participant, &drive, run, drives[1] + evoke_signals_run_start(rms, run),
                     error));
    }
    TRY(signals_like(participant->pool, &both, &bold, error));
    TRY(evoke_signals_bold(&(evoke_bold_job){&both, participant->bold, bold.values}, 1,
                           participant->study->job->isa, &refused, error));
    numbers_add(bold.values[0], bold.values[1], bold.samples, -1);
    *varying = bold;
    return EVOKE_OK;
}
