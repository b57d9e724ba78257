/* How far variables go together: in pairs, and as the columns of a design. */
#include "base/numbers.h"
#include "base/pool.h"
#include "stats/distributions.h"
#include "stats/order.h"

#include <evoke/stats.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

enum { MOST_COLUMNS = 2048 };
#define SPEARMAN_VARIANCE 1.06 /* of Fisher's z, against Pearson's (Fieller et al. 1957) */
#define LEAST_SINGULAR_VALUE 1e-10
#define LEAST_LOADING 1e-5

static const evoke_correlation undefined = {NAN, NAN, NAN, NAN};

static evoke_correlation correlate(const double *x, const double *y, size_t count, double variance)
{
    const evoke_summary of_x = evoke_summarise(x, count), of_y = evoke_summarise(y, count);
    if (!(of_x.sd > 0 && of_y.sd > 0))
        return undefined;
    const double n = (double)count;
    double products = 0;
    for (size_t i = 0; i < count; i++)
        products += (x[i] - of_x.mean) * (y[i] - of_y.mean);
    const double r = fmax(-1, fmin(products / ((n - 1) * of_x.sd * of_y.sd), 1));
    const double margin =
        count > 3 ? gsl_cdf_ugaussian_Qinv(TEST_LEVEL / 2) * sqrt(variance / (n - 3)) : NAN;
    return (evoke_correlation){r, tanh(atanh(r) - margin), tanh(atanh(r) + margin),
                               student_p(r * sqrt((n - 2) / (1 - r * r)), n - 2)};
}

evoke_correlation evoke_pearson(const double *x, const double *y, size_t count)
{
    return correlate(x, y, count, 1);
}

/* Ties share the mean of their ranks, and NaN stays NaN. */
static void rank(const double *values, size_t count, placed_value *sorted, double *ranks)
{
    const size_t kept = order_values(values, count, sorted);
    numbers_fill(ranks, count, NAN);
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && sorted[end].value == sorted[first].value)
            end++;
        for (size_t i = first; i < end; i++)
            ranks[sorted[i].place] = (double)(first + end + 1) / 2;
    }
}

evoke_status evoke_spearman(const double *x, const double *y, size_t count,
                            evoke_correlation *correlation, evoke_error *error)
{
    memory_pool pool = {0};
    placed_value *sorted = pool_take(&pool, count, sizeof *sorted);
    double *ranks = pool_take(&pool, count, 2 * sizeof *ranks);
    if (sorted && ranks) {
        rank(x, count, sorted, ranks);
        rank(y, count, sorted, ranks + count);
        *correlation = correlate(ranks, ranks + count, count, SPEARMAN_VARIANCE);
    }
    const evoke_status status = pool_check(&pool, error);
    pool_free(&pool);
    return status;
}

/* Centres each column and scales it to length 1. A constant column becomes zeros. */
static evoke_status standardise(const double *design, size_t rows, size_t columns, double *scaled,
                                memory_pool *pool, evoke_error *error)
{
    double *column = NULL;
    ALLOCATE(column, pool, rows);
    for (size_t c = 0; c < columns; c++) {
        for (size_t r = 0; r < rows; r++) {
            column[r] = design[r * columns + c];
            if (!isfinite(column[r]))
                return REFUSE(error, "row %zu, column %zu of the design is %g; it must be finite",
                              r + 1, c + 1, column[r]);
        }
        const evoke_summary summary = evoke_summarise(column, rows);
        for (size_t r = 0; r < rows && summary.sd > 0; r++)
            scaled[r * columns + c] =
                (column[r] - summary.mean) / (summary.sd * sqrt((double)rows - 1));
    }
    return EVOKE_OK;
}

/* The factors are the diagonal of the inverse correlation matrix, V S^-2 V'. */
static evoke_status inflate(const double *design, size_t rows, size_t columns, double *factors,
                            memory_pool *pool, evoke_error *error)
{
    const size_t height = larger(rows, columns); /* GSL wants no fewer rows than columns */
    double *scaled = NULL, *loadings = NULL, *singular = NULL;
    ALLOCATE(scaled, pool, height * columns);
    ALLOCATE(loadings, pool, columns * columns);
    ALLOCATE(singular, pool, 2 * columns);
    TRY(standardise(design, rows, columns, scaled, pool, error));
    gsl_matrix_view U = gsl_matrix_view_array(scaled, height, columns);
    gsl_matrix_view V = gsl_matrix_view_array(loadings, columns, columns);
    gsl_vector_view S = gsl_vector_view_array(singular, columns);
    gsl_vector_view work = gsl_vector_view_array(singular + columns, columns);
    const int failure = gsl_linalg_SV_decomp(&U.matrix, &V.matrix, &S.vector, &work.vector);
    if (failure)
        return FAIL(error, "GSL could not decompose the design: %s", gsl_strerror(failure));
    numbers_fill(factors, columns, 0);
    for (size_t c = 0; c < columns; c++)
        for (size_t k = 0; k < columns; k++) {
            const double loading = loadings[c * columns + k];
            if (singular[k] > LEAST_SINGULAR_VALUE)
                factors[c] += pow(loading / singular[k], 2);
            else if (fabs(loading) > LEAST_LOADING)
                factors[c] = INFINITY;
        }
    return EVOKE_OK;
}

evoke_status evoke_variance_inflation(const double *design, size_t rows, size_t columns,
                                      double *factors, evoke_error *error)
{
    error_tame_gsl();
    if (columns == 0 || columns > MOST_COLUMNS)
        return REFUSE(error, "the design has %zu columns; it must have from 1 to %d", columns,
                      MOST_COLUMNS);
    memory_pool pool = {0};
    const evoke_status status = inflate(design, rows, columns, factors, &pool, error);
    pool_free(&pool);
    return status;
}
