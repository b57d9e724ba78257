/* The search. Every design is screened on the same few pairs, and the best are played again on more
 * of the same. The best of many noisy scores is too good, so the winner is reported from new ones.
 */
#include "study/power/search.h"

#include "base/numbers.h"
#include "model/settings.h"

#include <math.h>
#include <string.h>

/* Each round's designs, and its pairs: a share of the plan's, but no fewer than the least. */
static const struct {
    size_t designs, divisor, least;
    double until; /* the share of the work that is then done */
} rounds[] = {{SIZE_MAX, 32, 64, 0.3}, {10, 8, 250, 0.5}, {3, 2, 1000, 0.65}};
enum { LAST_ROUND = COUNT_OF(rounds) - 1 };
static const double PREPARED = 0.05;

static size_t pairs_in(const design_search *search, size_t round)
{
    const size_t pairs = search->before.varied_pairs;
    return larger(pairs / rounds[round].divisor, smaller(pairs, rounds[round].least));
}

static evoke_status read_design(const design_search *search, size_t design,
                                const design_score *score, const command_job *job, plan_scope scope,
                                power_plan *plan, evoke_error *error)
{
    struct study study = search->grid.loaded;
    study.pool = job->pool;
    study.job = job;
    TRY(design_tree(search, design, score, job->pool, &study.root, error));
    return power_read(&study, scope, plan, error);
}

static evoke_status play(power_plan *plan, size_t pairs, size_t resamples, progress_part part,
                         evoke_error *error)
{
    const evoke_listener listener = progress_of_part(&part);
    plan->pairs = pairs;
    TRY(power_tune_electrode(plan, error));
    TRY(power_allocate(plan, error));
    TRY(power_play(plan, 0, pairs, &listener, error));
    return power_estimate(plan, resamples, error);
}

/* The payout is the mean of both groups'. */
design_score search_score_of(const power_plan *plan)
{
    const analysis *how = plan->analyses.items, *paid = how + 1;
    const evoke_planned_test *test = &how->test;
    const double variance = test->kind == EVOKE_TWO_GROUPS
                                ? test->first_share + (1 - test->first_share) / test->ratio
                                : 1;
    design_score score = {.trials = (double)how->length.trials,
                          .minutes = power_minutes(plan->study, how->length.trials),
                          .pairs = (double)plan->pairs,
                          .payout = NAN,
                          .effect = how->effect.d,
                          .participants = power_needed(how).people,
                          .strength =
                              fmax(0, pow(how->effect.d, 2) * (1 - test->dropout) / variance)};
    if (plan->study->groups.items->rewarded) {
        const evoke_summary first = evoke_summarise(paid->values[IN_FIRST], plan->pairs),
                            second = evoke_summarise(paid->values[IN_SECOND], plan->pairs);
        score.payout = (first.mean + second.mean) / 2;
        score.payout_error = (first.sem + second.sem) / 2;
    }
    return score;
}

/* A payout is estimated, so it is over the budget only if it is so by two standard errors. */
bool search_fits(const design_search *search, const design_score *score)
{
    return score->pairs > 0 && score->minutes <= search->minutes + 1e-9 &&
           !(score->payout > search->payout + 1e-9 * fabs(search->payout) +
                                 2 * hypot(score->payout_error, search->payout_error));
}

/* A design that is too long is not played, unless it is the pipeline's own. */
static evoke_status score_with(const design_search *search, size_t design, size_t pairs,
                               const command_job *job, progress_part part, design_score *score,
                               evoke_error *error)
{
    power_plan plan;
    bool fills = false;
    for (size_t k = 0; score->trials == 0 && k < search->grid.settings.count; k++)
        fills |= design_varies_trials(search, k) && design_is_most(search, design, k);
    TRY(read_design(search, design, score, job, PLAN_BARE, &plan, error));
    if (fills) {
        score->trials = (double)larger(1, power_trials_within(plan.study, search->minutes));
        TRY(read_design(search, design, score, job, PLAN_BARE, &plan, error));
    }
    *score = (design_score){.trials = (double)plan.varied.trials,
                            .minutes = power_minutes(plan.study, plan.varied.trials),
                            .most = score->most,
                            .payout = NAN,
                            .effect = NAN,
                            .participants = NAN};
    if (design && score->minutes > search->minutes + 1e-9)
        return listener_progress(part.caller, part.to, error);
    const double most = score->most;
    plan.study->seed ^= 0x5ea2c4de51647e11; /* the pipeline's own is kept for the report */
    TRY(play(&plan, pairs, 0, part, error));
    *score = search_score_of(&plan);
    score->most = most;
    return EVOKE_OK;
}

static evoke_status score_design(const design_search *search, size_t design, size_t pairs,
                                 progress_part part, design_score *score, evoke_error *error)
{
    memory_pool scratch = {.memory = search->grid.loaded.pool->memory};
    command_job job = *search->grid.loaded.job;
    job.pool = &scratch;
    job.listener = NULL;
    evoke_status status = score_with(search, design, pairs, &job, part, score, error);
    if (status == EVOKE_BAD_INPUT && design)
        status = error_place(status, error, "in the design with %s",
                             design_describe(&scratch, search, design, score));
    return pool_finish(&scratch, status, error);
}

static double three_digits_below(double value)
{
    const double unit = pow(10, floor(log10(value)) - 2);
    return number_as_rounded(unit * floor(value / unit + 1e-9));
}

/* A key that is `most` is scaled until the payout is just within the budget. */
static evoke_status try_design(const design_search *search, size_t design, size_t pairs,
                               progress_part part, design_score *score, evoke_error *error)
{
    enum { MOST_TRIES = 4 };
    const bool tried_before = score->pairs > 0;
    double paid_before = NAN;
    for (size_t tries = 1;; tries++) {
        TRY(score_design(search, design, pairs, part, score, error));
        if (!design_is_most(search, design, search->filled) || !(score->payout > 0))
            return EVOKE_OK;
        if (score->payout == paid_before)
            return REFUSE_AT(
                search->grid.settings.items[search->filled].written, error,
                "this does not change the payout, so it has no `most`; list its values");
        const double room = search->payout / score->payout,
                     next = three_digits_below(score->most * room);
        const bool settled = next == score->most || (search_fits(search, score) && room < 1.03);
        if (tries == MOST_TRIES || (settled && (tries > 1 || tried_before)))
            return EVOKE_OK;
        score->most =
            next == score->most ? 0.999 * next : next; /* to see that it moves the payout */
        paid_before = score->payout;
        part.from = part.to;
    }
}

evoke_status search_screen(design_search *search, size_t first, size_t end, evoke_error *error)
{
    const double each = (rounds[0].until - PREPARED) / (double)larger(end - first, 1);
    for (size_t design = first; design < end; design++) {
        const double from = PREPARED + each * (double)(design - first);
        search->screened[design] = (design_score){.most = 1};
        TRY(try_design(search, design, pairs_in(search, 0),
                       (progress_part){search->grid.loaded.job->listener, from, from + each},
                       &search->screened[design], error));
    }
    return EVOKE_OK;
}

/* The strongest design that fits, among those last played with `pairs`; SIZE_MAX if there is none.
 */
static size_t strongest(const design_search *search, size_t pairs)
{
    size_t best = SIZE_MAX;
    for (size_t design = 0; design < search->designs; design++) {
        const design_score *own = &search->refined[design];
        if (own->pairs == (double)pairs && search_fits(search, own) &&
            (best == SIZE_MAX || own->strength > search->refined[best].strength))
            best = design;
    }
    return best;
}

/* More pairs may show that a design pays too much. The next best then takes its place. */
static evoke_status refine(design_search *search, size_t round, evoke_error *error)
{
    const double each =
        (rounds[round].until - rounds[round - 1].until) / (double)rounds[round].designs;
    const size_t pairs = pairs_in(search, round);
    for (size_t kept = 0, earlier = round; kept < rounds[round].designs && earlier > 0;) {
        const size_t design = pairs_in(search, earlier - 1) < pairs
                                  ? strongest(search, pairs_in(search, earlier - 1))
                                  : SIZE_MAX;
        const double from = rounds[round - 1].until + each * (double)kept;
        earlier -= design == SIZE_MAX;
        if (design == SIZE_MAX)
            continue;
        TRY(try_design(search, design, pairs,
                       (progress_part){search->grid.loaded.job->listener, from, from + each},
                       &search->refined[design], error));
        kept += search_fits(search, &search->refined[design]);
    }
    return EVOKE_OK;
}

static evoke_status refuse_budget(const design_search *search, evoke_error *error)
{
    double minutes = INFINITY, payout = INFINITY;
    for (const design_score *own = search->refined + 1; own < search->refined + search->designs;
         own++) {
        minutes = fmin(minutes, own->minutes);
        payout = fmin(payout, own->payout);
    }
    return minutes > search->minutes + 1e-9
               ? REFUSE(
                     error,
                     "no design fits in %.3g minutes: the shortest takes %.3g; raise --minutes, or "
                     "add --vary trials=most",
                     search->minutes, minutes)
               : REFUSE(error,
                        "no design fits a payout of %.3g: the cheapest that is short enough pays "
                        "%.3g; raise --payout, or try lower stakes or fewer trials",
                        search->payout, payout);
}

static bool same_utilities(const evoke_model *a, const evoke_model *b)
{
    bool same = true;
    for (size_t g = 0; g < a->shape.modalities; g++)
        same &= !a->arrays[EVOKE_C][g] || !b->arrays[EVOKE_C][g] ||
                memcmp(a->arrays[EVOKE_C][g], b->arrays[EVOKE_C][g],
                       evoke_shape_size(&a->shape, EVOKE_C, g) * sizeof(double)) == 0;
    return same;
}

/* The model feels a stake in proportion to its size, and people may not. */
static evoke_status doubt_stakes(design_search *search, evoke_error *error)
{
    const study_group *usual = search->before.study->groups.items;
    people_variant variant = *search->after.variants.items;
    if (same_utilities(group_model(usual), group_model(search->after.study->groups.items)))
        return EVOKE_OK;
    variant.staked_as = usual;
    variant.stake_power = 0.5;
    TRY(power_add_variant(&search->after, variant, "stakes felt as their root", error));
    variant.stake_power = 0;
    return power_add_variant(&search->after, variant, "stakes make no difference", error);
}

evoke_status search_conclude(design_search *search, evoke_error *error)
{
    const command_job *job = search->grid.loaded.job;
    const double searched = rounds[LAST_ROUND].until, halfway = (searched + 1) / 2;
    bool any = false;
    memcpy(search->refined, search->screened, search->designs * sizeof *search->refined);
    for (size_t round = 1; round < COUNT_OF(rounds); round++)
        TRY(refine(search, round, error));
    for (size_t design = 1; design < search->designs; design++)
        any |= search_fits(search, &search->refined[design]);
    search->winner = strongest(search, pairs_in(search, LAST_ROUND));
    if (!any || search->winner == SIZE_MAX)
        return refuse_budget(search, error);
    TRY(play(&search->before, search->before.pairs, POWER_RESAMPLES,
             (progress_part){job->listener, searched, halfway}, error));
    TRY(power_check_varies(&search->before, error));
    if (search->refined[search->winner].strength == 0)
        return REFUSE(error, "no design gives the groups any difference in %s, so none is best",
                      search->before.measures.items[0]->name);
    search->after = search->before;
    if (search->winner == 0)
        return EVOKE_OK;
    command_job *quiet;
    ALLOCATE(quiet, job->pool, 1);
    *quiet = *job;
    quiet->listener = NULL;
    TRY(read_design(search, search->winner, &search->refined[search->winner], quiet, PLAN_VARIED,
                    &search->after, error));
    TRY(doubt_stakes(search, error));
    search->after.target = search->before.target;
    search->after.reference = search->before.reference;
    return play(&search->after, search->before.pairs, POWER_RESAMPLES,
                (progress_part){job->listener, halfway, 1}, error);
}

/* A published d is of the task as it is written. So its gap goes into the pipeline, for all
 * designs. */
static evoke_status write_gap(design_search *search, evoke_error *error)
{
    const power_plan *plan = &search->before;
    const study_group *groups = plan->study->groups.items;
    memory_pool *pool = plan->study->pool;
    node *root = search->grid.loaded.root, *written = node_find(root, "groups"),
         *second = node_put(pool, written, groups[1].name,
                            node_copy(pool, node_at(written, plan->target.by_sensitivity ? 0 : 1)));
    TRY(pool_check(pool, error));
    for (size_t field = 0; field < SETTING_FIELDS; field++) {
        const distribution own = distribution_of(&groups[1], field);
        if (own.centre != distribution_of(groups, field).centre)
            TRY(node_put_path(pool, second, own.key, distribution_as_node(pool, &own), error));
    }
    if (groups->population.fit) {
        const node *given = node_find(node_find(root, "population"), "gap");
        double gap = 1;
        if (given)
            TRY(node_number(given, 0, INFINITY, &gap, error));
        gap *= plan->target.steps.items[plan->target.steps.count - 1].gap;
        TRY(node_put_path(pool, root, "population.gap", node_of_number(pool, gap), error));
    }
    node_remove(node_find(root, "power"), "effect");
    node_remove(node_find(root, "power"), "behaviour_d");
    node_remove(node_find(root, "power"), "calibration_pairs");
    return EVOKE_OK;
}

evoke_status search_prepare(design_search *search, evoke_error *error)
{
    progress_part part = {search->grid.loaded.job->listener, 0, PREPARED / 2};
    const evoke_listener listener = progress_of_part(&part);
    design_score own = {0};
    if (search->before.target.written) {
        TRY(power_tune_electrode(&search->before, error));
        TRY(power_calibrate(&search->before, &listener, error));
        TRY(write_gap(search, error));
    }
    if (!isnan(search->payout) || !search->before.study->groups.items->rewarded)
        return EVOKE_OK;
    TRY(score_design(search, 0, pairs_in(search, LAST_ROUND),
                     (progress_part){part.caller, part.to, PREPARED}, &own, error));
    search->payout = own.payout;
    search->payout_error = own.payout_error;
    return own.payout > 0 || search->filled == SIZE_MAX
               ? EVOKE_OK
               : REFUSE(error,
                        "the task pays %.3g, so no stake can be `most` of that; give --payout",
                        own.payout);
}

static evoke_status read_budget(design_search *search, section *keys, evoke_error *error)
{
    const power_plan *plan = &search->before;
    const node *payout = section_get(keys, "payout");
    search->minutes = power_minutes(plan->study, plan->varied.trials);
    search->payout = NAN;
    if (section_get(keys, "minutes"))
        TRY(section_number(keys, "minutes", 0.01, MOST_MINUTES, &search->minutes, error));
    if (!plan->study->groups.items->rewarded && (payout || search->filled != SIZE_MAX))
        return REFUSE_AT(payout ? payout : search->grid.settings.items[search->filled].written,
                         error, "the task pays nothing; give task.rewards");
    return payout ? node_number(payout, 1e-9, 1e12, &search->payout, error) : EVOKE_OK;
}

evoke_status search_read(struct study *loaded, design_search *search, evoke_error *error)
{
    section top = {.pool = loaded->pool, .map = loaded->root}, keys;
    *search = (design_search){0};
    TRY(section_enter(&top, "design", &keys, error));
    section_get(&keys, "minutes");
    section_get(&keys, "payout");
    section_get(&keys, "keys");
    const node *vary = section_get(&keys, "vary");
    TRY(section_close(&keys, error));
    if (!vary)
        return REFUSE(error, "say what may change, as in --vary trials=40,60,most --vary "
                             "timing.between_episodes_s=1,2,4");
    TRY(design_read_grid(loaded, &keys, search, error));
    TRY(read_design(search, 0, NULL, loaded->job, PLAN_VARIED, &search->before, error));
    const power_plan *plan = &search->before;
    if (plan->measures.count > 1)
        return REFUSE(error, "a design is best for one measure; name it, as in --measure %s",
                      plan->measures.items[0]->name);
    ALLOCATE(search->screened, loaded->pool, search->designs);
    ALLOCATE(search->refined, loaded->pool, search->designs);
    return read_budget(search, &keys, error);
}
