/* A trace at other times: cubic interpolation, and resampling by a Kaiser-windowed sinc. */
#include "signal/trace.h"

#include "base/numbers.h"
#include "base/pool.h"

#include <gsl/gsl_sf_bessel.h>
#include <math.h>

enum { MOST_SAMPLES = 1 << 28, MOST_THINNING = 100000 };

/* The sinc is tabled at PHASES points between zeros, out to ZEROS zeros. With this beta it is flat
 * to 96% of its cut-off and 100 dB down from 104%, which spares 32 Hz at a step of 15 ms. */
enum { ZEROS = 80, PHASES = 512, SUMS = 8, MOST_WEIGHTS = 1 << 21 };
#define KAISER_BETA 10.0
#define PASS_BAND 0.96

evoke_status trace_check(const evoke_trace *trace, evoke_error *error)
{
    if (trace->samples == 0 || trace->samples > MOST_SAMPLES)
        return REFUSE(error, "the trace has %zu samples; it must have from 1 to %d", trace->samples,
                      MOST_SAMPLES);
    if (!(trace->step_seconds > 0 && isfinite(trace->step_seconds)))
        return REFUSE(error, "the trace's time step is %g s; it must be above 0 and finite",
                      trace->step_seconds);
    double nothing = 0; /* or NaN; this is many times quicker than a test of each */
#pragma omp simd reduction(+ : nothing) simdlen(8)
    for (size_t i = 0; i < trace->samples; i++)
        nothing += 0 * trace->values[i];
    for (size_t i = 0; isnan(nothing) && i < trace->samples; i++)
        if (!isfinite(trace->values[i]))
            return REFUSE(error, "sample %zu of the trace is %g; it must be finite", i + 1,
                          trace->values[i]);
    return EVOKE_OK;
}

double trace_extended(const evoke_trace *trace, ptrdiff_t index)
{
    const double *values = trace->values;
    const size_t last = trace->samples - 1;
    if (index < 0)
        return 2 * values[0] - values[smaller((size_t)-index, last)];
    if ((size_t)index > last)
        return 2 * values[last] - values[last - smaller((size_t)index - last, last)];
    return values[index];
}

/* Lagrange's polynomial through `count` values, at a position from the first. */
static inline double lagrange(const double *values, int count, double position)
{
    double sum = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        double above = 1, below = 1;
#pragma GCC unroll 4
        for (int j = 0; j < count; j++) {
            above *= j == i ? 1 : position - j;
            below *= j == i ? 1 : i - j;
        }
        sum += above / below * values[i];
    }
    return sum;
}

/* Through the four nearest samples. */
static double interpolate(const evoke_trace *trace, double position)
{
    if (trace->samples < 4)
        return lagrange(trace->values, (int)trace->samples, position);
    const size_t first = smaller(larger((size_t)position, 1) - 1, trace->samples - 4);
    return lagrange(trace->values + first, 4, position - (double)first);
}

evoke_status evoke_trace_sample(const evoke_trace *trace, const double *seconds, size_t count,
                                double *values, evoke_error *error)
{
    TRY(trace_check(trace, error));
    const double end = (double)trace->samples * trace->step_seconds;
    for (size_t i = 0; i < count; i++) {
        if (!(seconds[i] >= 0 && seconds[i] <= end * (1 + 1e-12)))
            return REFUSE(error, "time %zu is %.9g s, but the trace runs from 0 to %.9g s", i + 1,
                          seconds[i], end);
        values[i] = interpolate(trace, seconds[i] / trace->step_seconds);
    }
    return EVOKE_OK;
}

size_t evoke_trace_length_at(const evoke_trace *trace, double rate_hz)
{
    const double length =
        ceil((double)trace->samples * trace->step_seconds * rate_hz * (1 - 1e-12));
    return length > 0 && length <= MOST_SAMPLES ? (size_t)length : 0;
}

static void table_sinc(double *table)
{
    table[0] = gsl_sf_bessel_I0(KAISER_BETA);
    for (int i = 1; i < ZEROS * PHASES; i++) {
        const double angle = M_PI * i / PHASES, share = (double)i / (ZEROS * PHASES);
        table[i] = sin(angle) / angle * gsl_sf_bessel_I0(KAISER_BETA * sqrt(1 - share * share));
    }
}

typedef struct {
    const double *table;
    double cutoff;   /* a share of the trace's Nyquist frequency */
    ptrdiff_t reach; /* weights run from this many samples before a position to as many after */
    size_t taps;
} resampler;

/* For a position that is `fraction` past a sample. They are scaled to sum to 1. */
static void find_weights(const resampler *filter, double fraction, double *weights)
{
    const double *table = filter->table;
    for (size_t k = 0; k < filter->taps; k++) {
        const double place =
            fabs((double)((ptrdiff_t)k - filter->reach) - fraction) * (filter->cutoff * PHASES);
        const ptrdiff_t below = (ptrdiff_t)place;
        weights[k] =
            below < (ptrdiff_t)ZEROS * PHASES
                ? table[below] + (place - (double)below) * (table[below + 1] - table[below])
                : 0;
    }
    const double scale = 1 / numbers_sum(weights, filter->taps);
    for (size_t k = 0; k < filter->taps; k++)
        weights[k] *= scale;
}

static double weigh_around(const evoke_trace *trace, const resampler *filter, const double *weights,
                           size_t sample)
{
    const ptrdiff_t first = (ptrdiff_t)sample - filter->reach;
    double sums[SUMS] = {0};
    if (first >= 0 && (size_t)first + filter->taps <= trace->samples)
        for (size_t k = 0; k < filter->taps; k += SUMS)
#pragma GCC unroll 8
            for (size_t i = 0; i < SUMS; i++)
                sums[i] += weights[k + i] * trace->values[(size_t)first + k + i];
    else
        for (size_t k = 0; k < filter->taps; k++)
            sums[0] += weights[k] * trace_extended(trace, first + (ptrdiff_t)k);
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
           ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

/* The fewest new samples, up to `most`, that span a whole number of old ones; or else 0. */
static size_t find_period(double ratio, size_t most)
{
    for (size_t period = 1; period <= most; period++) {
        const double span = (double)period / ratio;
        if (fabs(span - rint(span)) < 1e-15 * span)
            return period;
    }
    return 0;
}

/* Where the two clocks meet again after a period, each phase's weights are found once. */
static evoke_status resample(memory_pool *pool, const evoke_trace *trace, double ratio,
                             size_t length, double *values, evoke_error *error)
{
    double *table = NULL, *weights = NULL;
    ALLOCATE(table, pool, ZEROS * PHASES + 1);
    table_sinc(table);
    resampler filter = {table, .cutoff = ratio < 1 - 1e-9 ? PASS_BAND * ratio : 1};
    filter.reach = (ptrdiff_t)(ZEROS / filter.cutoff);
    filter.taps = (2 * (size_t)filter.reach + 1 + SUMS) / SUMS * SUMS;
    const size_t period = find_period(ratio, smaller(length, MOST_WEIGHTS / filter.taps)),
                 span = (size_t)rint((double)period / ratio);
    ALLOCATE(weights, pool, larger(period, 1) * filter.taps);
    for (size_t i = 0; period == 0 && i < length; i++) {
        const double position = (double)i / ratio;
        find_weights(&filter, position - floor(position), weights);
        values[i] = weigh_around(trace, &filter, weights, (size_t)position);
    }
    for (size_t phase = 0; phase < period; phase++)
        find_weights(&filter, (double)(phase * span % period) / (double)period,
                     weights + phase * filter.taps);
    for (size_t i = 0; period > 0 && i < length; i++)
        values[i] =
            weigh_around(trace, &filter, weights + i % period * filter.taps, i * span / period);
    return EVOKE_OK;
}

evoke_status evoke_trace_resample(const evoke_trace *trace, double rate_hz, double *values,
                                  evoke_error *error)
{
    error_tame_gsl();
    TRY(trace_check(trace, error));
    const size_t length = evoke_trace_length_at(trace, rate_hz);
    const double ratio = rate_hz * trace->step_seconds;
    if (length == 0 || ratio * MOST_THINNING < 1)
        return REFUSE(error,
                      "the new rate is %g Hz; it must be at least %g Hz, and give at most "
                      "%d samples",
                      rate_hz, 1 / (trace->step_seconds * MOST_THINNING), MOST_SAMPLES);
    memory_pool pool = {0};
    return pool_finish(&pool, resample(&pool, trace, ratio, length, values, error), error);
}
