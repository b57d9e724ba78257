/* Scans, and regressors for a GLM with one row for each.
 *
 * Most of the predicted BOLD says only that a trial happened. So beside it come a plain onset
 * regressor and mean-centred modulators, which carry what is particular to the model. */
#include "base/numbers.h"
#include "base/pool.h"

#include <evoke/brain.h>
#include <math.h>

double evoke_scan_time(const evoke_scan *scan, size_t index)
{
    return ((double)index + (isnan(scan->slice_time_ref) ? 0 : scan->slice_time_ref)) * scan->tr;
}

size_t evoke_scan_count(const evoke_scan *scan, double seconds)
{
    return (size_t)fmax(1, seconds / scan->tr + 1e-6);
}

evoke_status evoke_scan_trace(const evoke_scan *scan, const evoke_trace *trace, size_t count,
                              double *values, evoke_error *error)
{
    for (size_t i = 0; i < count; i++) /* the times, which their values then replace */
        values[i] = fmin(evoke_scan_time(scan, i), (double)trace->samples * trace->step_seconds);
    return evoke_trace_sample(trace, values, count, values, error);
}

/* Adds the same event to several columns[scan], each with a height of its own, or NaN for none. */
static void add_event(const evoke_scan *scan, double onset, double duration, const double *heights,
                      size_t count, size_t scans, double *columns)
{
    for (size_t i = (size_t)fmax(onset / scan->tr, 0); i < scans; i++) {
        const double since = evoke_scan_time(scan, i) - onset;
        if (since > EVOKE_HRF_SECONDS + duration)
            break;
        const double response = evoke_hrf(since, duration);
        for (size_t column = 0; column < count; column++)
            if (!isnan(heights[column]))
                columns[column * scans + i] += heights[column] * response;
    }
}

void evoke_scan_add_event(const evoke_scan *scan, double onset, double duration, double height,
                          size_t count, double *column)
{
    add_event(scan, onset, duration, &height, 1, count, column);
}

/* Centres the finite values. False if they stay within `least` of their mean, or within rounding,
 * and so would make a column of zeros. */
static bool centre(double *values, size_t count, double least)
{
    double sum = 0, finite = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        finite += !isnan(values[i]);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] -= sum / finite;
        largest = fmax(largest, fabs(values[i]));
    }
    return largest > fmax(least, 1e-9 * fabs(sum / finite));
}

typedef struct {
    evoke_design design; /* first, so that the two share an address */
    memory_pool pool;
    const evoke_epoch *epochs;
    size_t count;
    const evoke_scan *scan;
} design_builder;

/* Each read-out follows BY_READOUT, in their own order. */
enum { BY_ONSET, BY_AMPLITUDE, BY_PRECISION, BY_READOUT };
enum { MODULATORS = BY_READOUT + EVOKE_MODULATED_READOUTS };

/* In nats. The engine's floor under probabilities moves a constant read-out by less than this. */
static const double LEAST_READOUT = 1e-6;

static double height_of(const evoke_epoch *epoch, size_t by)
{
    if (by >= BY_READOUT)
        return epoch->readouts && !epoch->imagined ? epoch->readouts[by - BY_READOUT] : NAN;
    return by == BY_ONSET ? 1 : by == BY_PRECISION ? epoch->precision : epoch->amplitudes[0];
}

static const char *name_of(memory_pool *pool, size_t by, size_t epoch)
{
    const char *what = by >= BY_READOUT     ? evoke_readout_name((evoke_readout)(by - BY_READOUT))
                       : by == BY_PRECISION ? "precision"
                                            : "rms";
    return by == BY_ONSET ? "onset" : pool_format(pool, "%s_epoch_%zu", what, epoch + 1);
}

static evoke_status add_modulator(design_builder *builder, size_t by, size_t only,
                                  evoke_error *error)
{
    evoke_design *design = &builder->design;
    const evoke_epoch *epochs = builder->epochs;
    double *heights;
    ALLOCATE(heights, &builder->pool, builder->count);
    for (size_t i = 0; i < builder->count; i++)
        heights[i] = epochs[i].duration == 0 || (by != BY_ONSET && epochs[i].epoch != only)
                         ? NAN
                         : height_of(&epochs[i], by);
    /* A run's first epoch has no earlier belief to step from, and would be an outlier. */
    if (by == BY_AMPLITUDE)
        heights[0] = NAN;
    if (by != BY_ONSET && !centre(heights, builder->count, by >= BY_READOUT ? LEAST_READOUT : 0))
        return EVOKE_OK;
    const size_t column = design->columns++;
    design->modulation[column] = heights;
    design->names[column] = name_of(&builder->pool, by, only);
    return pool_check(&builder->pool, error);
}

static void convolve(design_builder *builder)
{
    evoke_design *design = &builder->design;
    const size_t first = design->onset_column, count = design->columns - first;
    double heights[MODULATORS * EVOKE_MOST_MODULATED_EPOCHS];
    for (size_t i = 0; i < builder->count; i++) {
        for (size_t column = 0; column < count; column++)
            heights[column] = design->modulation[first + column][i];
        add_event(builder->scan, builder->epochs[i].onset, builder->epochs[i].duration, heights,
                  count, design->scans, design->values + first * design->scans);
    }
}

static evoke_status build(design_builder *builder, const evoke_signals *bold, size_t run,
                          evoke_error *error)
{
    evoke_design *design = &builder->design;
    size_t epochs = 0;
    for (size_t i = 0; i < builder->count; i++)
        epochs = smaller(larger(epochs, builder->epochs[i].epoch + 1), EVOKE_MOST_MODULATED_EPOCHS);
    const size_t most_columns = bold->channels + 1 + (MODULATORS - 1) * epochs,
                 samples = bold->run_ends[run] - evoke_signals_run_start(bold, run);
    design->scans = evoke_scan_count(builder->scan, (double)samples * bold->step_seconds);
    ALLOCATE(design->names, &builder->pool, most_columns);
    ALLOCATE(design->modulation, &builder->pool, most_columns);
    ALLOCATE(design->values, &builder->pool, most_columns * design->scans);
    for (size_t channel = 0; channel < bold->channels; channel++) {
        const evoke_trace trace = evoke_signals_trace(bold, channel, run);
        const char *name = bold->names[channel];
        TRY(evoke_scan_trace(builder->scan, &trace, design->scans,
                             design->values + channel * design->scans, error));
        design->names[channel] = pool_format(&builder->pool, "bold%s%s", *name ? "_" : "", name);
    }
    design->onset_column = design->columns = bold->channels;
    TRY(add_modulator(builder, BY_ONSET, 0, error));
    for (size_t by = BY_AMPLITUDE; by < MODULATORS; by++) {
        if (by == BY_READOUT)
            design->readout_column = design->columns;
        for (size_t epoch = 0; epoch < epochs; epoch++)
            TRY(add_modulator(builder, by, epoch, error));
    }
    convolve(builder);
    return EVOKE_OK;
}

evoke_status evoke_design_new(const evoke_signals *bold, size_t run, const evoke_epoch *epochs,
                              size_t count, const evoke_scan *scan, evoke_design **design,
                              evoke_error *error)
{
    memory_pool pool = {0};
    design_builder *made;
    *design = NULL;
    if (!(scan->tr > 0) || run >= bold->runs || !bold->names)
        return REFUSE(error, "a design needs a TR above 0, and a run of BOLD with named channels");
    ALLOCATE(made, &pool, 1);
    *made = (design_builder){.pool = pool, .epochs = epochs, .count = count, .scan = scan};
    const evoke_status status = build(made, bold, run, error);
    if (status == EVOKE_OK)
        *design = &made->design;
    else
        evoke_design_free(&made->design);
    return status;
}

void evoke_design_free(evoke_design *design)
{
    if (design)
        pool_free(&((design_builder *)design)->pool);
}
