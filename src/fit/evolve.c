/* Search without slopes, for objectives that jump: differential evolution (Storn and Price 1997).
 *
 * A population left to itself gathers on the widest hill, while the best point is often a narrow
 * ledge beside a jump. So it first evolves in niches (as in Mouret and Clune 2015): each slice of
 * a jumping parameter keeps its own best point. Then neighbouring slices compete as islands. */
#include "base/numbers.h"
#include "fit/search.h"

enum { NICHE_GENERATIONS = 180, ISLAND_GENERATIONS = 70, ISLAND = 16 };

/* base + stride (to - from), for three of `count` points. One draw serves, a byte for each. */
static void blend(const search_point *points, size_t count, size_t dimensions, evoke_random *random,
                  double *at)
{
    const uint64_t bits = evoke_random_bits(random);
    const double *base = points[(bits & 255) * count >> 8].at,
                 *from = points[(bits >> 8 & 255) * count >> 8].at,
                 *to = points[(bits >> 16 & 255) * count >> 8].at;
    const double stride = 0.3 + 0.6 * (double)(bits >> 32) * 0x1p-32;
    for (size_t k = 0; k < dimensions; k++)
        at[k] = reflect(base[k] + stride * (to[k] - from[k]));
}

/* About half the coordinates change, by a blend or a free step. Blending tells nothing of where
 * the jumps lie, so a jumping coordinate always takes the free step. */
static void breed_in_niche(search_state *search, size_t i)
{
    const double *parent = search->points[i].at;
    double *child = search->trials[i].at;
    blend(search->points, search->crowd, search->dimensions, search->random, child);
    const uint64_t coins = evoke_random_bits(search->random);
    const bool all_free = coins >> 63;
    for (size_t k = 0; k < search->dimensions; k++) {
        if (coins >> k & 1)
            child[k] = parent[k];
        else if (all_free || search->objective->parameters[k].jumps)
            child[k] = reflect(parent[k] + step_of_any_size(search->random));
    }
}

static evoke_status evolve_niches(search_state *search, size_t sliced, evoke_error *error)
{
    for (size_t generation = 0; generation < NICHE_GENERATIONS; generation++) {
        for (size_t i = 0; i < search->crowd; i++)
            breed_in_niche(search, i);
        TRY(search_score_trials(search, error));
        for (const search_point *t = search->trials; t < search->trials + search->crowd; t++) {
            const size_t slice = (size_t)(t->at[sliced] * (double)search->crowd);
            search_point *holder = &search->points[smaller(slice, search->crowd - 1)];
            if (t->loglik >= holder->loglik)
                *holder = *t;
        }
    }
    return EVOKE_OK;
}

static evoke_status evolve_islands(search_state *search, evoke_error *error)
{
    for (size_t generation = 0; generation < ISLAND_GENERATIONS; generation++) {
        for (size_t i = 0; i < search->crowd; i++) {
            const size_t first = i - i % ISLAND;
            double *child = search->trials[i].at;
            blend(search->points + first, smaller(ISLAND, search->crowd - first),
                  search->dimensions, search->random, child);
            const uint64_t bits = evoke_random_bits(search->random);
            for (size_t k = 0; k < search->dimensions; k++)
                if ((bits >> 2 * k & 3) == 0) /* a quarter of the coordinates stay */
                    child[k] = search->points[i].at[k];
        }
        TRY(search_contest(search, error));
    }
    return EVOKE_OK;
}

evoke_status evolve(search_state *search, size_t sliced, evoke_error *error)
{
    for (size_t i = 0; i < search->crowd; i++) {
        search_point *point = &search->points[i];
        point->loglik = -INFINITY;
        for (size_t k = 0; k < search->dimensions; k++)
            point->at[k] = evoke_random_uniform(search->random);
        point->at[sliced] = ((double)i + point->at[sliced]) / (double)search->crowd;
    }
    TRY(evolve_niches(search, sliced, error));
    return evolve_islands(search, error);
}
