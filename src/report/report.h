/* A study's result folder: its tables, statistics and methods. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/result.h"
#include "study/sweep.h"

/* study.c: opens the folder; plays the participants from `first` up to `end` and writes their rows;
 * and adds what needs all of them, draws the figures and publishes. */
EVOKE_CHECKED evoke_status study_begin_result(struct study *study, result_writer *result,
                                              evoke_error *error);
EVOKE_CHECKED evoke_status study_play_into(struct study *study, size_t first, size_t end,
                                           const result_folder *folder, group_results **results,
                                           evoke_error *error);
EVOKE_CHECKED evoke_status study_conclude(const struct study *study, const group_results *results,
                                          result_writer *result, evoke_error *error);
EVOKE_CHECKED evoke_status study_write_inputs(const struct study *study,
                                              const result_folder *folder, evoke_error *error);

/* reading.c: what was read of people's files. A dry run also shows the first trials. */
void readings_tell(const command_job *job, recordings *const *readings, size_t count, bool dry_run);
EVOKE_CHECKED evoke_status readings_write(recordings *const *readings, size_t count,
                                          const result_folder *folder, evoke_error *error);

/* groups.c: the groups' tables. compare.c: their statistics, with lines for the terminal. */
EVOKE_CHECKED evoke_status study_report(const struct study *study, const group_results *results,
                                        const result_folder *folder, evoke_error *error);
EVOKE_CHECKED evoke_status study_compare(const struct study *study, const group_results *results,
                                         const result_folder *folder, name_list *findings,
                                         evoke_error *error);

/* analysis.c and periods.c: the further analyses of docs/statistics.md. */
EVOKE_CHECKED evoke_status analysis_report(const struct study *study, const group_results *results,
                                           const result_folder *folder, name_list *findings,
                                           evoke_error *error);
EVOKE_CHECKED evoke_status periods_report(const struct study *study, const group_results *results,
                                          const result_folder *folder, name_list *findings,
                                          evoke_error *error);

/* methods.c */
EVOKE_CHECKED evoke_status study_write_methods(const struct study *study,
                                               const result_folder *folder, evoke_error *error);

/* Two sentences on why a study with `shrunk_towards` has no groups or scores. */
const char *study_why_untested(const struct study *study);

/* sweep.c: plays the cells from `first` up to `end`, and adds their rows; then writes the tables
 * from the rows of all cells, in order. */
typedef enum { SWEEP_MEANS, SWEEP_EFFECTS, SWEEP_TABLES } sweep_table;

EVOKE_CHECKED evoke_status sweep_play(const study_sweep *sweep, size_t first, size_t end,
                                      text_buffer rows[SWEEP_TABLES], evoke_error *error);
EVOKE_CHECKED evoke_status sweep_report(const study_sweep *sweep,
                                        const text_buffer rows[SWEEP_TABLES],
                                        const result_folder *folder, name_list *findings,
                                        evoke_error *error);

/* evoked.c */
EVOKE_CHECKED evoke_status circuit_report(const struct study *study, const group_results *results,
                                          const result_folder *folder, evoke_error *error);

#endif
