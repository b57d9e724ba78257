/* The kernels of the balloon model for a batch.
 *
 * The state is [variable][member]. GSL always takes a step of 1: each member's derivatives are
 * scaled by the seconds that it is to advance, so no member's step depends on another's. */
#ifndef SIGNAL_FLOW_H
#define SIGNAL_FLOW_H

#include "base/isa.h"

enum { SIGNAL, INFLOW, VOLUME, DEOXY, BALLOON_VARIABLES }; /* s, f, v, q */

typedef struct {
    size_t width;            /* members, rounded up to fill the lanes */
    double *drive, *seconds; /* each of these is [member] */
    double *kappa, *gamma, *per_tau;
    double *stiffness;                  /* 1/alpha - 1 */
    double *log_unused;                 /* ln(1 - E0) */
    double *odds_of_unused;             /* (1 - E0)/E0 */
    double *k[3];                       /* times V0 */
    double *weights[BALLOON_VARIABLES]; /* of each variable's error, over the tolerance */
    double *bold, *misfit; /* after the latest step; a misfit of up to 1 is tolerable */
} flow_batch;

/* The right-hand side, in the form that GSL calls. */
typedef int flow_kernel(double time, const double *state, double *change, void *batch);

/* Sets `bold` and `misfit`. Where the blood flow has stopped, the misfit is infinite. */
typedef void appraise_kernel(const flow_batch *batch, const double *state, const double *errors);

flow_kernel flow_plain;
appraise_kernel appraise_plain;
DECLARE_KERNEL(appraise_kernel, appraise);
DECLARE_KERNEL(flow_kernel, flow);

#endif
