/* The canonical haemodynamic response of SPM: a gamma density of shape 6, less a sixth of one of
 * shape 16, over 32 s, scaled to an area of 1. */
#include <evoke/signal.h>
#include <math.h>

/* The gamma distribution function for a whole shape and a scale of 1 s. */
static double gamma_share(double seconds, int shape)
{
    double term = exp(-seconds), tail = 0;
    for (int k = 1; k <= shape; k++) {
        tail += term;
        term *= seconds / k;
    }
    return 1 - tail;
}

static double area_until(double seconds)
{
    seconds = fmin(fmax(seconds, 0), EVOKE_HRF_SECONDS);
    return gamma_share(seconds, 6) - gamma_share(seconds, 16) / 6;
}

double evoke_hrf(double seconds, double duration_seconds)
{
    return (area_until(seconds) - area_until(seconds - duration_seconds)) /
           area_until(EVOKE_HRF_SECONDS);
}
