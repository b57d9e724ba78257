/* Between choice_file.c, which reads trials, and choice_rows.c, which sorts them into people. */
#ifndef IO_CHOICE_ROWS_H
#define IO_CHOICE_ROWS_H

#include "io/choice_file.h"

typedef struct {
    const char *subject, *group, *run, *path;
    size_t file, line, order;
    int deck;      /* as written if it is a number; else from 0, or EVOKE_MISSED */
    bool numbered; /* rather than lettered */
    double win, loss, trial, onset, outcome_onset;
} card_row;

/* Fills data->people. The cards are left in another order. */
EVOKE_CHECKED evoke_status choice_rows_sort(memory_pool *pool, card_row *cards, size_t count,
                                            const evoke_listener *listener, choice_data *data,
                                            evoke_error *error);

#endif
