/* A team of chains, from warm-up to convergence (docs/hierarchy.md, "The sampler"). */
#include "fit/sampler.h"

enum { KEPT_ROWS = EVOKE_UNIT_DRAWS / EVOKE_CHAINS };

typedef struct {
    sampler all;
    const evoke_listener *listener;
    evoke_posterior *posterior;
    size_t history_rows;
    lanes *record; /* [row][block][quantity], of every `stride` iterations since warm-up */
    size_t stride, recorded, kept;
} team;

static evoke_status start_unit(team *run, size_t index, memory_pool *pool, evoke_random *random,
                               evoke_error *error)
{
    const evoke_hierarchy *plan = run->all.plan;
    const size_t n = run->all.n;
    unit_chains *unit = &run->all.units[index];
    unit->objective = &plan->objectives[index];
    unit->design = plan->design + index * plan->terms;
    unit->person = plan->people ? plan->people[index] : index;
    for (size_t b = 0; b < BLOCKS; b++)
        unit->blocks[b].random = lane_random_from(random);
    ALLOCATE(unit->history, pool, run->history_rows * BLOCKS * n);
    ALLOCATE(unit->walk, pool, at(n, 0));
    return EVOKE_OK;
}

static evoke_status start(team *run, memory_pool *pool, evoke_error *error)
{
    sampler *all = &run->all;
    evoke_random random = all->plan->random;
    run->history_rows = smaller(32 * all->n, 256);
    ALLOCATE(all->units, pool, all->plan->units);
    ALLOCATE(run->record, pool, 4 * all->plan->draws * BLOCKS * run->posterior->quantities);
    for (size_t i = 0; i < all->plan->units; i++)
        TRY(start_unit(run, i, pool, &random, error));
    TRY(KERNEL(population_start)(all, pool, &random, error));
    return KERNEL(for_units)(all, KERNEL(unit_start), error);
}

/* The length of sampling is not known, so the share done only nears 1. */
static evoke_status iterate(team *run, evoke_error *error)
{
    sampler *all = &run->all;
    const size_t warm_up = all->plan->warm_up, done = all->iteration++;
    /* The mixture does most for its cost, so after warm-up the other moves take turns beside it. */
    const size_t cycle = done < warm_up ? 1 : 8;
    const bool due[MOVES] = {done % cycle == 0, done % cycle == cycle / 2, done >= warm_up / 8};
    for (all->move = 0; all->move < MOVES; all->move++)
        if (due[all->move])
            TRY(KERNEL(for_units)(all, KERNEL(unit_move), error));
    /* At first the population stays wide, while each unit finds its own peaks. */
    if (done > warm_up / 16)
        TRY(KERNEL(joint_move)(all, error));
    if (done >= warm_up / 16)
        KERNEL(population_move)(all);
    return listener_progress(run->listener, (double)done / (double)(done + 2 * warm_up), error);
}

static void record_history(sampler *all, size_t row, size_t rows)
{
    const size_t n = all->n;
    if (row == 0)
        memset(all->usual_covariance, 0, sizeof all->usual_covariance);
    for (const population_block *own = all->blocks; own < all->blocks + BLOCKS; own++)
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++)
                all->usual_covariance[at(i, j)] +=
                    triangle_product(own->levels[all->levels - 1].factor, i, j) /
                    (double)(rows * EVOKE_CHAINS);
    for (unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++) {
        if (row == 0)
            moments_clear(&unit->centres, n);
        for (size_t b = 0; b < BLOCKS; b++) {
            memcpy(unit->history + (row * BLOCKS + b) * n, unit->blocks[b].now.z,
                   n * sizeof(lanes));
            moments_add(&unit->centres, unit->blocks[b].centre, lanes_all(1), n);
        }
    }
}

/* Runs on to iteration `end`, and fits every unit's proposals to the way there. */
static evoke_status tune(team *run, size_t end, evoke_error *error)
{
    sampler *all = &run->all;
    const size_t first = all->iteration, rows = smaller(run->history_rows, end - first);
    for (size_t row = 0; row < rows; row++) {
        while (all->iteration < first + (row + 1) * (end - first) / rows)
            TRY(iterate(run, error));
        record_history(all, row, rows);
    }
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(all->plan->threads) if (all->plan->threads > 1)
    for (size_t i = 0; i < all->plan->units; i++)
        KERNEL(mixture_fit)(all, &all->units[i], rows);
    return EVOKE_OK;
}

static evoke_status warm_up(team *run, evoke_error *error)
{
    static const double ends[] = {1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2, 0.9};
    sampler *all = &run->all;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        all->tuning = 0.6 / (double)(i + 1);
        TRY(tune(run, (size_t)(ends[i] * (double)all->plan->warm_up), error));
        if (i + 1 < COUNT_OF(ends)) /* the last stretch is too short to tune their steps anew */
            TRY(KERNEL(directions_find)(all, error));
    }
    while (all->iteration < all->plan->warm_up)
        TRY(iterate(run, error));
    all->tuning = 0;
    for (const unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++)
        if (unit->blocks->now.loglik[0] <= -1e100)
            return objective_refuse_impossible(error);
    return EVOKE_OK;
}

static void record_population(team *run)
{
    const sampler *all = &run->all;
    lanes *next = run->record + run->recorded++ * BLOCKS * run->posterior->quantities;
    for (const population_block *own = all->blocks; own < all->blocks + BLOCKS; own++) {
        memcpy(next, own->effects, all->terms * all->n * sizeof *next);
        next += all->terms * all->n;
        for (const level_block *level = own->levels; level < own->levels + all->levels; level++) {
            for (size_t i = 0; i < all->n; i++) {
                next[at(i, i)] = lanes_sqrt(triangle_product(level->factor, i, i));
                for (size_t j = 0; j < i; j++)
                    next[at(i, j)] =
                        triangle_product(level->factor, i, j) / (next[at(i, i)] * next[at(j, j)]);
            }
            next += at(all->n, 0);
        }
    }
}

static void record_units(team *run, bool keeps)
{
    const size_t n = run->all.n, row = run->kept % KEPT_ROWS;
    run->kept += keeps;
    for (size_t i = 0; i < run->all.plan->units * BLOCKS; i++) {
        unit_block *own = &run->all.units[i / BLOCKS].blocks[i % BLOCKS];
        double *points =
            run->posterior->points +
            (i / BLOCKS * EVOKE_UNIT_DRAWS + row * EVOKE_CHAINS + i % BLOCKS * LANES) * n;
        for (size_t k = 0; k < n; k++) {
            own->sums[k] += own->now.values[k];
            own->squares[k] += own->now.values[k] * own->now.values[k];
            for (size_t lane = 0; keeps && lane < LANES; lane++)
                points[lane * n + k] = own->now.values[k][lane];
        }
    }
}

static void thin(team *run, size_t every)
{
    evoke_posterior *posterior = run->posterior;
    double *draw = posterior->draws;
    for (size_t q = 0; q < posterior->quantities; q++)
        for (size_t chain = 0; chain < EVOKE_CHAINS; chain++)
            for (size_t row = every - 1; row < run->recorded; row += every)
                *draw++ = run->record[(row * BLOCKS + chain / LANES) * posterior->quantities + q]
                                     [chain % LANES];
    posterior->thinning = every * run->stride;
}

/* The chains are judged at 1, 2, 3, 4, 6, 8, 12... times the number of draws. */
static evoke_status sample(team *run, evoke_error *error)
{
    const evoke_hierarchy *plan = run->all.plan;
    const size_t row_size = BLOCKS * run->posterior->quantities;
    size_t stretches = 0; /* of `draws` rows, in the record */
    run->stride = 1;
    for (bool converged = false; !converged && run->posterior->thinning < plan->most_thinning;) {
        if (stretches == 4) {
            stretches /= 2;
            run->recorded /= 2;
            run->stride *= 2;
            for (size_t row = 0; row < run->recorded; row++)
                memcpy(run->record + row * row_size, run->record + (2 * row + 1) * row_size,
                       row_size * sizeof(lanes));
        }
        for (size_t row = 1; row <= plan->draws; row++) {
            for (size_t i = 0; i < run->stride; i++)
                TRY(iterate(run, error));
            record_population(run);
            record_units(run, row % (plan->draws / KEPT_ROWS) == 0);
        }
        thin(run, ++stretches);
        TRY(evoke_posterior_converged(run->posterior, NULL, &converged, error));
    }
    return EVOKE_OK;
}

static void summarise_units(const team *run)
{
    const size_t n = run->all.n, stretches = run->kept / KEPT_ROWS;
    const double count = (double)(stretches * run->all.plan->draws * EVOKE_CHAINS);
    for (size_t i = 0; i < run->all.plan->units; i++)
        for (size_t k = 0; k < n; k++) {
            double mean = 0, square = 0;
            for (size_t b = 0; b < BLOCKS; b++) {
                mean += lanes_total(run->all.units[i].blocks[b].sums[k]) / count;
                square += lanes_total(run->all.units[i].blocks[b].squares[k]) / count;
            }
            run->posterior->means[i * n + k] = mean;
            run->posterior->sds[i * n + k] = sqrt(fmax(square - mean * mean, 0));
        }
}

evoke_status KERNEL(sampler_run)(const evoke_hierarchy *hierarchy, const evoke_listener *listener,
                                 memory_pool *pool, evoke_posterior *posterior, evoke_error *error)
{
    team *run;
    ALLOCATE(run, pool, 1);
    run->all.plan = hierarchy;
    run->all.n = posterior->dimensions;
    run->all.terms = posterior->terms;
    run->all.levels = posterior->levels;
    run->listener = listener;
    run->posterior = posterior;
    TRY(start(run, pool, error));
    TRY(warm_up(run, error));
    TRY(sample(run, error));
    summarise_units(run);
    return KERNEL(left_out_scores)(&run->all, pool, posterior, error);
}
