/* The kernels of the LFP stage. */
#ifndef SIGNAL_FILTER_H
#define SIGNAL_FILTER_H

#include "base/isa.h"
#include "signal/fourier.h"

enum { STEP_MARGIN = 2 * MOST_LANES };
#define RATE_FLOOR (1.0 / 32)
#define MOST_RATE (1 + 1e-6) /* a probability, perhaps rounded */

static inline bool is_rate(double value)
{
    return value >= 0 && value <= MOST_RATE;
}

/* potentials = ln(rates + 1/32). False if some value is not a rate. */
typedef bool depolarise_kernel(const double *rates, size_t count, double *potentials);

typedef struct {
    size_t units, regions, reach;
    const bool *membership; /* [region][unit] */
    LIST(size_t) * members; /* [region]: the same as lists of units */
    double *taps;           /* [lag] */
    fftw_complex *response; /* [frequency]: the real gain twice, over the transform's size */
    fourier_pair fourier;
    fftw_complex *window; /* [pair of units][row]: potentials, as the transform reads them */
    size_t window_rows;
    double **means, **rms; /* [region]: where a block's output goes */
    double *step_response; /* [lag], from -reach - STEP_MARGIN to as much; 0 past the reach */
    double *squares;       /* [unit][STEP_MARGIN]: room for `isolate` */
    double **kept;         /* [unit], or null */
} filter_work;

static inline double *window_at(const filter_work *work, size_t row, size_t unit)
{
    return &work->window[unit / 2 * work->window_rows + row][unit % 2];
}

/* Filters the window's first samples + 2 reach rows to `samples` outputs. Any more rows that fit in
 * the transform are 0. */
typedef void filter_kernel(const filter_work *work, size_t samples);

/* sums[region], over samples, of the length of its units' response to potentials[sample][unit]
 * alone, which start from those `before`. */
typedef void isolate_kernel(const filter_work *work, const double *before, const double *potentials,
                            size_t samples, double *sums);

depolarise_kernel depolarise_plain;
isolate_kernel isolate_plain;
filter_kernel filter_plain;
DECLARE_KERNEL(depolarise_kernel, depolarise);
DECLARE_KERNEL(filter_kernel, filter);
DECLARE_KERNEL(isolate_kernel, isolate);

#endif
