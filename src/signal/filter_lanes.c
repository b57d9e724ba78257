/* The band-pass by overlap and save. The filter is real, so two units share a complex transform:
 * one is its real part and the other its imaginary part. */
#include "base/lanes.h"
#include "base/numbers.h"
#include "signal/filter.h"

/* log2 x = k + 2 artanh s / ln 2, where s = (x - 2^k) / (x + 2^k) and 2^k is within a factor of
 * root 2 of x. This gives s and k. */
INLINE lanes reduce(lanes x, lanes *k)
{
    const uint64_t octave = (uint64_t)1 << 52, root_2 = 0x6a09e667f3bcd;
    const lane_bits power = ((lane_bits)x + (octave - root_2)) & -octave;
    *k = (lanes)(power >> 52 | (lane_bits)lanes_all(0x1p52)) - (0x1p52 + 1023);
    return (x - (lanes)power) / (x + (lanes)power);
}

/* ln x from those, by a Chebyshev fit that is good to 5e-15. No sum has two products, so every copy
 * that the compiler makes is fused alike. */
INLINE lanes logarithm(lanes s, lanes k)
{
    const lanes z = s * s, z2 = z * z;
    const lanes low = 2.8853900817774254 + z * 0.9617966944015324,
                middle = 0.5770778875620994 + z * 0.4122135063220441,
                high = 0.31976122572652027 + z * 0.28468440158711394;
    return M_LN2 * (k + s * (low + z2 * (middle + z2 * high)));
}

/* The series lag behind the divisions, so that neither waits for the other. */
bool KERNEL(depolarise)(const double *rates, size_t count, double *potentials)
{
    enum { LAG = 16 };
    lane_mask valid = ~(lane_mask){0};
    lanes s[LAG], k[LAG];
    const size_t vectors = count / LANES, whole = vectors * LANES;
    for (size_t i = 0; i < vectors + LAG; i++) {
        if (i >= LAG)
            lanes_store(potentials + (i - LAG) * LANES, logarithm(s[i % LAG], k[i % LAG]));
        if (i < vectors) {
            const lanes rate = lanes_load(rates + i * LANES);
            valid &= (lane_mask)(rate >= 0) & (lane_mask)(rate <= MOST_RATE);
            s[i % LAG] = reduce(rate + RATE_FLOOR, &k[i % LAG]);
        }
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

static void convolve(const filter_work *work, size_t unit)
{
    double *spectrum = (double *)work->fourier.spectrum;
    const double *response = (const double *)work->response;
    const size_t count = 2 * work->fourier.size;
    fftw_execute_dft(work->fourier.forward, (fftw_complex *)window_at(work, 0, unit),
                     work->fourier.spectrum);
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

void KERNEL(filter)(const filter_work *work, size_t samples)
{
    for (size_t r = 0; r < work->regions; r++) {
        memset(work->means[r], 0, samples * sizeof(double));
        memset(work->rms[r], 0, samples * sizeof(double));
    }
    for (size_t unit = 0; unit < work->units; unit += 2) {
        convolve(work, unit);
        share_pair(work, samples, unit);
    }
    for (size_t r = 0; r < work->regions; r++) {
        double *restrict mean = work->means[r], *restrict rms = work->rms[r];
        const double share = 1 / (double)work->members[r].count;
        for (size_t i = 0; i < samples; i++) {
            mean[i] *= share;
            rms[i] = sqrt(rms[i] * share);
        }
    }
}

enum { VECTORS = STEP_MARGIN / LANES, TOGETHER = 12 / VECTORS };

/* The squared responses of some units at the STEP_MARGIN samples from `start`, a sample in each
 * lane. Several units go together, so that no sum waits for its own last term. */
INLINE void square_responses(const filter_work *work, const double *before,
                             const double *potentials, size_t samples, size_t start, size_t unit,
                             size_t count)
{
    const size_t first = start > work->reach ? start - work->reach : 0,
                 end = smaller(samples, start + STEP_MARGIN + work->reach);
    lanes response[TOGETHER][VECTORS] = {0};
    for (size_t i = first; i < end; i++) {
        const double *unit_step = work->step_response + ((ptrdiff_t)start - (ptrdiff_t)i),
                     *row = potentials + i * work->units, *last = i ? row - work->units : before;
        for (size_t v = 0; v < VECTORS; v++)
            for (size_t k = 0; k < count; k++)
                response[k][v] +=
                    (row[unit + k] - last[unit + k]) * lanes_load(unit_step + v * LANES);
    }
    double *squares = work->squares + unit * STEP_MARGIN;
    for (size_t k = 0; k < count; k++)
        for (size_t v = 0; v < VECTORS; v++)
            lanes_store(squares + k * STEP_MARGIN + v * LANES, response[k][v] * response[k][v]);
}

static double sum_lengths(const filter_work *work, size_t region, size_t samples)
{
    lanes squares[VECTORS] = {0};
    for (size_t m = 0; m < work->members[region].count; m++)
        for (size_t v = 0; v < VECTORS; v++)
            squares[v] += lanes_load(work->squares + work->members[region].items[m] * STEP_MARGIN +
                                     v * LANES);
    double lengths[STEP_MARGIN];
    for (size_t v = 0; v < VECTORS; v++)
        lanes_store(lengths + v * LANES, lanes_sqrt(squares[v]));
    return numbers_sum(lengths, samples);
}

/* An epoch is so short that this is faster than a transform. */
void KERNEL(isolate)(const filter_work *work, const double *before, const double *potentials,
                     size_t samples, double *sums)
{
    const size_t units = work->units;
    numbers_fill(sums, work->regions, 0);
    for (size_t start = 0; start < samples; start += STEP_MARGIN) {
        size_t unit = 0;
        for (; unit + TOGETHER <= units; unit += TOGETHER)
            square_responses(work, before, potentials, samples, start, unit, TOGETHER);
        for (; unit < units; unit++)
            square_responses(work, before, potentials, samples, start, unit, 1);
        for (size_t r = 0; r < work->regions; r++)
            sums[r] += sum_lengths(work, r, smaller(STEP_MARGIN, samples - start));
    }
}
