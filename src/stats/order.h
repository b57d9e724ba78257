/* Sorting values without losing their places. */
#ifndef STATS_ORDER_H
#define STATS_ORDER_H

#include <stddef.h>

typedef struct {
    double value;
    size_t place;
} placed_value;

/* Fills `sorted` with the values that are not NaN, least first, and says how many they are. */
size_t order_values(const double *values, size_t count, placed_value *sorted);

#endif
