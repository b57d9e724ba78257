/* The scanner and the electrode: what they would record of a participant's clean signals. */
#include "base/numbers.h"
#include "study/participant.h"

#include <math.h>

evoke_status study_read_scanner(struct study *study, section *keys, evoke_error *error)
{
    evoke_scanner *scanner = &study->scanner;
    *scanner = (evoke_scanner){.tsnr = 200, .autocorrelation = 0.5, .drift_percent = 1};
    if (node_count(node_find(study->root, "measures"))) {
        scanner->tsnr = STRIATUM_TSNR;
        scanner->autocorrelation = 0;
    }
    TRY(section_number(keys, "tsnr", 1, 1e9, &scanner->tsnr, error));
    TRY(section_number(keys, "autocorrelation", -0.99, 0.99, &scanner->autocorrelation, error));
    TRY(section_number(keys, "drift_percent", 0, 100, &scanner->drift_percent, error));
    TRY(section_close(keys, error));
    if (study->has_scanner && !study->has_bold)
        return REFUSE_AT(keys->map, error, "a scanner needs the 'lfp' and 'bold' sections");
    const node *scan = node_find(study->root, "scan");
    if (study->has_scanner && !node_find(scan, "tr") && !node_find(scan, "sidecar"))
        return node_put_path(study->pool, study->root, "scan.tr", node_of_number(study->pool, 2),
                             error);
    return EVOKE_OK;
}

evoke_status study_read_electrode(struct study *study, section *keys, evoke_error *error)
{
    study_electrode *electrode = &study->electrode;
    *electrode =
        (study_electrode){.spectrum = {.exponent = 2, .white_share = 0.1}, .gain = 1, .snr = 0.3};
    TRY(section_number(keys, "snr", 1e-3, 1e9, &electrode->snr, error));
    TRY(section_number(keys, "exponent", 0, 8, &electrode->spectrum.exponent, error));
    TRY(section_number(keys, "white_share", 0, 1, &electrode->spectrum.white_share, error));
    TRY(section_number(keys, "gain", -1e6, 1e6, &electrode->gain, error));
    TRY(section_close(keys, error));
    if (study->has_electrode && !study->has_lfp)
        return REFUSE_AT(keys->map, error, "an electrode needs the 'lfp' section");
    return EVOKE_OK;
}

static evoke_status add_pilots(participant_batch *pilots, const study_group *group, size_t first,
                               double *squares, double *samples, evoke_error *error)
{
    ALLOCATE(pilots->participants, &pilots->pool, pilots->count);
    for (size_t i = 0; i < pilots->count; i++)
        TRY(participant_start(pilots, group, first + i, &pilots->participants[i], error));
    TRY(batch_play(pilots, false, error));
    for (const struct participant *own = pilots->participants;
         own < pilots->participants + pilots->count; own++)
        for (size_t i = 0; i < own->timeline->epoch_count; i++) {
            const evoke_epoch *epoch = &own->timeline->epochs[i];
            if (epoch->onset < 0)
                continue;
            const double *lfp = own->signals[SIGNAL_LFP].values[0] + epoch->start;
            *squares += numbers_dot(lfp, lfp, epoch->length);
            *samples += (double)epoch->length;
        }
    return EVOKE_OK;
}

/* The pilots are the same however many agents or shards there are, and so is the noise. */
evoke_status study_tune_electrode(struct study *study, evoke_error *error)
{
    enum { PILOTS = 16 };
    const study_group *group = study->groups.items, *end = group + study->groups.count;
    while (group < end && !group->infers)
        group++;
    if (!study->has_electrode || group == end)
        return EVOKE_OK;
    const size_t count = group->people.count ? smaller(group->people.count, PILOTS) : PILOTS;
    double squares = 0, samples = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        shared_progress progress = {.listener = study->job->listener, .total = 1};
        participant_batch pilots = {
            .study = study, .progress = &progress, .count = smaller(BATCH, count - first)};
        TRY(pool_finish(&pilots.pool, add_pilots(&pilots, group, first, &squares, &samples, error),
                        error));
    }
    study->electrode.noise_sd =
        fabs(study->electrode.gain) * sqrt(squares / samples) / study->electrode.snr;
    return EVOKE_OK;
}

static evoke_random noise_stream(const struct participant *participant, const char *instrument,
                                 const char *region, size_t run)
{
    return participant_visit_stream(
        participant, pool_format(participant->pool, "%s %zu %s", instrument, run, region));
}

evoke_status participant_electrode_noise(const struct participant *participant, size_t region,
                                         double **noise, evoke_error *error)
{
    const struct study *study = participant->study;
    const evoke_signals *lfp = &participant->signals[SIGNAL_LFP];
    ALLOCATE(*noise, participant->pool, lfp->samples);
    for (size_t run = 0, start = 0; run < lfp->runs; start = lfp->run_ends[run++]) {
        evoke_random random = noise_stream(participant, "electrode", lfp->names[region], run);
        TRY(evoke_electrode_noise(&study->electrode.spectrum, &study->lfp, &random, *noise + start,
                                  lfp->run_ends[run] - start, error));
    }
    return EVOKE_OK;
}

evoke_status participant_scan(const struct participant *participant, const evoke_signals *bold,
                              const evoke_scan *scan, const evoke_scanner *scanner, size_t region,
                              number_list *volumes, evoke_error *error)
{
    *volumes = (number_list){0};
    for (size_t run = 0; run < bold->runs; run++) {
        const evoke_trace trace = evoke_signals_trace(bold, region, run);
        const size_t count = evoke_scan_count(scan, (double)trace.samples * trace.step_seconds);
        evoke_random random = noise_stream(participant, "scanner", bold->names[region], run);
        RESERVE(*volumes, participant->pool, volumes->count + count);
        TRY(evoke_scan_trace(scan, &trace, count, volumes->items + volumes->count, error));
        if (scanner)
            evoke_scanner_add_noise(scanner, scan->tr, &random, volumes->items + volumes->count,
                                    count);
        volumes->count += count;
    }
    return EVOKE_OK;
}
