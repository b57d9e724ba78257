/* The LFP stage from potentials, for a caller that puts the same rates to several uses and so takes
 * their logarithms once. Each is as its namesake in evoke/signal.h. */
#ifndef SIGNAL_POTENTIALS_H
#define SIGNAL_POTENTIALS_H

#include <evoke/signal.h>

/* A refusal counts their samples from `first`. */
EVOKE_CHECKED evoke_status potentials_of_rates(const evoke_lfp *lfp, const double *rates,
                                               size_t first, size_t samples, double *potentials,
                                               evoke_error *error);
EVOKE_CHECKED evoke_status potentials_push(evoke_lfp *lfp, const double *potentials, size_t samples,
                                           evoke_error *error);
void potentials_amplitude(evoke_lfp *lfp, const double *before, const double *potentials,
                          size_t samples, double *amplitudes);

/* Gives a new stage all that another, with the same settings and layout, has been given. */
EVOKE_CHECKED evoke_status potentials_copy(evoke_lfp *lfp, const evoke_lfp *original,
                                           evoke_error *error);

#endif
