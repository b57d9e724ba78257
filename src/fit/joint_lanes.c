/* Joint moves. Where the data say little in some direction, the effects and the spread along it can
 * hardly move while the units stay put. So they also move while each unit keeps its standardised
 * residual, as in a non-centred model (Yu and Meng 2011).
 *
 * Each unit slides along that direction by g . x, where x is its row of the design and then its
 * residual, both standardised. The first part of g changes the effects, and the second adds to the
 * covariance's factor. g is proposed from a parabola for each unit's likelihood. These are fitted
 * around an anchor, a random g that joins the state for this move, so that the way back has the
 * same parabolas (Titsias and Papaspiliopoulos 2018). */
#include "fit/sampler.h"

enum { SPREAD_STEPS = 24 };

static size_t slide_size(const sampler *all)
{
    return all->terms + all->n;
}

static void find_x(const sampler *all, const unit_chains *unit, size_t b, lanes *x)
{
    const size_t level = all->joint->level;
    const unit_block *own = &unit->blocks[b];
    lanes *residual = x + all->terms;
    for (size_t term = 0; term < all->terms; term++)
        x[term] = lanes_all(unit->design[term]);
    triangle_times(all->design_inverse, x, all->terms, x);
    for (size_t k = 0; k < all->n; k++)
        residual[k] = level + 1 == all->levels ? own->now.z[k] - own->centre[k]
                                               : all->blocks[b].shared[unit->person * all->n + k];
    triangle_times(all->blocks[b].levels[level].inverse, residual, all->n, residual);
}

/* How far a unit slides under the block's g. */
static lanes find_slide(const sampler *all, const unit_chains *unit, size_t b)
{
    lanes x[MOST_SLIDE];
    find_x(all, unit, b, x);
    return lanes_dot(x, all->blocks[b].slide, slide_size(all));
}

static unit_point *slid(const sampler *all, const unit_point *from, lanes distance, unit_point *to)
{
    for (size_t k = 0; k < all->n; k++)
        to->z[k] = from->z[k] + distance * all->joint->along[k];
    return to;
}

static void fit_parabola(sampler *all, unit_chains *unit)
{
    const double reach = all->joint->step * sqrt((double)slide_size(all));
    unit_point nodes[BLOCKS][3], *points[3 * BLOCKS];
    for (size_t b = 0; b < BLOCKS; b++) {
        const lanes anchor = find_slide(all, unit, b);
        for (size_t i = 0; i < 3; i++)
            points[3 * b + i] =
                slid(all, &unit->blocks[b].now, anchor + ((double)i - 1) * reach, &nodes[b][i]);
    }
    KERNEL(unit_score)(all, unit, points, COUNT_OF(points));
    for (size_t b = 0; b < BLOCKS; b++) {
        const lanes low = nodes[b][0].loglik, high = nodes[b][2].loglik;
        unit->blocks[b].slope = (high - low) / (2 * reach);
        unit->blocks[b].curvature = (2 * nodes[b][1].loglik - high - low) / (reach * reach);
    }
}

static void try_slide(sampler *all, unit_chains *unit)
{
    unit_point *points[BLOCKS];
    for (size_t b = 0; b < BLOCKS; b++)
        points[b] =
            slid(all, &unit->blocks[b].now, find_slide(all, unit, b), &unit->blocks[b].moved);
    KERNEL(unit_score)(all, unit, points, BLOCKS);
}

/* The change in one term's effects is x . g, along the direction. The log prior of that change is
 * slope t - curvature t^2 / 2. */
typedef struct {
    lanes x[MOST_SLIDE], slope, curvature;
} term_prior;

static void find_term(const sampler *all, const population_block *own, size_t term,
                      term_prior *prior)
{
    prior->slope = prior->curvature = lanes_all(0);
    for (size_t i = 0; i < slide_size(all); i++)
        prior->x[i] = i >= term && i < all->terms ? all->design_inverse[at(i, term)] : lanes_all(0);
    for (size_t k = 0; k < all->n; k++) {
        const double pull = prior_precision(all, term, k) * all->joint->along[k];
        prior->slope -= pull * (own->effects[term * all->n + k] - prior_mean(all, term, k));
        prior->curvature += pull * all->joint->along[k];
    }
}

static void add_parabola(const lanes *x, size_t size, lanes slope, lanes curvature, lanes *pull,
                         lanes *precision)
{
    for (size_t i = 0; i < size; i++) {
        const lanes weighted = curvature * x[i];
        pull[i] += slope * x[i];
        for (size_t j = 0; j <= i; j++)
            precision[at(i, j)] += weighted * x[j];
    }
}

/* The normal for g that the parabolas, the effects' prior and the anchor imply: L' g - centre is
 * standard, for this factor L of its precision. */
static void find_normal(const sampler *all, size_t b, lanes *factor, lanes *centre)
{
    const size_t size = slide_size(all);
    const lanes *anchor = all->blocks[b].slide;
    memset(factor, 0, at(size, 0) * sizeof *factor);
    for (size_t i = 0; i < size; i++) {
        factor[at(i, i)] = lanes_all(1 / (all->joint->step * all->joint->step));
        centre[i] = factor[at(i, i)] * anchor[i];
    }
    for (const unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++) {
        const unit_block *own = &unit->blocks[b];
        lanes x[MOST_SLIDE];
        find_x(all, unit, b, x);
        add_parabola(x, size, own->slope + own->curvature * lanes_dot(x, anchor, size),
                     own->curvature, centre, factor);
    }
    for (size_t term = 0; term < all->terms; term++) {
        term_prior prior;
        find_term(all, &all->blocks[b], term, &prior);
        add_parabola(prior.x, size, prior.slope, prior.curvature, centre, factor);
    }
    triangle_factor(factor, size);
    triangle_solve(factor, size, centre);
}

/* g from its standard units, from the last entry back to `first`. */
static void unstandardise(const lanes *factor, const lanes *centre, const lanes *standard,
                          size_t first, size_t size, lanes *g)
{
    for (size_t i = size; i-- > first;) {
        g[i] = standard[i] + centre[i];
        for (size_t k = i + 1; k < size; k++)
            g[i] -= factor[at(k, i)] * g[k];
        g[i] /= factor[at(i, i)];
    }
}

/* The covariance's prior as a density of its root L + along g', which is |root| times that of its
 * entries. `standard_along` is L^-1 along. */
static lanes root_prior(const sampler *all, const lanes *factor, const lanes *standard_along,
                        const lanes *g)
{
    const size_t n = all->n;
    const lanes ratio = 1 + lanes_dot(g, standard_along, n), length = lanes_dot(g, g, n),
                determinant = lanes_max(ratio, -ratio) * triangle_determinant(factor, n) + 1e-200;
    lanes variances[MOST];
    triangle_times(factor, g, n, variances);
    for (size_t k = 0; k < n; k++)
        variances[k] = triangle_product(factor, k, k) +
                       all->joint->along[k] * (2 * variances[k] + all->joint->along[k] * length);
    return KERNEL(spread_prior)(&all->plan->priors, determinant, variances, n) +
           lanes_log(determinant);
}

/* The covariance's prior is far from normal where an SD nears 0, so its part of g takes steps of
 * many sizes, each of which leaves the normal as it is, and is accepted on that prior. */
static void walk_spread(const sampler *all, population_block *own, const lanes *factor,
                        const lanes *centre, lanes *standard)
{
    const size_t n = all->n, terms = all->terms;
    const level_block *level = &own->levels[all->joint->level];
    lanes along[MOST], tried[MOST_SLIDE], g[MOST_SLIDE] = {0};
    for (size_t k = 0; k < n; k++)
        along[k] = lanes_all(all->joint->along[k]);
    triangle_times(level->inverse, along, n, along);
    lanes prior = root_prior(all, level->factor, along, g);
    for (int step = 0; step < SPREAD_STEPS; step++) {
        const lanes root = lanes_uniform(&own->random), fresh = root * (2 - root) * root;
        lanes_fill_normal(&own->random, tried + terms, n);
        for (size_t i = terms; i < terms + n; i++)
            tried[i] = lanes_sqrt(1 - fresh * fresh) * standard[i] + fresh * tried[i];
        unstandardise(factor, centre, tried, terms, terms + n, g);
        const lanes next = root_prior(all, level->factor, along, g + terms);
        const lane_mask taken = lanes_accept(next - prior, &own->random);
        lanes_take(taken, tried + terms, standard + terms, n);
        lanes_take(taken, &next, &prior, 1);
    }
}

/* Replaces the anchor by a proposal. Returns all of its log ratio but the likelihood's part. */
static lanes propose(sampler *all, size_t b)
{
    population_block *own = &all->blocks[b];
    const size_t size = slide_size(all);
    const double kept = OVERRELAXED;
    lanes *factor = all->workspace, centre[MOST_SLIDE], standard[MOST_SLIDE], g[MOST_SLIDE];
    find_normal(all, b, factor, centre);
    for (size_t i = 0; i < size; i++)
        standard[i] = -centre[i]; /* where g is 0 */
    for (size_t i = 0; i < all->terms; i++)
        standard[i] = kept * standard[i] + sqrt(1 - kept * kept) * lanes_normal(&own->random);
    walk_spread(all, own, factor, centre, standard);
    unstandardise(factor, centre, standard, 0, size, g);
    lanes gain = (lanes_dot(standard, standard, size) - lanes_dot(centre, centre, size)) / 2 +
                 (lanes_dot(g, own->slide, size) - lanes_dot(g, g, size) / 2) /
                     (all->joint->step * all->joint->step);
    for (size_t term = 0; term < all->terms; term++) {
        term_prior prior;
        find_term(all, own, term, &prior);
        const lanes change = lanes_dot(prior.x, g, size);
        gain += change * (prior.slope - prior.curvature * change / 2);
    }
    memcpy(own->slide, g, size * sizeof *g);
    return gain;
}

/* The units' centres and shared parts are left behind, for population_move to renew. */
static void take_slide(sampler *all, size_t b, lane_mask taken)
{
    population_block *own = &all->blocks[b];
    level_block *level = &own->levels[all->joint->level];
    const double *along = all->joint->along;
    const size_t n = all->n;
    const lanes *g = own->slide + all->terms, length = lanes_dot(g, g, n);
    lanes pull[MOST], factor[MOST_TRIANGLE];
    for (size_t term = 0; term < all->terms; term++) {
        term_prior prior;
        find_term(all, own, term, &prior);
        const lanes change =
            lanes_select(taken, lanes_dot(prior.x, own->slide, all->terms), lanes_all(0));
        for (size_t k = 0; k < n; k++)
            own->effects[term * n + k] += change * along[k];
    }
    triangle_times(level->factor, g, n, pull);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            factor[at(i, j)] = triangle_product(level->factor, i, j) + along[i] * pull[j] +
                               along[j] * pull[i] + length * (along[i] * along[j]);
    triangle_factor(factor, n);
    lanes_take(taken, factor, level->factor, at(n, 0));
    level_refresh(level, n);
    for (unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++)
        take_point(taken, &unit->blocks[b].moved, &unit->blocks[b].now, n);
}

/* The direction whose turn is most overdue, if any is due. */
static joint_direction *choose_turn(sampler *all)
{
    joint_direction *most = all->directions;
    for (joint_direction *own = all->directions; own < all->directions + all->direction_count;
         own++) {
        own->credit += own->rate;
        most = own->credit > most->credit ? own : most;
    }
    if (most->credit < 1)
        return NULL;
    most->credit -= 1;
    return most;
}

evoke_status KERNEL(joint_move)(sampler *all, evoke_error *error)
{
    lanes gains[BLOCKS];
    double share = 0;
    all->joint = choose_turn(all);
    if (!all->joint)
        return EVOKE_OK;
    for (population_block *own = all->blocks; own < all->blocks + BLOCKS; own++)
        for (size_t i = 0; i < slide_size(all); i++)
            own->slide[i] = all->joint->step * lanes_normal(&own->random);
    TRY(KERNEL(for_units)(all, fit_parabola, error));
    for (size_t b = 0; b < BLOCKS; b++)
        gains[b] = propose(all, b);
    TRY(KERNEL(for_units)(all, try_slide, error));
    for (size_t b = 0; b < BLOCKS; b++) {
        for (const unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++)
            gains[b] += unit->blocks[b].moved.loglik - unit->blocks[b].now.loglik;
        const lane_mask taken = lanes_accept(gains[b], &all->blocks[b].random);
        share += lanes_share(taken);
        take_slide(all, b, taken);
    }
    all->joint->step *= 1 + all->tuning * (share - 0.65);
    return EVOKE_OK;
}
