#include "io/table_split.h"

#include <string.h>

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

evoke_status split_lines(file_content file, char separator, size_t most_records, splitter *split,
                         evoke_error *error)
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
