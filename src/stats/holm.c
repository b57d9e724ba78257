/* Holm's (1979) step-down correction for many tests. */
#include "base/pool.h"
#include "stats/order.h"

#include <evoke/stats.h>
#include <math.h>

evoke_status evoke_holm(const double *p, size_t count, double *adjusted, evoke_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (p[i] < 0 || p[i] > 1)
            return REFUSE(error, "p value %zu is %g; it must be from 0 to 1", i + 1, p[i]);
    memory_pool pool = {0};
    placed_value *sorted = NULL;
    ALLOCATE(sorted, &pool, count);
    const size_t tests = order_values(p, count, sorted);
    for (size_t i = 0; i < count; i++)
        adjusted[i] = NAN;
    double greatest = 0;
    for (size_t i = 0; i < tests; i++) {
        greatest = fmax(greatest, (double)(tests - i) * sorted[i].value);
        adjusted[sorted[i].place] = fmin(greatest, 1);
    }
    pool_free(&pool);
    return EVOKE_OK;
}
