/* Imagined outcomes are the simulation's noise, not the person's. So a person's signal is averaged
 * over imaginings, adding more until two independent halves agree.
 *
 * Imaginings keep the same time, so a troupe of them shares one timeline, in which each has regions
 * of its own. They also share the units of the first time, whose state was seen and not imagined.
 * An agent that is slow to be certain of it, as with a large tau, shares none. */
#include "base/numbers.h"
#include "study/participant.h"

#include <math.h>
#include <string.h>

RELEASER(evoke_session_free)
RELEASER(evoke_timeline_free)

enum { FEWEST = 16, MOST = 1024 };
/* Of the halves. By Spearman and Brown, two seeds then agree to 2r / (1 + r) = 0.992 or better. */
static const double AGREEMENT = 0.985;
/* In the state that was seen. Shared potentials then agree to 32 times as much. */
static const double MOST_DOUBT = 2e-12;

typedef struct {
    struct troupe *troupe;
    size_t index, updates;
    number_list precisions; /* [epoch] */
} imagining;

typedef struct troupe {
    memory_pool pool;
    const struct participant *participant;
    size_t first, count; /* among the person's imaginings */
    size_t shared, own;  /* a sample holds the shared units, and then each imagining's own */
    bool doubts;         /* so it stopped, and must start again with none shared */
    imagining members[BATCH];
    evoke_timeline *timeline;
    LIST(evoke_update) waiting; /* until every imagining has given its part */
    number_list rates;          /* [waiting update][iteration][unit] */
    size_t passed, parts;       /* the updates before those; and all the parts given so far */
} troupe;

/* Moves all that is averaged of one imagining to or from a list: each epoch's precision and
 * amplitudes, and then the traces. With no list, it only counts. */
static size_t transfer(const evoke_timeline *timeline, size_t first_region, size_t regions,
                       double *list, bool to_list)
{
    const evoke_signals *const signals[] = {&timeline->lfp, &timeline->rms, &timeline->packed};
    const size_t spans = 2 * timeline->epoch_count + COUNT_OF(signals) * regions;
    size_t count = 0;
    for (size_t i = 0; i < spans; i++) {
        double *values = NULL;
        size_t length = 0;
        if (i < 2 * timeline->epoch_count) {
            values = i % 2 ? timeline->epochs[i / 2].amplitudes + first_region
                           : &timeline->epochs[i / 2].precision;
            length = i % 2 ? regions : 1;
        } else {
            const size_t trace = i - 2 * timeline->epoch_count;
            length = signals[trace / regions]->samples;
            values =
                length ? signals[trace / regions]->values[first_region + trace % regions] : NULL;
        }
        if (list && to_list)
            numbers_add(list + count, values, length, 1);
        else if (list && length)
            numbers_copy(values, list + count, length);
        count += length;
    }
    return count;
}

static size_t troupe_units(const troupe *all)
{
    return all->shared + all->count * all->own;
}

/* Whether every sweep was certain of the state that was seen. */
static bool is_certain(const troupe *all, const evoke_update *update)
{
    const int seen = all->participant->record->behaviour->outcomes[update->trial];
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++)
        if (update->rates[i * (all->shared + all->own) + (size_t)seen] < 1 - MOST_DOUBT)
            return false;
    return true;
}

static void join_rates(const troupe *all, size_t index, const double *rates, double *joined)
{
    const size_t skipped = index ? all->shared : 0, units = all->shared + all->own;
    joined += skipped + index * all->own;
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++, joined += troupe_units(all))
        memcpy(joined, rates + i * units + skipped, (units - skipped) * sizeof *rates);
}

static evoke_status join_update(void *context, const evoke_update *update, evoke_error *error)
{
    imagining *member = context;
    troupe *all = member->troupe;
    const size_t place = member->updates++ - all->passed,
                 size = EVOKE_ITERATIONS * troupe_units(all);
    if (place == all->waiting.count)
        APPEND(all->waiting, &all->pool, *update);
    if (update->rates) {
        all->doubts = all->shared && !is_certain(all, update);
        if (all->doubts)
            return FAIL(error, "the agent doubts what it saw");
        APPEND(member->precisions, &all->pool, update->precision);
        RESERVE(all->rates, &all->pool, (place + 1) * size);
        join_rates(all, member->index, update->rates, all->rates.items + place * size);
    }
    if (++all->parts < all->count * (all->passed + all->waiting.count))
        return EVOKE_OK;
    for (size_t i = 0; i < all->waiting.count; i++) {
        evoke_update *joined = &all->waiting.items[i];
        joined->rates = joined->rates ? all->rates.items + i * size : NULL;
        joined->precisions = (const double[EVOKE_ITERATIONS]){0}; /* they are not averaged */
        TRY(evoke_timeline_add(all->timeline, joined, error));
    }
    all->passed += all->waiting.count;
    all->waiting.count = 0;
    return progress_check(all->participant->batch->progress, error);
}

static evoke_status start_timeline(troupe *all, evoke_error *error)
{
    evoke_timeline_plan plan = participant_timeline_plan(all->participant);
    const evoke_lfp_layout one = plan.layout;
    const size_t regions = all->participant->timeline->rms.channels;
    all->own = one.units - all->shared;
    const size_t units = troupe_units(all);
    bool *membership;
    ALLOCATE(membership, &all->pool, all->count * regions * units);
    for (size_t r = 0; r < all->count * regions; r++)
        for (size_t unit = 0; unit < one.units; unit++)
            membership[r * units + unit + (unit < all->shared ? 0 : r / regions * all->own)] =
                !one.membership || one.membership[r % regions * one.units + unit];
    plan.layout = (evoke_lfp_layout){units, all->count * regions, .membership = membership};
    plan.names = NULL;
    plan.kept_rates = 0;
    TRY(evoke_timeline_new(&plan, &all->timeline, error));
    return pool_adopt(&all->pool, all->timeline, evoke_timeline_free_release, error);
}

static evoke_status add_imaginings(troupe *all, evoke_engine *engine, double *halves[2],
                                   evoke_error *error)
{
    const size_t regions = all->participant->timeline->rms.channels;
    evoke_session_plan plan = participant_session_plan(all->participant);
    evoke_session *sessions[BATCH];
    TRY(start_timeline(all, error));
    for (size_t i = 0; i < all->count; i++) {
        all->members[i] = (imagining){all, .index = i};
        plan.imagining = all->first + i;
        plan.sink = (evoke_sink){join_update, .context = &all->members[i]};
        TRY(evoke_session_new(&all->participant->chooser, &plan, &sessions[i], error));
        TRY(pool_adopt(&all->pool, sessions[i], evoke_session_free_release, error));
    }
    TRY(evoke_sessions_play(engine, sessions, all->count, error));
    TRY(evoke_timeline_finish(all->timeline, error));
    for (size_t i = 0; i < all->count; i++) {
        for (size_t epoch = 0; epoch < all->timeline->epoch_count; epoch++)
            all->timeline->epochs[epoch].precision = all->members[i].precisions.items[epoch];
        transfer(all->timeline, i * regions, regions, halves[(all->first + i) % 2], true);
    }
    return EVOKE_OK;
}

/* The least correlation, over trials, of any epoch's amplitude or precision. */
static double agreement(const struct participant *participant, double *halves[2], double *values[2])
{
    const evoke_timeline *timeline = participant->timeline;
    double least = 1;
    for (size_t measure = 0; measure < 2 * participant->session->model->shape.epochs; measure++) {
        size_t count = 0;
        for (size_t i = 0; i < timeline->epoch_count; i++) {
            const evoke_epoch *epoch = &timeline->epochs[i];
            /* A run's first epoch stands out in every imagining, and would flatter the rest. */
            const bool starts_run = i == 0 || epoch[-1].run != epoch->run;
            if (epoch->epoch != measure / 2 || epoch->length == 0 || starts_run)
                continue;
            for (size_t half = 0; half < 2; half++)
                values[half][count] = halves[half][i * (1 + timeline->rms.channels) + measure % 2];
            count++;
        }
        least = fmin(least, evoke_pearson(values[0], values[1], count).r); /* NaN is passed over */
    }
    return least;
}

evoke_status participant_imagine(struct participant *participant, evoke_engine *engine,
                                 evoke_error *error)
{
    const evoke_timeline *timeline = participant->timeline;
    if (!participant->record || timeline->epoch_count == 0 ||
        participant->chooser.kind != EVOKE_IN_EPISODES)
        return EVOKE_OK;
    const size_t regions = timeline->rms.channels,
                 size = transfer(timeline, 0, regions, NULL, true);
    double *halves[2], *values[2], reached = 0;
    size_t count = 1, shared = participant->session->model->shape.states[0];
    for (size_t half = 0; half < 2; half++) {
        ALLOCATE(halves[half], participant->pool, size);
        ALLOCATE(values[half], participant->pool, timeline->epoch_count);
    }
    transfer(timeline, 0, regions, halves[0], true);
    while (count < FEWEST || (reached < AGREEMENT && count < MOST)) {
        troupe others = {.participant = participant,
                         .first = count,
                         .count = BATCH - count % BATCH,
                         .shared = shared};
        const evoke_status status =
            pool_finish(&others.pool, add_imaginings(&others, engine, halves, error), error);
        if (others.doubts) {
            shared = 0;
            continue;
        }
        TRY(status);
        count += others.count;
        reached = agreement(participant, halves, values);
    }
    for (size_t i = 0; i < size; i++)
        halves[0][i] = (halves[0][i] + halves[1][i]) / (double)count;
    transfer(timeline, 0, regions, halves[0], false);
    APPEND(participant->summary.settings, participant->pool,
           (named_number){"imaginings", (double)count});
    APPEND(participant->summary.settings, participant->pool,
           (named_number){"imaginings_agree", reached});
    return EVOKE_OK;
}
