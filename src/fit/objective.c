#include "fit/objective.h"

evoke_status objective_check(const evoke_objective *objective, evoke_error *error)
{
    if (objective->dimensions < 1 || objective->dimensions > EVOKE_MOST_PARAMETERS)
        return REFUSE(error, "%zu parameters are free; free 1 to %d", objective->dimensions,
                      EVOKE_MOST_PARAMETERS);
    for (size_t k = 0; k < objective->dimensions; k++) {
        const evoke_parameter *parameter = &objective->parameters[k];
        const double range = parameter->upper - parameter->lower;
        if (!(range > 0 && isfinite(range)))
            return REFUSE(error, "%s has bounds %g and %g; give finite bounds, the lower first",
                          parameter->name, parameter->lower, parameter->upper);
    }
    return EVOKE_OK;
}

evoke_status objective_check_effort(double effort, evoke_error *error)
{
    if (effort >= 0.01 && effort <= 100)
        return EVOKE_OK;
    return REFUSE(error, "the effort is %g; give 0.01 to 100, usually 1", effort);
}

evoke_status objective_refuse_impossible(evoke_error *error)
{
    return REFUSE(error, "the data are impossible under every set of parameters tried; widen the "
                         "bounds, or allow for lapses");
}

evoke_status objective_score(const evoke_objective *objective, double *shares, size_t count,
                             double *logliks, evoke_error *error)
{
    const size_t dimensions = objective->dimensions;
    if (count == 0)
        return EVOKE_OK;
    for (size_t k = 0; k < dimensions; k++) {
        const evoke_parameter parameter = objective->parameters[k];
        for (size_t i = k; i < count * dimensions; i += dimensions)
            shares[i] = parameter_at(&parameter, shares[i]);
    }
    TRY(objective->evaluate(objective->context, shares, count, logliks, error));
    for (size_t i = 0; i < count; i++)
        if (!isfinite(logliks[i]))
            logliks[i] = -INFINITY;
    return EVOKE_OK;
}
