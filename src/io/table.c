/* From bytes to a header and cells. */
#include "io/table.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

enum { HEADER_SEARCH_ROWS = 100, MOST_CELLS = 1 << 28 };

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

/* The field has been copied to the storage. */
static evoke_status keep_field(splitter *split, size_t length, evoke_error *error)
{
    char *field = split->storage;
    field[length] = '\0';
    split->storage += length + 1;
    /* text_cell guards formulas with an apostrophe. */
    const size_t guard = length > 1 && field[0] == '\'' && strchr("=+-@\t\r'", field[1]);
    APPEND(split->fields, split->pool, field + guard);
    return EVOKE_OK;
}

static evoke_status keep_record(splitter *split, evoke_error *error)
{
    while (split->fields.count > split->first_field &&
           !*split->fields.items[split->fields.count - 1])
        split->fields.count--;
    const record found = {split->first_field, split->fields.count - split->first_field,
                          split->first_line};
    if (found.count)
        APPEND(split->records, split->scratch, found);
    split->first_field = split->fields.count;
    return EVOKE_OK;
}

/* A line with no quote, apostrophe or space is only cut at its separators, which is most of the
 * lines of any large table. */
static evoke_status keep_bare_line(splitter *split, const char *line, size_t length,
                                   evoke_error *error)
{
    char *field = split->storage, *end = field + length;
    split->ending = line[length];
    if (field != line)
        memmove(field, line, length);
    RESERVE(split->fields, split->pool, split->fields.count + length + 1);
    const char **next = split->fields.items + split->fields.count;
    for (char *cut; (cut = memchr(field, split->separator, (size_t)(end - field)));
         field = cut + 1) {
        *next++ = field;
        *cut = '\0';
    }
    *next++ = field;
    split->fields.count = (size_t)(next - split->fields.items);
    *end = '\0';
    split->storage = end + 1;
    return keep_record(split, error);
}

static const char *past_padding(const splitter *split, const char *at)
{
    while (*at == split->padding)
        at++;
    return at;
}

static bool ends_field(const splitter *split, char byte)
{
    return byte == split->separator || byte == '\n' || byte == '\r' || !byte;
}

/* As RFC 4180 has it, but a lone quote is text unless only padding follows it in the field. Returns
 * the field's end, or null if it never closes. */
static const char *copy_quoted(splitter *split, const char *at, size_t *length)
{
    char *next = split->storage;
    for (at++; *at; *next++ = *at++) {
        if (at[0] == '"' && at[1] == '"')
            at++;
        else if (*at == '"' && ends_field(split, *past_padding(split, at + 1))) {
            *length = (size_t)(next - split->storage);
            return past_padding(split, at + 1);
        } else
            split->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    return NULL;
}

static const char *copy_unquoted(splitter *split, const char *at, size_t *length)
{
    char *next = split->storage;
    while (!ends_field(split, *at))
        *next++ = *at++;
    while (next > split->storage && next[-1] == split->padding)
        next--;
    *length = (size_t)(next - split->storage);
    return at;
}

/* Moves `at` to the end of the record's last line, or to null if a quote is never closed. */
static evoke_status keep_any_record(splitter *split, const char **at, evoke_error *error)
{
    for (;; ++*at) {
        const char *start = past_padding(split, *at);
        const bool quoted = split->quotes && *start == '"';
        size_t length;
        *at = quoted ? copy_quoted(split, start, &length) : copy_unquoted(split, start, &length);
        if (!*at)
            return EVOKE_OK;
        split->ending = **at;
        if (length || quoted || split->separator != ' ')
            TRY(keep_field(split, length, error));
        if (split->ending != split->separator)
            return keep_record(split, error);
    }
}

/* With tabs, a quotation mark may be plain text. It is, in all of a file, if any cell opens one
 * that does not close at a cell's end, or that would swallow a whole row. */
static bool quotes_are_text(const char *bytes)
{
    for (const char *quote = bytes; (quote = strchr(quote, '"')); quote++) {
        if (quote > bytes && !strchr("\t\r\n", quote[-1]))
            continue;
        const char *start = quote;
        while ((quote = strchr(quote + 1, '"')) && quote[1] == '"')
            quote++;
        if (!quote || !strchr("\t\r\n", quote[1 + strspn(quote + 1, " ")]))
            return true;
        const char *line = memchr(start, '\n', (size_t)(quote - start));
        const char *tab = line ? memchr(line, '\t', (size_t)(quote - line)) : NULL;
        if (tab && memchr(tab + 1, '\t', (size_t)(quote - tab - 1)))
            return true;
    }
    return false;
}

/* A quote left open swallows the lines after it, which is an error if the whole file was wanted. */
static evoke_status split_lines(file_content file, char separator, size_t most_records,
                                splitter *split, evoke_error *error)
{
    if (!split->storage)
        ALLOCATE(split->storage, split->pool, file.size + 2);
    /* A guess that spares most tables a move; what goes unused is never touched. */
    RESERVE(split->fields, split->pool, file.size / 6);
    split->separator = separator;
    split->padding = separator == ' ' ? '\t' : ' ';
    split->quotes = separator != '\t' || split->ours || !quotes_are_text(file.bytes);
    const char *at = file.bytes;
    while (*at && split->records.count < most_records) {
        const size_t bare = strcspn(at, separator == ' ' ? "\r\n\"' \t" : "\r\n\"' ");
        split->first_line = ++split->line;
        if (strchr("\r\n", at[bare])) {
            TRY(keep_bare_line(split, at, bare, error));
            at += bare;
        } else
            TRY(keep_any_record(split, &at, error));
        if (!at && most_records == SIZE_MAX)
            return REFUSE(error, "%s:%zu: a quote is opened and never closed", file.name,
                          split->first_line);
        if (!at)
            break;
        at += split->ending == '\r' && at[1] == '\n' ? 2 : !!split->ending;
    }
    return EVOKE_OK;
}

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
