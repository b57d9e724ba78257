#include "base/numbers.h"

#include <math.h>
#include <string.h>

void numbers_fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

void numbers_copy(double *target, const double *source, size_t count)
{
    if (count)
        memmove(target, source, count * sizeof *target);
}

double numbers_sum(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double numbers_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

size_t numbers_largest(const double *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

void numbers_add(double *target, const double *source, size_t count, double weight)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        target[i] += weight * source[i];
}

void numbers_normalise(double *target, const double *source, size_t rows, size_t count)
{
    for (size_t start = 0; start < count; start += rows) {
        const double sum = source ? numbers_sum(source + start, rows) : 0;
        for (size_t i = start; i < start + rows; i++)
            target[i] = sum > 0 ? source[i] / sum : 1 / (double)rows;
    }
}

void numbers_softmax(double *values, size_t count)
{
    const double peak = values[numbers_largest(values, count)];
    for (size_t i = 0; i < count; i++)
        values[i] = exp(values[i] - peak);
    numbers_normalise(values, values, count, count);
}
