/* Time-frequency power by Morlet wavelets (docs/signals.md, "Other time bases"). */
#include "base/numbers.h"
#include "signal/fourier.h"
#include "signal/trace.h"

#include <math.h>
#include <string.h>

enum { MOST_REACH = 1 << 20, MOST_ENTRIES = 1 << 28 };
#define REACH_IN_DEVIATIONS 5

/* The deviation of a wavelet's envelope, in samples. */
static double deviation_of(double cycles, double hertz, double step_seconds)
{
    return cycles / (2 * M_PI * hertz * step_seconds);
}

static evoke_status check_traces(const evoke_trace *traces, size_t units, evoke_error *error)
{
    if (units == 0)
        return REFUSE(error, "a power map needs at least one trace");
    for (size_t u = 0; u < units; u++) {
        TRY(error_place(trace_check(&traces[u], error), error, "unit %zu", u + 1));
        if (traces[u].samples != traces->samples || traces[u].step_seconds != traces->step_seconds)
            return REFUSE(error, "unit %zu differs from the first in length or time step", u + 1);
    }
    return EVOKE_OK;
}

static evoke_status find_reach(const evoke_wavelets *wavelets, double step_seconds, size_t *reach,
                               evoke_error *error)
{
    const double cycles = wavelets->cycles;
    if (!(cycles >= 1 && cycles <= 100))
        return REFUSE(error, "a wavelet has %g cycles; it must have from 1 to 100", cycles);
    const double least = REACH_IN_DEVIATIONS * deviation_of(cycles, 1, step_seconds) / MOST_REACH;
    for (size_t f = 0; f < wavelets->frequencies; f++) {
        const double hertz = wavelets->hertz[f];
        if (!(hertz >= least && hertz < 0.5 / step_seconds))
            return REFUSE(error,
                          "frequency %zu is %g Hz; it must be from %.2g Hz to below %g Hz "
                          "(the Nyquist frequency)",
                          f + 1, hertz, least, 0.5 / step_seconds);
        const double deviation = deviation_of(cycles, hertz, step_seconds);
        *reach = larger(*reach, (size_t)(REACH_IN_DEVIATIONS * deviation));
    }
    return EVOKE_OK;
}

/* A wavelet of zero mean is Hermitian, so its transform is real. */
static void transform_wavelet(const fourier_pair *fourier, double cycles, double deviation,
                              double *gains)
{
    const ptrdiff_t reach = (ptrdiff_t)(REACH_IN_DEVIATIONS * deviation);
    const double offset = exp(-cycles * cycles / 2);
    double total = 0;
    memset(fourier->signal, 0, fourier->size * sizeof(fftw_complex));
    for (ptrdiff_t lag = -reach; lag <= reach; lag++) {
        const double x = (double)lag / deviation, envelope = exp(-x * x / 2);
        double *tap = fourier->signal[((size_t)lag + fourier->size) % fourier->size];
        tap[0] = envelope * (cos(cycles * x) - offset);
        tap[1] = envelope * sin(cycles * x);
        total += envelope * (1 - offset * cos(cycles * x));
    }
    fftw_execute(fourier->forward);
    for (size_t i = 0; i < fourier->size; i++)
        gains[i] = fourier->spectrum[i][0] * M_SQRT2 / (total * (double)fourier->size);
}

static void transform_trace(const fourier_pair *fourier, const evoke_trace *trace, size_t reach,
                            fftw_complex *spectrum)
{
    memset(fourier->signal, 0, fourier->size * sizeof(fftw_complex));
    for (size_t i = 0; i < trace->samples + 2 * reach; i++)
        fourier->signal[i][0] = trace_extended(trace, (ptrdiff_t)i - (ptrdiff_t)reach);
    fftw_execute(fourier->forward);
    memcpy(spectrum, fourier->spectrum, fourier->size * sizeof *spectrum);
}

static evoke_status map_power(const evoke_trace *traces, size_t units,
                              const evoke_wavelets *wavelets, size_t reach, double *power,
                              memory_pool *pool, evoke_error *error)
{
    const size_t samples = traces->samples;
    fourier_pair fourier;
    TRY(fourier_make(&fourier, samples + 2 * reach, pool, error));
    fftw_complex *spectrum = NULL;
    double *gains = NULL;
    ALLOCATE(spectrum, pool, fourier.size);
    ALLOCATE(gains, pool, wavelets->frequencies * fourier.size);
    for (size_t f = 0; f < wavelets->frequencies; f++)
        transform_wavelet(&fourier, wavelets->cycles,
                          deviation_of(wavelets->cycles, wavelets->hertz[f], traces->step_seconds),
                          gains + f * fourier.size);
    numbers_fill(power, wavelets->frequencies * samples, 0);
    for (size_t u = 0; u < units; u++) {
        transform_trace(&fourier, &traces[u], reach, spectrum);
        for (size_t f = 0; f < wavelets->frequencies; f++) {
            for (size_t i = 0; i < fourier.size; i++)
                for (size_t part = 0; part < 2; part++)
                    fourier.spectrum[i][part] = spectrum[i][part] * gains[f * fourier.size + i];
            fftw_execute(fourier.backward);
            for (size_t i = 0; i < samples; i++) {
                const double *z = fourier.signal[reach + i];
                power[f * samples + i] += (z[0] * z[0] + z[1] * z[1]) / (double)units;
            }
        }
    }
    return EVOKE_OK;
}

evoke_status evoke_trace_power(const evoke_trace *traces, size_t units,
                               const evoke_wavelets *wavelets, double *power, evoke_error *error)
{
    size_t reach = 0;
    TRY(check_traces(traces, units, error));
    TRY(find_reach(wavelets, traces->step_seconds, &reach, error));
    const size_t most = MOST_ENTRIES / (traces->samples + 2 * reach);
    if (wavelets->frequencies == 0 || wavelets->frequencies > most)
        return REFUSE(error,
                      "the power map has %zu frequencies; at this length it takes from 1 "
                      "to %zu",
                      wavelets->frequencies, most);
    memory_pool pool = {0};
    const evoke_status status = map_power(traces, units, wavelets, reach, power, &pool, error);
    pool_free(&pool);
    return status;
}
