/* Predictive checks: what people did, beside what each model does on their schedules. */
#ifndef STUDY_FIT_CHECKS_H
#define STUDY_FIT_CHECKS_H

#include "choice/seen.h"
#include "study/fit/fitting.h"

enum { CHECK_STRETCHES = 10, CHECK_REPLICATES = 20 };

/* The shares are: each stimulus's options in each stretch of trials; wins in each stretch; staying
 * after a win; and shifting after anything else. */
typedef struct {
    size_t stimuli, options, longest, stretches, count;
    name_list stimulus_names, option_names; /* the first may be empty */
    choice_share
        *shares; /* [observed, then each replicate][sample][share]; null if it cannot be played */
} model_checks;

static inline size_t check_of_choice(const model_checks *checks, size_t stimulus, size_t option,
                                     size_t stretch)
{
    return (stimulus * checks->options + option) * checks->stretches + stretch;
}
static inline size_t check_of_wins(const model_checks *checks, size_t stretch)
{
    return check_of_choice(checks, checks->stimuli, 0, stretch);
}
static inline size_t check_of_staying(const model_checks *checks, bool after_win)
{
    return check_of_wins(checks, checks->stretches) + !after_win;
}

EVOKE_CHECKED evoke_status fit_check(struct fitting *fitting, size_t model, model_checks *checks,
                                     evoke_error *error);

#endif
