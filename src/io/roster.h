/* A table with a row for each person. "sub-007", "Subj_7" and "7" find each other, unless the
 * table has the very name. If ids repeat between its groups, people are called "group:id". */
#ifndef IO_ROSTER_H
#define IO_ROSTER_H

#include "io/table.h"

#define PERSON_COLUMNS "subject subjID participant_id participant subNum subject_id subj agent id"

typedef struct {
    data_table table;
    int id_column; /* NO_COLUMN: its one row serves everybody */
    struct roster_entry *exact, *loose;
} roster;

/* `expected` names further columns, as for table_parse. */
EVOKE_CHECKED evoke_status roster_parse(memory_pool *pool, file_content file, const char *expected,
                                        roster *people, evoke_error *error);
bool roster_find(const roster *people, const char *name, size_t *row);
EVOKE_CHECKED evoke_status roster_number(const roster *people, size_t row, const char *column,
                                         double least, double most, double *number,
                                         evoke_error *error);

/* An id without the prefix that BIDS adds, or the zeros that a spreadsheet drops from a number. */
const char *roster_bare_name(const char *name);

/* Sorts the names, and gives one that comes twice; or null. */
const char *names_find_repeat(const char **names, size_t count);

#endif
