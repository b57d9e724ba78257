/* A first-level GLM with SPM's cosine drift and AR(1) errors, by one Cochrane-Orcutt step. As in
 * nilearn, whitening leaves the first scan as it is. */
#include "base/numbers.h"
#include "base/pool.h"

#include <evoke/power.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

/* The whitened normal matrix is plain - rho * crossed + rho^2 * lagged, so a fit to new data costs
 * scans x columns, not that times the columns again. */
struct evoke_glm {
    memory_pool pool;
    size_t scans, columns;
    double *design; /* [column][scan]; the regressor is the last */
    double *plain, *crossed, *lagged, *normal;
    double *betas, *work;
};

/* Leaves the Cholesky factor in `normal`. False if the columns are not independent. */
static bool factorise(evoke_glm *glm, double rho)
{
    const size_t cells = glm->columns * glm->columns;
    for (size_t i = 0; i < cells; i++)
        glm->normal[i] = glm->plain[i] - rho * glm->crossed[i] + rho * rho * glm->lagged[i];
    gsl_matrix_view normal = gsl_matrix_view_array(glm->normal, glm->columns, glm->columns);
    return gsl_linalg_cholesky_decomp1(&normal.matrix) == GSL_SUCCESS &&
           pow(glm->normal[cells - 1], 2) > 1e-10 * glm->plain[cells - 1];
}

static bool solve(evoke_glm *glm, const double *volumes, double rho)
{
    double *weighted = glm->work; /* W'W volumes, where W whitens */
    for (size_t i = 0; i < glm->scans; i++)
        weighted[i] = volumes[i] - (i ? rho * volumes[i - 1] : 0);
    for (size_t i = 0; i + 1 < glm->scans; i++)
        weighted[i] -= rho * weighted[i + 1];
    for (size_t k = 0; k < glm->columns; k++)
        glm->betas[k] = numbers_dot(glm->design + k * glm->scans, weighted, glm->scans);
    gsl_matrix_view normal = gsl_matrix_view_array(glm->normal, glm->columns, glm->columns);
    gsl_vector_view betas = gsl_vector_view_array(glm->betas, glm->columns);
    return factorise(glm, rho) &&
           gsl_linalg_cholesky_svx(&normal.matrix, &betas.vector) == GSL_SUCCESS;
}

double evoke_glm_beta(evoke_glm *glm, const double *volumes)
{
    double *residuals = glm->work;
    if (!solve(glm, volumes, 0))
        return NAN;
    numbers_copy(residuals, volumes, glm->scans);
    for (size_t k = 0; k < glm->columns; k++)
        numbers_add(residuals, glm->design + k * glm->scans, glm->scans, -glm->betas[k]);
    const double squares = numbers_dot(residuals, residuals, glm->scans),
                 rho = squares > 0 ? numbers_dot(residuals, residuals + 1, glm->scans - 1) / squares
                                   : 0;
    return solve(glm, volumes, rho) ? glm->betas[glm->columns - 1] : NAN;
}

static evoke_status build(evoke_glm *glm, const double *regressor, evoke_error *error)
{
    const size_t scans = glm->scans, columns = glm->columns;
    ALLOCATE(glm->design, &glm->pool, columns * scans);
    ALLOCATE(glm->plain, &glm->pool, columns * columns);
    ALLOCATE(glm->crossed, &glm->pool, columns * columns);
    ALLOCATE(glm->lagged, &glm->pool, columns * columns);
    ALLOCATE(glm->normal, &glm->pool, columns * columns);
    ALLOCATE(glm->betas, &glm->pool, columns);
    ALLOCATE(glm->work, &glm->pool, scans);
    for (size_t k = 0; k + 1 < columns; k++)
        for (size_t i = 0; i < scans; i++)
            glm->design[k * scans + i] = cos(M_PI * (double)k * ((double)i + 0.5) / (double)scans);
    numbers_copy(glm->design + (columns - 1) * scans, regressor, scans);
    for (size_t row = 0; row < columns; row++)
        for (size_t column = 0; column <= row; column++) { /* GSL reads the lower triangle */
            const double *a = glm->design + row * scans, *b = glm->design + column * scans;
            const size_t cell = row * columns + column;
            glm->lagged[cell] = numbers_dot(a, b, scans - 1);
            glm->plain[cell] = glm->lagged[cell] + a[scans - 1] * b[scans - 1];
            glm->crossed[cell] =
                numbers_dot(a, b + 1, scans - 1) + numbers_dot(a + 1, b, scans - 1);
        }
    if (!factorise(glm, 0))
        return REFUSE(error, "the regressor cannot be told from slow drift; use shorter blocks");
    return EVOKE_OK;
}

evoke_status evoke_glm_new(const double *regressor, size_t scans, double tr_seconds,
                           double high_pass_seconds, evoke_glm **glm, evoke_error *error)
{
    const double columns = floor(2 * (double)scans * tr_seconds / high_pass_seconds + 1) + 1;
    *glm = NULL;
    if (!(columns >= 2 && columns < (double)scans))
        return REFUSE(error, "%zu scans are too few for a GLM of %g columns; scan for longer",
                      scans, columns);
    evoke_glm *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    error_tame_gsl();
    made->scans = scans;
    made->columns = (size_t)columns;
    const evoke_status status = build(made, regressor, error);
    if (status == EVOKE_OK)
        *glm = made;
    else
        evoke_glm_free(made);
    return status;
}

void evoke_glm_free(evoke_glm *glm)
{
    if (glm)
        pool_free(&glm->pool);
    free(glm);
}
