/* Imagined outcomes are the simulation's noise, not the person's. So a person's signal is averaged
 * over imaginings, doubling their number until two halves agree. */
#include "base/numbers.h"
#include "pipeline/study/subject.h"

#include <math.h>

enum { BATCH = 8, FEWEST = 16, MOST = 1024 };
static const double AGREEMENT = 0.99;

/* Sums over imaginings: the traces, and each epoch's precision. */
typedef struct {
    number_list signals[SIGNAL_BOLD][MOST_REGIONS];
    double *precision;
} imagined_sum;

static evoke_status start_sum(const subject *who, imagined_sum *sum, evoke_error *error)
{
    for (signal_kind kind = 0; kind < SIGNAL_BOLD; kind++)
        for (size_t region = 0; region < who->whole->regions.count; region++) {
            sum->signals[kind][region].count = who->origin;
            ALLOCATE(sum->signals[kind][region].items, who->pool, who->origin);
        }
    ALLOCATE(sum->precision, who->pool, who->epochs.count);
    return EVOKE_OK;
}

static evoke_status add_batch(memory_pool *pool, const subject *who, size_t first, size_t count,
                              evoke_engine *engine, imagined_sum *sum, evoke_error *error)
{
    subject *others;
    evoke_player *players[BATCH];
    ALLOCATE(others, pool, count);
    for (size_t i = 0; i < count; i++) {
        others[i] = (subject){.pool = pool,
                              .whole = who->whole,
                              .group = who->group,
                              .index = who->index,
                              .imagining = first + i,
                              .progress = who->progress};
        TRY(subject_start(&others[i], &players[i], error));
    }
    TRY(evoke_play(engine, players, count, error));
    for (subject *other = others; other < others + count; other++) {
        TRY(timeline_finish(other, error));
        for (signal_kind kind = 0; kind < SIGNAL_BOLD; kind++)
            for (size_t region = 0; region < who->whole->regions.count; region++)
                numbers_add(sum->signals[kind][region].items, other->signals[kind][region].items,
                            who->origin, 1);
        for (size_t i = 0; i < who->epochs.count; i++)
            sum->precision[i] += other->epochs.items[i].precision;
    }
    return EVOKE_OK;
}

/* The least correlation, over trials, of any epoch's amplitude or precision. */
static double agreement(const subject *who, const imagined_sum *sum, double *ours, double *theirs)
{
    double least = 1;
    for (size_t measure = 0; measure < 2 * who->trials->model->shape.epochs; measure++) {
        size_t count = 0;
        for (size_t i = 0; i < who->epochs.count; i++) {
            const epoch_record *epoch = &who->epochs.items[i];
            if (epoch->epoch != measure / 2 || epoch->length == 0)
                continue;
            ours[count] =
                measure % 2 ? epoch->precision : epoch_mean(epoch, &who->signals[SIGNAL_RMS][0]);
            theirs[count++] =
                measure % 2 ? sum->precision[i] : epoch_mean(epoch, &sum->signals[SIGNAL_RMS][0]);
        }
        least = fmin(
            least, evoke_pearson(ours, theirs, count).r); /* NaN, for a constant, is passed over */
    }
    return least;
}

/* Folds `added` imaginings into the subject's mean of `had`, and empties the sum. */
static void fold(subject *who, imagined_sum *sum, size_t had, size_t added)
{
    const double all = (double)(had + added);
    for (signal_kind kind = 0; kind < SIGNAL_BOLD; kind++)
        for (size_t region = 0; region < who->whole->regions.count; region++) {
            double *mean = who->signals[kind][region].items,
                   *more = sum->signals[kind][region].items;
            for (size_t i = 0; i < who->origin; i++)
                mean[i] = (mean[i] * (double)had + more[i]) / all;
            numbers_fill(more, who->origin, 0);
        }
    for (size_t i = 0; i < who->epochs.count; i++)
        who->epochs.items[i].precision =
            (who->epochs.items[i].precision * (double)had + sum->precision[i]) / all;
    numbers_fill(sum->precision, who->epochs.count, 0);
}

evoke_status subject_imagine(subject *who, evoke_engine *engine, evoke_error *error)
{
    if (!who->person || !who->has_signal || !who->group->task->episodic)
        return EVOKE_OK;
    imagined_sum sum;
    double *ours, *theirs, reached = 0;
    size_t had = 1;
    TRY(start_sum(who, &sum, error));
    ALLOCATE(ours, who->pool, who->epochs.count);
    ALLOCATE(theirs, who->pool, who->epochs.count);
    while (had < FEWEST || (reached < AGREEMENT && had < MOST)) {
        const size_t goal = larger(2 * had, FEWEST / 2);
        for (size_t first = had; first < goal; first += BATCH) {
            memory_pool pool = {0};
            const evoke_status status =
                add_batch(&pool, who, first, smaller(BATCH, goal - first), engine, &sum, error);
            pool_free(&pool);
            TRY(status);
        }
        reached = agreement(who, &sum, ours, theirs);
        fold(who, &sum, had, goal - had);
        had = goal;
    }
    APPEND(who->summary.settings, who->pool, (named_number){"imaginings", (double)had});
    APPEND(who->summary.settings, who->pool, (named_number){"imaginings_agree", reached});
    return EVOKE_OK;
}
