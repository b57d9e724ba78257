/* Quasi-Newton ascent (BFGS; Nocedal and Wright 2006, eq. 6.17) from many points in step, so that
 * their trial steps and finite differences fill one batch. */
#include "base/numbers.h"
#include "fit/search.h"

#define NUDGE 1e-7      /* of a finite difference */
#define FIRST_STEP 0.05 /* lengths in the space of search.h */
#define LONGEST_STEP 0.3

typedef struct climber {
    search_point *point;
    enum { NEEDS_SLOPE, STEPPING, ARRIVED } phase;
    size_t steps_taken, small_gains;
    double slope[EVOKE_MOST_PARAMETERS], step[EVOKE_MOST_PARAMETERS];
    double *inverse; /* of minus the Hessian, [dimensions][dimensions] */
} climber;

evoke_status climb_prepare(search_state *search, memory_pool *pool, evoke_error *error)
{
    const size_t size = search->dimensions * search->dimensions;
    double *matrices;
    ALLOCATE(search->climbers, pool, SEARCH_CROWD);
    ALLOCATE(matrices, pool, SEARCH_CROWD * size);
    for (size_t i = 0; i < SEARCH_CROWD; i++)
        search->climbers[i].inverse = matrices + i * size;
    return EVOKE_OK;
}

static void scale(double *values, size_t count, double factor)
{
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

static void set_diagonal(double *matrix, size_t n, double value)
{
    numbers_fill(matrix, n * n, 0);
    for (size_t k = 0; k < n; k++)
        matrix[k * n + k] = value;
}

static void learn_curvature(climber *c, const double *slope, size_t n)
{
    double fall[EVOKE_MOST_PARAMETERS], image[EVOKE_MOST_PARAMETERS];
    for (size_t k = 0; k < n; k++)
        fall[k] = c->slope[k] - slope[k];
    const double curvature = numbers_dot(c->step, fall, n);
    if (!(curvature > 1e-14)) { /* the ground curves upwards: stride out */
        scale(c->inverse, n * n, 3);
        return;
    }
    for (size_t k = 0; k < n; k++)
        image[k] = numbers_dot(c->inverse + k * n, fall, n) / curvature;
    const double weight = (1 + numbers_dot(fall, image, n)) / curvature;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++)
            c->inverse[j * n + k] +=
                c->step[j] * (weight * c->step[k] - image[k]) - image[j] * c->step[k];
}

static void aim(climber *c, const double *nudged_logliks, size_t n)
{
    double slope[EVOKE_MOST_PARAMETERS];
    for (size_t k = 0; k < n; k++)
        slope[k] =
            nudged_logliks[k] > -INFINITY ? (nudged_logliks[k] - c->point->loglik) / NUDGE : 0;
    if (c->steps_taken == 0)
        set_diagonal(c->inverse, n, FIRST_STEP / sqrt(numbers_dot(slope, slope, n)));
    else
        learn_curvature(c, slope, n);
    for (size_t k = 0; k < n; k++) {
        c->slope[k] = slope[k];
        c->step[k] = numbers_dot(c->inverse + k * n, slope, n);
    }
    const double length = sqrt(numbers_dot(c->step, c->step, n));
    if (length > LONGEST_STEP)
        scale(c->step, n, LONGEST_STEP / length);
    c->phase = isfinite(length) && length > 0 ? STEPPING : ARRIVED;
}

/* Takes the step if it gains enough (Armijo), or else shortens it to the top of a parabola. */
static void judge_step(climber *c, double loglik, size_t n, double tolerance)
{
    const double gain = loglik - c->point->loglik, promised = numbers_dot(c->slope, c->step, n);
    if (gain > 0 && gain >= 1e-4 * promised) {
        numbers_add(c->point->at, c->step, n, 1);
        c->point->loglik = loglik;
        c->steps_taken++;
        c->small_gains = gain < tolerance ? c->small_gains + 1 : 0;
        c->phase = c->small_gains < 3 ? NEEDS_SLOPE : ARRIVED;
    } else if (promised > tolerance / 100) {
        scale(c->step, n, fmax(0.1, promised / (2 * (promised - gain))));
    } else {
        c->phase = ARRIVED;
    }
}

static void queue_probes(search_state *search, const climber *c)
{
    const size_t n = search->dimensions;
    double at[EVOKE_MOST_PARAMETERS];
    if (c->phase == STEPPING) {
        for (size_t k = 0; k < n; k++)
            at[k] = c->point->at[k] + c->step[k];
        search_queue(search, at);
    } else if (c->phase == NEEDS_SLOPE) {
        double *shares = search->shares + search->queued * n;
        for (size_t k = 0; k < n; k++) {
            const double share = search_share(c->point->at[k]);
            for (size_t probe = 0; probe < n; probe++)
                shares[probe * n + k] = share;
            shares[k * n + k] = search_share(c->point->at[k] + NUDGE);
        }
        search->queued += n;
    }
}

evoke_status climb(search_state *search, size_t rounds, double tolerance, evoke_error *error)
{
    const size_t count = search->crowd;
    search_point *points = search->points;
    climber *climbers = search->climbers;
    for (size_t i = 0; i < count; i++)
        climbers[i] = (climber){.point = &points[i],
                                .phase = points[i].loglik > -INFINITY ? NEEDS_SLOPE : ARRIVED,
                                .inverse = climbers[i].inverse};
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++)
            queue_probes(search, &climbers[i]);
        if (search->queued == 0)
            break;
        TRY(search_score(search, error));
        const double *logliks = search->logliks;
        for (climber *c = climbers; c < climbers + count; c++) {
            if (c->phase == STEPPING) {
                judge_step(c, *logliks++, search->dimensions, tolerance);
            } else if (c->phase == NEEDS_SLOPE) {
                aim(c, logliks, search->dimensions);
                logliks += search->dimensions;
            }
        }
    }
    return EVOKE_OK;
}
