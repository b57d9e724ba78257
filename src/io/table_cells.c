/* From a table's cells to numbers. */
#include "io/table.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *table_text(const data_table *table, size_t row, int column)
{
    if (column == NO_COLUMN)
        return "";
    const char **cell = &table->cells[row * table->columns + (size_t)column];
    if (!*cell)
        *cell = table->numbers ? format_number(table->pool, table->numbers[column][row], 17) : "";
    return *cell;
}

bool cell_is_missing(const char *cell)
{
    static const char *const marks[] = {"n/a", "na", "nan", "#n/a", "null"};
    for (size_t i = 0; (*cell == 'n' || *cell == 'N' || *cell == '#') && i < COUNT_OF(marks); i++)
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    return !*cell;
}

/* The caller's own number, unless its cell has since been given a text. */
static const double *unspelled(const data_table *table, size_t row, int column)
{
    return table->numbers && column != NO_COLUMN && table->numbers[column] &&
                   !table->cells[row * table->columns + (size_t)column]
               ? &table->numbers[column][row]
               : NULL;
}

bool table_is_missing(const data_table *table, size_t row, int column)
{
    const double *number = unspelled(table, row, column);
    return number ? isnan(*number) : cell_is_missing(table_text(table, row, column));
}

/* Rewrites a number with a plain minus sign, no marks of thousands, and a decimal point. */
static bool respell(const char *cell, char decimal_mark, char spelled[static 128])
{
    static const char minus[] = "\u2212";
    size_t length = 0;
    if (strlen(cell) >= 128)
        return false;
    if (strncmp(cell, minus, strlen(minus)) == 0) {
        spelled[length++] = '-';
        cell += strlen(minus);
    }
    const char other_mark = decimal_mark == ',' ? '.' : ',';
    const bool grouped = text_groups_thousands(cell, other_mark);
    for (; *cell; cell++)
        if (!grouped || *cell != other_mark)
            spelled[length++] = (char)(*cell == ',' ? '.' : *cell);
    spelled[length] = '\0';
    return true;
}

evoke_status table_number(const data_table *table, size_t row, int column, double *number,
                          evoke_error *error)
{
    const double *given = unspelled(table, row, column);
    if (given && isfinite(*given)) {
        *number = *given;
        return EVOKE_OK;
    }
    const char *cell = table_text(table, row, column), *name = table->header[column];
    if ((table->decimal_mark == '.' || (!table->decimal_mark && table->separator != ';')) &&
        text_to_number(cell, number))
        return EVOKE_OK;
    const char *first_mark = strpbrk(cell, ".,"),
               *last_mark =
                   first_mark ? strpbrk(first_mark + 1, *first_mark == ',' ? "." : ",") : NULL;
    char mark = (char)(last_mark ? *last_mark : table->decimal_mark);
    if (!mark && (text_groups_thousands(cell, ',') ||
                  (table->separator == ';' && text_groups_thousands(cell, '.'))))
        return REFUSE_ROW(table, row, error,
                          "%s is '%s', whose mark could be for decimals or for thousands; save "
                          "numbers without marks of thousands, and with a decimal point",
                          name, cell);
    char spelled[128];
    if (respell(cell, mark, spelled) && text_to_number(spelled, number))
        return EVOKE_OK;
    if (!*cell)
        return REFUSE_ROW(table, row, error, "%s is empty; it must be a number", name);
    return REFUSE_ROW(table, row, error, "%s is '%s'; it must be a finite number", name, cell);
}

evoke_status table_number_or_gap(const data_table *table, size_t row, int column, double *number,
                                 evoke_error *error)
{
    *number = NAN;
    return table_is_missing(table, row, column) ? EVOKE_OK
                                                : table_number(table, row, column, number, error);
}

evoke_status table_numbers(const data_table *table, int column, bool gaps, double **numbers,
                           evoke_error *error)
{
    ALLOCATE(*numbers, table->pool, table->rows);
    size_t row = 0;
    for (const double *given;
         row < table->rows && (given = unspelled(table, row, column)) && isfinite(*given); row++)
        (*numbers)[row] = *given;
    for (; row < table->rows; row++)
        TRY((gaps ? table_number_or_gap : table_number)(table, row, column, *numbers + row, error));
    return EVOKE_OK;
}

/* The coarsest power of ten of which every time is a multiple. */
static double rounding_of(const double *times, size_t count)
{
    int decimals = 0;
    double scale = 1;
    for (size_t i = 0; i < count; i++)
        while (decimals < 9 && fabs(times[i] * scale - rint(times[i] * scale)) > 1e-4)
            scale = pow(10, ++decimals);
    return pow(10, -decimals);
}

/* It stops at the first that is over `enough`. */
static double worst_miss(const double *times, size_t count, double step, double enough)
{
    double worst = 0;
    for (size_t i = 0; i < count && worst <= enough; i++) {
        const double miss = fabs(times[i] - times[0] - (double)i * step);
        if (miss > worst)
            worst = miss;
    }
    return worst;
}

/* Other simulators write milliseconds. Read as seconds, their steps outlast the rise of BOLD, or
 * their coarse samples go on for hours. A heading that states its unit is believed. */
evoke_status table_check_seconds(const data_table *table, int column, double step,
                                 evoke_error *error)
{
    const double span = step * (double)(table->rows - 1);
    if (strpbrk(table->header[column], "([") || (step < 3.5 && (step < 0.05 || span <= 3600)))
        return EVOKE_OK;
    return REFUSE_ROW(
        table, 1, error,
        "a step of %.6g s, over %.6g s in all, looks like milliseconds; divide time by 1000 or, if "
        "it is in seconds, head its column 'time (s)'",
        step, span);
}

evoke_status table_time_step(const data_table *table, const double *times, double *step,
                             evoke_error *error)
{
    const size_t count = table->rows;
    if (count < 2)
        return REFUSE(error, "%s has %zu rows; it needs two or more, to show the time step",
                      table->name, count);
    const double mean = (times[count - 1] - times[0]) / (double)(count - 1);
    size_t oddest = 1;
    double oddness = 0;
    for (size_t i = 1; i < count; i++) {
        if (!(times[i] > times[i - 1]))
            return REFUSE_ROW(table, i, error,
                              "time goes from %.10g to %.10g; it must rise in even steps",
                              times[i - 1], times[i]);
        if (fabs(times[i] - times[i - 1] - mean) > oddness) {
            oddness = fabs(times[i] - times[i - 1] - mean);
            oddest = i;
        }
    }
    /* Rounding may move a time by one last digit, but a whole step is a row gone missing. */
    const double rounding = rounding_of(times, count);
    const double slack = 1.001 * fmax(rounding <= 0.7 * mean ? rounding : 0, 1e-3 * mean);
    const double miss = worst_miss(times, count, mean, slack);
    if (miss > slack || oddness > slack)
        return REFUSE_ROW(table, oddest, error,
                          "the time step here is %.6g s but it averages %.6g s; steps must be even",
                          times[oddest] - times[oddest - 1], mean);
    /* The simplest step or rate that fits as well as rounding allows is the one that was meant. */
    const double allowed = fmax(miss, 1e-9 * mean) * 1.001;
    for (int digits = 1; digits <= 9; digits++)
        for (int as_rate = 0; as_rate <= 1; as_rate++) {
            const double value = as_rate ? 1 / mean : mean,
                         scale = pow(10, digits - 1 - floor(log10(value)));
            *step = as_rate ? scale / round(value * scale) : round(value * scale) / scale;
            if (worst_miss(times, count, *step, allowed) <= allowed)
                return EVOKE_OK;
        }
    *step = mean;
    return EVOKE_OK;
}
