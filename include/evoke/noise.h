/* The noise of a scanner and of an electrode. Methods and sources are in docs/planning.md. */
#ifndef EVOKE_NOISE_H
#define EVOKE_NOISE_H

#include <evoke/signal.h>

typedef struct {
    double tsnr;            /* the baseline over the noise's sd; may be infinite */
    double autocorrelation; /* from one volume to the next, between -1 and 1 */
    double drift_percent;   /* the sd, over runs, of the linear drift in 10 minutes */
} evoke_scanner;

/* Adds stationary AR(1) noise and a drift to volumes in percent. A shorter run gets the start of a
 * longer one's noise. */
EVOKE_API void evoke_scanner_add_noise(const evoke_scanner *scanner, double tr_seconds,
                                       evoke_random *random, double *volumes, size_t count);

typedef struct {
    double exponent;    /* the background's power falls as 1 / f^exponent */
    double white_share; /* of the power; the background has the rest */
} evoke_electrode;

/* Gaussian noise of sd 1, all of it within the band of the settings. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_electrode_noise(const evoke_electrode *electrode,
                                                           const evoke_lfp_settings *settings,
                                                           evoke_random *random, double *noise,
                                                           size_t samples, evoke_error *error);

#endif
