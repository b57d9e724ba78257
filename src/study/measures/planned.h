/* The measures that a pipeline plans (docs/sources.md, "Measures"). A run takes each from all of a
 * participant's clean signals. A plan takes the same from some trials, through noisy instruments.
 */
#ifndef STUDY_MEASURES_PLANNED_H
#define STUDY_MEASURES_PLANNED_H

#include "study/measures/measure.h"

#define HIGH_PASS_SECONDS 128.0

typedef enum { ALL_TRIALS, ODD_TRIALS, EVEN_TRIALS } trial_half;

typedef struct {
    size_t trials; /* from the first */
    trial_half half;
    bool noisy; /* the next three then apply */
    double noise_uv, snr;
    evoke_scanner scanner;
    bool same_haemodynamics; /* for blocks: nobody draws their own */
} measure_view;

static inline bool view_takes(const measure_view *view, size_t trial)
{
    return trial < view->trials &&
           (view->half == ALL_TRIALS || (trial % 2 == 0) == (view->half == ODD_TRIALS));
}

typedef struct {
    const circuit_region *region;
    measure_view view;
    double betas[MOST_CONDITIONS];
} region_fit;

/* What serves all the views of one participant. */
struct measure_cache {
    bool *members[MOST_CONDITIONS];    /* [condition][step] */
    double *amplitudes[MOST_MEASURES]; /* [measure][step], of the scalp */
    double *scalp_noise;               /* [step], of sd 1 */
    LIST(region_fit) fits;             /* each serves all the contrasts of its region */
};

/* The value is NaN where the participant has none. */
typedef evoke_status planned_taker(struct participant *participant, const planned_measure *measure,
                                   const measure_view *view, double *value, evoke_error *error);

/* planned.c: a measure of any kind. The others need the cache, which this makes. */
EVOKE_CHECKED planned_taker measure_take;
planned_taker take_scalp, take_region, take_counts, take_lfp_steps, take_blocks, take_fit,
    take_net_score;

/* The GLM of a region's BOLD: betas[channel][condition]. */
EVOKE_CHECKED evoke_status measure_betas(struct participant *participant, const evoke_signals *bold,
                                         const measure_view *view, double *betas,
                                         evoke_error *error);

/* measure.c */
EVOKE_CHECKED evoke_status measure_prepare(struct participant *participant, evoke_error *error);

#endif
