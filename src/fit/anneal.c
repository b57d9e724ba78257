/* Annealed importance sampling (Neal 2001), from a uniform prior, with beta_i = (i / steps)^4. */
#include "base/numbers.h"
#include "fit/objective.h"

enum { MOST_CHAINS = 1 << 16, MOST_STEPS = 10000000 };

typedef struct {
    const evoke_objective *objective;
    evoke_random *random;
    size_t count;
    double *at, *proposed, *points; /* [chain][dimension]; the first two are in the unit cube */
    double *logliks, *proposed_logliks, *log_weights;
} chain_set;

evoke_annealing evoke_annealing_defaults(void)
{
    return (evoke_annealing){
        .chains = 256, .steps = 2000, .most_steps = 64000, .wanted_error = 0.05};
}

static evoke_status score(chain_set *chains, const double *shares, double *logliks,
                          evoke_error *error)
{
    numbers_copy(chains->points, shares, chains->count * chains->objective->dimensions);
    return objective_score(chains->objective, chains->points, chains->count, logliks, error);
}

static evoke_status move(chain_set *chains, double beta, evoke_error *error)
{
    const size_t n = chains->objective->dimensions;
    for (size_t i = 0; i < chains->count * n; i++)
        chains->proposed[i] = reflect(chains->at[i] + step_of_any_size(chains->random));
    TRY(score(chains, chains->proposed, chains->proposed_logliks, error));
    for (size_t i = 0; i < chains->count; i++) {
        if (accepts(beta * (chains->proposed_logliks[i] - chains->logliks[i]), chains->random)) {
            numbers_copy(chains->at + i * n, chains->proposed + i * n, n);
            chains->logliks[i] = chains->proposed_logliks[i];
        }
    }
    return EVOKE_OK;
}

static evoke_status run(chain_set *chains, size_t steps, evoke_error *error)
{
    for (size_t i = 0; i < chains->count * chains->objective->dimensions; i++)
        chains->at[i] = evoke_random_uniform(chains->random);
    TRY(score(chains, chains->at, chains->logliks, error));
    numbers_fill(chains->log_weights, chains->count, 0);
    double previous = 0;
    for (size_t step = 1; step <= steps; step++) {
        const double beta = pow((double)step / (double)steps, 4);
        numbers_add(chains->log_weights, chains->logliks, chains->count, beta - previous);
        TRY(move(chains, beta, error));
        previous = beta;
    }
    return EVOKE_OK;
}

static void summarise_posterior(const chain_set *chains, const double *weights,
                                evoke_evidence *evidence)
{
    const size_t n = chains->objective->dimensions;
    for (size_t k = 0; k < n; k++) {
        const evoke_parameter *parameter = &chains->objective->parameters[k];
        double mean = 0, variance = 0;
        for (size_t i = 0; i < chains->count; i++)
            mean += weights[i] * chains->at[i * n + k];
        for (size_t i = 0; i < chains->count; i++)
            variance += weights[i] * pow(chains->at[i * n + k] - mean, 2);
        evidence->means[k] = parameter_at(parameter, mean);
        evidence->sds[k] = sqrt(variance) * (parameter->upper - parameter->lower);
    }
}

static evoke_status summarise(chain_set *chains, evoke_evidence *evidence, evoke_error *error)
{
    const double count = (double)chains->count;
    double *weights = chains->log_weights;
    const size_t heaviest = numbers_largest(weights, chains->count);
    const double peak = weights[heaviest];
    if (peak == -INFINITY)
        return objective_refuse_impossible(error);
    numbers_softmax(weights, chains->count);
    evidence->log_evidence = peak - log(weights[heaviest] * count);
    /* sd(w) / (mean(w) sqrt(count)), for weights that sum to 1 */
    const double excess = count * numbers_dot(weights, weights, chains->count) - 1;
    evidence->standard_error = sqrt(fmax(excess, 0) / (count - 1));
    summarise_posterior(chains, weights, evidence);
    return EVOKE_OK;
}

static evoke_status anneal(chain_set *chains, const evoke_annealing *annealing, memory_pool *pool,
                           evoke_evidence *evidence, evoke_error *error)
{
    const size_t size = chains->count * chains->objective->dimensions;
    ALLOCATE(chains->at, pool, size);
    ALLOCATE(chains->proposed, pool, size);
    ALLOCATE(chains->points, pool, size);
    ALLOCATE(chains->logliks, pool, chains->count);
    ALLOCATE(chains->proposed_logliks, pool, chains->count);
    ALLOCATE(chains->log_weights, pool, chains->count);
    *evidence = (evoke_evidence){.steps = annealing->steps};
    for (;;) {
        TRY(run(chains, evidence->steps, error));
        TRY(summarise(chains, evidence, error));
        const double shortfall = evidence->standard_error / annealing->wanted_error;
        evidence->capped = shortfall >= 1;
        if (!evidence->capped || evidence->steps == annealing->most_steps)
            return EVOKE_OK;
        /* The variance falls about as 1 / steps. Aim at half of what is allowed. */
        const double steps = (double)evidence->steps * 2 * shortfall * shortfall;
        evidence->steps = (size_t)fmin(steps, (double)annealing->most_steps);
    }
}

evoke_status evoke_anneal(const evoke_objective *objective, const evoke_annealing *annealing,
                          evoke_random *random, evoke_evidence *evidence, evoke_error *error)
{
    TRY(objective_check(objective, error));
    if (annealing->chains < 2 || annealing->chains > MOST_CHAINS)
        return REFUSE(error, "annealing has %zu chains; give 2 to %d", annealing->chains,
                      MOST_CHAINS);
    if (annealing->steps < 1 || annealing->steps > annealing->most_steps ||
        annealing->most_steps > MOST_STEPS)
        return REFUSE(error, "annealing has %zu to %zu steps; give 1 to %d, the fewer first",
                      annealing->steps, annealing->most_steps, MOST_STEPS);
    if (!(annealing->wanted_error > 0))
        return REFUSE(error, "the wanted error of the evidence is %g; give a positive number",
                      annealing->wanted_error);
    memory_pool pool = {0};
    chain_set chains = {.objective = objective, .random = random, .count = annealing->chains};
    const evoke_status status = anneal(&chains, annealing, &pool, evidence, error);
    pool_free(&pool);
    return status;
}
