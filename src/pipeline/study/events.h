/* What the two readers of a person's rows share. */
#ifndef PIPELINE_EVENTS_H
#define PIPELINE_EVENTS_H

#include "pipeline/study/recordings.h"

typedef struct {
    const study *whole;
    memory_pool *pool;
    const evoke_model *model;
    const data_table *table; /* of the run in hand */
    size_t run;
    bool first_person;
    int onset_column;
    double last_onset;
    number_list onsets;
    LIST(size_t) run_of_trial;
    LIST(evoke_decision) decisions;
    LIST(bool) cut_off;
    LIST(evoke_trial) trials;
} event_reader;

/* events.c */
EVOKE_CHECKED evoke_status events_find_named(const event_reader *events, size_t row,
                                             const char *cell, const char *what,
                                             const char *const *names, size_t count, int *index,
                                             evoke_error *error);
EVOKE_CHECKED evoke_status events_read_named(const event_reader *events, size_t row, int column,
                                             const char *what, const char *const *names,
                                             size_t count, int *index, evoke_error *error);
EVOKE_CHECKED evoke_status events_start_trial(event_reader *events, evoke_error *error);
EVOKE_CHECKED evoke_status events_read_onset(event_reader *events, size_t row, size_t epoch,
                                             evoke_error *error);

/* events_decisions.c */
EVOKE_CHECKED evoke_status events_read_decisions(event_reader *events, study_group *group,
                                                 const recorded_run *run, evoke_error *error);

/* events_trials.c */
EVOKE_CHECKED evoke_status events_read_trials(event_reader *events, const recorded_run *run,
                                              evoke_error *error);
EVOKE_CHECKED evoke_status events_check_rows_are_epochs(const event_reader *events,
                                                        evoke_error *error);

#endif
