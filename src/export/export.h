/* A result folder read back, for other tools' formats. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "io/folder.h"
#include "io/job.h"
#include "io/table.h"

typedef struct {
    const char *group, *agent, *run, *traces;
    size_t first_sample, samples;
    size_t person, place; /* its row in agents.tsv; which of that person's runs it is, from 1 */
    const evoke_epoch *epochs;
    size_t epoch_count;
    const char *entities; /* of its scan, after the subject's: "ses-1_task-x_run-2" */
} stored_run;

/* A row of agents.tsv: a person or, if their visits were played apart, one of those. */
typedef struct stored_person {
    const char *id, *group;
    const char *label, *visit; /* "sub-...", and "" or a session's label: letters and digits only */
    const struct stored_person *next_visit;
    bool returns; /* it is some other row's next_visit */
} stored_person;

typedef struct {
    const command_job *job;
    const char *folder, *name;
    node *settings;
    double step_seconds;
    evoke_scan scan; /* its TR is 0 if there is none */
    bool has_bold;
    name_list regions;  /* "" for the main signal, then "_NAME"; none for a learning rule */
    name_list balloons; /* the circuit's regions that have BOLD of their own */
    data_table agents;
    LIST(stored_run) runs;
    size_t most_runs; /* of a person */
    stored_person *people;
} stored_result;

/* stored.c */
EVOKE_CHECKED evoke_status stored_open(const command_job *job, const char *folder, node *settings,
                                       stored_result *stored, evoke_error *error);

/* `signal` is "lfp", "rms" or "bold". */
EVOKE_CHECKED evoke_status stored_trace(memory_pool *pool, const stored_result *stored,
                                        const stored_run *run, const char *signal, size_t region,
                                        evoke_trace *trace, evoke_error *error);

/* The BOLD of one of `balloons`. */
EVOKE_CHECKED evoke_status stored_balloon(memory_pool *pool, const stored_result *stored,
                                          const stored_run *run, size_t balloon, evoke_trace *trace,
                                          evoke_error *error);

/* What stored_trace gives, at the slice time of each scan. */
EVOKE_CHECKED evoke_status stored_scans(memory_pool *pool, const stored_result *stored,
                                        const stored_run *run, const char *signal, size_t region,
                                        evoke_trace *scans, evoke_error *error);

/* A run's own draws, for noise that is made as it is exported. */
evoke_random stored_stream(memory_pool *pool, const stored_result *stored, const stored_run *run,
                           const char *purpose);

/* What the "electrode" or the "scanner" recorded of a run. */
EVOKE_CHECKED evoke_status stored_noisy(memory_pool *pool, const stored_result *stored,
                                        const stored_run *run, bool scanner, size_t region,
                                        evoke_trace *trace, evoke_error *error);

/* "sub-01_ses-1_task-x_run-2". */
const char *stored_run_label(memory_pool *pool, const stored_result *stored, const stored_run *run);

/* Calls `work` on each run, with a pool that lasts for that run. */
typedef evoke_status stored_run_work(memory_pool *pool, const stored_result *stored,
                                     const stored_run *run, void *context, evoke_error *error);
EVOKE_CHECKED evoke_status stored_each_run(const stored_result *stored, stored_run_work *work,
                                           void *context, evoke_error *error);

/* participants.tsv, which maps the labels to agents.tsv. */
EVOKE_CHECKED evoke_status stored_write_participants(const stored_result *stored,
                                                     const result_folder *folder,
                                                     evoke_error *error);

/* A run's design, at this slice time. It lasts as long as the pool. */
EVOKE_CHECKED evoke_status stored_design(memory_pool *pool, const stored_result *stored,
                                         const stored_run *run, double slice_time_ref,
                                         const evoke_design **design, evoke_error *error);

/* The same with the circuit's BOLD and the read-outs' modulators, in place of those of beliefs. */
EVOKE_CHECKED evoke_status stored_readout_design(memory_pool *pool, const stored_result *stored,
                                                 const stored_run *run, double slice_time_ref,
                                                 const evoke_design **design, evoke_error *error);

typedef struct {
    const stored_result *stored;
    const result_folder *folder;
    double rate_hz;                 /* of exported LFPs; 0 keeps their own */
    bool electrode, scanner, scalp; /* write what these recorded, noise and all */
} exporter;

EVOKE_CHECKED evoke_status export_regressors(const exporter *job, evoke_error *error);
EVOKE_CHECKED evoke_status export_bids(const exporter *job, evoke_error *error);
EVOKE_CHECKED evoke_status export_mat(const exporter *job, evoke_error *error);

#endif
