/* A table, as columns in the caller's memory. */
#include "io/table.h"
#include "io/job.h"
#include "people/layout.h"

#include <math.h>
#include <string.h>

static const char *after_digits(const char *text)
{
    const char *end = text;
    while (*end >= '0' && *end <= '9')
        end++;
    return end > text ? end : NULL;
}

/* Whether evoke could have written this number, as it could not 007, +1 or 1E5. */
static bool is_our_number(const char *cell, bool *fractional)
{
    cell += *cell == '-';
    const char *whole = *cell == '0' ? cell + 1 : after_digits(cell), *end = whole;
    if (end && *end == '.')
        end = after_digits(end + 1);
    if (end && *end == 'e' && (end[1] == '+' || end[1] == '-'))
        end = after_digits(end + 2);
    *fractional |= end != whole;
    return end && !*end;
}

/* Numbers for the columns that hold only our numbers and n/a, and some that is not whole. */
static evoke_status take_numbers(const data_table *table, double **numbers, evoke_error *error)
{
    bool *fractional;
    ALLOCATE(fractional, table->pool, table->columns);
    const char **cell = table->cells;
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < table->columns; i++, cell++) {
            if (!numbers[i] ||
                (is_our_number(*cell, &fractional[i]) && text_to_number(*cell, &numbers[i][row])))
                continue;
            numbers[i][row] = NAN;
            if (strcmp(*cell, "n/a") != 0)
                numbers[i] = NULL;
        }
    for (size_t i = 0; i < table->columns; i++)
        if (!fractional[i])
            numbers[i] = NULL;
    return EVOKE_OK;
}

static evoke_status take_runs(const data_table *table, int column, evoke_value *value,
                              evoke_error *error)
{
    text_buffer texts = {.pool = table->pool};
    number_list lengths = {0};
    evoke_value *parts;
    ALLOCATE(parts, table->pool, 2);
    const char *last = NULL;
    for (size_t row = 0; row < table->rows; row++) {
        const char *cell = table_text(table, row, column);
        if (!last || strcmp(cell, last) != 0) {
            text_add_bytes(&texts, last = cell, strlen(cell) + 1);
            APPEND(lengths, table->pool, 0);
        }
        lengths.items[lengths.count - 1]++;
    }
    parts[0] = (evoke_value){EVOKE_BYTES, "", text_string(&texts), texts.length, NULL, 0};
    parts[1] = (evoke_value){EVOKE_NUMBERS, "", lengths.items, lengths.count, &parts[1].count, 1};
    *value = (evoke_value){EVOKE_LIST, table->header[column], parts, 2, NULL, 0};
    return EVOKE_OK;
}

/* A table in memory has decimal points. */
static evoke_status read_log(memory_pool *pool, file_content file, const char *encoding,
                             data_table *table, evoke_error *error)
{
    TRY(file_decode(pool, &file, encoding, "encoding", error));
    TRY(table_parse(pool, file, ID_HEADINGS " trial run onset *", table, error));
    for (size_t i = 0; table->decimal_mark != '.' && i < table->rows * table->columns; i++) {
        const char *cell = table->cells[i];
        const size_t row = i / table->columns;
        double number = 0;
        if (!strpbrk(cell, table->decimal_mark ? ".," : ","))
            continue;
        if (table_number(table, row, (int)(i % table->columns), &number, error) == EVOKE_OK)
            table->cells[i] = format_number(pool, number, 17);
        else if (text_groups_thousands(cell, ','))
            return EVOKE_BAD_INPUT;
    }
    return pool_check(pool, error);
}

static evoke_status table_work(command_job *job, evoke_error *error)
{
    const char *input = NULL, *texts = "", *encoding = NULL;
    bool is_log = false;
    file_content file;
    data_table table;
    evoke_value *columns;
    double **numbers;
    TRY(command_input(job, "a table that evoke wrote", &input, error));
    TRY(section_text(&job->options, "texts", &texts, error));
    TRY(section_flag(&job->options, "log", &is_log, error));
    TRY(section_text(&job->options, "encoding", &encoding, error));
    TRY(section_close(&job->options, error));
    TRY(file_read(job->pool, input, &file, error));
    TRY(is_log ? read_log(job->pool, file, encoding, &table, error)
               : table_parse_own(job->pool, file, &table, error));
    ALLOCATE(columns, job->pool, table.columns);
    ALLOCATE(numbers, job->pool, table.columns);
    texts = pool_format(job->pool, ",%s,", texts);
    for (size_t i = 0; i < table.columns; i++)
        if (!is_log && !strstr(texts, pool_format(job->pool, ",%s,", table.header[i])))
            ALLOCATE(numbers[i], job->pool, table.rows);
    TRY(take_numbers(&table, numbers, error));
    for (size_t i = 0; i < table.columns; i++) {
        columns[i] =
            (evoke_value){EVOKE_NUMBERS, table.header[i], numbers[i], table.rows, &table.rows, 1};
        if (!numbers[i])
            TRY(take_runs(&table, (int)i, &columns[i], error));
    }
    return file_hand_over(
        job->pool, &(evoke_value){.kind = EVOKE_MAP, .items = columns, .count = table.columns},
        error);
}

evoke_status evoke_command_table(const evoke_request *request, evoke_error *error)
{
    return command_perform(table_work, request, error);
}
