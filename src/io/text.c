#include "io/text.h"

#include "base/numbers.h"
#include "io/digits.h"

#include <glib.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDED_DIGITS = 12 };

static char *make_room(text_buffer *text, size_t more)
{
    const size_t needed = larger(text->length + more + 1, 64);
    char *bytes = needed <= text->capacity
                      ? text->bytes
                      : pool_grow(text->pool, text->bytes, &text->capacity, needed, 1);
    if (!bytes)
        return NULL;
    text->bytes = bytes;
    text->length += more;
    bytes[text->length] = '\0';
    return bytes + text->length - more;
}

void text_add_bytes(text_buffer *text, const void *bytes, size_t length)
{
    char *room = make_room(text, length);
    if (room && length)
        memcpy(room, bytes, length);
}

void text_add(text_buffer *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = make_room(text, length);
    va_start(arguments, format);
    if (room)
        vsnprintf(room, length + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(const text_buffer *text)
{
    return text->bytes ? text->bytes : "";
}

static void add_plain_cell(text_buffer *text, const char *cell)
{
    text_add_bytes(text, cell, strlen(cell));
    text_add_bytes(text, "\t", 1);
}

void text_cell(text_buffer *text, const char *cell)
{
    if (!cell)
        cell = "n/a";
    if (g_ascii_isalnum(*cell) && !strpbrk(cell, "\t\r\n\",; ")) {
        add_plain_cell(text, cell);
        return;
    }
    double number;
    const bool quoted =
        strpbrk(cell, "\t\r\n\",;") || *cell == ' ' || *cell == '#' || text_ends_with(cell, " ");
    /* A spreadsheet would run these as formulas. The table reader takes the apostrophe off. */
    const bool guarded = *cell && strchr("=+-@\t\r'", *cell) && !text_to_number(cell, &number);
    if (quoted)
        text_add_bytes(text, "\"", 1);
    if (guarded)
        text_add_bytes(text, "'", 1);
    for (const char *quote; (quote = strchr(cell, '"')); cell = quote + 1) {
        text_add_bytes(text, cell, (size_t)(quote - cell));
        text_add_bytes(text, "\"\"", 2);
    }
    text_add_bytes(text, cell, strlen(cell));
    add_plain_cell(text, quoted ? "\"" : "");
}

void text_cells(text_buffer *text, const char *words)
{
    for (; *words; words++)
        text_add_bytes(text, *words == ' ' ? "\t" : words, 1);
    text_add_bytes(text, "\t", 1);
}

void text_count(text_buffer *text, size_t count)
{
    char digits[24], *first = digits + sizeof digits;
    *--first = '\t';
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

static void add_number(text_buffer *text, double number, bool exact)
{
    if (isnan(number))
        add_plain_cell(text, "n/a");
    else if (fabs(number) < 1e15 && number == (double)(int64_t)number) {
        if (number < 0)
            text_add_bytes(text, "-", 1);
        text_count(text, (size_t)fabs(number));
    } else {
        char digits[DIGITS_ROOM + 1];
        char *end =
            exact ? digits_exact(digits, number) : digits_rounded(digits, number, ROUNDED_DIGITS);
        *end++ = '\t';
        text_add_bytes(text, digits, (size_t)(end - digits));
    }
}

void text_number(text_buffer *text, double number)
{
    add_number(text, number, true);
}
void text_rounded(text_buffer *text, double number)
{
    add_number(text, number, false);
}

double number_as_rounded(double number)
{
    char digits[DIGITS_ROOM] = {0};
    digits_read(digits, digits_rounded(digits, number, ROUNDED_DIGITS), &number);
    return number;
}

void text_end_row(text_buffer *text)
{
    if (text->length)
        text->bytes[text->length - 1] = '\n';
}

void text_end_with(text_buffer *text, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_rounded(text, numbers[i]);
    text_end_row(text);
}

const char *format_number(memory_pool *pool, double number, int digits)
{
    char figure[DIGITS_ROOM];
    if (isnan(number))
        return "n/a";
    const bool whole = fabs(number) < 1e15 && fabs(number) >= pow(10, digits) - 0.5;
    const char *end =
        whole ? digits_exact(figure, rint(number)) : digits_rounded(figure, number, digits);
    return pool_copy(pool, figure, (size_t)(end - figure));
}

bool text_to_number(const char *text, double *number)
{
    const char *last = text + strlen(text);
    if (digits_read(text, last, number) == last)
        return isfinite(*number);
    /* This also takes a '+', and what is so small that it is 0. */
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end;
    *number = g_ascii_strtod(text, &end);
    return !*end && isfinite(*number);
}

const char *format_p_value(memory_pool *pool, double p)
{
    return p < 0.001 ? "p < 0.001"
                     : pool_format(pool, "p = %s", isnan(p) ? "n/a" : format_number(pool, p, 2));
}

bool text_groups_thousands(const char *text, char mark)
{
    text += *text == '-' || *text == '+';
    const size_t lead = strspn(text, "0123456789");
    if (lead < 1 || lead > 3 || *text == '0' || text[lead] != mark)
        return false;
    for (text += lead; *text == mark && strspn(text + 1, "0123456789") == 3;)
        text += 4;
    return !*text || *text == (mark == ',' ? '.' : ',');
}

bool text_same_letters(const char *a, const char *b)
{
    if (g_str_is_ascii(a) || g_str_is_ascii(b))
        return strcmp(a, b) == 0;
    char *first = g_utf8_normalize(a, -1, G_NORMALIZE_NFC),
         *second = g_utf8_normalize(b, -1, G_NORMALIZE_NFC);
    const bool same = strcmp(first ? first : a, second ? second : b) == 0;
    g_free(first);
    g_free(second);
    return same;
}

bool text_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        /* A hyphen before a digit may be a minus sign, and counts. */
        while (*a == ' ' || *a == '_' || (*a == '-' && !g_ascii_isdigit(a[1])))
            a++;
        while (*b == ' ' || *b == '_' || (*b == '-' && !g_ascii_isdigit(b[1])))
            b++;
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return false;
        if (!*a)
            return true;
    }
}

int text_find_name(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return (int)i;
    for (size_t i = 0; i < count; i++)
        if (text_same_name(name, names[i]))
            return (int)i;
    double number;
    if (text_to_number(name, &number) && number == floor(number) && number >= 1 &&
        number <= (double)count)
        return (int)number - 1;
    return -1;
}

/* Levenshtein's distance, over the first LONGEST bytes. */
static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 64 };
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1];
    for (size_t j = 0; j <= columns; j++)
        cost[j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t diagonal = cost[0]++;
        for (size_t j = 1; j <= columns; j++) {
            const size_t replaced =
                diagonal + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            diagonal = cost[j];
            cost[j] = smaller(replaced, 1 + smaller(cost[j], cost[j - 1]));
        }
    }
    return cost[columns];
}

const char *text_suggest(memory_pool *pool, const char *name, const char *const *names,
                         size_t count)
{
    enum { MOST_LISTED = 24 };
    const char *nearest = NULL;
    size_t least = strlen(name) < 3 ? 1 : 2 + strlen(name) / 4;
    for (size_t i = 0; i < count; i++) {
        const size_t distance = edit_distance(name, names[i]);
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    if (nearest)
        return pool_format(pool, "did you mean '%s'?", nearest);
    text_buffer list = {.pool = pool};
    for (size_t i = 0; i < smaller(count, MOST_LISTED); i++)
        text_add(&list, "%s'%s'", i == 0 ? "use " : i + 1 == count ? " or " : ", ", names[i]);
    if (count > MOST_LISTED)
        text_add(&list, ", ...");
    return count ? text_string(&list) : "there are none here";
}

const char *text_slug(memory_pool *pool, const char *name)
{
    char slug[48];
    size_t length = 0;
    for (; *name && length < sizeof slug; name++) {
        if (g_ascii_isalnum(*name) || (length && (*name == '-' || *name == '_')))
            slug[length++] = *name;
        else if (length && slug[length - 1] != '-')
            slug[length++] = '-';
    }
    while (length && slug[length - 1] == '-')
        length--;
    return length ? pool_copy(pool, slug, length) : "unnamed";
}

int text_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool text_ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && g_ascii_strcasecmp(text + length - tail, ending) == 0;
}
