/* From a pool's numbers to effects, reliabilities and the people needed. */
#include "study/power/power.h"

#include <math.h>

/* Of the people who have a value in each of up to three columns. */
static evoke_status gather(memory_pool *pool, const double *const columns[3], size_t pairs,
                           evoke_pool *people, evoke_error *error)
{
    double *kept;
    size_t count = 0;
    ALLOCATE(kept, pool, 3 * pairs);
    for (size_t pair = 0; pair < pairs; pair++) {
        bool whole = true;
        for (size_t i = 0; i < 3 && columns[i]; i++) {
            kept[i * pairs + count] = columns[i][pair];
            whole &= isfinite(columns[i][pair]);
        }
        count += whole;
    }
    *people = (evoke_pool){kept, kept + pairs, kept + 2 * pairs, count};
    return EVOKE_OK;
}

/* Of `count` pairs from the `first` on. */
static evoke_status gather_tested(memory_pool *pool, const analysis *how, size_t first,
                                  size_t count, evoke_pool *people, evoke_error *error)
{
    double *const *values = how->values;
    const bool within = how->test.kind == EVOKE_WITHIN_PEOPLE;
    return gather(pool,
                  (const double *[]){values[IN_FIRST] + first, values[IN_SECOND] + first,
                                     within ? values[AT_RETEST] + first : NULL},
                  count, people, error);
}

/* 0 if what differs between people is only rounding. */
static double variance_of(const double *values, size_t count)
{
    const evoke_summary summary = evoke_summarise(values, count);
    return summary.sd > 1e-9 * fabs(summary.mean) ? summary.sd * summary.sd : 0;
}

/* The third central moment of a - b, or of a alone, over the cube of an sd; or of its own, if 0. */
static evoke_status skew_of(memory_pool *pool, const double *a, const double *b, size_t count,
                            double sd, double *skew, evoke_error *error)
{
    double *values;
    ALLOCATE(values, pool, count);
    for (size_t i = 0; i < count; i++)
        values[i] = a[i] - (b ? b[i] : 0);
    const evoke_summary own = evoke_summarise(values, count);
    *skew = 0;
    for (size_t i = 0; own.sd > 0 && i < count; i++)
        *skew += pow((values[i] - own.mean) / (sd > 0 ? sd : own.sd), 3) / (double)count;
    return EVOKE_OK;
}

static evoke_status find_skews(memory_pool *pool, const evoke_pool *people, double sd,
                               analysis *how, evoke_error *error)
{
    double *skews = how->test.skews;
    if (how->test.kind == EVOKE_WITHIN_PEOPLE)
        TRY(skew_of(pool, people->again, people->b, people->count, 0, skews, error));
    for (size_t g = 0; how->test.kind == EVOKE_TWO_GROUPS && g < 2; g++)
        TRY(skew_of(pool, g ? people->b : people->a, NULL, people->count, sd, &skews[g], error));
    for (size_t g = 0; g < 2; g++)
        skews[g] *= how->effect.d < 0 ? -1 : 1;
    return EVOKE_OK;
}

static double share_known(const double *values, size_t count)
{
    double known = 0;
    for (size_t i = 0; i < count; i++)
        known += isfinite(values[i]) != 0;
    return known / (double)count;
}

static evoke_status estimate(memory_pool *pool, const power_plan *plan, size_t resamples,
                             analysis *how, evoke_error *error)
{
    const evoke_test_kind kind = plan->test.kind;
    double *const *values = how->values;
    const size_t pairs = power_pairs_of(plan, how);
    evoke_pool people;
    TRY(gather_tested(pool, how, 0, pairs, &people, error));
    const double first = variance_of(people.a, people.count),
                 second = variance_of(people.b, people.count),
                 known = kind == EVOKE_WITHIN_PEOPLE ? (double)people.count / (double)pairs
                                                     : fmin(share_known(values[IN_FIRST], pairs),
                                                            share_known(values[IN_SECOND], pairs));
    if (plan->score && first > 0 && second == 0)
        return REFUSE(error,
                      "--score: everybody has the same %s; give it a distribution, or name a "
                      "setting that has one",
                      plan->score);
    if (people.count < 4 || first + (plan->score ? 0 : second) == 0)
        return EVOKE_OK;
    how->test.first_share = first / (first + second);
    how->test.dropout = 1 - (1 - plan->test.dropout) * known;
    TRY(evoke_effect_for_test(kind, &people, resamples, plan->study->seed, &how->effect, error));
    if (plan->score) /* the score is the setting and noise of its own */
        how->effect =
            (evoke_pool_effect){how->score_r * how->effect.d, how->score_r * how->effect.low,
                                how->score_r * how->effect.high};
    return find_skews(pool, &people, sqrt((first + second) / 2), how, error);
}

static evoke_status effect_among(memory_pool *pool, const power_plan *plan, const analysis *how,
                                 size_t first, size_t count, double *d, evoke_error *error)
{
    evoke_pool people;
    evoke_pool_effect effect;
    TRY(gather_tested(pool, how, first, count, &people, error));
    TRY(evoke_effect_for_test(how->test.kind, &people, 0, 0, &effect, error));
    *d = effect.d * (plan->score ? how->score_r : 1);
    return EVOKE_OK;
}

/* A changed assumption is played on the pool's first pairs, and so shares their luck, which the
 * planned analysis of the whole pool reveals. That analysis is its control variate. The slope of
 * one effect on the other, and what it leaves unexplained, are found over batches of pairs. */
static evoke_status borrow_precision(memory_pool *pool, const power_plan *plan, analysis *how,
                                     evoke_error *error)
{
    enum { BATCHES = 40, LEAST_BATCH = 10 };
    const analysis *planned = power_as_planned(plan, how);
    const size_t pairs = power_pairs_of(plan, how), size = pairs / BATCHES;
    if (!how->change || how->given_d > 0 || pairs == plan->pairs || size < LEAST_BATCH)
        return EVOKE_OK;
    double own[BATCHES], control[BATCHES], lucky = NAN;
    for (size_t i = 0; i < BATCHES; i++) {
        TRY(effect_among(pool, plan, how, i * size, size, &own[i], error));
        TRY(effect_among(pool, plan, planned, i * size, size, &control[i], error));
    }
    TRY(effect_among(pool, plan, planned, 0, pairs, &lucky, error));
    const evoke_pool_effect was = how->effect;
    const double r = evoke_pearson(own, control, BATCHES).r,
                 slope =
                     r * evoke_summarise(own, BATCHES).sd / evoke_summarise(control, BATCHES).sd,
                 d = was.d + slope * (planned->effect.d - lucky),
                 narrowing = sqrt(1 - r * r * (1 - (double)pairs / (double)plan->pairs));
    if (isfinite(d))
        how->effect = (evoke_pool_effect){d, d + narrowing * (was.low - was.d),
                                          d + narrowing * (was.high - was.d)};
    return EVOKE_OK;
}

evoke_status power_estimate(power_plan *plan, size_t resamples, evoke_error *error)
{
    shared_progress progress = {.total = plan->analyses.count};
#pragma omp parallel for schedule(dynamic) if (resamples)
    for (size_t i = 0; i < plan->analyses.count; i++) {
        analysis *how = &plan->analyses.items[i];
        memory_pool scratch = {0};
        evoke_error failure;
        how->test = plan->test;
        how->effect = (evoke_pool_effect){how->given_d > 0 ? how->given_d : NAN, NAN, NAN};
        if (how->given_d > 0 || how->is_payout)
            continue;
        const evoke_status status = estimate(&scratch, plan, resamples, how, &failure);
        progress_report(&progress, i, 1, pool_finish(&scratch, status, &failure), &failure);
    }
    TRY(progress_result(&progress, error));
    for (size_t i = 0; i < plan->analyses.count; i++) {
        memory_pool scratch = {0};
        TRY(pool_finish(&scratch, borrow_precision(&scratch, plan, &plan->analyses.items[i], error),
                        error));
    }
    return EVOKE_OK;
}

evoke_status power_check_varies(const power_plan *plan, evoke_error *error)
{
    const node *named = node_find(node_find(plan->study->root, "power"), "measure");
    for (size_t m = 0, idle = 0; m < plan->measures.count; m++) {
        const planned_measure *measure = plan->measures.items[m];
        bool varies = false, known = false;
        for (const analysis *how = plan->analyses.items;
             how < plan->analyses.items + plan->analyses.count; how++)
            if (how->measure == measure && !how->change) {
                varies |= !isnan(how->effect.d);
                known |= share_known(how->values[IN_FIRST], plan->pairs) > 0 &&
                         share_known(how->values[IN_SECOND], plan->pairs) > 0;
            }
        if (varies)
            continue;
        const char *reason =
            known ? "is the same for everybody in a group, by the way that it is defined, so no "
                    "test can be planned on it; measure something in which people differ"
                  : "has no value in one group or both, since nobody meets all its conditions; "
                    "check those, or play more trials";
        if (named || ++idle == plan->measures.count)
            return REFUSE(error, "%s %s", measure->name, reason);
        listener_notice(plan->study->job->listener, "%s %s.", measure->name, reason);
    }
    return EVOKE_OK;
}

evoke_status power_correlate(const power_plan *plan, const analysis *how, pool_column a,
                             pool_column b, evoke_correlation *found, evoke_error *error)
{
    memory_pool scratch = {0};
    evoke_pool people;
    const evoke_status status =
        gather(&scratch, (const double *[]){how->values[a], how->values[b], NULL}, plan->pairs,
               &people, error);
    *found = (evoke_correlation){NAN, NAN, NAN, NAN};
    if (status == EVOKE_OK && variance_of(people.a, people.count) > 0)
        *found = evoke_pearson(people.a, people.b, people.count);
    return pool_finish(&scratch, status, error);
}

void power_bound_effect(const analysis *how, double sizes[2])
{
    const double low = fabs(how->effect.low), high = fabs(how->effect.high);
    sizes[0] = how->effect.low <= 0 && how->effect.high >= 0 ? 0 : fmin(low, high);
    sizes[1] = fmax(low, high);
}

static double people_for(const analysis *how, double effect)
{
    const double people = evoke_test_sample_size(&how->test, effect, POWER_WANTED);
    return isfinite(people) ? people : NAN;
}

number_needed power_needed(const analysis *how)
{
    double sizes[2];
    power_bound_effect(how, sizes);
    return (number_needed){sizes[0] == 0 ? NAN : people_for(how, how->effect.d),
                           people_for(how, sizes[1]), people_for(how, sizes[0])};
}
