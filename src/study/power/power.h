/* A plan: how many people a study needs (docs/planning.md). A pool of simulated pairs is played,
 * and each analysis turns each of them into a number. */
#ifndef STUDY_POWER_POWER_H
#define STUDY_POWER_POWER_H

#include "study/measures/planned.h"

#include <evoke/power.h>

#define POWER_ALPHA 0.05
#define POWER_WANTED 0.8
enum { POWER_RESAMPLES = 1000, MOST_MINUTES = 120, MOST_PAIRS = 1000000, MOST_LISTED = 64 };

typedef struct {
    double minutes;
    size_t trials;
} run_length;

/* Assumptions about people. Unlike those about instruments, each needs a play of its own. */
typedef struct {
    double gap, spread; /* as shares of the pipeline's */
    double stability;
    /* Each utility is that of these two groups, times its ratio to that to the `stake_power`. */
    const study_group *staked_as;
    double stake_power;
    bool first_is_known; /* another play gives the first group's values */
} people_variant;

/* A person's value in each group; in the first at a second visit; and from half of its trials. With
 * a score, the second holds the setting that the score follows. */
typedef enum { IN_FIRST, IN_SECOND, AT_RETEST, IN_ODD, IN_EVEN, POOL_COLUMNS } pool_column;

/* One way to turn a person into a number: a measure, at a length, under some assumptions. */
typedef struct {
    const planned_measure *measure;
    run_length length;
    const char *change; /* names the assumption that is not the pipeline's, or null */
    size_t variant;
    measure_view view;
    double score_r;
    double given_d; /* if above 0, nobody is simulated for it */
    bool reliability, is_payout;

    double *values[POOL_COLUMNS]; /* [pair]; null if not wanted */
    evoke_planned_test test;      /* with those who have no value among its dropout */
    evoke_pool_effect effect;
} analysis;

typedef struct {
    double gap, d;
} calibration_step;

/* An effect size to which the gap between the groups is set. */
typedef struct {
    const node *written; /* null if there is none */
    const planned_measure *measure;
    double d;
    /* The second group is the first with exp(-gap) of its sensitivity. Otherwise the gap is a share
     * of that between the groups as they are written. */
    bool by_sensitivity;
    size_t pairs;
    LIST(calibration_step) steps;
} power_target;

typedef enum {
    PLAN_WHOLE,  /* every length, reliability, and changed assumptions */
    PLAN_VARIED, /* the task's own length, its payout, and changed assumptions */
    PLAN_BARE    /* the same with none changed */
} plan_scope;

typedef struct {
    struct study *study; /* the pipeline's first two groups, who share all their draws */
    plan_scope scope;
    bool own_measures; /* or else the usual three, in blocks */
    LIST(const planned_measure *) measures;
    size_t pairs;
    size_t varied_pairs; /* the first of those, for rows that the main play does not give */
    evoke_planned_test test;
    const char *score;
    double score_r, stability;
    power_target target;
    LIST(run_length) lengths;
    run_length reference, varied; /* of calibration; and the listed one nearest to that */
    number_list participants;
    LIST(people_variant) variants; /* the first is the pipeline's own */
    LIST(analysis) analyses;
} power_plan;

extern const planned_measure power_total_reward;

/* read.c: puts the options that `power` and `design` share into the tree; and reads a study that
 * has been loaded, with its "power" section. */
EVOKE_CHECKED evoke_status power_apply_options(command_job *job, struct study *loaded,
                                               evoke_error *error);
EVOKE_CHECKED evoke_status power_read(struct study *loaded, plan_scope scope, power_plan *plan,
                                      evoke_error *error);

/* numbers.c: one number or a rising list of them. */
EVOKE_CHECKED evoke_status power_read_numbers(section *keys, const char *key, double least,
                                              double most, const double *usual, size_t usual_count,
                                              number_list *numbers, evoke_error *error);

/* noise.c: if power.noise_from names a validation, writes its noise and spread into the tree. */
EVOKE_CHECKED evoke_status power_take_noise(struct study *loaded, evoke_error *error);

/* lengths.c. Minutes are expected ones, with every rest. */
EVOKE_CHECKED evoke_status power_read_lengths(power_plan *plan, section *keys, evoke_error *error);
double power_minutes(const struct study *study, size_t trials);
size_t power_cost(const power_plan *plan); /* of one person, in epochs of plain play */
size_t power_trials_within(const struct study *study, double minutes);

/* analyses.c */
bool power_has(const power_plan *plan, measure_kind kind);
bool power_people_differ(const power_plan *plan);
analysis power_usual_analysis(const power_plan *plan, const planned_measure *measure,
                              run_length length);
const analysis *power_as_planned(const power_plan *plan, const analysis *how); /* with no change */
size_t power_pairs_of(const power_plan *plan, const analysis *how);
EVOKE_CHECKED evoke_status power_list_analyses(power_plan *plan, section *vary, evoke_error *error);
EVOKE_CHECKED evoke_status power_add_variant(power_plan *plan, people_variant variant,
                                             const char *change, evoke_error *error);

/* people.c: whether two groups differ in anything whose gap can be scaled; the second with that
 * share of its gap, in words; and the groups under a variant. */
bool power_has_gap(const study_group groups[2]);
const char *power_describe_gap(memory_pool *pool, const study_group groups[2], double share);
EVOKE_CHECKED evoke_status power_vary_people(memory_pool *pool, const people_variant *variant,
                                             study_group groups[2], evoke_error *error);
EVOKE_CHECKED evoke_status power_set_gap(memory_pool *pool, const power_target *target, double gap,
                                         study_group groups[2], evoke_error *error);

/* play.c: makes room for the values, and fills those of the pairs from `first` up to `end`. */
EVOKE_CHECKED evoke_status power_allocate(power_plan *plan, evoke_error *error);
EVOKE_CHECKED evoke_status power_play(const power_plan *plan, size_t first, size_t end,
                                      const evoke_listener *listener, evoke_error *error);

/* Sets the electrode's noise, if any measure needs it. */
EVOKE_CHECKED evoke_status power_tune_electrode(power_plan *plan, evoke_error *error);

/* estimate.c: each analysis's effect, which is NaN if its measure does not vary. */
EVOKE_CHECKED evoke_status power_estimate(power_plan *plan, size_t resamples, evoke_error *error);

/* Refuses a plan none of whose measures varies, or one that was named and does not. */
EVOKE_CHECKED evoke_status power_check_varies(const power_plan *plan, evoke_error *error);

/* Between two columns, over the people who have both. */
EVOKE_CHECKED evoke_status power_correlate(const power_plan *plan, const analysis *how,
                                           pool_column a, pool_column b, evoke_correlation *found,
                                           evoke_error *error);

typedef struct {
    double people, low, high; /* only `low` is known if the effect's interval holds 0 */
} number_needed;

number_needed power_needed(const analysis *how);
void power_bound_effect(const analysis *how, double sizes[2]); /* its least and greatest size */

/* calibrate.c: finds the gap that gives the target, unless its steps are known, and sets it. */
EVOKE_CHECKED evoke_status power_calibrate(power_plan *plan, const evoke_listener *listener,
                                           evoke_error *error);

#endif
