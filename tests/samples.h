/* Numbers for the tests of signals and statistics. */
#ifndef TESTS_SAMPLES_H
#define TESTS_SAMPLES_H

#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Irregular values that other tools can make too: shift + scale * sin(phase + i * i * 0.37). */
static inline void samples_fill(double *values, size_t count, double phase, double shift,
                                double scale)
{
    for (size_t i = 0; i < count; i++)
        values[i] = shift + scale * sin(phase + (double)(i * i) * 0.37);
}

/* Reads `count` columns of a reference table, from column `first`, into values[row][column]. */
static inline size_t samples_read(const char *path, size_t first, size_t count, double *values,
                                  size_t most_rows)
{
    FILE *file = fopen(path, "r");
    char line[4096];
    ck_assert_msg(file && fgets(line, sizeof line, file), "cannot read %s", path);
    size_t rows = 0;
    for (; rows < most_rows && fgets(line, sizeof line, file); rows++) {
        char *cursor = line;
        for (size_t column = 0; column < first + count; column++, cursor++) {
            const double value = strtod(cursor, &cursor);
            if (column >= first)
                values[rows * count + column - first] = value;
        }
    }
    ck_assert_int_eq(fclose(file), 0);
    return rows;
}

static inline void samples_expect(const double *found, const double *wanted, size_t count,
                                  double relative_error)
{
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(fabs(found[i] - wanted[i]) <= relative_error * fabs(wanted[i]),
                      "value %zu is %.13g, not %.13g", i + 1, found[i], wanted[i]);
}

#endif
