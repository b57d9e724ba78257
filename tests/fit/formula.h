/* An objective made from a formula. It fails the test if asked for a point out of bounds. */
#ifndef TESTS_FIT_FORMULA_H
#define TESTS_FIT_FORMULA_H

#include "base/error.h"
#include "harness.h"

#include <evoke/fit.h>
#include <math.h>

typedef struct {
    double (*loglik)(const double *point, double datum);
    size_t dimensions;
    const evoke_parameter *parameters;
    double datum;
} formula;

static inline evoke_status formula_evaluate(void *context, const double *points, size_t count,
                                            double *logliks, evoke_error *error)
{
    const formula *f = context;
    if (!f->loglik)
        return FAIL(error, "the formula broke");
    for (size_t i = 0; i < count * f->dimensions; i++) {
        const evoke_parameter *parameter = &f->parameters[i % f->dimensions];
        if (!(points[i] >= parameter->lower && points[i] <= parameter->upper))
            return FAIL(error, "%s was given %g", parameter->name, points[i]);
    }
    for (size_t i = 0; i < count; i++)
        logliks[i] = f->loglik(points + i * f->dimensions, f->datum);
    return EVOKE_OK;
}

static inline evoke_objective formula_objective(formula *f)
{
    return (evoke_objective){f->dimensions, f->parameters, formula_evaluate, f};
}

static inline double nowhere(const double *point, double datum)
{
    (void)point;
    (void)datum;
    return NAN;
}

#endif
