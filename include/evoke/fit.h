/* Fitting people. The first half works on any likelihood over a box of parameters; the second
 * gives such likelihoods for the Iowa Gambling Task and for bandits. docs/igt-models.md and
 * docs/bandit-models.md have the equations.
 *
 *     evoke_choice_model_find -> evoke_likelihood_new -> evoke_likelihood_objective
 *         -> evoke_maximise, evoke_anneal, and evoke/hierarchy.h
 *
 * Each call runs on the calling thread. Results depend only on the arguments.
 * Logarithms are natural. */
#ifndef EVOKE_FIT_H
#define EVOKE_FIT_H

#include <evoke/decks.h>

enum { EVOKE_MOST_PARAMETERS = 16 };

typedef struct {
    const char *name;
    double lower, upper; /* both may be reached */
    bool jumps; /* the likelihood is not continuous in it, so slopes will not find the maximum */
} evoke_parameter;

/* One person's log-likelihood. `evaluate` is given points[count][dimensions], all within bounds,
 * and writes logliks[count]. NaN counts as impossible. Any status but EVOKE_OK ends the work. */
typedef struct {
    size_t dimensions;
    const evoke_parameter *parameters;
    evoke_status (*evaluate)(void *context, const double *points, size_t count, double *logliks,
                             evoke_error *error);
    void *context;
} evoke_objective;

/* ---- Maximum likelihood ---- */

typedef struct {
    double loglik;
    double parameters[EVOKE_MOST_PARAMETERS];
    bool on_bound[EVOKE_MOST_PARAMETERS];
    size_t evaluations;
} evoke_maximum;

/* A global search. Its cost is about proportional to `effort`, from 0.01 to 100: 1 suits the
 * choice models, and 0.05 a slow likelihood with few peaks. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_maximise(const evoke_objective *objective, double effort,
                                                    evoke_random *random, evoke_maximum *maximum,
                                                    evoke_error *error);

/* ---- Evidence, under a prior that is uniform on the bounds ---- */

typedef struct {
    size_t chains;
    size_t steps, most_steps; /* of the first run, and of the longest allowed */
    double wanted_error;      /* longer runs follow until the standard error is below this */
} evoke_annealing;

typedef struct {
    double log_evidence, standard_error;
    double means[EVOKE_MOST_PARAMETERS], sds[EVOKE_MOST_PARAMETERS]; /* of the posterior */
    size_t steps;                                                    /* of the run reported */
    bool capped; /* most_steps did not bring the error below wanted_error */
} evoke_evidence;

/* 256 chains, 2,000 to 64,000 steps, and an error of 0.05. */
EVOKE_API evoke_annealing evoke_annealing_defaults(void);
EVOKE_API EVOKE_CHECKED evoke_status evoke_anneal(const evoke_objective *objective,
                                                  const evoke_annealing *annealing,
                                                  evoke_random *random, evoke_evidence *evidence,
                                                  evoke_error *error);

/* ---- A sample of people ---- */

typedef struct {
    double frequency;            /* the expected share of the population that uses the model */
    double exceedance;           /* the probability that no model is more frequent */
    double protected_exceedance; /* the same, allowing that all may be equally frequent */
} evoke_model_share;

/* Random-effects model selection, from log_evidences[people][models] to shares[models]. Half a BIC
 * score will do for a log evidence. Leave look-ahead models out. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_select_models(const double *log_evidences, size_t people,
                                                         size_t models, evoke_model_share *shares,
                                                         evoke_error *error);

/* ---- Choice models ---- */

#define EVOKE_PAYSCALE 100.0 /* the usual divisor of payoffs */

/* Only those that the library gives out are valid. They last for ever. */
typedef struct {
    const char *name, *summary;
    size_t dimensions;
    const evoke_parameter *parameters;
    bool lookahead; /* it learns from a trial before "predicting" it: never rank it */
    /* For a model of bandits: what it needs of the task. */
    enum {
        EVOKE_GAMBLING_ONLY,
        EVOKE_ANY_BANDIT,
        EVOKE_TWO_OPTIONS,
        EVOKE_GAINS_AND_LOSSES,
        EVOKE_GO_OR_NOT,
        EVOKE_TWO_CLASSES,
        EVOKE_THREE_CLASSES
    } needs;
    bool lapses;     /* its last parameter is the share of choices that are made at random */
    bool full_scale; /* its bounds suppose that every payoff is within one payscale */
} evoke_choice_model;

/* Those of the gambling task. Null past the last. The look-ahead variants come after all others. */
EVOKE_API const evoke_choice_model *evoke_choice_model_at(size_t index);
EVOKE_API EVOKE_CHECKED evoke_status evoke_choice_model_find(const char *name,
                                                             const evoke_choice_model **model,
                                                             evoke_error *error);

/* Those of bandits, likewise. With a bandit, only the ones that apply to it; else `aif` comes
 * twice. */
EVOKE_API const evoke_choice_model *evoke_bandit_model_at(const evoke_bandit *bandit, size_t index);
EVOKE_API EVOKE_CHECKED evoke_status evoke_bandit_model_find(const evoke_bandit *bandit,
                                                             const char *name,
                                                             const evoke_choice_model **model,
                                                             evoke_error *error);

/* The usual divisor of a bandit's payoffs for this model. */
EVOKE_API double evoke_bandit_payscale(const evoke_bandit *bandit, const evoke_choice_model *model);

/* A model and its own copy of one person's choices. Nothing changes it, so threads may share it.
 * A missed trial is neither scored nor learned from. */
typedef struct evoke_likelihood evoke_likelihood;

EVOKE_API EVOKE_CHECKED evoke_status evoke_likelihood_new(const evoke_choice_model *model,
                                                          const evoke_choices *choices,
                                                          double payscale, evoke_isa isa,
                                                          evoke_likelihood **likelihood,
                                                          evoke_error *error);
EVOKE_API void evoke_likelihood_free(evoke_likelihood *likelihood);

/* Valid as long as the likelihood. */
EVOKE_API evoke_objective evoke_likelihood_objective(const evoke_likelihood *likelihood);

/* From points[count][dimensions] to logliks[count]. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_likelihood_score(const evoke_likelihood *likelihood,
                                                            const double *points, size_t count,
                                                            double *logliks, evoke_error *error);

/* A model's view of one trial. Values are NaN in `sticky`, which sees no payoffs, and the last
 * three are NaN in a missed trial. */
typedef struct {
    double probabilities[EVOKE_MOST_OPTIONS],
        values[EVOKE_MOST_OPTIONS]; /* before the card is seen */
    double probability, value;      /* those of the deck picked */
    double prediction_error;        /* what the card was worth - value */
} evoke_choice_trial;

/* Fills one of `trials` for each of the person's, missed or not. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_likelihood_trace(const evoke_likelihood *likelihood,
                                                            const double *parameters,
                                                            evoke_choice_trial *trials,
                                                            evoke_error *error);

/* Plays the gambling task, filling decks[trials], wins[trials] and losses[trials]. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_choice_simulate(
    const evoke_choice_model *model, const double *parameters, const evoke_schedule *schedule,
    double payscale, size_t trials, evoke_random *random, int *decks, double *wins, double *losses,
    evoke_error *error);

/* Plays a bandit: the stimuli, blocks and offers of `trials`, whose other columns are not read. A
 * choice gets its entry of payoffs[trial][option]. Fills options[trial]. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_bandit_simulate(const evoke_choice_model *model,
                                                           const double *parameters,
                                                           const evoke_choices *trials,
                                                           const evoke_payoff *payoffs,
                                                           double payscale, evoke_random *random,
                                                           int *options, evoke_error *error);

/* Such payoffs for the schedule that a person met. The option chosen pays as it did. Another pays
 * as it did on one of the 8 nearest trials of that stimulus and block on which they chose it, or,
 * if they never did, as the bandit's arm. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_choices_resample(const evoke_choices *choices,
                                                            evoke_random *random,
                                                            evoke_payoff *payoffs,
                                                            evoke_error *error);

/* The rival of every model: constant probabilities of each option, for each stimulus. */
typedef struct {
    size_t trials;       /* neither missed nor forced */
    size_t dimensions;   /* its own parameters: 3 for four decks */
    double loglik;       /* at the person's own frequencies */
    double log_evidence; /* under a flat Dirichlet prior */
} evoke_baseline;

EVOKE_API evoke_baseline evoke_likelihood_baseline(const evoke_likelihood *likelihood);

/* 2 (loglik - baseline loglik) - (dimensions - the baseline's) ln trials. Higher is better. */
EVOKE_API double evoke_bic_score(double loglik, size_t dimensions, const evoke_baseline *baseline);

#endif
