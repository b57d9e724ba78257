/* Empirical Bayes by Monte Carlo expectation-maximisation (Wei and Tanner 1990).
 *
 * A parameter is lower + range Phi(z), and z is normal in the population. Each person's posterior
 * is held as Metropolis chains in z, not as a Gaussian at its peak, because peaks often lie on a
 * bound. The population starts as the standard normal, which is the uniform prior. */
#include "base/numbers.h"
#include "fit/objective.h"

enum { CHAINS = 32, MOST = EVOKE_MOST_PARAMETERS };

/* A person takes `steps` steps in each round: to settle, to teach the population, to be measured.
 */
enum { SETTLING = 30, LEARNING = 120, MEASURING = 50, ROUNDS = SETTLING + LEARNING + MEASURING };

typedef struct {
    double count, sums[MOST], squares[MOST];
} moments;

typedef struct {
    const evoke_objective *objective;
    evoke_random random;
    double *z, logliks[CHAINS]; /* z is [chain][dimension] */
    moments of_z, of_shares;    /* in this round; in all the measuring rounds */
    evoke_error error;
} person_chains;

static double normal_share(double z)
{
    return erfc(-z * M_SQRT1_2) / 2;
}

static void moments_add(moments *m, const double *values, size_t n)
{
    m->count++;
    for (size_t k = 0; k < n; k++) {
        m->sums[k] += values[k];
        m->squares[k] += values[k] * values[k];
    }
}

static double moments_mean(const moments *m, size_t k)
{
    return m->sums[k] / m->count;
}

static double moments_variance(const moments *m, size_t k)
{
    return fmax(m->squares[k] / m->count - pow(moments_mean(m, k), 2), 0);
}

static evoke_status score(person_chains *person, const double *z, double *logliks)
{
    double shares[CHAINS * MOST];
    for (size_t i = 0; i < CHAINS * person->objective->dimensions; i++)
        shares[i] = normal_share(z[i]);
    return objective_score(person->objective, shares, CHAINS, logliks, &person->error);
}

static double log_prior(const evoke_population *population, const double *z, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += pow((z[k] - population->z_means[k]) / population->z_sds[k], 2);
    return -sum / 2;
}

static evoke_status move(person_chains *person, const evoke_population *population, double beta)
{
    const size_t n = person->objective->dimensions;
    double proposed[CHAINS * MOST], logliks[CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++)
        for (size_t k = 0, i = chain * n; k < n; k++, i++)
            proposed[i] =
                person->z[i] + 4 * population->z_sds[k] * step_of_any_size(&person->random);
    TRY(score(person, proposed, logliks));
    for (size_t chain = 0; chain < CHAINS; chain++) {
        double *z = person->z + chain * n;
        const double gain = beta * (logliks[chain] - person->logliks[chain]) +
                            log_prior(population, proposed + chain * n, n) -
                            log_prior(population, z, n);
        if (accepts(gain, &person->random)) {
            numbers_copy(z, proposed + chain * n, n);
            person->logliks[chain] = logliks[chain];
        }
    }
    return EVOKE_OK;
}

/* As the likelihood's power rises, chains left on a poor peak give way to copies of better ones.
 * The draws are evenly spaced, so that chains of equal weight all survive. */
static evoke_status resample(person_chains *person, double added_beta)
{
    const size_t n = person->objective->dimensions;
    double weights[CHAINS], logliks[CHAINS], z[CHAINS * MOST];
    if (person->logliks[numbers_largest(person->logliks, CHAINS)] == -INFINITY)
        return objective_refuse_impossible(&person->error);
    for (size_t chain = 0; chain < CHAINS; chain++)
        weights[chain] = added_beta * person->logliks[chain];
    numbers_softmax(weights, CHAINS);
    numbers_copy(z, person->z, CHAINS * n);
    numbers_copy(logliks, person->logliks, CHAINS);
    const double offset = evoke_random_uniform(&person->random);
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t source = evoke_pick(weights, CHAINS, ((double)chain + offset) / CHAINS);
        numbers_copy(person->z + chain * n, z + source * n, n);
        person->logliks[chain] = logliks[source];
    }
    return EVOKE_OK;
}

static void record(person_chains *person, bool measuring)
{
    const size_t n = person->objective->dimensions;
    person->of_z = (moments){0};
    for (const double *z = person->z; z < person->z + CHAINS * n; z += n) {
        moments_add(&person->of_z, z, n);
        if (!measuring)
            continue;
        double shares[MOST];
        for (size_t k = 0; k < n; k++)
            shares[k] = normal_share(z[k]);
        moments_add(&person->of_shares, shares, n);
    }
}

static double power_after(int rounds)
{
    return rounds < SETTLING ? pow((double)rounds / SETTLING, 4) : 1;
}

static evoke_status advance(person_chains *person, const evoke_population *population, int round,
                            size_t steps)
{
    if (round == 0) {
        for (size_t i = 0; i < CHAINS * person->objective->dimensions; i++)
            person->z[i] = evoke_random_normal(&person->random);
        TRY(score(person, person->z, person->logliks));
    }
    const double beta = power_after(round + 1);
    if (round < SETTLING)
        TRY(resample(person, beta - power_after(round)));
    for (size_t step = 0; step < steps; step++)
        TRY(move(person, population, beta));
    record(person, round >= SETTLING + LEARNING);
    return EVOKE_OK;
}

/* The standard normal counts as one more person, so a small sample's spread cannot fall to 0. */
static void learn_population(const person_chains *chains, size_t people, size_t n,
                             evoke_population *population)
{
    moments all = {.count = CHAINS};
    numbers_fill(all.squares, n, CHAINS);
    for (size_t i = 0; i < people; i++) {
        all.count += chains[i].of_z.count;
        numbers_add(all.sums, chains[i].of_z.sums, n, 1);
        numbers_add(all.squares, chains[i].of_z.squares, n, 1);
    }
    for (size_t k = 0; k < n; k++) {
        population->z_means[k] = moments_mean(&all, k);
        population->z_sds[k] = sqrt(moments_variance(&all, k));
    }
}

static evoke_status iterate(person_chains *chains, size_t people, size_t steps,
                            const evoke_listener *listener, evoke_population *population,
                            evoke_error *error)
{
    const size_t n = chains->objective->dimensions;
    *population = (evoke_population){0};
    numbers_fill(population->z_sds, n, 1);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for schedule(dynamic)
        for (size_t i = 0; i < people; i++)
            chains[i].error.status = advance(&chains[i], population, round, steps);
        for (size_t i = 0; i < people; i++) {
            if (chains[i].error.status != EVOKE_OK) {
                *error = chains[i].error;
                return error_place(error->status, error, "person %zu", i + 1);
            }
        }
        if (round >= SETTLING && round < SETTLING + LEARNING)
            learn_population(chains, people, n, population);
        TRY(listener_progress(listener, (round + 1.0) / ROUNDS, error));
    }
    return EVOKE_OK;
}

static void report(const person_chains *chains, size_t people, evoke_population *population,
                   double *means, double *sds)
{
    const size_t n = chains->objective->dimensions;
    for (size_t k = 0; k < n; k++) {
        const evoke_parameter *parameter = &chains->objective->parameters[k];
        population->medians[k] = parameter_at(parameter, normal_share(population->z_means[k]));
        for (size_t i = 0; i < people; i++) {
            means[i * n + k] = parameter_at(parameter, moments_mean(&chains[i].of_shares, k));
            sds[i * n + k] = sqrt(moments_variance(&chains[i].of_shares, k)) *
                             (parameter->upper - parameter->lower);
        }
    }
}

static bool same_bounds(const evoke_objective *a, const evoke_objective *b)
{
    bool same = a->dimensions == b->dimensions;
    for (size_t k = 0; same && k < a->dimensions; k++)
        same = a->parameters[k].lower == b->parameters[k].lower &&
               a->parameters[k].upper == b->parameters[k].upper;
    return same;
}

static evoke_status prepare(const evoke_objective *objectives, size_t people, uint64_t seed,
                            memory_pool *pool, person_chains **chains, evoke_error *error)
{
    if (people == 0)
        return REFUSE(error, "there are no people to estimate; give at least one");
    TRY(objective_check(objectives, error));
    ALLOCATE(*chains, pool, people);
    for (size_t i = 0; i < people; i++) {
        if (!same_bounds(objectives, &objectives[i]))
            return REFUSE(error,
                          "person %zu has other parameters than person 1; give one model at a time",
                          i + 1);
        person_chains *person = &(*chains)[i];
        person->objective = &objectives[i];
        person->random = evoke_random_stream(seed, "", i, "population");
        ALLOCATE(person->z, pool, CHAINS * objectives->dimensions);
    }
    return EVOKE_OK;
}

evoke_status evoke_empirical_bayes(const evoke_objective *objectives, size_t people, double effort,
                                   uint64_t seed, const evoke_listener *listener,
                                   evoke_population *population, double *means, double *sds,
                                   evoke_error *error)
{
    TRY(objective_check_effort(effort, error));
    memory_pool pool = {0};
    person_chains *chains = NULL;
    evoke_status status = prepare(objectives, people, seed, &pool, &chains, error);
    if (status == EVOKE_OK)
        status = iterate(chains, people, (size_t)ceil(10 * effort), listener, population, error);
    if (status == EVOKE_OK)
        report(chains, people, population, means, sds);
    pool_free(&pool);
    return status;
}
