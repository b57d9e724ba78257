/* Small operations on arrays of doubles. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stddef.h>

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}
static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

void numbers_fill(double *values, size_t count, double value);
void numbers_copy(double *target, const double *source, size_t count);
double numbers_sum(const double *values, size_t count);
double numbers_dot(const double *a, const double *b, size_t count);
size_t numbers_largest(const double *values, size_t count); /* the index of the first maximum */

/* target += weight * source */
void numbers_add(double *target, const double *source, size_t count, double weight);

/* Scales each run of `rows` values to sum to 1. A run of zeros, or a null source, is uniform. */
void numbers_normalise(double *target, const double *source, size_t rows, size_t count);
void numbers_softmax(double *values, size_t count);

#endif
