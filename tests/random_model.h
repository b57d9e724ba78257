/* Seeded random models, for property tests and benchmarks. */
#ifndef TESTS_RANDOM_MODEL_H
#define TESTS_RANDOM_MODEL_H

#include "base/pool.h"

#include <evoke/model.h>

/* Positive weights, of which about `zeros` are 0; the first of each column never is. */
static inline double *random_weights(memory_pool *pool, evoke_random *random, size_t rows,
                                     size_t count, double zeros)
{
    double *weights = pool_take(pool, count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        const double weight = 0.05 + 3 * evoke_random_uniform(random);
        weights[i] = i % rows && evoke_random_uniform(random) < zeros ? 0 : weight;
    }
    return weights;
}

/* Bit k of `learned` gives the model counts of kind k. */
static inline evoke_model random_model(memory_pool *pool, evoke_random *random, evoke_shape shape,
                                       unsigned learned)
{
    evoke_model model = {.shape = shape, .settings = evoke_settings_default()};
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&shape, kind); part++) {
            const size_t rows = evoke_shape_rows(&shape, kind, part),
                         size = evoke_shape_size(&shape, kind, part);
            model.arrays[kind][part] =
                random_weights(pool, random, rows, size, kind == EVOKE_E ? 0 : 0.3);
            if (learned >> kind & 1)
                model.counts[kind][part] =
                    random_weights(pool, random, rows, size, kind == EVOKE_E ? 0 : 0.2);
        }
    const size_t count = shape.policies * evoke_shape_steps(&shape) * shape.factors;
    int *policies = pool_take(pool, count, sizeof *policies);
    for (size_t i = 0; i < count; i++)
        policies[i] = (int)(evoke_random_bits(random) % shape.actions[i % shape.factors]);
    model.policies = policies;
    model.settings.alpha = 4;
    model.settings.beta =
        8; /* random habits and preferences would otherwise often turn precision negative */
    return model;
}

#endif
