/* ladder.tsv, rungs.tsv, averages.tsv and clusters.tsv (docs/validate.md). */
#include "report/ladder.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* One signal, or the points NAME@SECONDS of a time course. */
typedef struct {
    const char *name;
    size_t first, count;
    bool in_time;
    double sign[SUMS_OF_SIGNAL]; /* [base][source]: of an effect that passed its test; else 0 */
} signal_span;

typedef struct {
    const struct validation *all;
    memory_pool *pool;
    LIST(const evoke_ladder_sums *) units; /* each is [signal][base][source] */
    const evoke_ladder_sums **picked;      /* [unit] */
    LIST(signal_span) spans;
    double *times;            /* [signal]; NaN if it is no point of a course */
    evoke_ladder_test *tests; /* [signal][base][source] */
    double *holm;             /* the same */
} ladder_tables;

static evoke_status find_spans(ladder_tables *job, evoke_error *error)
{
    const name_list *signals = &job->all->signals;
    ALLOCATE(job->times, job->pool, signals->count);
    for (size_t i = 0; i < signals->count; i++) {
        const char *name = signals->items[i], *mark = strrchr(name, '@');
        const bool in_time = mark && text_to_number(mark + 1, &job->times[i]);
        signal_span *last = job->spans.count ? &job->spans.items[job->spans.count - 1] : NULL;
        if (in_time)
            name = pool_copy(job->pool, name, (size_t)(mark - name));
        else
            job->times[i] = NAN;
        if (in_time && last && last->in_time && strcmp(last->name, name) == 0 &&
            job->times[i] > job->times[i - 1])
            last->count++;
        else
            APPEND(job->spans, job->pool,
                   (signal_span){.name = name, .first = i, .count = 1, .in_time = in_time});
    }
    return EVOKE_OK;
}

static const evoke_ladder_sums *const *pick(const ladder_tables *job, size_t at)
{
    for (size_t i = 0; i < job->units.count; i++)
        job->picked[i] = job->units.items[i] + at;
    return job->picked;
}

/* The points of a course are judged by clusters, so they take no part in Holm's correction. */
static evoke_status judge_all(ladder_tables *job, evoke_error *error)
{
    const struct validation *all = job->all;
    const size_t count = all->signals.count * SUMS_OF_SIGNAL;
    ALLOCATE(job->tests, job->pool, count);
    ALLOCATE(job->holm, job->pool, count);
    for (size_t at = 0; at < count; at++) {
        const bool alone = isnan(job->times[at / SUMS_OF_SIGNAL]);
        TRY(evoke_ladder_judge(pick(job, at), job->units.count,
                               alone ? all->permutations : smaller(all->permutations, 999),
                               evoke_random_stream(all->study->seed, "", 0, "ladder"),
                               &job->tests[at], error));
        job->holm[at] = alone ? job->tests[at].p : NAN;
        TRY(listener_progress(all->study->job->listener, 1, error));
    }
    TRY(evoke_holm(job->holm, count, job->holm, error));
    for (signal_span *span = job->spans.items; span < job->spans.items + job->spans.count; span++)
        for (size_t k = 0, at = span->first * SUMS_OF_SIGNAL; k < SUMS_OF_SIGNAL; k++, at++)
            if (job->holm[at] < 0.05 && job->tests[at].gain_percent > 0)
                span->sign[k] = job->tests[at].t;
    return EVOKE_OK;
}

static void start_row(text_buffer *text, const char *signal, size_t at)
{
    text_cell(text, signal);
    text_cell(text, base_name(at % SUMS_OF_SIGNAL / SOURCES));
    text_cell(text, source_name(at % SOURCES));
}

/* A source that varies for nobody has no rows. */
static bool is_tested(const ladder_tables *job, size_t at)
{
    return job->tests[at - at % SUMS_OF_SIGNAL + at % SOURCES].count >= 2;
}

static void write_ladder(const ladder_tables *job, text_buffer *text)
{
    const struct validation *all = job->all;
    text_add(text, "signal\tbase\tadded\tpeople\tgain_percent\tp\tp_holm\tslope\tt\n");
    for (size_t at = 0; at < all->signals.count * SUMS_OF_SIGNAL; at++) {
        const evoke_ladder_test *test = &job->tests[at];
        size_t people = 0;
        if (!is_tested(job, at))
            continue;
        for (const validated_person *own = all->people; own < all->people + all->study->agents;
             own++) {
            bool any = false;
            for (size_t unit = 0; unit < own->units; unit++)
                any |= own->sums[unit * all->signals.count * SUMS_OF_SIGNAL + at].xx > 0;
            people += any;
        }
        start_row(text, all->signals.items[at / SUMS_OF_SIGNAL], at);
        text_end_with(text,
                      (double[]){(double)people, test->gain_percent, test->p, job->holm[at],
                                 test->slope, test->t},
                      6);
    }
}

/* What is predicted for a person is the slope of all the others, at that person's own scale. */
static evoke_status write_averages(const ladder_tables *job, text_buffer *text, evoke_error *error)
{
    double *recorded;
    ALLOCATE(recorded, job->pool, job->units.count);
    text_add(text, "signal\tadded\tbin\tx\trecorded\tsem\tpredicted\n");
    for (size_t at = 0; at < job->all->signals.count * SUMS_OF_SIGNAL; at++) {
        const evoke_ladder_sums *const *units = pick(job, at);
        double xy = 0, xx = 0;
        if (at % SUMS_OF_SIGNAL >= SOURCES || !is_tested(job, at))
            continue;
        for (size_t i = 0; i < job->units.count; i++) {
            xy += units[i]->xx > 0 ? units[i]->xy / units[i]->sd : 0;
            xx += units[i]->xx;
        }
        for (size_t bin = 0; bin < EVOKE_BINS; bin++) {
            double x = 0, predicted = 0;
            size_t count = 0;
            for (size_t i = 0; i < job->units.count; i++) {
                const evoke_ladder_sums *own = units[i];
                if (own->xx == 0 || isnan(own->x[bin]))
                    continue;
                recorded[count++] = own->y[bin];
                x += own->x[bin];
                predicted += (own->sd * xy - own->xy) / (xx - own->xx) * own->x[bin];
            }
            const evoke_summary summary = evoke_summarise(recorded, count);
            if (count < 2)
                continue;
            text_cell(text, job->all->signals.items[at / SUMS_OF_SIGNAL]);
            text_cell(text, source_name(at % SOURCES));
            text_end_with(text,
                          (double[]){(double)bin + 1, x / (double)count, summary.mean, summary.sem,
                                     predicted / (double)count},
                          5);
        }
    }
    return EVOKE_OK;
}

typedef struct {
    signal_span *span;
    size_t at; /* [base][source] */
    evoke_cluster cluster;
} found_cluster;
typedef LIST(found_cluster) cluster_list;

/* People's scaled slopes along a course, against 0. */
static evoke_status find_clusters(const ladder_tables *job, signal_span *span, size_t at,
                                  evoke_cluster_family *family, cluster_list *found,
                                  evoke_error *error)
{
    const struct study *study = job->all->study;
    const size_t units = job->units.count, size = units * span->count;
    double *slopes;
    evoke_cluster *clusters;
    size_t count = 0;
    bool any = false;
    for (size_t point = 0; point < span->count; point++)
        any |= job->tests[(span->first + point) * SUMS_OF_SIGNAL + at].count >= 2;
    if (!any)
        return EVOKE_OK;
    ALLOCATE(slopes, job->pool, 2 * size);
    ALLOCATE(clusters, job->pool, span->count);
    for (size_t i = 0; i < size; i++) {
        const evoke_ladder_sums *own = job->units.items[i / span->count] +
                                       (span->first + i % span->count) * SUMS_OF_SIGNAL + at;
        slopes[i] = own->xx > 0 ? own->xy / own->xx / own->sd : NAN;
    }
    const evoke_cluster_settings settings = {smaller(job->all->permutations, 5000), study->seed,
                                             study->job->isa, true, family};
    TRY(evoke_cluster_test(&(evoke_courses){slopes, units, span->count},
                           &(evoke_courses){slopes + size, units, span->count}, span->count,
                           &settings, NULL, clusters, &count, error));
    for (size_t i = 0; i < count; i++)
        APPEND(*found, job->pool, (found_cluster){span, at, clusters[i]});
    return listener_progress(study->job->listener, 1, error);
}

static evoke_status write_clusters(const ladder_tables *job, text_buffer *text, evoke_error *error)
{
    evoke_cluster_family family = {0};
    cluster_list found = {0};
    ALLOCATE(family.least_p, job->pool, job->all->permutations + 2);
    for (signal_span *span = job->spans.items; span < job->spans.items + job->spans.count; span++)
        for (size_t at = 0; span->in_time && at < SUMS_OF_SIGNAL; at++) {
            if (text->length == 0)
                text_add(text, "signal\tbase\tadded\tfrom\tto\tmass\tp\tp_corrected\n");
            TRY(find_clusters(job, span, at, &family, &found, error));
        }
    for (const found_cluster *own = found.items; own < found.items + found.count; own++) {
        const double corrected = evoke_cluster_family_p(&family, own->cluster.p),
                     *times = job->times + own->span->first;
        start_row(text, own->span->name, own->at);
        text_end_with(text,
                      (double[]){times[own->cluster.first], times[own->cluster.last],
                                 own->cluster.mass, own->cluster.p, corrected},
                      5);
        if (corrected < 0.05 && fabs(own->cluster.mass) > fabs(own->span->sign[own->at]))
            own->span->sign[own->at] = own->cluster.mass;
    }
    return EVOKE_OK;
}

const char *rival_rates_text(const struct validation *all)
{
    const number_list *rates = &all->rival_rates;
    text_buffer text = {.pool = all->study->pool};
    text_add(&text, "%s", rates->count == 1 ? "a rate of " : "each of the rates ");
    for (size_t i = 0; i < rates->count; i++)
        text_add(&text, "%s%s",
                 i == 0                 ? ""
                 : i + 1 < rates->count ? ", "
                                        : " and ",
                 format_number(text.pool, rates->items[i], 6));
    return text_string(&text);
}

/* The most people, or runs, in any test of a signal. */
static size_t count_held_out(const ladder_tables *job, const signal_span *span)
{
    size_t most = 0;
    for (size_t at = 0; at < span->count * SUMS_OF_SIGNAL; at++)
        most = larger(most, job->tests[span->first * SUMS_OF_SIGNAL + at].count);
    return most;
}

/* A rung counts only if those below it were passed, and with the same sign. */
static evoke_status write_rungs(const ladder_tables *job, const signal_span *span, bool counted,
                                text_buffer *text, name_list *findings, evoke_error *error)
{
    static const char *const verdicts[] = {
        "but is not shown to add to the outcomes' labels",
        "and adds to the labels, but is not shown to add to the rival models",
        "and adds to the labels and to the rival models"};
    text_buffer idle = {.pool = job->pool};
    const bool told = span < job->spans.items + 12;
    if (told)
        APPEND(*findings, job->pool,
               counted
                   ? pool_format(job->pool, "%s, in %zu:", span->name, count_held_out(job, span))
                   : pool_format(job->pool, "%s:", span->name));
    for (size_t source = 0; source < SOURCES; source++) {
        const double sign = span->sign[source];
        size_t passed = 0;
        bool tested = false;
        for (size_t point = 0; point < span->count; point++)
            tested |= is_tested(job, (span->first + point) * SUMS_OF_SIGNAL + source);
        if (!tested)
            continue;
        while (passed < EVOKE_BASES && span->sign[passed * SOURCES + source] * sign > 0)
            passed++;
        text_cell(text, span->name);
        text_cell(text, source_name(source));
        text_cell(text, passed ? base_name(passed - 1) : "none");
        text_cell(text, !passed ? NULL : sign > 0 ? "positive" : "negative");
        text_end_row(text);
        if (!passed)
            text_add(&idle, "%s%s%s", idle.length ? ", " : "", source_name(source),
                     span->sign[SOURCES + source] != 0 ||
                             span->sign[2 * (size_t)SOURCES + source] != 0
                         ? " (though it passes on a fuller base)"
                         : "");
        else if (told)
            APPEND(*findings, job->pool,
                   pool_format(
                       job->pool, "  %s, with a %s slope, adds %s%s to onsets, %s.",
                       source_name(source), sign > 0 ? "positive" : "negative",
                       span->in_time
                           ? "at some times"
                           : format_number(
                                 job->pool,
                                 job->tests[span->first * SUMS_OF_SIGNAL + source].gain_percent, 2),
                       span->in_time ? "" : "%", verdicts[passed - 1]));
    }
    if (told && idle.length)
        APPEND(*findings, job->pool,
               pool_format(job->pool, "  Not shown to add to onsets: %s.", text_string(&idle)));
    return EVOKE_OK;
}

evoke_status ladder_report(const struct validation *all, const result_folder *folder,
                           name_list *findings, evoke_error *error)
{
    static const char *const files[] = {"ladder.tsv", "averages.tsv", "clusters.tsv", "rungs.tsv"};
    memory_pool *pool = all->study->pool;
    ladder_tables job = {.all = all, .pool = pool};
    text_buffer texts[] = {{.pool = pool}, {.pool = pool}, {.pool = pool}, {.pool = pool}};
    size_t most = 0, fewest = SIZE_MAX;
    for (const validated_person *own = all->people; own < all->people + all->study->agents; own++)
        for (size_t unit = 0; unit < own->units; unit++)
            APPEND(job.units, pool, own->sums + unit * all->signals.count * SUMS_OF_SIGNAL);
    ALLOCATE(job.picked, pool, job.units.count);
    TRY(find_spans(&job, error));
    TRY(judge_all(&job, error));
    for (size_t i = 0; i < job.spans.count; i++) {
        most = larger(most, count_held_out(&job, &job.spans.items[i]));
        fewest = smaller(fewest, count_held_out(&job, &job.spans.items[i]));
    }
    if (most < 2)
        return REFUSE(error, "nothing can be tested: the signals or the model's sources do not "
                             "vary beyond the onsets, or there are too few rows");
    write_ladder(&job, &texts[0]);
    TRY(write_averages(&job, &texts[1], error));
    TRY(write_clusters(&job, &texts[2], error));
    APPEND(*findings, pool,
           pool_format(pool,
                       "What each source adds in %s%zu held-out %s, at p < 0.05 after correction:",
                       fewest < most ? pool_format(pool, "%zu to ", fewest) : "", most,
                       all->by_run ? "runs" : "people"));
    text_add(&texts[3], "signal\tadded\trung\tsign\n");
    for (size_t i = 0; i < job.spans.count; i++)
        TRY(write_rungs(&job, &job.spans.items[i], fewest < most, &texts[3], findings, error));
    if (job.spans.count > 12)
        APPEND(*findings, pool, "The other signals are in rungs.tsv.");
    APPEND(*findings, pool,
           pool_format(pool, "The rival models learn at %s.", rival_rates_text(all)));
    if (all->by_run)
        APPEND(*findings, pool,
               "With so few people, runs were held out, so this speaks of these people and not of "
               "others.");
    if (most < 12)
        APPEND(
            *findings, pool,
            pool_format(
                pool,
                "With %zu, no p can be much under %s before correction, so a failure says little.",
                most, format_number(pool, pow(2, 1 - (double)most), 2)));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (texts[i].length)
            TRY(folder_add(folder, files[i], &texts[i], error));
    return EVOKE_OK;
}
