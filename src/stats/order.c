#include "stats/order.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *first, const void *second)
{
    const placed_value *a = first, *b = second;
    return (a->value > b->value) - (a->value < b->value);
}

size_t order_values(const double *values, size_t count, placed_value *sorted)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[kept++] = (placed_value){values[i], i};
    qsort(sorted, kept, sizeof *sorted, by_value);
    return kept;
}
