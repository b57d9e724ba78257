/* A participant's rows of epochs and runs, and its files under traces/. */
#include "io/npy.h"
#include "report/rows.h"

#include <math.h>

/* Numbered, since a person's name need not be safe or unique in a path. */
static const char *trace_stem(const struct participant *participant)
{
    return pool_format(participant->pool, "traces/%s/%zu", participant->group->slug,
                       participant->index + 1);
}

typedef struct {
    const struct participant *participant;
    const result_folder *folder;
} trace_writer;

static evoke_status write_array(const trace_writer *writer, const char *name, const double *values,
                                size_t rank, const size_t *sizes, bool column_major,
                                evoke_error *error)
{
    memory_pool pool = {0};
    text_buffer bytes = {.pool = &pool};
    npy_write(&bytes, values, rank, sizes, column_major);
    const char *path = pool_format(&pool, "%s_%s.npy", trace_stem(writer->participant), name);
    return pool_finish(&pool, folder_add(writer->folder, path, &bytes, error), error);
}

static evoke_status write_trace(const trace_writer *writer, const char *name, size_t region,
                                const double *values, size_t samples, evoke_error *error)
{
    const struct participant *participant = writer->participant;
    return write_array(writer, study_regional(participant->pool, participant->study, name, region),
                       values, 1, &samples, false, error);
}

static evoke_status write_counts(const trace_writer *writer, const evoke_agent *agent,
                                 evoke_error *error)
{
    const evoke_shape *shape = &evoke_agent_model(agent)->shape;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(shape, kind); part++) {
            const double *counts = evoke_agent_counts(agent, kind, part);
            size_t sizes[1 + EVOKE_MAX_PARTS];
            const size_t rank = evoke_shape_axes(shape, kind, part, sizes);
            if (counts)
                TRY(write_array(
                    writer,
                    pool_format(writer->participant->pool, "counts_%c%zu", "abcde"[kind], part + 1),
                    counts, rank, sizes, true, error));
        }
    return EVOKE_OK;
}

static evoke_status write_region(const trace_writer *writer, size_t region, evoke_error *error)
{
    const struct participant *participant = writer->participant;
    const struct study *study = participant->study;
    const evoke_signals *signals = participant->signals;
    for (signal_kind kind = 0; kind < SIGNAL_KINDS && signals[kind].samples; kind++)
        TRY(write_trace(writer, signal_names[kind], region, signals[kind].values[region],
                        signals->samples, error));
    if (study->has_electrode) {
        double *seen = NULL;
        TRY(participant_electrode_noise(participant, region, &seen, error));
        for (size_t i = 0; i < signals->samples; i++)
            seen[i] = participant->electrode_gain * signals[SIGNAL_LFP].values[region][i] +
                      study->electrode.noise_sd * seen[i];
        TRY(write_trace(writer, "electrode", region, seen, signals->samples, error));
    }
    if (!study->has_scanner)
        return EVOKE_OK;
    number_list volumes;
    TRY(participant_scan(participant, &signals[SIGNAL_BOLD], &study->scan, &study->scanner, region,
                         &volumes, error));
    return write_trace(writer, "scanner", region, volumes.items, volumes.count, error);
}

static void write_rows(const struct participant *participant, unsigned keep)
{
    const evoke_timeline *timeline = participant->timeline;
    const evoke_signals *clock = &timeline->clock;
    const double *readouts[EVOKE_READOUTS];
    for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++)
        readouts[kind] = evoke_behaviour_extra(participant->behaviour, evoke_readout_name(kind));
    for (size_t i = 0; (keep & KEEP_EPOCHS) && i < timeline->epoch_count; i++) {
        const evoke_epoch *epoch = &timeline->epochs[i];
        text_buffer *row = participant_row(participant, ROWS_EPOCHS);
        text_cell(row, participant->behaviour->runs[epoch->run].name);
        text_count(row, epoch->trial + 1);
        text_count(row, epoch->epoch + 1);
        text_rounded(row, epoch->onset);
        text_rounded(row, epoch->duration);
        text_rounded(row, epoch->precision);
        for (size_t region = 0; region < participant->study->regions.count; region++)
            text_rounded(row, region < timeline->lfp.channels ? epoch->amplitudes[region] : NAN);
        for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++)
            text_rounded(row,
                         readouts[kind] && !epoch->imagined ? readouts[kind][epoch->step] : NAN);
        text_end_row(row);
    }
    for (size_t run = 0; (keep & ~(unsigned)(KEEP_EPISODES | KEEP_DECISIONS)) && run < clock->runs;
         run++) {
        text_buffer *row = participant_row(participant, ROWS_RUNS);
        text_cell(row, participant->behaviour->runs[run].name);
        text_count(row, evoke_signals_run_start(clock, run));
        text_count(row, clock->run_ends[run] - evoke_signals_run_start(clock, run));
        text_cell(row, trace_stem(participant));
        text_end_row(row);
    }
}

evoke_status traces_write(struct participant *participant, const result_folder *folder,
                          evoke_error *error)
{
    const trace_writer writer = {participant, folder};
    const evoke_timeline *timeline = participant->timeline;
    const unsigned keep = participant->study->keep;
    if (participant->session->agent && (keep & KEEP_COUNTS))
        TRY(write_counts(&writer, participant->session->agent, error));
    if (timeline->epoch_count == 0)
        return EVOKE_OK;
    write_rows(participant, keep);
    for (size_t region = 0; (keep & KEEP_TRACES) && region < timeline->lfp.channels; region++)
        TRY(write_region(&writer, region, error));
    const evoke_signals *circuit = &participant->circuit_bold;
    for (size_t i = 0; (keep & KEEP_TRACES) && i < circuit->channels; i++)
        TRY(write_array(&writer, pool_format(participant->pool, "bold_%s", circuit->names[i]),
                        circuit->values[i], 1, &circuit->samples, false, error));
    if (timeline->lfp.channels == 0)
        return EVOKE_OK;
    if (keep & KEEP_UPDATES)
        TRY(write_array(&writer, "updates", timeline->rates, 2,
                        (size_t[]){timeline->rate_samples, participant->group->layout.units}, false,
                        error));
    if (keep & KEEP_PRECISION)
        TRY(write_array(&writer, "precision", timeline->precisions, 2,
                        (size_t[]){timeline->epoch_count, EVOKE_ITERATIONS}, false, error));
    return EVOKE_OK;
}
