/* The one reader of tables, for files as people save them: tabs, commas, semicolons or spaces;
 * decimal commas; quotes; any line ending; blank lines; a title above the header; R's row names.
 *
 * Columns are asked for by a list of names such as "subject subjID participant_id", the most
 * wanted first. Letter case, spaces and underscores do not matter, nor does a unit of "(s)". */
#ifndef IO_TABLE_H
#define IO_TABLE_H

#include "io/file.h"

typedef struct {
    memory_pool *pool;
    const char *name;
    size_t rows, columns, header_line;
    const char **header;    /* "" for a column with no name */
    const char **cells;     /* [row][column]; null for one of `numbers` that has not been spelled */
    const double **numbers; /* [column][row], from the caller's memory; or null, as is any column */
    size_t *lines;          /* [row]: where it is in the file */
    char decimal_mark;      /* '.' or ','; 0 if no cell shows which */
    char separator;
} data_table;

enum { NO_COLUMN = -1 };

/* The header is the line near the top that holds most of the names in `expected`. If those end in
 * "*", it need hold none. */
EVOKE_CHECKED evoke_status table_parse(memory_pool *pool, file_content file, const char *expected,
                                       data_table *table, evoke_error *error);

/* The same for a lab's log, in which columns that nobody reads may share a name. */
EVOKE_CHECKED evoke_status table_parse_log(memory_pool *pool, file_content file,
                                           const char *expected, data_table *table,
                                           evoke_error *error);

/* The same for a table that evoke wrote, about which nothing need be guessed. */
EVOKE_CHECKED evoke_status table_parse_own(memory_pool *pool, file_content file, data_table *table,
                                           evoke_error *error);
EVOKE_CHECKED evoke_status table_check_unique(const data_table *table, int column,
                                              evoke_error *error);

EVOKE_CHECKED evoke_status table_read(memory_pool *pool, const char *path, const char *expected,
                                      data_table *table, evoke_error *error);

int table_find(const data_table *table, const char *names);
int table_find_named(const data_table *table,
                     const char *name); /* one name, which may hold spaces */
EVOKE_CHECKED evoke_status table_require(const data_table *table, const char *names, int *column,
                                         evoke_error *error);

const char *table_headings(const data_table *table); /* the first few, for a message */

/* A cell; "" in NO_COLUMN. */
const char *table_text(const data_table *table, size_t row, int column);
bool table_is_missing(const data_table *table, size_t row, int column);
bool cell_is_missing(const char *cell); /* empty, n/a, NA, NaN */

EVOKE_CHECKED evoke_status table_number(const data_table *table, size_t row, int column,
                                        double *number, evoke_error *error);
EVOKE_CHECKED evoke_status table_number_or_gap(const data_table *table, size_t row, int column,
                                               double *number, evoke_error *error); /* NaN */

/* A whole column. If `gaps`, missing cells become NaN. */
EVOKE_CHECKED evoke_status table_numbers(const data_table *table, int column, bool gaps,
                                         double **numbers, evoke_error *error);

/* The step of a column of evenly spaced times, which may have been rounded. */
EVOKE_CHECKED evoke_status table_time_step(const data_table *table, const double *times,
                                           double *step, evoke_error *error);

/* Refuses such a column if it looks like milliseconds. */
EVOKE_CHECKED evoke_status table_check_seconds(const data_table *table, int column, double step,
                                               evoke_error *error);

/* Refuses with "file:line: " before the message. */
#define REFUSE_ROW(table, row, error, ...)                                                         \
    (error_place(REFUSE(error, __VA_ARGS__), error, "%s:%zu", (table)->name, (table)->lines[row]), \
     EVOKE_BAD_INPUT)

#endif
