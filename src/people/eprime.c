/* The text log that E-Prime writes beside its .edat file: a header, then frames of "name: value".
 * Each frame becomes a row. A frame comes before that of the level above it, and inherits from it.
 */
#include "people/reading.h"

#include <glib.h>
#include <string.h>

enum { MOST_COLUMNS = 4096, MOST_CELLS = 1 << 26 };

typedef struct {
    size_t frame, column;
    const char *value;
} entry;

typedef struct {
    size_t line, depth; /* the header's depth is 0 */
} frame;

typedef struct {
    memory_pool *pool;
    name_list header;
    LIST(entry) entries;
    LIST(frame) frames;
} frame_log;

const char eprime_unlogged[] = "";

bool eprime_recognise(file_content file)
{
    return strncmp(file.bytes, "*** Header Start ***", 20) == 0;
}

static evoke_status add_entry(frame_log *log, char *text, evoke_error *error)
{
    char *colon = strchr(text, ':');
    size_t column = 0;
    *colon = '\0';
    while (column < log->header.count && strcmp(log->header.items[column], text) != 0)
        column++;
    if (column == MOST_COLUMNS)
        return REFUSE(error, "it has more than the limit of %d attributes", MOST_COLUMNS);
    if (column == log->header.count)
        APPEND(log->header, log->pool, text);
    APPEND(log->entries, log->pool,
           (entry){log->frames.count - 1, column, colon + 1 + strspn(colon + 1, " ")});
    return EVOKE_OK;
}

static evoke_status split_frames(frame_log *log, file_content file, evoke_error *error)
{
    char *rest = (char *)pool_copy(log->pool, file.bytes, file.size);
    bool inside = false;
    TRY(pool_check(log->pool, error));
    for (size_t line = 1; rest; line++) {
        char *text = strsep(&rest, "\n");
        const size_t indent = strspn(text, "\t");
        text += indent;
        text[strcspn(text, "\r")] = '\0';
        g_strchomp(text);
        if (strncmp(text, "***", 3) == 0) {
            inside = strstr(text, "Start");
            if (inside)
                APPEND(log->frames, log->pool, (frame){line, log->frames.count ? indent + 1 : 0});
        } else if (inside && strchr(text, ':'))
            TRY(add_entry(log, text, error));
    }
    return EVOKE_OK;
}

evoke_status eprime_read(memory_pool *pool, file_content file, data_table *table,
                         evoke_error *error)
{
    frame_log log = {.pool = pool};
    TRY(error_place(split_frames(&log, file, error), error, "%s", file.name));
    const size_t frames = log.frames.count, columns = log.header.count;
    const char **cells;
    size_t *lines, *parents;
    if (columns == 0)
        return REFUSE(error, "%s starts as E-Prime's log does, but has no 'name: value' in it",
                      file.name);
    if (frames * columns > MOST_CELLS)
        return REFUSE(error, "%s has more than the limit of %d cells", file.name, MOST_CELLS);
    ALLOCATE(cells, pool, frames * columns);
    ALLOCATE(lines, pool, frames);
    ALLOCATE(parents, pool, frames);
    for (const entry *own = log.entries.items; own < log.entries.items + log.entries.count; own++)
        cells[own->frame * columns + own->column] = own->value;
    for (size_t i = frames; i-- > 1;) {
        size_t parent = i + 1 < frames ? i + 1 : 0;
        while (log.frames.items[parent].depth >= log.frames.items[i].depth)
            parent = parents[parent];
        parents[i] = parent;
        lines[i] = log.frames.items[i].line;
        for (size_t column = 0; column < columns; column++) {
            const char **cell = &cells[i * columns + column],
                       *above = cells[parent * columns + column];
            *cell = *cell ? *cell : above ? above : eprime_unlogged;
        }
    }
    *table = (data_table){.pool = pool,
                          .name = file.name,
                          .rows = frames - 1,
                          .columns = columns,
                          .header_line = 1,
                          .header = log.header.items,
                          .cells = cells + columns,
                          .lines = lines + 1,
                          .decimal_mark = '.',
                          .separator = '\t'};
    return EVOKE_OK;
}
