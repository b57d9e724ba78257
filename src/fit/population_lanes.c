/* The population, given every unit's z. */
#include "fit/sampler.h"

static void add_products(double *products, const double *x, size_t terms, double weight)
{
    for (size_t i = 0; i < terms; i++)
        numbers_add(products + i * terms, x, terms, weight * x[i]);
}

/* So that the rows of the design, times this, are uncorrelated and of mean square 1. */
static evoke_status invert_design(sampler *all, memory_pool *pool, evoke_error *error)
{
    lanes *products;
    ALLOCATE(products, pool, at(all->terms, 0));
    ALLOCATE(all->design_inverse, pool, at(all->terms, 0));
    for (size_t i = 0; i < all->terms; i++) {
        products[at(i, i)] += 1e-3; /* a term may be 0 in every unit */
        for (const unit_chains *unit = all->units; unit < all->units + all->plan->units; unit++)
            for (size_t j = 0; j <= i; j++)
                products[at(i, j)] += unit->design[i] * unit->design[j] / (double)all->plan->units;
    }
    triangle_factor(products, all->terms);
    triangle_invert(products, all->terms, all->design_inverse);
    return EVOKE_OK;
}

evoke_status KERNEL(population_start)(sampler *all, memory_pool *pool, evoke_random *random,
                                      evoke_error *error)
{
    const size_t n = all->n, terms = all->terms, units = all->plan->units;
    ALLOCATE(all->visits, pool, units);
    ALLOCATE(all->mean_designs, pool, units * terms);
    for (const unit_chains *unit = all->units; unit < all->units + units; unit++) {
        all->people = larger(all->people, unit->person + 1);
        all->most_visits = larger(all->most_visits, ++all->visits[unit->person]);
    }
    ALLOCATE(all->products, pool, (all->most_visits + 1) * terms * terms);
    for (const unit_chains *unit = all->units; unit < all->units + units; unit++) {
        numbers_add(all->mean_designs + unit->person * terms, unit->design, terms,
                    1 / (double)all->visits[unit->person]);
        add_products(all->products, unit->design, terms, 1);
    }
    for (size_t i = 0; i < all->people; i++) {
        const double *mean = all->mean_designs + i * terms;
        add_products(all->products, mean, terms, -(double)all->visits[i]);
        add_products(all->products + all->visits[i] * terms * terms, mean, terms, 1);
    }
    ALLOCATE(all->workspace, pool, at(terms * n + 1, 0) + all->people * n);
    for (population_block *own = all->blocks; own < all->blocks + BLOCKS; own++) {
        own->random = lane_random_from(random);
        ALLOCATE(own->shared, pool, all->people * n);
        for (size_t i = 0; i < 2 * n; i++) {
            own->levels[i / n].factor[at(i % n, i % n)] =
                own->levels[i / n].inverse[at(i % n, i % n)] = lanes_all(1);
        }
    }
    return invert_design(all, pool, error);
}

static void predict(const sampler *all, const lanes *effects, const double *design, lanes *z)
{
    for (size_t k = 0; k < all->n; k++) {
        z[k] = lanes_all(0);
        for (size_t term = 0; term < all->terms; term++)
            z[k] += design[term] * effects[term * all->n + k];
    }
}

static void add_outer(lanes *sums, const double *design, const lanes *z, size_t terms, size_t n)
{
    for (size_t term = 0; term < terms; term++)
        for (size_t k = 0; k < n; k++)
            sums[term * n + k] += design[term] * z[k];
}

/* The precision of a person's mean z over so many visits; at 0, that of a visit's own part. */
static void find_precision(const sampler *all, const population_block *own, size_t visits,
                           lanes precision[MOST][MOST])
{
    lanes factor[MOST_TRIANGLE], inverse[MOST_TRIANGLE];
    if (visits == 0 || all->levels == 1) {
        triangle_precision(own->levels[all->levels - 1].inverse, all->n, precision);
        return;
    }
    for (size_t i = 0; i < all->n; i++)
        for (size_t j = 0; j <= i; j++)
            factor[at(i, j)] = triangle_product(own->levels[0].factor, i, j) +
                               triangle_product(own->levels[1].factor, i, j) / (double)visits;
    triangle_factor(factor, all->n);
    triangle_invert(factor, all->n, inverse);
    triangle_precision(inverse, all->n, precision);
}

/* Sums of design x z: over the means of people with so many visits, or at 0 over departures. */
static void sum_design(const sampler *all, size_t b, const lanes *means, size_t visits, lanes *sums)
{
    const size_t n = all->n, terms = all->terms;
    memset(sums, 0, terms * n * sizeof *sums);
    for (size_t i = 0; visits && i < all->people; i++)
        if (all->visits[i] == visits)
            add_outer(sums, all->mean_designs + i * terms, means + i * n, terms, n);
    for (const unit_chains *unit = all->units; !visits && unit < all->units + all->plan->units;
         unit++) {
        lanes gap[MOST];
        for (size_t k = 0; k < n; k++)
            gap[k] = unit->blocks[b].now.z[k] - means[unit->person * n + k];
        add_outer(sums, unit->design, gap, terms, n);
    }
}

/* From their conjugate normal, with the part that a person's visits share integrated out. */
static void draw_effects(sampler *all, size_t b, const lanes *means, lanes *joint)
{
    population_block *own = &all->blocks[b];
    const size_t n = all->n, terms = all->terms, size = terms * n;
    lanes precision[MOST][MOST], sums[EVOKE_MOST_TERMS * MOST], pull[EVOKE_MOST_TERMS * MOST];
    memset(joint, 0, at(size, 0) * sizeof *joint);
    for (size_t term = 0, i = 0; term < terms; term++)
        for (size_t k = 0; k < n; k++, i++) {
            joint[at(i, i)] = lanes_all(prior_precision(all, term, k));
            pull[i] = joint[at(i, i)] * prior_mean(all, term, k);
        }
    for (size_t visits = all->levels == 1; visits <= all->most_visits; visits++) {
        const double *products = all->products + visits * terms * terms;
        find_precision(all, own, visits, precision);
        sum_design(all, b, means, visits, sums);
        for (size_t term = 0, i = 0; term < terms; term++)
            for (size_t k = 0; k < n; k++, i++) {
                for (size_t other = 0; other < n; other++)
                    pull[i] += precision[k][other] * sums[term * n + other];
                for (size_t before = 0, j = 0; before <= term; before++)
                    for (size_t other = 0; other < n && j <= i; other++, j++)
                        joint[at(i, j)] += products[term * terms + before] * precision[k][other];
            }
    }
    triangle_factor(joint, size);
    triangle_draw(joint, size, pull, OVERRELAXED, &own->random, own->effects);
}

static void add_scatter(lanes *scatter, const lanes *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            scatter[at(i, j)] += x[i] * x[j];
}

static void draw_shared(sampler *all, population_block *own, const lanes *means)
{
    const size_t n = all->n;
    lanes between[MOST][MOST], within[MOST][MOST], factor[MOST_TRIANGLE],
        scatter[MOST_TRIANGLE] = {0};
    size_t count = 0;
    triangle_precision(own->levels[0].inverse, n, between);
    triangle_precision(own->levels[1].inverse, n, within);
    for (size_t visits = 1; visits <= all->most_visits; visits++) {
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++)
                factor[at(i, j)] = between[i][j] + (double)visits * within[i][j];
        triangle_factor(factor, n);
        for (size_t person = 0; person < all->people; person++) {
            lanes expected[MOST], pull[MOST] = {0}, *shared = own->shared + person * n;
            if (all->visits[person] != visits)
                continue;
            predict(all, own->effects, all->mean_designs + person * all->terms, expected);
            for (size_t i = 0; i < n; i++)
                for (size_t j = 0; j < n; j++)
                    pull[i] +=
                        (double)visits * within[i][j] * (means[person * n + j] - expected[j]);
            triangle_draw(factor, n, pull, 0, &own->random, shared);
            add_scatter(scatter, shared, n);
            count++;
        }
    }
    KERNEL(covariance_move)(all, scatter, count, &own->random, &own->levels[0]);
}

void KERNEL(population_move)(sampler *all)
{
    const size_t n = all->n, units = all->plan->units;
    lanes *means = all->workspace, scatter[MOST_TRIANGLE], gap[MOST];
    for (size_t b = 0; b < BLOCKS; b++) {
        population_block *own = &all->blocks[b];
        memset(means, 0, all->people * n * sizeof *means);
        for (const unit_chains *unit = all->units; unit < all->units + units; unit++)
            for (size_t k = 0; k < n; k++)
                means[unit->person * n + k] +=
                    unit->blocks[b].now.z[k] * (1 / (double)all->visits[unit->person]);
        draw_effects(all, b, means, means + all->people * n);
        if (all->levels == 2)
            draw_shared(all, own, means);
        memset(scatter, 0, at(n, 0) * sizeof *scatter);
        for (unit_chains *unit = all->units; unit < all->units + units; unit++) {
            lanes *centre = unit->blocks[b].centre;
            predict(all, own->effects, unit->design, centre);
            for (size_t k = 0; k < n; k++) {
                centre[k] += own->shared[unit->person * n + k];
                gap[k] = unit->blocks[b].now.z[k] - centre[k];
            }
            add_scatter(scatter, gap, n);
        }
        KERNEL(covariance_move)(all, scatter, units, &own->random, &own->levels[all->levels - 1]);
    }
}
