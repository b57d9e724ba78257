/* How long a fit that replays the engine will take, from a trial of a few people. */
#include "base/numbers.h"
#include "study/fit/fitting.h"

#include <math.h>
#include <omp.h>

enum { BATCHES = 3, POINTS = BATCHES * EVOKE_CHAINS, MOST_TRIED = 2 };

/* The quickest batch counts, since the first also pays for memory and tables that the rest reuse.
 */
static evoke_status time_point(const struct fitting *fitting, fit_case which, memory_pool *pool,
                               double *seconds, evoke_error *error)
{
    const evoke_choice_model *about = fitting->models.items[which.model];
    double points[POINTS * EVOKE_MOST_PARAMETERS], logliks[EVOKE_CHAINS];
    evoke_random random = fit_stream(fitting, which, DRAWS_SEARCH);
    evoke_score *score = NULL;
    TRY(fit_score(fitting, fit_at(fitting, which.model, which.person)->chooser,
                  fitting->people.items[which.person].behaviour, pool, &score, error));
    for (size_t i = 0; i < POINTS * about->dimensions; i++) {
        const evoke_parameter *range = &about->parameters[i % about->dimensions];
        points[i] = range->lower + (range->upper - range->lower) * evoke_random_uniform(&random);
    }
    *seconds = INFINITY;
    for (size_t first = 0; first < POINTS; first += EVOKE_CHAINS) {
        const double start = omp_get_wtime();
        TRY(score->objective.evaluate(score->objective.context, points + first * about->dimensions,
                                      EVOKE_CHAINS, logliks, error));
        *seconds = fmin(*seconds, (omp_get_wtime() - start) / EVOKE_CHAINS);
    }
    return EVOKE_OK;
}

static const char *in_words(memory_pool *pool, double seconds)
{
    const double unit = seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600;
    return pool_format(pool, "%s %s", format_number(pool, ceil(seconds / unit), 6),
                       unit == 1    ? "s"
                       : unit == 60 ? "minutes"
                                    : "hours");
}

static evoke_status forecast_model(const struct fitting *fitting, size_t model, memory_pool *pool,
                                   evoke_error *error)
{
    const evoke_hierarchy *plan = &fitting->populations[model].plan;
    const double n = (double)fitting->models.items[model]->dimensions;
    double timed = 0, timed_steps = 0, steps = 0;
    for (size_t person = 0, tried = 0; person < fitting->people.count; person++) {
        const double own = (double)fitting->people.items[person].behaviour->steps;
        double seconds = 0;
        steps += own;
        if (tried < MOST_TRIED &&
            time_point(fitting, (fit_case){model, person}, pool, &seconds, error) == EVOKE_OK) {
            timed += seconds;
            timed_steps += own;
            tried++;
        }
    }
    if (timed_steps == 0)
        return EVOKE_OK;
    const double everybody = timed * steps / timed_steps /
                             (double)smaller(fitting->people.count, (size_t)fitting->job->threads),
                 /* Starts, times the points of a step, times the steps that BFGS usually takes. */
        search = fmax(8, fit_effort(fitting, model) * 12 * n * n) * 6 * (n + 1) * sqrt(n + 2),
                 searches = (fitting->given.table.rows ? 0 : search) * (1 + fitting->recover) +
                            (fitting->evidence ? 8000 : 0),
                 iteration = (double)fitting->teams * 2 * EVOKE_CHAINS,
                 fixed = searches + 2 * iteration * (double)plan->warm_up,
                 draws = iteration * (double)plan->draws;
    listener_notice(
        fitting->job->listener, "The engine replays %s at every point, which will take about %s%s.",
        fitting->models.items[model]->name, in_words(pool, everybody * (fixed + 2 * n * draws)),
        fitting->teams
            ? pool_format(pool,
                          ", or up to %s if its chains mix slowly (--design none leaves them out)",
                          in_words(pool, everybody * (fixed + (double)plan->most_thinning * draws)))
            : "");
    return EVOKE_OK;
}

evoke_status fit_forecast(const struct fitting *fitting, evoke_error *error)
{
    for (size_t model = 0; model < fitting->models.count; model++) {
        memory_pool pool = {0};
        if (fit_is_slow(fitting, model))
            TRY(pool_finish(&pool, forecast_model(fitting, model, &pool, error), error));
    }
    return EVOKE_OK;
}
