/* One unit's parameters, given the population: three Metropolis-Hastings moves. */
#include "fit/sampler.h"

evoke_status KERNEL(for_units)(sampler *all, unit_work *work, evoke_error *error)
{
#pragma omp parallel for schedule(guided)                                                          \
    num_threads(all->plan->threads) if (all->plan->threads > 1)
    for (size_t i = 0; i < all->plan->units; i++)
        work(all, &all->units[i]);
    return sampler_status(all, error);
}

void KERNEL(unit_score)(sampler *all, unit_chains *unit, unit_point *const *points, size_t blocks)
{
    const evoke_objective *objective = unit->objective;
    const size_t n = all->n;
    double flat[MOST_SCORED * EVOKE_CHAINS * MOST], logliks[MOST_SCORED * EVOKE_CHAINS] = {0};
    evoke_error error;
    flat[0] = 0; /* the compiler cannot see that there is always a point */
    for (size_t b = 0; b < blocks; b++)
        for (size_t k = 0; k < n; k++) {
            const evoke_parameter *range = &objective->parameters[k];
            const lanes value = points[b]->values[k] =
                lanes_min(range->lower + (range->upper - range->lower) * lanes_phi(points[b]->z[k]),
                          lanes_all(range->upper));
            for (size_t lane = 0; lane < LANES; lane++)
                flat[(b * LANES + lane) * n + k] = value[lane];
        }
    if (unit->status == EVOKE_OK) {
        unit->status =
            objective->evaluate(objective->context, flat, blocks * LANES, logliks, &error);
        if (unit->status != EVOKE_OK) {
#pragma omp critical(evoke_sampler_error)
            all->error = error;
        }
    }
    /* What is impossible gets a finite score, so that a chain can move on from it. */
    for (size_t b = 0; b < blocks; b++) {
        const lanes loglik = lanes_load(logliks + b * LANES);
        points[b]->loglik = lanes_select((lane_mask)(loglik > -1e100), loglik, lanes_all(-1e100));
    }
}

void KERNEL(unit_start)(sampler *all, unit_chains *unit)
{
    unit_point *points[BLOCKS];
    for (size_t b = 0; b < BLOCKS; b++) {
        points[b] = &unit->blocks[b].now;
        for (size_t k = 0; k < all->n; k++)
            points[b]->z[k] = lanes_normal(&unit->blocks[b].random);
    }
    for (size_t k = 0; k < all->n; k++)
        unit->walk[at(k, k)] = lanes_all(1);
    unit->step = 0.3;
    KERNEL(unit_score)(all, unit, points, BLOCKS);
}

static lanes log_density(const sampler *all, const unit_chains *unit, size_t b,
                         const unit_point *point)
{
    return point->loglik - triangle_distance(all->blocks[b].levels[all->levels - 1].inverse,
                                             point->z, unit->blocks[b].centre, all->n) /
                               2;
}

/* Returns the proposal's own part of the log ratio. The draw from the population is seldom taken,
 * but it finds peaks that the others have never seen. */
static lanes propose(const sampler *all, unit_chains *unit, size_t b, lanes *z)
{
    unit_block *own = &unit->blocks[b];
    const level_block *level = &all->blocks[b].levels[all->levels - 1];
    const size_t n = all->n;
    lanes_fill_normal(&own->random, z, n);
    if (all->move == FROM_MIXTURE) {
        tilted_mixture mixture;
        KERNEL(mixture_tilt)(&unit->mixture, level, own->centre, n, &mixture);
        KERNEL(mixture_draw)(&mixture, n, &own->random, z);
        return lanes_log_ratio(KERNEL(mixture_density)(&mixture, n, own->now.z),
                               KERNEL(mixture_density)(&mixture, n, z));
    }
    triangle_times(all->move == WALK ? unit->walk : level->factor, z, n, z);
    for (size_t k = 0; k < n; k++)
        z[k] = all->move == WALK ? own->now.z[k] + unit->step * z[k] : own->centre[k] + z[k];
    return all->move == WALK ? lanes_all(0)
                             : (triangle_distance(level->inverse, z, own->centre, n) -
                                triangle_distance(level->inverse, own->now.z, own->centre, n)) /
                                   2;
}

void KERNEL(unit_move)(sampler *all, unit_chains *unit)
{
    unit_point tried[BLOCKS], *points[BLOCKS];
    lanes gains[BLOCKS];
    double share = 0;
    for (size_t b = 0; b < BLOCKS; b++) {
        points[b] = &tried[b];
        gains[b] = propose(all, unit, b, tried[b].z);
    }
    KERNEL(unit_score)(all, unit, points, BLOCKS);
    for (size_t b = 0; b < BLOCKS; b++) {
        unit_block *own = &unit->blocks[b];
        const lane_mask taken = lanes_accept(gains[b] + log_density(all, unit, b, &tried[b]) -
                                                 log_density(all, unit, b, &own->now),
                                             &own->random);
        take_point(taken, &tried[b], &own->now, all->n);
        share += lanes_share(taken);
    }
    if (all->move == WALK)
        unit->step *= 1 + all->tuning * (share - 0.3);
}
