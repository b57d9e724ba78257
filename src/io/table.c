/* From records to a header and cells. */
#include "io/table.h"

#include "base/numbers.h"
#include "io/table_split.h"

#include <stdio.h>
#include <string.h>

enum { HEADER_SEARCH_ROWS = 100, MOST_CELLS = 1 << 28 };

static bool names_column(const char *heading, const char *name)
{
    static const char *const seconds[] = {"(s)", "[s]", "(sec)", "(seconds)"};
    char bare[256];
    if (text_same_name(heading, name))
        return true;
    if (!strpbrk(heading, "(["))
        return false;
    for (size_t i = 0; i < COUNT_OF(seconds) && strlen(heading) < sizeof bare; i++)
        if (text_ends_with(heading, seconds[i])) {
            snprintf(bare, strlen(heading) - strlen(seconds[i]) + 1, "%s", heading);
            return text_same_name(bare, name);
        }
    return false;
}

/* Copies the next of a list of names, and steps past it. False at the end. */
static bool next_name(const char **names, char name[static 256])
{
    const size_t length = strcspn(*names, " "), kept = smaller(length, 255);
    memcpy(name, *names, kept);
    name[kept] = '\0';
    *names += length + ((*names)[length] == ' ');
    return length > 0;
}

static int find_heading(const char *const *header, size_t columns, const char *name)
{
    for (size_t column = 0; column < columns; column++)
        if (strcmp(header[column], name) == 0)
            return (int)column;
    for (size_t column = 0; column < columns; column++)
        if (names_column(header[column], name))
            return (int)column;
    return NO_COLUMN;
}

int table_find_named(const data_table *table, const char *name)
{
    return find_heading(table->header, table->columns, name);
}

int table_find(const data_table *table, const char *names)
{
    int column = NO_COLUMN;
    for (char name[256]; column == NO_COLUMN && next_name(&names, name);)
        column = table_find_named(table, name);
    return column;
}

const char *table_headings(const data_table *table)
{
    text_buffer has = {.pool = table->pool};
    for (size_t i = 0; i < smaller(table->columns, 20); i++)
        text_add(&has, "%s%.40s", i ? ", " : "", table->header[i]);
    if (table->columns > 20)
        text_add(&has, ", and %zu more", table->columns - 20);
    return text_string(&has);
}

evoke_status table_check_unique(const data_table *table, int column, evoke_error *error)
{
    for (int other = 0;
         column != NO_COLUMN && *table->header[column] && other < (int)table->columns; other++)
        if (other != column && text_same_name(table->header[other], table->header[column]))
            return REFUSE(error, "%s:%zu: columns %d and %d are both called '%s'; rename one",
                          table->name, table->header_line, (other < column ? other : column) + 1,
                          (other < column ? column : other) + 1,
                          table->header[other < column ? column : other]);
    return EVOKE_OK;
}

evoke_status table_require(const data_table *table, const char *names, int *column,
                           evoke_error *error)
{
    *column = table_find(table, names);
    if (*column != NO_COLUMN)
        return EVOKE_OK;
    return REFUSE(error, "%s:%zu: there is no column '%.*s'; the header has: %s", table->name,
                  table->header_line, (int)strcspn(names, " "), names, table_headings(table));
}

typedef struct {
    size_t matches, fields, line;
    char separator;
} header_guess;

static evoke_status try_separator(memory_pool *scratch, file_content file, char separator,
                                  const char *expected, header_guess *best, evoke_error *error)
{
    splitter split = {.pool = scratch, .scratch = scratch};
    const char *end = file.bytes;
    for (size_t lines = 0; *end && lines < 8 * HEADER_SEARCH_ROWS; lines++)
        end += 1 + strcspn(end + 1, "\r\n");
    file.size = smaller(file.size, (size_t)(end - file.bytes) + 2);
    file.bytes = pool_copy(scratch, file.bytes, file.size);
    TRY(pool_check(scratch, error));
    TRY(split_lines(file, separator, HEADER_SEARCH_ROWS, &split, error));
    bool above_numbers = text_ends_with(expected, "*");
    for (size_t i = 0; i < split.records.count; i++) {
        const record *row = &split.records.items[i];
        above_numbers &= !strchr("0123456789+-.", *split.fields.items[row->first + row->count - 1]);
        header_guess guess = {0, row->count, row->line, separator};
        /* Any title has spaces, so they part a header only if the next line is as wide. */
        if (separator == ' ' && (i + 1 == split.records.count || row[1].count - row->count > 1))
            continue;
        const char *names = expected;
        for (char name[256]; next_name(&names, name);)
            guess.matches +=
                find_heading(split.fields.items + row->first, row->count, name) != NO_COLUMN;
        /* With no match at all, the first line is as good a guess as any for the message; and
         * where no match is needed, so is the widest above the numbers. */
        const bool wider = guess.fields > best->fields &&
                           (guess.matches > 0 || i == 0 || above_numbers) && separator != ' ';
        if (guess.matches > best->matches || (guess.matches == best->matches && wider))
            *best = guess;
    }
    return EVOKE_OK;
}

static evoke_status find_header(file_content file, const char *expected, header_guess *best,
                                evoke_error *error)
{
    for (const char *separator = "\t;, "; *separator; separator++) {
        memory_pool scratch = {0};
        const evoke_status status =
            try_separator(&scratch, file, *separator, expected, best, error);
        pool_free(&scratch);
        TRY(status);
    }
    return best->line ? EVOKE_OK : REFUSE(error, "%s has no table in it", file.name);
}

/* A cell such as 0,5 or 12.25 shows the decimal mark. One such as 1,250 does not, and nor do cells
 * that disagree, as when a note says "1,2". */
static void find_decimal_mark(data_table *table, bool may_disagree)
{
    for (size_t i = 0; i < table->rows * table->columns && (may_disagree || !table->decimal_mark);
         i++) {
        const char *cell = table->cells[i], *mark = strpbrk(cell, ".,");
        if (!mark || *mark == table->decimal_mark || cell[strspn(cell, "0123456789+-.,eE")] ||
            strpbrk(mark + 1, ".,") || !strpbrk(cell, "0123456789") ||
            text_groups_thousands(cell, *mark))
            continue;
        if (table->decimal_mark) {
            table->decimal_mark = 0;
            return;
        }
        table->decimal_mark = *mark;
    }
}

static evoke_status take_header(data_table *table, const splitter *split, const record *header,
                                size_t row_names, evoke_error *error)
{
    table->columns = header->count + row_names;
    ALLOCATE(table->header, table->pool, table->columns);
    table->header[0] = "";
    memcpy(table->header + row_names, split->fields.items + header->first,
           header->count * sizeof *table->header);
    return EVOKE_OK;
}

static bool repeats(const splitter *split, const record *row, const record *header)
{
    for (size_t i = 0; row->count == header->count && i < row->count; i++)
        if (strcmp(split->fields.items[row->first + i], split->fields.items[header->first + i]) !=
            0)
            return false;
    return row->count == header->count;
}

/* Its rows are numbered as the lines of a file would be. */
static evoke_status take_columns(memory_pool *pool, file_content file, data_table *table,
                                 evoke_error *error)
{
    const evoke_value *columns = file.value->items;
    if (file.value->kind != EVOKE_MAP || file.value->count == 0)
        return REFUSE(error, "%s has no table in it", file.name);
    *table = (data_table){.pool = pool,
                          .name = file.name,
                          .rows = columns->count,
                          .columns = file.value->count,
                          .header_line = 1,
                          .decimal_mark = '.'};
    if (table->rows > MOST_CELLS / table->columns)
        return REFUSE(error, "%s has more than the limit of %d cells; split it", file.name,
                      MOST_CELLS);
    ALLOCATE(table->header, pool, table->columns);
    ALLOCATE(table->numbers, pool, table->columns);
    ALLOCATE(table->cells, pool, table->rows * table->columns);
    ALLOCATE(table->lines, pool, table->rows);
    for (size_t i = 0; i < table->columns; i++) {
        const bool texts = columns[i].kind == EVOKE_TEXTS;
        if ((!texts && columns[i].kind != EVOKE_NUMBERS) || columns[i].count != table->rows)
            return REFUSE(error, "%s: column %zu is not %zu numbers or texts", file.name, i + 1,
                          table->rows);
        table->header[i] = columns[i].name;
        table->numbers[i] = texts ? NULL : columns[i].items;
        for (size_t row = 0; texts && row < table->rows; row++)
            table->cells[row * table->columns + i] = ((const char *const *)columns[i].items)[row];
    }
    for (size_t row = 0; row < table->rows; row++)
        table->lines[row] = row + 2;
    return EVOKE_OK;
}

/* With no names `expected`, the table is one of ours. If `spent`, the file's bytes are the pool's,
 * nobody else reads them, and they become the cells. */
static evoke_status parse_text(memory_pool *pool, memory_pool *scratch, file_content file,
                               bool spent, const char *expected, data_table *table,
                               evoke_error *error)
{
    header_guess guess = expected ? (header_guess){0} : (header_guess){1, 0, 1, '\t'};
    TRY(file_as_text(&file, error));
    if (expected)
        TRY(find_header(file, expected, &guess, error));
    const bool has_quote = strchr(file.bytes, '"'),
               both_marks = strchr(file.bytes, '.') &&
                            (guess.separator == ',' ? has_quote : !!strchr(file.bytes, ','));
    splitter split = {.pool = pool,
                      .scratch = scratch,
                      .storage = spent ? (char *)file.bytes : NULL,
                      .ours = !expected};
    TRY(split_lines(file, guess.separator, SIZE_MAX, &split, error));
    *table = (data_table){
        .pool = pool, .name = file.name, .header_line = guess.line, .separator = guess.separator};
    const record *header = split.records.items, *end = header + split.records.count;
    while (header < end && header->line != guess.line)
        header++;
    if (header == end)
        return REFUSE(error, "%s has no table in it", file.name);

    /* R writes a name before each row, and no heading for it. Its names are quoted, or its
     * cells are parted by spaces. */
    bool row_names = header + 1 < end && (has_quote || guess.separator == ' ');
    for (const record *row = header + 1; row < end; row++)
        row_names &= row->count == header->count + 1;
    TRY(take_header(table, &split, header, row_names, error));
    if (expected && guess.matches == 0 && !text_ends_with(expected, "*")) {
        int column;
        return table_require(table, expected, &column, error);
    }
    const size_t rows = (size_t)(end - header);
    if (rows * table->columns > MOST_CELLS)
        return REFUSE(error, "%s has more than the limit of %d cells; split it", file.name,
                      MOST_CELLS);
    /* Unless rows need filling out, the cells take the place of the fields, and trail behind. */
    bool ragged = false;
    table->cells = split.fields.items + header->first + header->count;
    for (const record *row = header + 1; row < end; row++)
        ragged |= row->count < table->columns;
    if (ragged)
        ALLOCATE(table->cells, pool, rows * table->columns);
    ALLOCATE(table->lines, pool, rows);
    for (const record *row = header + 1; row < end; row++) {
        const char **fields = split.fields.items + row->first;
        if (expected && (repeats(&split, row, header) ||
                         (row->count == 1 && table->columns > 1 && *fields[0] == '#')))
            continue;
        table->lines[table->rows] = row->line;
        if (row->count > table->columns)
            return REFUSE_ROW(table, table->rows, error,
                              "this row has %zu values but the header has %zu%s", row->count,
                              table->columns,
                              guess.separator == ','
                                  ? "; if commas also mark decimals, save with semicolons or tabs"
                                  : "");
        for (size_t i = 0; i < table->columns; i++)
            table->cells[table->rows * table->columns + i] = i < row->count ? fields[i] : "";
        table->rows++;
    }
    find_decimal_mark(table, both_marks);
    return EVOKE_OK;
}

static evoke_status parse(memory_pool *pool, file_content file, bool spent, const char *expected,
                          data_table *table, evoke_error *error)
{
    memory_pool scratch = {0};
    if (file.value)
        return take_columns(pool, file, table, error);
    return pool_finish(&scratch, parse_text(pool, &scratch, file, spent, expected, table, error),
                       error);
}

evoke_status table_parse_log(memory_pool *pool, file_content file, const char *expected,
                             data_table *table, evoke_error *error)
{
    return parse(pool, file, false, expected, table, error);
}

evoke_status table_parse_own(memory_pool *pool, file_content file, data_table *table,
                             evoke_error *error)
{
    return parse(pool, file, false, NULL, table, error);
}

static evoke_status check_headings(const data_table *table, evoke_error *error)
{
    enum { MOST_COMPARED = 2000 }; /* wider tables are read by position */
    for (size_t column = 0; table->columns <= MOST_COMPARED && column < table->columns; column++)
        TRY(table_check_unique(table, (int)column, error));
    return EVOKE_OK;
}

evoke_status table_parse(memory_pool *pool, file_content file, const char *expected,
                         data_table *table, evoke_error *error)
{
    TRY(table_parse_log(pool, file, expected, table, error));
    return check_headings(table, error);
}

evoke_status table_read(memory_pool *pool, const char *path, const char *expected,
                        data_table *table, evoke_error *error)
{
    file_content file;
    TRY(file_read(pool, path, &file, error));
    TRY(parse(pool, file, !file_in_memory(path), expected, table, error));
    return check_headings(table, error);
}
