/* A study's predictions set against recorded signals (docs/validate.md). */
#ifndef STUDY_VALIDATE_VALIDATION_H
#define STUDY_VALIDATE_VALIDATION_H

#include "study/participant.h"

#include <evoke/ladder.h>

/* The outcome's reward, the read-outs, and the paper's amplitude and BOLD. */
enum {
    SOURCE_OUTCOME,
    SOURCE_READOUTS,
    SOURCE_RMS = SOURCE_READOUTS + EVOKE_READOUTS,
    SOURCE_BOLD,
    SOURCES
};
enum { SUMS_OF_SIGNAL = EVOKE_BASES * SOURCES };

/* What was recorded in one run. */
typedef struct {
    size_t rows;    /* scans; or steps of the behaviour that was read, from the run's first */
    double *values; /* [signal][row]; NaN where there is none */
} recorded_signals;

typedef struct {
    const study_group *group;
    const recorded_participant *record;
    recorded_signals *runs;  /* [run] */
    evoke_ladder_sums *sums; /* [unit][signal][base][source] */
    size_t units;            /* 1; or their runs, if those are what is held out */
} validated_person;

struct validation {
    const struct study *study;
    name_list signals;
    bool of_series, by_run;
    size_t epoch;            /* from 1, to which a trial's one amplitude belongs; 0 is its last */
    number_list rival_rates; /* the rivals learn at each, and all are in the base at once */
    size_t permutations;
    validated_person *people; /* through all the groups */
    text_buffer left_out;     /* rows of left_out.tsv */
};

/* recorded.c: gives each person their signals. `wanted` are names or patterns; with `series` it may
 * be empty. Whatever has no partner is listed in `left_out`. */
EVOKE_CHECKED evoke_status validation_load(struct validation *all, const name_list *wanted,
                                           const name_list *series, uint64_t *identity,
                                           evoke_error *error);

/* predictors.c: one participant's predictors, as columns of a value for each step. */
typedef struct {
    LIST(double *) labels, rivals;
    double *sources[SOURCE_BOLD];
} step_predictors;

enum { MOST_KINDS = 16 };
static inline size_t step_kind(const evoke_behaviour *played, size_t step)
{
    return played->epoch[step] < MOST_KINDS ? played->epoch[step] : MOST_KINDS - 1;
}

EVOKE_CHECKED evoke_status validation_predictors(const struct participant *participant,
                                                 step_predictors *made, evoke_error *error);

/* The paper's BOLD, less what it would be if all the epochs of a kind evoked the same; or no runs.
 */
EVOKE_CHECKED evoke_status validation_bold(const struct participant *participant,
                                           evoke_signals *varying, evoke_error *error);

/* reduce.c: the study's measure, which fills a person's sums. */
study_measure validation_reduce;

#endif
