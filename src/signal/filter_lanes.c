/* The band-pass by overlap and save. The filter is real, so two units share a complex transform:
 * one is its real part and the other its imaginary part. */
#include "base/lanes.h"
#include "base/numbers.h"
#include "signal/filter.h"

bool KERNEL(depolarise)(const double *rates, size_t count, double *potentials)
{
    lane_mask valid = ~(lane_mask){0};
    const size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        const lanes rate = lanes_load(rates + i);
        valid &= (lane_mask)(rate >= 0) & (lane_mask)(rate <= MOST_RATE);
        lanes_store(potentials + i, lanes_log(rate + RATE_FLOOR));
    }
    if (whole == count)
        return !lanes_any(~valid);
    /* The rest goes through the same loop, so that no value depends on where a piece ended. */
    double rest[LANES] = {0};
    memcpy(rest, rates + whole, (count - whole) * sizeof *rest);
    const bool rest_valid = KERNEL(depolarise)(rest, LANES, rest);
    memcpy(potentials + whole, rest, (count - whole) * sizeof *rest);
    return rest_valid && !lanes_any(~valid);
}

static void load_pair(const filter_work *work, const double *potentials, size_t rows, size_t unit)
{
    fftw_complex *signal = work->fourier.signal;
    const size_t units = work->units;
    memset(signal + rows, 0, (work->fourier.size - rows) * sizeof *signal);
    if (unit + 1 < units)
        for (size_t i = 0; i < rows; i++)
            memcpy(signal[i], potentials + i * units + unit, sizeof *signal);
    else
        for (size_t i = 0; i < rows; i++) {
            signal[i][0] = potentials[i * units + unit];
            signal[i][1] = 0;
        }
}

static void convolve(const filter_work *work)
{
    double *spectrum = (double *)work->fourier.spectrum;
    const double *response = (const double *)work->response;
    const size_t count = 2 * work->fourier.size;
    fftw_execute(work->fourier.forward);
    for (size_t i = 0; i < count; i += LANES)
        lanes_store(spectrum + i, lanes_load(spectrum + i) * lanes_load(response + i));
    fftw_execute(work->fourier.backward);
}

static void add_pair(double *restrict sums, double *restrict squares, const double *restrict pair,
                     size_t samples, double first_weight, double second_weight)
{
    for (size_t i = 0; i < samples; i++) {
        const double first = first_weight * pair[2 * i], second = second_weight * pair[2 * i + 1];
        sums[i] += first + second;
        squares[i] += first * first + second * second;
    }
}

static void share_pair(const filter_work *work, size_t samples, size_t unit)
{
    const double *pair = work->fourier.signal[work->reach];
    const bool both = unit + 1 < work->units;
    for (size_t r = 0; r < work->regions; r++) {
        const bool *member = work->membership + r * work->units + unit;
        const bool first = member[0], second = both && member[1];
        if (first || second)
            add_pair(work->means[r], work->rms[r], pair, samples, first, second);
    }
    for (size_t part = 0; work->kept && part < (both ? 2 : 1); part++)
        for (size_t i = 0; i < samples; i++)
            work->kept[unit + part][i] = pair[2 * i + part];
}

void KERNEL(filter)(const filter_work *work, const double *potentials, size_t samples)
{
    for (size_t r = 0; r < work->regions; r++) {
        memset(work->means[r], 0, samples * sizeof(double));
        memset(work->rms[r], 0, samples * sizeof(double));
    }
    for (size_t unit = 0; unit < work->units; unit += 2) {
        load_pair(work, potentials, samples + 2 * work->reach, unit);
        convolve(work);
        share_pair(work, samples, unit);
    }
    for (size_t r = 0; r < work->regions; r++) {
        double *restrict mean = work->means[r], *restrict rms = work->rms[r];
        const double share = 1 / work->region_sizes[r];
        for (size_t i = 0; i < samples; i++) {
            mean[i] *= share;
            rms[i] = sqrt(rms[i] * share);
        }
    }
}

/* A sample in each lane. An epoch is so short that this is faster than a transform. Several units
 * go together, so that no sum waits for its own last term. */
void KERNEL(isolate)(const filter_work *work, const double *steps, size_t samples, size_t padded,
                     double *squares)
{
    enum { VECTORS = STEP_MARGIN / LANES, TOGETHER = 12 / VECTORS };
    const size_t units = work->units;
    for (size_t start = 0; start < samples; start += STEP_MARGIN) {
        const size_t first = start > work->reach ? start - work->reach : 0,
                     end = smaller(samples, start + STEP_MARGIN + work->reach);
        for (size_t unit = 0; unit < units; unit += TOGETHER) {
            const size_t last = smaller(TOGETHER, units - unit) - 1;
            lanes response[TOGETHER][VECTORS] = {0};
            for (size_t i = first; i < end; i++) {
                const double *unit_step = work->step_response + ((ptrdiff_t)start - (ptrdiff_t)i);
                for (size_t v = 0; v < VECTORS; v++)
                    for (size_t k = 0; k < TOGETHER; k++)
                        response[k][v] += steps[i * units + unit + smaller(k, last)] *
                                          lanes_load(unit_step + v * LANES);
            }
            for (size_t r = 0; r < work->regions; r++)
                for (size_t v = 0; v < VECTORS; v++) {
                    double *sums = squares + r * padded + start + v * LANES;
                    lanes sum = lanes_load(sums);
                    for (size_t k = 0; k < TOGETHER; k++)
                        if (k <= last && work->membership[r * units + unit + k])
                            sum += response[k][v] * response[k][v];
                    lanes_store(sums, sum);
                }
        }
    }
}
