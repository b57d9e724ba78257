/* What the parts of the reader share. */
#ifndef PEOPLE_READING_H
#define PEOPLE_READING_H

#include "people/recordings.h"

#define DECK_HEADINGS "choice deck chosendeck deck_choice"
#define BANDIT_HEADINGS "choice keyPressed pressed chosen action response deck"
#define EPOCH_HEADINGS "epoch decision"
#define MERGED_ADVICE                                                                              \
    "give each person and session an id, name their column with --columns subject=, visit=, run= " \
    "or block=HEADING, or choose rows with --select"

/* files.c: opens the files under one path, but for those that "select" leaves out by name. */
EVOKE_CHECKED evoke_status files_open(recordings *all, const char *path, size_t argument,
                                      evoke_error *error);
EVOKE_CHECKED evoke_status files_check_tasks(const recordings *all, evoke_error *error);

/* eprime.c and wide.c: other forms of log, as an ordinary table. */
extern const char eprime_unlogged[]; /* the empty cell of a frame that lacks the attribute */
bool eprime_recognise(file_content file);
EVOKE_CHECKED evoke_status eprime_read(memory_pool *pool, file_content file, data_table *table,
                                       evoke_error *error);
EVOKE_CHECKED evoke_status wide_lengthen(recordings *all, data_table *choices, evoke_error *error);
bool wide_is_companion(memory_pool *pool, const char *path, const name_list *paths);

/* whose.c: finds the columns that say whose each row is. */
EVOKE_CHECKED evoke_status file_find_columns(recordings *all, log_file *file, evoke_error *error);

/* selection.c. To match is to find each participant's row, and keep those whose row is selected.
 * The refusal says why nobody is. */
EVOKE_CHECKED evoke_status selection_note_left_out(recordings *all, const char *id,
                                                   evoke_error *error);
EVOKE_CHECKED evoke_status selection_check(const recordings *all, evoke_error *error);
EVOKE_CHECKED evoke_status selection_match(recordings *all, evoke_error *error);
EVOKE_CHECKED evoke_status selection_refuse(const recordings *all, evoke_error *error);

/* order.c: puts a participant's runs in order, and names them. */
EVOKE_CHECKED evoke_status runs_order(recordings *all, recording *who, evoke_error *error);

/* notes.c. `who` and `run` may be null. */
EVOKE_CHECKED evoke_status note_row(recordings *all, const log_file *file, size_t row,
                                    const recording *who, const recorded_run *run, line_fate fate,
                                    evoke_error *error);

/* One run on its way into a behaviour. */
typedef struct {
    recordings *all;
    const recording *who;
    const recorded_run *run;
    const data_table *table;
    const evoke_chooser *chooser;
    evoke_behaviour *behaviour;
    double time_zero;  /* in the file's own unit */
    const char *block; /* in a bandit: the name of the block in hand, and how many came before */
    size_t blocks;
} run_reader;

enum { LINE }; /* the first extra of every behaviour that is read */

/* steps.c */
EVOKE_CHECKED evoke_status reader_note(const run_reader *reader, size_t row, line_fate fate,
                                       evoke_error *error);
EVOKE_CHECKED evoke_status reader_column(const run_reader *reader, const char *field,
                                         const char *usual, int *column, evoke_error *error);

/* The columns of a trial's first and last onset. It also finds the run's time 0. */
EVOKE_CHECKED evoke_status reader_onset_columns(run_reader *reader, int *onset, int *outcome_onset,
                                                evoke_error *error);

/* Seconds from the start of the run; NaN if the cell is missing. */
EVOKE_CHECKED evoke_status reader_onset(const run_reader *reader, size_t row, int column,
                                        double *onset, evoke_error *error);

/* An epoch of 0 starts a trial. An episode of SIZE_MAX is the trial again. */
EVOKE_CHECKED evoke_status reader_add_step(const run_reader *reader, size_t row, size_t episode,
                                           size_t epoch, evoke_error *error);

/* Refuses a count of trials or episodes that falls back, from one row to another. */
EVOKE_CHECKED evoke_status reader_check_restart(const run_reader *reader, int column, size_t before,
                                                size_t row, evoke_error *error);
bool reader_changes_block(const run_reader *reader, size_t before, size_t row);

/* A row that is one trial, and how many trials its number shows to have been skipped before it. */
typedef struct {
    size_t row, block, skipped;
    double number;
} trial_row;
typedef LIST(trial_row) trial_rows;

/* The run's rows that are trials, in the order of their numbers. */
EVOKE_CHECKED evoke_status reader_trial_rows(const run_reader *reader, int action, trial_rows *rows,
                                             evoke_error *error);

/* Adds a missed trial for each number that was skipped before a row. */
EVOKE_CHECKED evoke_status reader_add_skipped(const run_reader *reader, const trial_row *own,
                                              evoke_error *error);

/* bandit_survey.c: reads all the files once, for what they show of the task. */
EVOKE_CHECKED evoke_status bandit_survey(recordings *all, evoke_error *error);

/* cards.c, bandit_rows.c, decisions.c and trials.c: a run for each kind of chooser. */
EVOKE_CHECKED evoke_status read_bandit(run_reader *reader, evoke_error *error);
EVOKE_CHECKED evoke_status read_cards(run_reader *reader, evoke_error *error);
EVOKE_CHECKED evoke_status cards_check_labels(const run_reader *reader, evoke_error *error);
EVOKE_CHECKED evoke_status read_decisions(run_reader *reader, evoke_error *error);
EVOKE_CHECKED evoke_status read_trials(run_reader *reader, evoke_error *error);

#endif
