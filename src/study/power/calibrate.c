/* Finds the gap between the groups that gives a measure a stated d. Every step plays the same
 * people with the same draws, so d is nearly smooth in the gap. */
#include "study/power/power.h"

#include <math.h>

enum { MOST_STEPS = 30 };
static const double WIDEST_GAP = 8, TOLERANCE = 0.01;

/* A secant step; but it stays between the gaps that were too narrow and too wide. */
static double next_gap(calibration_step before, calibration_step now, double target, double narrow,
                       double wide)
{
    const double gap = now.gap + (target - now.d) * (now.gap - before.gap) / (now.d - before.d);
    if (gap > narrow && gap < wide)
        return fmin(gap, WIDEST_GAP);
    return isinf(wide) ? fmin(2 * narrow, WIDEST_GAP) : (narrow + wide) / 2;
}

/* The trial's first group plays only once. */
static evoke_status try_gap(power_plan *plan, power_plan *trial, const evoke_listener *listener,
                            calibration_step *step, evoke_error *error)
{
    memory_pool *pool = plan->study->pool;
    power_target *target = &plan->target;
    const study_group *written = plan->study->groups.items;
    study_group *groups = trial->study->groups.items;
    groups[1] = written[1];
    TRY(power_set_gap(pool, target, step->gap, groups, error));
    progress_part part = {listener, 1 - pow(0.6, (double)target->steps.count),
                          1 - pow(0.6, (double)target->steps.count + 1)};
    const evoke_listener own = progress_of_part(&part);
    TRY(power_play(trial, 0, trial->pairs, &own, error));
    TRY(power_estimate(trial, 0, error));
    trial->variants.items->first_is_known = true;
    step->d = trial->analyses.items->effect.d;
    if (isnan(step->d))
        return REFUSE_AT(target->written, error,
                         "%s does not differ between people, so it has no d; name another measure",
                         target->measure->name);
    if (target->measure != &power_total_reward) /* a paper's sign follows its order of groups */
        step->d = fabs(step->d);
    /* A setting that has reached the end of its range gives the same d again. */
    const bool repeated =
        target->steps.count && target->steps.items[target->steps.count - 1].d == step->d;
    APPEND(target->steps, pool, *step);
    if (repeated)
        return EVOKE_OK;
    listener_notice(plan->study->job->listener, "Calibrating: %s gives d = %s at %.3g minutes.",
                    target->by_sensitivity ? pool_format(pool, "sensitivity x %s",
                                                         format_number(pool, exp(-step->gap), 3))
                                           : power_describe_gap(pool, written, step->gap),
                    format_number(pool, step->d, 3), plan->reference.minutes);
    return EVOKE_OK;
}

static evoke_status search(power_plan *plan, power_plan *trial, const evoke_listener *listener,
                           evoke_error *error)
{
    const power_target *target = &plan->target;
    calibration_step before = {0, 0}, now = {.gap = target->by_sensitivity ? 0.15 : 1};
    double narrow = 0, wide = INFINITY, greatest = 0;
    while (target->steps.count < MOST_STEPS) {
        TRY(try_gap(plan, trial, listener, &now, error));
        if (fabs(now.d - target->d) <= TOLERANCE)
            return EVOKE_OK;
        *(now.d > target->d ? &wide : &narrow) = now.gap;
        greatest = fmax(greatest, now.d);
        if (narrow == WIDEST_GAP)
            return REFUSE_AT(target->written, error,
                             "%g is out of reach at %.3g minutes: the greatest d that a wider gap "
                             "gave was %.3g; "
                             "ask for less, or give a longer --reference-minutes",
                             target->d, plan->reference.minutes, greatest);
        const double gap = next_gap(before, now, target->d, narrow, wide);
        before = now;
        now.gap = gap;
    }
    return REFUSE_AT(target->written, error,
                     "with %zu pairs d jumps past %g, not within %g of it; raise "
                     "power.calibration_pairs",
                     trial->pairs, target->d, TOLERANCE);
}

/* The target is always the d of two groups, whatever test is planned. */
static evoke_status find_gap(power_plan *plan, const evoke_listener *listener, evoke_error *error)
{
    struct study others = *plan->study;
    study_group groups[2] = {*others.groups.items};
    analysis measured = power_usual_analysis(plan, plan->target.measure, plan->reference);
    measured.variant = 0;
    others.groups.items = groups;
    others.seed = ~others.seed; /* so that the pool is new people */
    people_variant people = *plan->variants.items;
    power_plan trial = {.study = &others,
                        .pairs = plan->target.pairs,
                        .varied_pairs = plan->target.pairs,
                        .variants = {.items = &people, .count = 1},
                        .analyses = {.items = &measured, .count = 1}};
    TRY(power_allocate(&trial, error));
    return search(plan, &trial, listener, error);
}

evoke_status power_calibrate(power_plan *plan, const evoke_listener *listener, evoke_error *error)
{
    const power_target *target = &plan->target;
    if (!target->written)
        return EVOKE_OK;
    if (target->steps.count == 0)
        TRY(find_gap(plan, listener, error));
    return power_set_gap(plan->study->pool, target,
                         target->steps.items[target->steps.count - 1].gap,
                         plan->study->groups.items, error);
}
