/* The streaming LFP stage (docs/signals.md, "LFP").
 *
 * Potentials collect in a window that starts `reach` rows before its first output, and is filtered
 * whenever it is full. Blocks thus lie at fixed places in the signal, however it arrives. Once a
 * rest is as long as the filter its output is zero, so the remainder is only noted, and is put back
 * as zeros at the end. */
#include "base/numbers.h"
#include "signal/filter.h"
#include "signal/potentials.h"
#include "signal/taps.h"

#include <math.h>
#include <string.h>

enum { MOST_SAMPLES = 1 << 28, MOST_ENTRIES = 1 << 28, LEAST_BLOCK = 512 };
enum { PIECE = 64 }; /* rows whose logarithms are taken at once, and stay in the cache */

typedef struct {
    size_t position; /* among the filtered samples */
    size_t samples;
} silence;

struct evoke_lfp {
    memory_pool pool;
    evoke_lfp_settings settings;
    depolarise_kernel *depolarise;
    filter_kernel *filter;
    isolate_kernel *isolate;
    filter_work work;
    size_t taps_cut_at;
    double *last_row;    /* [unit] */
    number_list *traces; /* the means, then the rms, then any kept units */
    double **targets;    /* the same order */
    size_t trace_count;
    number_list potentials; /* of a piece, or of an epoch alone */

    size_t samples, rows, filtered;
    size_t steady; /* how many of the latest rows are known to be equal; 0 before the first */
    LIST(silence) silences;
    bool finished;
};

static void design_filter(evoke_lfp *lfp, size_t samples)
{
    filter_work *work = &lfp->work;
    const size_t cut_at = smaller(samples, work->reach), size = work->fourier.size;
    if (lfp->taps_cut_at &&
        (lfp->settings.filter != EVOKE_FILTER_SPM || lfp->taps_cut_at == cut_at))
        return;
    lfp->taps_cut_at = cut_at;
    taps_design(&lfp->settings, cut_at, work->taps);
    fftw_complex *signal = work->fourier.signal;
    memset(signal, 0, size * sizeof *signal);
    for (size_t lag = 0; lag <= work->reach; lag++)
        signal[lag][0] = signal[(size - lag) % size][0] = work->taps[lag];
    fftw_execute(work->fourier.forward);
    for (size_t i = 0; i < size; i++)
        work->response[i][0] = work->response[i][1] = work->fourier.spectrum[i][0] / (double)size;
}

static evoke_status set_regions(evoke_lfp *lfp, const evoke_lfp_layout *layout, evoke_error *error)
{
    filter_work *work = &lfp->work;
    const size_t units = layout->units, regions = layout->membership ? layout->regions : 1;
    if (units == 0 || regions == 0 || regions > MOST_ENTRIES / units)
        return REFUSE(error,
                      "the LFP has %zu units in %zu regions; it needs at least 1 of each, "
                      "and their product may not pass %d",
                      units, regions, MOST_ENTRIES);
    bool *membership = NULL;
    ALLOCATE(membership, &lfp->pool, regions * units);
    ALLOCATE(work->members, &lfp->pool, regions);
    for (size_t r = 0; r < regions; r++) {
        for (size_t i = r * units; i < (r + 1) * units; i++) {
            membership[i] = !layout->membership || layout->membership[i];
            if (membership[i])
                APPEND(work->members[r], &lfp->pool, i - r * units);
        }
        if (work->members[r].count == 0)
            return REFUSE(error, "region %zu has no units; give it at least one", r + 1);
    }
    work->units = units;
    work->regions = regions;
    work->membership = membership;
    return EVOKE_OK;
}

/* Both filters pass nothing at 0 Hz, so the response to a step dies out within their reach. */
static evoke_status design_step_response(evoke_lfp *lfp, evoke_error *error)
{
    filter_work *work = &lfp->work;
    const ptrdiff_t reach = (ptrdiff_t)work->reach;
    ALLOCATE(work->step_response, &lfp->pool, 2 * (work->reach + STEP_MARGIN) + 1);
    work->step_response += work->reach + STEP_MARGIN;
    taps_design(&lfp->settings, work->reach, work->taps);
    for (ptrdiff_t lag = -reach; lag < reach; lag++)
        work->step_response[lag] = work->step_response[lag - 1] + work->taps[lag < 0 ? -lag : lag];
    return EVOKE_OK;
}

static evoke_status build(evoke_lfp *lfp, const evoke_lfp_layout *layout, evoke_error *error)
{
    filter_work *work = &lfp->work;
    memory_pool *pool = &lfp->pool;
    TRY(set_regions(lfp, layout, error));
    work->reach = taps_reach(&lfp->settings);
    TRY(fourier_make(&work->fourier, larger(8 * work->reach, LEAST_BLOCK), pool, error));
    const size_t rows = work->fourier.size + work->reach;
    if (work->units > MOST_ENTRIES / rows)
        return REFUSE(error, "the LFP has %zu units, and this filter allows %zu; choose fewer",
                      work->units, MOST_ENTRIES / rows);
    lfp->trace_count = 2 * work->regions + (layout->keep_units ? work->units : 0);
    ALLOCATE(work->taps, pool, work->reach + 1);
    ALLOCATE(work->response, pool, work->fourier.size);
    work->window_rows = (rows + 3) / 4 * 4; /* so that each pair starts a line of the cache */
    ALLOCATE(work->window, pool, (work->units + 1) / 2 * work->window_rows);
    ALLOCATE(work->squares, pool, work->units * STEP_MARGIN);
    ALLOCATE(lfp->last_row, pool, work->units);
    ALLOCATE(lfp->traces, pool, lfp->trace_count);
    ALLOCATE(lfp->targets, pool, lfp->trace_count);
    work->means = lfp->targets;
    work->rms = work->means + work->regions;
    work->kept = layout->keep_units ? work->rms + work->regions : NULL;
    evoke_lfp_reset(lfp);
    return design_step_response(lfp, error);
}

evoke_status evoke_lfp_new(const evoke_lfp_settings *settings, const evoke_lfp_layout *layout,
                           evoke_isa isa, evoke_lfp **lfp, evoke_error *error)
{
    *lfp = NULL;
    TRY(evoke_lfp_check(settings, error));
    TRY(isa_require(isa, error));
    memory_pool pool = {0};
    evoke_lfp *made = NULL;
    ALLOCATE(made, &pool, 1);
    made->pool = pool;
    made->settings = *settings;
    made->depolarise = isa == EVOKE_ISA_PLAIN ? depolarise_plain : CHOOSE_KERNEL(depolarise, isa);
    made->filter = isa == EVOKE_ISA_PLAIN ? filter_plain : CHOOSE_KERNEL(filter, isa);
    made->isolate = isa == EVOKE_ISA_PLAIN ? isolate_plain : CHOOSE_KERNEL(isolate, isa);
    const evoke_status status = build(made, layout, error);
    if (status == EVOKE_OK)
        *lfp = made;
    else
        evoke_lfp_free(made);
    return status;
}

void evoke_lfp_free(evoke_lfp *lfp)
{
    if (lfp)
        pool_free(&lfp->pool);
}

void evoke_lfp_reset(evoke_lfp *lfp)
{
    lfp->samples = lfp->filtered = lfp->steady = lfp->silences.count = 0;
    lfp->rows = lfp->work.reach;
    lfp->finished = false;
}

/* Pads the signal beyond the row `edge`, in the direction -1 or 1. */
static void reflect(evoke_lfp *lfp, size_t edge, ptrdiff_t direction)
{
    const size_t length = lfp->filtered + lfp->rows - lfp->work.reach;
    const bool mirror = lfp->settings.filter == EVOKE_FILTER_SPM;
    const ptrdiff_t outwards = 2 * direction;
    for (size_t unit = 0; unit < lfp->work.units; unit++) {
        double *end = window_at(&lfp->work, edge, unit);
        for (size_t lag = 1; lag <= lfp->work.reach; lag++) {
            const double inner = end[-outwards * (ptrdiff_t)smaller(lag - mirror, length - 1)];
            end[outwards * (ptrdiff_t)lag] = mirror ? inner : 2 * *end - inner;
        }
    }
}

static void begin_filtering(evoke_lfp *lfp)
{
    if (lfp->filtered > 0)
        return;
    design_filter(lfp, lfp->samples);
    reflect(lfp, lfp->work.reach, -1);
}

/* Filters as much of the window as one transform holds, and drops the rows that are done with. */
static evoke_status filter_block(evoke_lfp *lfp, evoke_error *error)
{
    const filter_work *work = &lfp->work;
    const size_t rows = smaller(lfp->rows, work->fourier.size), samples = rows - 2 * work->reach;
    for (size_t i = 0; i < lfp->trace_count; i++) {
        RESERVE(lfp->traces[i], &lfp->pool, lfp->filtered + samples);
        lfp->targets[i] = lfp->traces[i].items + lfp->filtered;
    }
    for (size_t unit = 0; unit < work->units; unit += 2)
        numbers_fill(window_at(work, rows, unit), 2 * (work->fourier.size - rows), 0);
    lfp->filter(work, samples);
    lfp->filtered += samples;
    lfp->rows -= samples;
    for (size_t unit = 0; unit < work->units; unit += 2)
        numbers_copy(window_at(work, 0, unit), window_at(work, samples, unit), 2 * lfp->rows);
    return EVOKE_OK;
}

static void lay_rows(const filter_work *work, size_t first, const double *potentials, size_t stride,
                     size_t rows)
{
    const size_t paired = work->units - work->units % 2;
    for (size_t unit = 0; unit < paired; unit += 2) {
        double *pair = window_at(work, first, unit);
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            memcpy(pair + 2 * i, potentials + i * stride + unit, sizeof(fftw_complex));
    }
    for (size_t i = 0; paired < work->units && i < rows; i++)
        *window_at(work, first + i, paired) = potentials[i * stride + paired];
}

/* Adds rows of potentials to the window. A stride of 0 repeats one. */
static evoke_status add_rows(evoke_lfp *lfp, const double *potentials, size_t stride, size_t count,
                             evoke_error *error)
{
    const size_t size = lfp->work.fourier.size;
    while (count > 0) {
        const size_t rows = smaller(count, size - lfp->rows);
        lay_rows(&lfp->work, lfp->rows, potentials, stride, rows);
        lfp->rows += rows;
        potentials += rows * stride;
        count -= rows;
        if (lfp->rows == size) {
            begin_filtering(lfp);
            TRY(filter_block(lfp, error));
        }
    }
    return EVOKE_OK;
}

static evoke_status repeat_last_row(evoke_lfp *lfp, size_t samples, evoke_error *error)
{
    const size_t rows = smaller(samples, 2 * lfp->work.reach + 1 - lfp->steady);
    TRY(add_rows(lfp, lfp->last_row, 0, rows, error));
    lfp->steady += rows;
    samples -= rows;
    if (samples == 0)
        return EVOKE_OK;
    const size_t position = lfp->filtered + lfp->rows - 2 * lfp->work.reach;
    const size_t count = lfp->silences.count;
    if (count && lfp->silences.items[count - 1].position == position)
        lfp->silences.items[count - 1].samples += samples;
    else
        APPEND(lfp->silences, &lfp->pool, (silence){position, samples});
    return EVOKE_OK;
}

static evoke_status check_room(const evoke_lfp *lfp, size_t samples, evoke_error *error)
{
    if (lfp->finished)
        return REFUSE(error, "the LFP is finished; reset it to start another");
    if (samples > MOST_SAMPLES - lfp->samples)
        return REFUSE(error, "the LFP would pass its limit of %d samples; split the run",
                      MOST_SAMPLES);
    return EVOKE_OK;
}

evoke_status potentials_of_rates(const evoke_lfp *lfp, const double *rates, size_t first,
                                 size_t samples, double *potentials, evoke_error *error)
{
    const size_t units = lfp->work.units;
    if (lfp->depolarise(rates, samples * units, potentials))
        return EVOKE_OK;
    size_t i = 0;
    while (is_rate(rates[i]))
        i++;
    return REFUSE(error, "unit %zu is %.9g at sample %zu; a rate is a probability, from 0 to 1",
                  i % units + 1, rates[i], first + i / units + 1);
}

evoke_status potentials_push(evoke_lfp *lfp, const double *potentials, size_t samples,
                             evoke_error *error)
{
    const size_t units = lfp->work.units;
    TRY(check_room(lfp, samples, error));
    while (samples > 0) {
        const size_t opening_rest = lfp->steady ? 0 : lfp->samples,
                     rows = opening_rest ? 1 : samples;
        lfp->samples += rows;
        lfp->steady = 1;
        TRY(add_rows(lfp, potentials, units, rows, error));
        potentials += rows * units;
        samples -= rows;
        numbers_copy(lfp->last_row, potentials - units, units);
        TRY(repeat_last_row(lfp, opening_rest, error));
    }
    return EVOKE_OK;
}

evoke_status evoke_lfp_push(evoke_lfp *lfp, const double *rates, size_t samples, evoke_error *error)
{
    const size_t units = lfp->work.units;
    TRY(check_room(lfp, samples, error));
    RESERVE(lfp->potentials, &lfp->pool, PIECE * units);
    for (size_t first = 0; first < samples; first += PIECE) {
        const size_t rows = smaller(PIECE, samples - first);
        TRY(potentials_of_rates(lfp, rates + first * units, lfp->samples, rows,
                                lfp->potentials.items, error));
        TRY(potentials_push(lfp, lfp->potentials.items, rows, error));
    }
    return EVOKE_OK;
}

evoke_status evoke_lfp_hold(evoke_lfp *lfp, size_t samples, evoke_error *error)
{
    TRY(check_room(lfp, samples, error));
    lfp->samples += samples;
    return lfp->steady ? repeat_last_row(lfp, samples, error) : EVOKE_OK;
}

evoke_status potentials_copy(evoke_lfp *lfp, const evoke_lfp *original, evoke_error *error)
{
    lfp->samples = original->samples;
    lfp->rows = original->rows;
    lfp->filtered = original->filtered;
    lfp->steady = original->steady;
    numbers_copy(lfp->last_row, original->last_row, lfp->work.units);
    for (size_t unit = 0; unit < lfp->work.units; unit += 2)
        numbers_copy(window_at(&lfp->work, 0, unit), window_at(&original->work, 0, unit),
                     2 * lfp->rows);
    for (size_t i = 0; i < original->silences.count; i++)
        APPEND(lfp->silences, &lfp->pool, original->silences.items[i]);
    if (lfp->filtered == 0)
        return EVOKE_OK;
    design_filter(lfp, lfp->samples);
    for (size_t i = 0; i < lfp->trace_count; i++) {
        RESERVE(lfp->traces[i], &lfp->pool, lfp->filtered);
        numbers_copy(lfp->traces[i].items, original->traces[i].items, lfp->filtered);
    }
    return EVOKE_OK;
}

static void restore_silences(const evoke_lfp *lfp, double *trace)
{
    size_t from = lfp->filtered, to = lfp->samples;
    for (size_t i = lfp->silences.count; i-- > 0;) {
        const silence gap = lfp->silences.items[i];
        to -= from - gap.position;
        memmove(trace + to, trace + gap.position, (from - gap.position) * sizeof *trace);
        to -= gap.samples;
        numbers_fill(trace + to, gap.samples, 0);
        from = gap.position;
    }
}

evoke_status evoke_lfp_finish(evoke_lfp *lfp, evoke_error *error)
{
    TRY(check_room(lfp, 0, error));
    if (!lfp->steady)
        return REFUSE(error, "the LFP has no rates to filter; give it at least one sample");
    begin_filtering(lfp);
    reflect(lfp, lfp->rows - 1, 1);
    lfp->rows += lfp->work.reach;
    while (lfp->rows > 2 * lfp->work.reach)
        TRY(filter_block(lfp, error));
    for (size_t i = 0; i < lfp->trace_count; i++) {
        RESERVE(lfp->traces[i], &lfp->pool, lfp->samples);
        restore_silences(lfp, lfp->traces[i].items);
    }
    lfp->finished = true;
    return EVOKE_OK;
}

void potentials_amplitude(evoke_lfp *lfp, const double *before, const double *potentials,
                          size_t samples, double *amplitudes)
{
    lfp->isolate(&lfp->work, before, potentials, samples, amplitudes);
    for (size_t r = 0; r < lfp->work.regions; r++)
        amplitudes[r] /= sqrt((double)lfp->work.members[r].count) * (double)samples;
}

evoke_status evoke_lfp_amplitude(evoke_lfp *lfp, const double *before, const double *rates,
                                 size_t samples, double *amplitudes, evoke_error *error)
{
    const size_t units = lfp->work.units;
    RESERVE(lfp->potentials, &lfp->pool, (samples + 1) * units);
    double *potentials = lfp->potentials.items;
    TRY(potentials_of_rates(lfp, before, 0, 1, potentials, error));
    TRY(potentials_of_rates(lfp, rates, 0, samples, potentials + units, error));
    potentials_amplitude(lfp, potentials, potentials + units, samples, amplitudes);
    return EVOKE_OK;
}

size_t evoke_lfp_samples(const evoke_lfp *lfp)
{
    return lfp->samples;
}

static const double *trace_among(const evoke_lfp *lfp, size_t first, size_t count, size_t index)
{
    return lfp->finished && index < count ? lfp->traces[first + index].items : NULL;
}

const double *evoke_lfp_mean(const evoke_lfp *lfp, size_t region)
{
    return trace_among(lfp, 0, lfp->work.regions, region);
}

const double *evoke_lfp_rms(const evoke_lfp *lfp, size_t region)
{
    return trace_among(lfp, lfp->work.regions, lfp->work.regions, region);
}

const double *evoke_lfp_unit(const evoke_lfp *lfp, size_t unit)
{
    const size_t first = 2 * lfp->work.regions;
    return trace_among(lfp, first, lfp->trace_count - first, unit);
}
