/* From text to records and their fields. */
#ifndef IO_TABLE_SPLIT_H
#define IO_TABLE_SPLIT_H

#include "io/file.h"

typedef struct {
    size_t first, count, line; /* its fields, without the empty ones at the end */
} record;

typedef struct {
    memory_pool *pool, *scratch; /* the second is for the records */
    char *storage; /* all fields, each ending in a zero. It may be the file's own bytes. */
    name_list fields;
    LIST(record) records;
    size_t line, first_field, first_line;
    char separator, padding;
    char ending; /* of the last field, where its zero may now lie */
    bool ours, quotes;
} splitter;

/* A quote left open swallows the lines after it, which is an error if the whole file was wanted. */
EVOKE_CHECKED evoke_status split_lines(file_content file, char separator, size_t most_records,
                                       splitter *split, evoke_error *error);

#endif
