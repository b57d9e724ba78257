/* A contrast of a region's BOLD, by a GLM of the conditions. */
#include "base/numbers.h"
#include "study/measures/planned.h"

#include <math.h>

/* A clean signal has no drift to filter out. */
static const double NO_HIGH_PASS = 0;

static double tr_of(const struct study *study)
{
    return study->scan.tr > 0 ? study->scan.tr : 1;
}

/* The conditions come first; then those of the other half of the trials, if the view has one; then,
 * for the steps that are left, each epoch of the trial. */
static evoke_status list_regressors(const struct participant *participant, const measure_view *view,
                                    evoke_event_model *model, evoke_error *error)
{
    const evoke_behaviour *played = participant->behaviour;
    const size_t conditions = participant->study->circuit.conditions.count,
                 named = conditions * (view->half == ALL_TRIALS ? 1 : 2);
    size_t epochs = 0;
    bool *cells;
    const bool **members;
    for (size_t step = 0; step < played->steps; step++)
        epochs = larger(epochs, smaller(played->epoch[step] + 1, EVOKE_MOST_MODULATED_EPOCHS));
    ALLOCATE(cells, participant->pool, (named + epochs) * played->steps);
    ALLOCATE(members, participant->pool, named + epochs);
    for (size_t step = 0; step < played->steps; step++) {
        const size_t trial = played->trial[step], first = view_takes(view, trial) ? 0 : conditions;
        bool taken = false;
        for (size_t c = 0; trial < view->trials && c < conditions; c++)
            if (participant->cache->members[c][step])
                taken = cells[(first + c) * played->steps + step] = true;
        cells[(named + smaller(played->epoch[step], epochs - 1)) * played->steps + step] = !taken;
    }
    for (size_t i = 0; i < named + epochs; i++)
        members[i] = cells + i * played->steps;
    model->members = members;
    model->regressors = named + epochs;
    return EVOKE_OK;
}

evoke_status measure_betas(struct participant *participant, const evoke_signals *bold,
                           const measure_view *view, double *betas, evoke_error *error)
{
    const study_circuit *circuit = &participant->study->circuit;
    const size_t conditions = circuit->conditions.count;
    evoke_event_model model = {.response = circuit->response,
                               .tr = tr_of(participant->study),
                               .high_pass_seconds = view->noisy ? HIGH_PASS_SECONDS : NO_HIGH_PASS};
    double *all;
    TRY(list_regressors(participant, view, &model, error));
    ALLOCATE(all, participant->pool, bold->channels * model.regressors);
    TRY(evoke_signals_glm(bold, participant->behaviour, &model, all, error));
    for (size_t channel = 0; channel < bold->channels; channel++)
        numbers_copy(betas + channel * conditions, all + channel * model.regressors, conditions);
    return EVOKE_OK;
}

/* A scan ends with the task's last rest. */
static double seconds_of(const struct participant *participant)
{
    const evoke_behaviour *played = participant->behaviour;
    const struct study *study = participant->study;
    return played->onset[played->steps - 1] + EVOKE_ITERATIONS * study->lfp.step_seconds +
           (study->timing.after.least + study->timing.after.most) / 2;
}

/* Replaces a channel of a simulated person's one run by what the scanner would have recorded. */
static evoke_status record(struct participant *participant, const measure_view *view,
                           evoke_signals *channel, evoke_error *error)
{
    const evoke_scan scan = {.tr = tr_of(participant->study)};
    number_list volumes;
    TRY(participant_scan(participant, channel, &scan, &view->scanner, 0, &volumes, error));
    ALLOCATE(channel->values, participant->pool, 1);
    ALLOCATE(channel->run_ends, participant->pool, 1);
    channel->values[0] = volumes.items;
    channel->step_seconds = scan.tr;
    channel->run_ends[0] = channel->samples =
        smaller(volumes.count, evoke_scan_count(&scan, seconds_of(participant)));
    return EVOKE_OK;
}

/* As far as a region's GLM goes. */
static bool same_view(const measure_view *a, const measure_view *b)
{
    return a->trials == b->trials && a->half == b->half && a->noisy == b->noisy &&
           a->scanner.tsnr == b->scanner.tsnr &&
           a->scanner.autocorrelation == b->scanner.autocorrelation &&
           a->scanner.drift_percent == b->scanner.drift_percent;
}

/* The betas stay null if the region has no BOLD. */
static evoke_status fit_region(struct participant *participant, const circuit_region *region,
                               const measure_view *view, const double **betas, evoke_error *error)
{
    struct measure_cache *cache = participant->cache;
    for (size_t i = 0; i < cache->fits.count; i++)
        if (cache->fits.items[i].region == region && same_view(&cache->fits.items[i].view, view))
            *betas = cache->fits.items[i].betas;
    const bool of_units = region->units != SIZE_MAX;
    const size_t index = of_units ? region->units : region->channel;
    evoke_signals channel =
        of_units ? participant->signals[SIGNAL_BOLD] : participant->circuit_bold;
    if (*betas || index >= channel.channels || channel.samples == 0)
        return EVOKE_OK;
    channel.values += index;
    channel.names += index;
    channel.channels = 1;
    if (view->noisy)
        TRY(record(participant, view, &channel, error));
    region_fit fit = {.region = region, .view = *view};
    TRY(measure_betas(participant, &channel, view, fit.betas, error));
    APPEND(cache->fits, participant->pool, fit);
    *betas = cache->fits.items[cache->fits.count - 1].betas;
    return EVOKE_OK;
}

evoke_status take_region(struct participant *participant, const planned_measure *measure,
                         const measure_view *view, double *value, evoke_error *error)
{
    const study_circuit *circuit = &participant->study->circuit;
    const study_contrast *contrast = &circuit->contrasts.items[measure->contrast];
    const double *betas = NULL;
    TRY(fit_region(participant, &circuit->regions.items[measure->channel], view, &betas, error));
    if (betas)
        *value =
            betas[contrast->plus] - (contrast->minus == NO_CONDITION ? 0 : betas[contrast->minus]);
    return EVOKE_OK;
}
