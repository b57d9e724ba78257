/* Random-effects model selection: Stephan et al. (2009), with a flat Dirichlet prior on the models'
 * frequencies; and the protected exceedance probability of Rigoux et al. (2014). */
#include "base/error.h"
#include "base/numbers.h"

#include <evoke/fit.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_psi.h>
#include <math.h>

enum { MOST_MODELS = 256, MOST_PEOPLE = 1000000, MOST_ITERATIONS = 100000 };

typedef struct {
    const double *log_evidences;
    size_t people, models;
    double counts[MOST_MODELS]; /* of the Dirichlet posterior */
} selection;

/* The sum over people of ln sum_k e^(log evidence + log_weights[k]). Adds to `tallies` each
 * person's probability of using each model. */
static double assign(const selection *s, const double *log_weights, double *tallies)
{
    double total = 0, belief[MOST_MODELS];
    for (size_t person = 0; person < s->people; person++) {
        numbers_copy(belief, s->log_evidences + person * s->models, s->models);
        numbers_add(belief, log_weights, s->models, 1);
        const size_t best = numbers_largest(belief, s->models);
        total += belief[best];
        numbers_softmax(belief, s->models);
        total -= log(belief[best]);
        numbers_add(tallies, belief, s->models, 1);
    }
    return total;
}

/* One variational update. Gives the free energy before it, and returns how far the counts moved. */
static double update(selection *s, double *free_energy)
{
    const double total = numbers_sum(s->counts, s->models);
    double log_shares[MOST_MODELS], counts[MOST_MODELS], change = 0;
    double divergence = gsl_sf_lngamma(total) - gsl_sf_lngamma((double)s->models);
    for (size_t k = 0; k < s->models; k++) {
        log_shares[k] = gsl_sf_psi(s->counts[k]) - gsl_sf_psi(total);
        divergence += (s->counts[k] - 1) * log_shares[k] - gsl_sf_lngamma(s->counts[k]);
    }
    numbers_fill(counts, s->models, 1);
    *free_energy = assign(s, log_shares, counts) - divergence;
    for (size_t k = 0; k < s->models; k++)
        change = fmax(change, fabs(counts[k] - s->counts[k]));
    numbers_copy(s->counts, counts, s->models);
    return change;
}

/* The probability that all models are equally frequent: the Bayesian omnibus risk. */
static double omnibus_risk(const selection *s, double free_energy)
{
    double log_shares[MOST_MODELS], tallies[MOST_MODELS] = {0};
    numbers_fill(log_shares, s->models, -log((double)s->models));
    return 1 / (1 + exp(free_energy - assign(s, log_shares, tallies)));
}

/* Dirichlet frequencies are independent gamma variables over their sum, so a model's exceedance is
 * the integral of its density times the others' distributions. In ln x that is a smooth bump, for
 * which the trapezium rule is exact to rounding. */
static void exceed(const selection *s, double *exceedances)
{
    enum { NODES = 1000 };
    const double most = s->counts[numbers_largest(s->counts, s->models)];
    const double low = log(fmax(most - 9 * sqrt(most), 1e-12)),
                 high = log(most + 9 * sqrt(most) + 30);
    numbers_fill(exceedances, s->models, 0);
    for (int node = 0; node <= NODES; node++) {
        const double x = exp(low + (high - low) * node / NODES);
        double below[MOST_MODELS], all_below = 1;
        for (size_t k = 0; k < s->models; k++) {
            below[k] = gsl_cdf_gamma_P(x, s->counts[k], 1);
            all_below *= below[k];
        }
        for (size_t k = 0; k < s->models && all_below > 0; k++)
            exceedances[k] += x * gsl_ran_gamma_pdf(x, s->counts[k], 1) * (all_below / below[k]);
    }
    numbers_normalise(exceedances, exceedances, s->models, s->models);
}

evoke_status evoke_select_models(const double *log_evidences, size_t people, size_t models,
                                 evoke_model_share *shares, evoke_error *error)
{
    if (people < 1 || people > MOST_PEOPLE || models < 1 || models > MOST_MODELS)
        return REFUSE(error,
                      "cannot select among %zu models for %zu people; give 1 to %d models and 1 to "
                      "%d people",
                      models, people, MOST_MODELS, MOST_PEOPLE);
    for (size_t i = 0; i < people * models; i++)
        if (!isfinite(log_evidences[i]))
            return REFUSE(error,
                          "person %zu has a log evidence of %g for model %zu; leave out people "
                          "who could not be fitted",
                          i / models + 1, log_evidences[i], i % models + 1);
    error_tame_gsl();
    selection s = {.log_evidences = log_evidences, .people = people, .models = models};
    numbers_fill(s.counts, models, 1);
    double free_energy = 0, exceedances[MOST_MODELS];
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++)
        if (update(&s, &free_energy) < 1e-10 * (double)people)
            break;
    exceed(&s, exceedances);
    const double risk = omnibus_risk(&s, free_energy);
    for (size_t k = 0; k < models; k++)
        shares[k] = (evoke_model_share){.frequency = s.counts[k] / (double)(people + models),
                                        .exceedance = exceedances[k],
                                        .protected_exceedance =
                                            (1 - risk) * exceedances[k] + risk / (double)models};
    return EVOKE_OK;
}
