/* The impulse responses of the LFP filters. They are symmetric, so only lags 0 and up are kept. */
#ifndef SIGNAL_TAPS_H
#define SIGNAL_TAPS_H

#include <evoke/signal.h>

/* The greatest lag, for settings that have passed evoke_lfp_check. */
size_t taps_reach(const evoke_lfp_settings *settings);

/* Fills taps[0..reach]. SPM cuts its Gaussians short for a signal of fewer samples than that. */
void taps_design(const evoke_lfp_settings *settings, size_t samples, double *taps);

#endif
