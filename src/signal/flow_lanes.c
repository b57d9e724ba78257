/* The balloon model with a member in each lane. The plain twin explains the equations. */
#include "base/lanes.h"
#include "signal/flow.h"

#include <gsl/gsl_errno.h>

int KERNEL(flow)(double time, const double *state, double *change, void *batch)
{
    (void)time;
    const flow_batch b = *(const flow_batch *)batch;
    for (size_t m = 0; m < b.width; m += LANES) {
        const lanes s = lanes_load(state + SIGNAL * b.width + m);
        const lanes f = lanes_load(state + INFLOW * b.width + m);
        const lanes v = lanes_load(state + VOLUME * b.width + m);
        const lanes q = lanes_load(state + DEOXY * b.width + m);
        const lanes washout = lanes_exp(lanes_load(b.stiffness + m) * lanes_log(v));
        const lanes unused = lanes_exp(lanes_load(b.log_unused + m) * (1 / f - 1));
        const lanes extraction = 1 + lanes_load(b.odds_of_unused + m) * (1 - unused);
        const lanes feedback = lanes_load(b.kappa + m) * s + lanes_load(b.gamma + m) * (f - 1);
        const lanes seconds = lanes_load(b.seconds + m);
        const lanes transits = seconds * lanes_load(b.per_tau + m);
        lanes_store(change + SIGNAL * b.width + m, seconds * (lanes_load(b.drive + m) - feedback));
        lanes_store(change + INFLOW * b.width + m, seconds * s);
        lanes_store(change + VOLUME * b.width + m, transits * (f - v * washout));
        lanes_store(change + DEOXY * b.width + m, transits * (f * extraction - q * washout));
    }
    return GSL_SUCCESS;
}

void KERNEL(appraise)(const flow_batch *batch, const double *state, const double *errors)
{
    const flow_batch b = *batch;
    for (size_t m = 0; m < b.width; m += LANES) {
        const lanes f = lanes_load(state + INFLOW * b.width + m);
        const lanes v = lanes_load(state + VOLUME * b.width + m);
        const lanes q = lanes_load(state + DEOXY * b.width + m);
        lanes_store(b.bold + m, lanes_load(b.k[0] + m) * (1 - q) +
                                    lanes_load(b.k[1] + m) * (1 - q / v) +
                                    lanes_load(b.k[2] + m) * (1 - v));
        lanes misfit = {0};
        for (size_t i = 0; i < BALLOON_VARIABLES; i++) {
            const lanes estimate = lanes_load(errors + i * b.width + m);
            misfit += lanes_load(b.weights[i] + m) * lanes_max(estimate, -estimate);
        }
        lanes_store(b.misfit + m, lanes_select((lane_mask)(f > 0), misfit, lanes_all(INFINITY)));
    }
}
