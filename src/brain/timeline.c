/* Lays epochs out in time, and feeds their rates to the filter.
 *
 * Each step has an onset: a recorded one, or the next that the timing gives. Between the end of one
 * step's updates and the next onset the rates are held; an early onset cuts the updates short. So
 * samples wait in `pending` until the next onset is known. */
#include "base/numbers.h"
#include "base/pool.h"
#include "signal/potentials.h"

#include <evoke/brain.h>
#include <math.h>

RELEASER(evoke_lfp_free)

enum { MOST_SAMPLES = 1 << 24 };
typedef LIST(size_t) count_list;

/* Signals that grow a run at a time. */
typedef struct {
    number_list *channels;
    count_list run_ends;
} growing_signals;

typedef struct {
    evoke_timeline result; /* first, so that the two share an address */
    memory_pool pool;
    evoke_timeline_plan plan;

    /* The clock, in samples from the start of the run's signal, which is `lead` before time 0. */
    size_t run, episode, trial, clock, lead;
    number_list onsets;

    evoke_lfp *filter, *packer; /* the packer is null until there is a rest to take out */
    number_list rates, precisions, amplitudes;
    number_list pending, latest; /* potentials; and those of the sample before them */
    number_list pending_rates;   /* if any rates are kept */
    double no_amplitude;         /* NaN, for epochs with no units */
    size_t pending_start;
    size_t epoch;  /* of the latest step */
    size_t origin; /* the run's time 0, in samples among all runs */
    LIST(evoke_epoch) epochs;
    size_t closed; /* the epochs after these are pending */
    count_list leads, run_ends;
    growing_signals lfp, rms, packed;
} timeline_state;

static ptrdiff_t samples_in(const timeline_state *timeline, double seconds)
{
    return (ptrdiff_t)llround(seconds / timeline->plan.lfp.step_seconds);
}

static size_t draw_rest(const timeline_state *timeline, evoke_rest rest, evoke_random *jitter)
{
    const double more =
        rest.most > rest.least ? (rest.most - rest.least) * evoke_random_uniform(jitter) : 0;
    return (size_t)samples_in(timeline, rest.least + more);
}

/* The rest after the steps so far, given the episode of the next. */
static size_t rest_before(const timeline_state *timeline, size_t episode, bool last,
                          evoke_random *jitter)
{
    const evoke_timing *timing = &timeline->plan.timing;
    const bool new_episode = episode != timeline->episode;
    if (timing->block_decisions
            ? timeline->onsets.count % timing->block_decisions == 0
            : timing->block_episodes && new_episode && episode % timing->block_episodes == 0)
        return draw_rest(timeline, timing->block_rest, jitter);
    if (last)
        return 0;
    if (!new_episode && timing->after_epochs)
        return draw_rest(timeline,
                         timing->after_epoch[smaller(timeline->epoch, timing->after_epochs - 1)],
                         jitter);
    return draw_rest(timeline,
                     new_episode && timing->between_episodes.most > 0 ? timing->between_episodes
                                                                      : timing->between_decisions,
                     jitter);
}

/* Keeps the rates of samples from `first` on, where they are wanted. A stride of 0 repeats one. */
static evoke_status keep_rates(timeline_state *timeline, size_t first, const double *rates,
                               size_t samples, size_t stride, evoke_error *error)
{
    const size_t units = timeline->plan.layout.units, kept = timeline->plan.kept_rates,
                 wanted = kept == SIZE_MAX
                              ? kept
                              : kept + (size_t)fmax(0, (double)timeline->epochs.items->start);
    number_list *all = &timeline->rates;
    for (size_t i = larger(first, timeline->lead) - first;
         i < samples && all->count / units < wanted; i++) {
        RESERVE(*all, &timeline->pool, all->count + units);
        numbers_copy(all->items + all->count, rates + i * stride, units);
        all->count += units;
    }
    return EVOKE_OK;
}

/* Cuts the pending epochs at sample `end` of the run's signal, and finds the amplitude of each. */
static evoke_status close_epochs(timeline_state *timeline, size_t end, evoke_error *error)
{
    const size_t units = timeline->plan.layout.units, regions = timeline->result.rms.channels;
    const ptrdiff_t zero = (ptrdiff_t)timeline->origin - (ptrdiff_t)timeline->lead;
    const double step = timeline->plan.lfp.step_seconds;
    number_list *amplitudes = &timeline->amplitudes, *latest = &timeline->latest;
    RESERVE(*amplitudes, &timeline->pool, timeline->epochs.count * regions);
    RESERVE(*latest, &timeline->pool, units);
    for (; timeline->closed < timeline->epochs.count; amplitudes->count += regions) {
        evoke_epoch *epoch = &timeline->epochs.items[timeline->closed++];
        const size_t start = (size_t)(epoch->start - zero), cut = smaller(start, end);
        epoch->start = zero + (ptrdiff_t)cut;
        epoch->length = smaller(epoch->length, end - cut);
        epoch->onset = (double)(epoch->start - (ptrdiff_t)timeline->origin) * step;
        epoch->duration = (double)epoch->length * step;
        if (!timeline->filter)
            continue;
        const double *potentials =
            timeline->pending.items + (start - timeline->pending_start) * units;
        potentials_amplitude(timeline->filter, latest->count ? latest->items : potentials,
                             potentials, epoch->length, amplitudes->items + amplitudes->count);
        if (epoch->length == 0)
            continue;
        numbers_copy(latest->items, potentials + (epoch->length - 1) * units, units);
        latest->count = units;
    }
    return EVOKE_OK;
}

static evoke_status new_filter(timeline_state *timeline, evoke_lfp **filter, evoke_error *error)
{
    const evoke_timeline_plan *plan = &timeline->plan;
    TRY(evoke_lfp_new(&plan->lfp, &plan->layout, plan->isa, filter, error));
    return pool_adopt(&timeline->pool, *filter, evoke_lfp_free_release, error);
}

/* The signal and its packed form are one until this is called. */
static evoke_status start_packer(timeline_state *timeline, evoke_error *error)
{
    const evoke_timeline_plan *plan = &timeline->plan;
    const evoke_timing *timing = &plan->timing;
    const double rests = timing->before.most + timing->after.most + timing->between_decisions.most +
                         timing->between_episodes.most + timing->block_rest.most;
    if (timeline->packer || !plan->packs || !(plan->timed || plan->run_lengths || rests > 0))
        return EVOKE_OK;
    TRY(new_filter(timeline, &timeline->packer, error));
    return potentials_copy(timeline->packer, timeline->filter, error);
}

static evoke_status hold(timeline_state *timeline, size_t samples, evoke_error *error)
{
    if (samples == 0)
        return EVOKE_OK;
    TRY(start_packer(timeline, error));
    return evoke_lfp_hold(timeline->filter, samples, error);
}

/* Sends the signal on to sample `end`. */
static evoke_status flush(timeline_state *timeline, size_t end, evoke_error *error)
{
    const size_t units = timeline->plan.layout.units, start = timeline->pending_start;
    const double *potentials = timeline->pending.items, *rates = timeline->pending_rates.items;
    if (timeline->closed == timeline->epochs.count)
        return EVOKE_OK;
    if (timeline->origin + end > MOST_SAMPLES)
        return REFUSE(error,
                      "the signal would be over %d samples long, which is the limit; lower "
                      "lfp.decisions or the rests",
                      MOST_SAMPLES);
    if (end < start)
        return REFUSE(error, "the onset after trial %zu goes backwards", timeline->trial + 1);
    if (!timeline->filter)
        return close_epochs(timeline, end, error);
    const size_t filtered = evoke_lfp_samples(timeline->filter),
                 shown = smaller(timeline->pending.count / units, end - start),
                 held = end - start - shown;
    TRY(hold(timeline, start - filtered, error));
    TRY(potentials_push(timeline->filter, potentials, shown, error));
    if (timeline->packer)
        TRY(potentials_push(timeline->packer, potentials, shown, error));
    TRY(hold(timeline, held, error));
    if (timeline->plan.kept_rates) {
        TRY(keep_rates(timeline, filtered, rates, start - filtered, 0, error));
        TRY(keep_rates(timeline, start, rates, shown, units, error));
        TRY(keep_rates(timeline, start + shown, rates + (shown ? shown - 1 : 0) * units, held, 0,
                       error));
    }
    timeline->pending.count = timeline->pending_rates.count = 0;
    return close_epochs(timeline, end, error);
}

/* Adds a finished filter's output to the signals, as one more run. */
static evoke_status add_run(memory_pool *pool, const evoke_lfp *filter,
                            const double *(*output)(const evoke_lfp *, size_t),
                            growing_signals *growing, evoke_signals *signals, evoke_error *error)
{
    const size_t samples = evoke_lfp_samples(filter);
    if (!growing->channels) {
        ALLOCATE(growing->channels, pool, signals->channels);
        ALLOCATE(signals->values, pool, signals->channels);
    }
    for (size_t channel = 0; channel < signals->channels; channel++) {
        RESERVE(growing->channels[channel], pool, signals->samples + samples);
        signals->values[channel] = growing->channels[channel].items;
        numbers_copy(signals->values[channel] + signals->samples, output(filter, channel), samples);
    }
    signals->samples += samples;
    APPEND(growing->run_ends, pool, signals->samples);
    signals->run_ends = growing->run_ends.items;
    signals->runs++;
    return EVOKE_OK;
}

static evoke_status end_run(timeline_state *timeline, size_t next_episode, bool last,
                            evoke_error *error)
{
    const evoke_timeline_plan *plan = &timeline->plan;
    evoke_timeline *result = &timeline->result;
    if (timeline->closed == timeline->epochs.count)
        return EVOKE_OK;
    evoke_random jitter = plan->jitter; /* a copy, so that ending a signal shifts no later rest */
    size_t end = timeline->clock + rest_before(timeline, next_episode, true, &jitter);
    end = larger(end + draw_rest(timeline, plan->timing.after, &jitter), timeline->lead + 1);
    if (plan->run_lengths) {
        const double seconds = plan->run_seconds[smaller(timeline->run, plan->run_lengths - 1)];
        end = timeline->lead + (size_t)ceil(seconds / plan->lfp.step_seconds - 1e-9);
        if (timeline->pending_start >= end)
            return REFUSE(
                error,
                "trial %zu starts at %g s, after the scan has ended at %g s; raise scan.scans",
                timeline->trial + 1, timeline->onsets.items[timeline->onsets.count - 1], seconds);
    }
    TRY(flush(timeline, end, error));
    APPEND(timeline->leads, &timeline->pool, timeline->lead);
    APPEND(timeline->run_ends, &timeline->pool, result->clock.samples + end);
    result->clock = (evoke_signals){.samples = result->clock.samples + end,
                                    .runs = timeline->run_ends.count,
                                    .step_seconds = plan->lfp.step_seconds,
                                    .run_ends = timeline->run_ends.items};
    timeline->origin += end - timeline->lead;
    if (!timeline->filter)
        return EVOKE_OK;
    if (!last || timeline->lead) /* the packed form is one run, and is never cropped */
        TRY(start_packer(timeline, error));
    TRY(evoke_lfp_finish(timeline->filter, error));
    TRY(add_run(&timeline->pool, timeline->filter, evoke_lfp_mean, &timeline->lfp, &result->lfp,
                error));
    TRY(add_run(&timeline->pool, timeline->filter, evoke_lfp_rms, &timeline->rms, &result->rms,
                error));
    evoke_lfp_reset(timeline->filter);
    timeline->latest.count = 0;
    return EVOKE_OK;
}

/* Sets the clock to the onset of a step. */
static evoke_status start_step(timeline_state *timeline, const evoke_update *update, bool rated,
                               evoke_error *error)
{
    evoke_timeline_plan *plan = &timeline->plan;
    const bool first = timeline->onsets.count == 0 || update->run != timeline->run,
               given = !isnan(update->onset);
    if (given && !(fabs(update->onset) < 1e9))
        return REFUSE(error, "the onset of trial %zu is %g s", update->trial + 1, update->onset);
    if (first || !rated)
        TRY(end_run(timeline, update->episode, false, error));
    if (first)
        timeline->lead =
            given && update->onset < 0 ? (size_t)-samples_in(timeline, update->onset) : 0;
    if (given)
        timeline->clock = timeline->lead + (size_t)samples_in(timeline, update->onset);
    else if (first)
        timeline->clock = draw_rest(timeline, plan->timing.before, &plan->jitter);
    else if (!plan->timed)
        timeline->clock += rest_before(timeline, update->episode, false, &plan->jitter);
    APPEND(timeline->onsets, &timeline->pool,
           given ? update->onset
                 : ((double)timeline->clock - (double)timeline->lead) * plan->lfp.step_seconds);
    if (rated && (given || first || !plan->timed)) {
        TRY(flush(timeline, timeline->clock, error));
        timeline->pending_start = timeline->clock;
    }
    timeline->run = update->run;
    timeline->episode = update->episode;
    timeline->trial = update->trial;
    timeline->epoch = update->epoch;
    return EVOKE_OK;
}

static evoke_status append(memory_pool *pool, number_list *list, const double *values, size_t count,
                           evoke_error *error)
{
    RESERVE(*list, pool, list->count + count);
    numbers_copy(list->items + list->count, values, count);
    list->count += count;
    return EVOKE_OK;
}

static evoke_status add_pending(timeline_state *timeline, const evoke_update *update,
                                evoke_error *error)
{
    const size_t count = update->samples * timeline->plan.layout.units;
    number_list *pending = &timeline->pending;
    RESERVE(*pending, &timeline->pool, pending->count + count);
    TRY(potentials_of_rates(timeline->filter, update->rates, timeline->clock - update->samples,
                            update->samples, pending->items + pending->count, error));
    pending->count += count;
    return timeline->plan.kept_rates
               ? append(&timeline->pool, &timeline->pending_rates, update->rates, count, error)
               : EVOKE_OK;
}

evoke_status evoke_timeline_add(void *context, const evoke_update *update, evoke_error *error)
{
    timeline_state *timeline = context;
    const bool rated =
        timeline->filter ? update->rates != NULL : update->trial < timeline->plan.clocked_trials;
    if (!update->imagined)
        TRY(start_step(timeline, update, rated, error));
    const size_t start = timeline->origin + timeline->clock;
    timeline->clock += update->samples;
    if (!rated)
        return EVOKE_OK;
    APPEND(timeline->epochs, &timeline->pool,
           (evoke_epoch){.run = timeline->result.clock.runs,
                         .step = timeline->onsets.count - 1,
                         .trial = update->trial,
                         .epoch = update->epoch,
                         .imagined = update->imagined,
                         .start = (ptrdiff_t)start - (ptrdiff_t)timeline->lead,
                         .length = update->samples,
                         .precision = timeline->filter ? update->precision : NAN});
    if (!timeline->filter)
        return EVOKE_OK;
    TRY(append(&timeline->pool, &timeline->precisions, update->precisions, EVOKE_ITERATIONS,
               error));
    return add_pending(timeline, update, error);
}

evoke_status evoke_timeline_finish(evoke_timeline *result, evoke_error *error)
{
    timeline_state *timeline = (timeline_state *)result;
    TRY(end_run(timeline, timeline->episode + 1, true, error));
    for (size_t i = 0; i < timeline->epochs.count; i++)
        timeline->epochs.items[i].amplitudes =
            !timeline->filter ? &timeline->no_amplitude
                              : timeline->amplitudes.items + i * result->rms.channels;
    result->onsets = timeline->onsets.items;
    result->steps = timeline->onsets.count;
    result->epochs = timeline->epochs.items;
    result->epoch_count = timeline->epochs.count;
    result->precisions = timeline->precisions.items;
    result->rates = timeline->rates.items;
    result->rate_samples = timeline->rates.count / larger(timeline->plan.layout.units, 1);
    result->leads = timeline->leads.items;
    if (!timeline->plan.packs || result->epoch_count == 0)
        return EVOKE_OK;
    if (!timeline->packer) {
        result->packed = result->rms;
        return EVOKE_OK;
    }
    TRY(evoke_lfp_finish(timeline->packer, error));
    return add_run(&timeline->pool, timeline->packer, evoke_lfp_rms, &timeline->packed,
                   &result->packed, error);
}

static evoke_status prepare(timeline_state *timeline, evoke_error *error)
{
    const evoke_timeline_plan *plan = &timeline->plan;
    TRY(evoke_lfp_check(&plan->lfp, error));
    if (plan->layout.units == 0)
        return EVOKE_OK;
    timeline->result.lfp = timeline->result.rms = timeline->result.packed =
        (evoke_signals){.channels = plan->layout.membership ? plan->layout.regions : 1,
                        .names = plan->names,
                        .step_seconds = plan->lfp.step_seconds};
    return new_filter(timeline, &timeline->filter, error);
}

evoke_status evoke_timeline_new(const evoke_timeline_plan *plan, evoke_timeline **timeline,
                                evoke_error *error)
{
    memory_pool pool = {0};
    timeline_state *made;
    *timeline = NULL;
    ALLOCATE(made, &pool, 1);
    *made = (timeline_state){.pool = pool, .plan = *plan, .no_amplitude = NAN};
    const evoke_status status = prepare(made, error);
    if (status == EVOKE_OK)
        *timeline = &made->result;
    else
        evoke_timeline_free(&made->result);
    return status;
}

void evoke_timeline_free(evoke_timeline *timeline)
{
    if (timeline)
        pool_free(&((timeline_state *)timeline)->pool);
}
