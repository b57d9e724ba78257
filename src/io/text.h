/* Text in memory: building it, and reading and writing numbers the same in every locale. */
#ifndef IO_TEXT_H
#define IO_TEXT_H

#include "base/pool.h"

/* Bytes that grow. Adding to it cannot fail; instead its pool remembers, for pool_check. */
typedef struct {
    memory_pool *pool;
    char *bytes; /* null while empty, and else ends in a zero */
    size_t length, capacity;
} text_buffer;

void text_add_bytes(text_buffer *text, const void *bytes, size_t length);
void text_add(text_buffer *text, const char *format, ...) PRINTF_LIKE(2);
const char *text_string(const text_buffer *text);

/* Cells of a tab-separated table. Each adds its own separator, and text_end_row ends the line. */
void text_cell(text_buffer *text, const char *cell);   /* null is n/a; never a formula */
void text_cells(text_buffer *text, const char *words); /* our own column names, split at spaces */
void text_count(text_buffer *text, size_t count);
void text_number(text_buffer *text, double number);  /* reads back exactly; NaN is n/a */
void text_rounded(text_buffer *text, double number); /* 12 digits, for times and means */
void text_end_row(text_buffer *text);
void text_end_with(text_buffer *text, const double *numbers, size_t count); /* rounded */

double number_as_rounded(double number); /* what text_rounded reads back as */

/* A number for a sentence, to so many significant digits. */
const char *format_number(memory_pool *pool, double number, int digits);
const char *format_p_value(memory_pool *pool, double p); /* "p = 0.04", "p < 0.001" */

/* Whether all of `text` is one finite decimal number, with a point if it has a fraction. */
bool text_to_number(const char *text, double *number);

/* Whether a number such as 1,250 might use `mark` to group thousands. */
bool text_groups_thousands(const char *text, char mark);

/* Whether two names are the same but for letter case, spaces, hyphens and underscores. */
bool text_same_name(const char *a, const char *b);

/* Equal, though one may hold an accent apart from its letter, as a Mac does. */
bool text_same_letters(const char *a, const char *b);

/* The index of a name among `names`, or of a number that counts from 1; else -1. */
int text_find_name(const char *name, const char *const *names, size_t count);

/* "did you mean 'x'?" if one of the names is close, and else "use x, y or z". */
const char *text_suggest(memory_pool *pool, const char *name, const char *const *names,
                         size_t count);

/* A name made safe as part of a file name: letters, digits, '-' and '_' only. */
const char *text_slug(memory_pool *pool, const char *name);

int text_compare(const void *a, const void *b);            /* for qsort, on an array of strings */
bool text_ends_with(const char *text, const char *ending); /* in any letter case */

#endif
