/* The settings of the LFP stage, and its two filters (docs/signals.md, "LFP"). */
#include "signal/taps.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>

enum { MOST_TAPS = 1 << 17, SPM_NARROW_FWHM = 2, SPM_WIDE_FWHM = 16 };

typedef struct {
    double cutoff; /* in cycles a sample */
    double reach;
} low_pass;

static low_pass low_pass_beside(double edge_hz, double width_hz, double step_seconds)
{
    const double length = rint(3.3 / fabs(width_hz) * (1 / step_seconds));
    return (low_pass){(edge_hz + width_hz / 2) * step_seconds, floor(length / 2)};
}

static low_pass lower_edge(const evoke_lfp_settings *settings)
{
    const double edge = settings->low_hz;
    return low_pass_beside(edge, -fmin(fmax(edge / 4, 2), edge), settings->step_seconds);
}

static low_pass upper_edge(const evoke_lfp_settings *settings)
{
    const double edge = settings->high_hz, room = 0.5 / settings->step_seconds - edge;
    return low_pass_beside(edge, fmin(fmax(edge / 4, 2), room), settings->step_seconds);
}

static double windowed_sinc(low_pass filter, size_t lag)
{
    const double x = 2 * M_PI * filter.cutoff * (double)lag;
    return lag ? sin(x) / x * (0.54 + 0.46 * cos(M_PI * (double)lag / filter.reach)) : 1;
}

static void add_low_pass(double *taps, low_pass filter, double sign)
{
    double total = 1;
    for (size_t lag = 1; lag <= (size_t)filter.reach; lag++)
        total += 2 * windowed_sinc(filter, lag);
    for (size_t lag = 0; lag <= (size_t)filter.reach; lag++)
        taps[lag] += sign * windowed_sinc(filter, lag) / total;
}

static size_t gaussian_reach(double fwhm)
{
    return (size_t)(6 * fwhm / sqrt(8 * M_LN2));
}

static double gaussian(double fwhm, size_t lag)
{
    return exp2(-4 * (double)(lag * lag) / (fwhm * fwhm));
}

static void add_gaussian(double *taps, double fwhm, size_t samples, double sign)
{
    const size_t reach = smaller(gaussian_reach(fwhm), samples);
    double total = 1;
    for (size_t lag = 1; lag <= reach; lag++)
        total += 2 * gaussian(fwhm, lag);
    for (size_t lag = 0; lag <= reach; lag++)
        taps[lag] += sign * gaussian(fwhm, lag) / total;
}

size_t taps_reach(const evoke_lfp_settings *settings)
{
    if (settings->filter == EVOKE_FILTER_SPM)
        return gaussian_reach(SPM_WIDE_FWHM);
    return (size_t)fmax(lower_edge(settings).reach, upper_edge(settings).reach);
}

void taps_design(const evoke_lfp_settings *settings, size_t samples, double *taps)
{
    numbers_fill(taps, taps_reach(settings) + 1, 0);
    if (settings->filter == EVOKE_FILTER_SPM) {
        add_gaussian(taps, SPM_NARROW_FWHM, samples, 1);
        add_gaussian(taps, SPM_WIDE_FWHM, samples, -1);
    } else {
        add_low_pass(taps, upper_edge(settings), 1);
        add_low_pass(taps, lower_edge(settings), -1);
    }
}

evoke_lfp_settings evoke_lfp_default(void)
{
    return (evoke_lfp_settings){.step_seconds = 0.015, .low_hz = 4, .high_hz = 32};
}

evoke_status evoke_lfp_check(const evoke_lfp_settings *settings, evoke_error *error)
{
    const double step = settings->step_seconds, low = settings->low_hz, high = settings->high_hz;
    if (!(step > 0 && isfinite(step)))
        return REFUSE(error, "the time step is %g s; it must be above 0 and finite", step);
    if (settings->filter == EVOKE_FILTER_SPM)
        return EVOKE_OK;
    if (settings->filter != EVOKE_FILTER_BAND_PASS)
        return REFUSE(error, "there is no filter %d; use the band-pass or SPM's", settings->filter);
    if (!(low > 0 && low < high))
        return REFUSE(error, "the band is %g to %g Hz; it must start above 0 and end higher", low,
                      high);
    if (high >= 0.5 / step)
        return REFUSE(error,
                      "the band ends at %g Hz, but a step of %g ms carries only frequencies below "
                      "%g Hz (the Nyquist frequency); lower the edge or shorten the step",
                      high, 1000 * step, 0.5 / step);
    const double length = 2 * fmax(lower_edge(settings).reach, upper_edge(settings).reach) + 1;
    if (length > MOST_TAPS)
        return REFUSE(error,
                      "a band of %g to %.9g Hz at a step of %g ms needs a filter of %.3g samples, "
                      "and the limit is %d; move the edges away from 0 and %g Hz, or lengthen the "
                      "step",
                      low, high, 1000 * step, length, MOST_TAPS, 0.5 / step);
    return EVOKE_OK;
}
