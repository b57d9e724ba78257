/* Comparing each pair of groups, and each pair of conditions within a group. */
#include "base/numbers.h"
#include "pipeline/study/analysis.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *measure;
    size_t a, b;
    evoke_effect effect;
} comparison;

typedef struct {
    const study *whole;
    const group_results *results;
    name_list *findings;
    text_buffer differences, clusters;
    size_t significant;
} comparer;

static const char *group_name(const comparer *job, size_t group)
{
    return job->whole->groups.items[group].name;
}

static void add_pair(const comparer *job, text_buffer *text, const char *measure, size_t a,
                     size_t b)
{
    text_cell(text, measure);
    text_cell(text, group_name(job, a));
    text_cell(text, group_name(job, b));
}

static const char *describe(memory_pool *pool, int width, const char *measure, const char *a,
                            const char *b, const evoke_effect *effect, double p)
{
    text_buffer line = {.pool = pool};
    text_add(&line, "  %-*s %s %s, %s %s", width, measure, a, text_figure(pool, effect->a.mean, 4),
             b, text_figure(pool, effect->b.mean, 4));
    if (isfinite(effect->d) && isfinite(p))
        text_add(&line, ":  d = %s (%s to %s), %s", text_figure(pool, effect->d, 2),
                 text_figure(pool, effect->d_low, 2), text_figure(pool, effect->d_high, 2),
                 text_p_value(pool, p));
    return text_string(&line);
}

static evoke_status compare_measures(comparer *job, text_buffer *text, evoke_error *error)
{
    enum { MOST_LINES = 12 };
    const study *whole = job->whole;
    memory_pool *pool = whole->pool;
    LIST(comparison) rows = {0};
    number_list holm = {0}, values[MOST_GROUPS];
    name_list measures;
    TRY(results_measure_names(whole, job->results, &measures, error));
    size_t width = 8;
    for (size_t m = 0; m < smaller(measures.count, MOST_LINES); m++)
        width = larger(width, strlen(measures.items[m]));
    if (whole->groups.count == 1 && measures.count)
        APPEND(*job->findings, pool, "Means:");
    for (size_t m = 0; m < measures.count; m++) {
        for (size_t g = 0; g < whole->groups.count; g++)
            TRY(results_measure(pool, &job->results[g], whole->groups.items[g].agents,
                                measures.items[m], &values[g], error));
        for (size_t a = 0; a < whole->groups.count; a++)
            for (size_t b = a + 1; b < whole->groups.count; b++) {
                if (!values[a].count || !values[b].count)
                    continue;
                APPEND(rows, pool,
                       (comparison){measures.items[m], a, b,
                                    evoke_effect_between(values[a].items, values[a].count,
                                                         values[b].items, values[b].count)});
                APPEND(holm, pool, rows.items[rows.count - 1].effect.p);
            }
        if (whole->groups.count == 1 && values->count && m < MOST_LINES)
            APPEND(*job->findings, pool,
                   pool_format(
                       pool, "  %-*s %s", (int)width, measures.items[m],
                       text_figure(pool, evoke_summarise(values->items, values->count).mean, 4)));
    }
    TRY(evoke_holm(holm.items, holm.count, holm.items, error));
    text_add(text, "measure\tgroup_a\tgroup_b\tmean_a\tmean_b\td\td_low\td_high\tp\tp_"
                   "holm\tt\tdf\tn_a\tn_b\n");
    if (rows.count)
        APPEND(*job->findings, pool,
               "Means, with Cohen's d, its 95% interval, and p after Holm's correction:");
    for (size_t i = 0; i < rows.count; i++) {
        const comparison *row = &rows.items[i];
        const evoke_effect *effect = &row->effect;
        add_pair(job, text, row->measure, row->a, row->b);
        const double numbers[] = {effect->a.mean,      effect->b.mean,     effect->d,
                                  effect->d_low,       effect->d_high,     effect->p,
                                  holm.items[i],       effect->t,          effect->df,
                                  (double)effect->a.n, (double)effect->b.n};
        text_end_with(text, numbers, COUNT_OF(numbers));
        if (i < MOST_LINES)
            APPEND(*job->findings, pool,
                   describe(pool, (int)width, row->measure, group_name(job, row->a),
                            group_name(job, row->b), effect, holm.items[i]));
    }
    if (rows.count > MOST_LINES)
        APPEND(*job->findings, pool,
               pool_format(pool, "  and %zu more in comparison.tsv", rows.count - MOST_LINES));
    return EVOKE_OK;
}

/* How many points, from the first, are finite in every agent. */
static size_t finite_points(const course *all, size_t agents)
{
    size_t points = all->count;
    for (size_t i = 0; i < agents * all->count; i++)
        if (!isfinite(all->values[i]))
            points = smaller(points, i % all->count);
    return points;
}

static evoke_status compare_course(memory_pool *scratch, comparer *job, const char *name, size_t a,
                                   size_t b, evoke_error *error)
{
    const study *whole = job->whole;
    const size_t agents[] = {whole->groups.items[a].agents, whole->groups.items[b].agents};
    course first, second;
    TRY(results_course(scratch, &job->results[a], agents[0], name, &first, error));
    TRY(results_course(scratch, &job->results[b], agents[1], name, &second, error));
    const size_t points =
        smaller(finite_points(&first, agents[0]), finite_points(&second, agents[1]));
    if (points == 0 || agents[0] < 2 || agents[1] < 2)
        return EVOKE_OK;
    evoke_point_test *tests;
    evoke_cluster *clusters;
    size_t count = 0;
    ALLOCATE(tests, scratch, points);
    ALLOCATE(clusters, scratch, points);
    const evoke_cluster_settings settings = {larger(whole->permutations, 1), whole->seed,
                                             whole->job->isa};
    TRY(evoke_cluster_test(&(evoke_courses){first.values, agents[0], first.count},
                           &(evoke_courses){second.values, agents[1], second.count}, points,
                           &settings, tests, clusters, &count, error));
    for (size_t i = 0; i < points; i++) {
        add_pair(job, &job->differences, name, a, b);
        text_end_with(&job->differences,
                      (double[]){first.first + (double)i * first.step, tests[i].difference,
                                 tests[i].low, tests[i].high, tests[i].p},
                      5);
    }
    for (size_t i = 0; whole->permutations && i < count; i++) {
        const double from = first.first + (double)clusters[i].first * first.step,
                     to = first.first + (double)clusters[i].last * first.step;
        add_pair(job, &job->clusters, name, a, b);
        text_end_with(&job->clusters, (double[]){from, to, clusters[i].mass, clusters[i].p}, 4);
        job->significant += clusters[i].p < 0.05;
    }
    return listener_progress(whole->job->listener, 1, error);
}

static evoke_status compare_courses(comparer *job, evoke_error *error)
{
    const study *whole = job->whole;
    text_add(&job->differences, "measure\tgroup_a\tgroup_b\tx\tdifference\tlow\thigh\tp\n");
    text_add(&job->clusters, "measure\tgroup_a\tgroup_b\tfrom\tto\tmass\tp\n");
    for (size_t a = 0; a < whole->groups.count; a++)
        for (size_t b = a + 1; b < whole->groups.count; b++)
            for (size_t i = 0; i < job->results[a].agents->courses.count; i++) {
                const course *own = &job->results[a].agents->courses.items[i];
                memory_pool scratch = {0};
                const evoke_status status =
                    own->tested ? compare_course(&scratch, job, own->name, a, b, error) : EVOKE_OK;
                pool_free(&scratch);
                TRY(status);
            }
    if (job->significant)
        APPEND(
            *job->findings, whole->pool,
            pool_format(whole->pool,
                        "Time courses differ in %zu span%s (cluster p < 0.05; see clusters.tsv).",
                        job->significant, job->significant == 1 ? "" : "s"));
    return EVOKE_OK;
}

/* The amplitude in the first condition against that in another, within agents that met both. */
static evoke_status contrast(comparer *job, size_t g, size_t region, size_t other,
                             text_buffer *text, evoke_error *error)
{
    const study *whole = job->whole;
    memory_pool *pool = whole->pool;
    const char *const conditions[] = {whole->conditions.items[0], whole->conditions.items[other]},
                      *names[2];
    number_list paired[2] = {{0}};
    for (size_t k = 0; k < 2; k++)
        names[k] = study_regional(pool, whole, pool_format(pool, "rms_%s", conditions[k]), region);
    for (size_t i = 0; i < whole->groups.items[g].agents; i++) {
        const double values[] = {summary_measure(&job->results[g].agents[i], names[0]),
                                 summary_measure(&job->results[g].agents[i], names[1])};
        for (size_t k = 0; k < 2 && isfinite(values[0] + values[1]); k++)
            APPEND(paired[k], pool, values[k]);
    }
    if (paired->count == 0 && region == 0)
        APPEND(*job->findings, pool,
               pool_format(pool, "  in %s, nobody met both %s and %s; check the conditions",
                           group_name(job, g), conditions[0], conditions[1]));
    if (paired->count == 0)
        return EVOKE_OK;
    const evoke_effect effect =
        evoke_effect_paired(paired[0].items, paired[1].items, paired->count);
    const char *measure = study_regional(pool, whole, "rms", region);
    const char *const cells[] = {measure, group_name(job, g), conditions[0], conditions[1]};
    for (size_t k = 0; k < COUNT_OF(cells); k++)
        text_cell(text, cells[k]);
    text_end_with(text,
                  (double[]){effect.a.mean, effect.b.mean, effect.d, effect.d_low, effect.d_high,
                             effect.p, (double)paired->count},
                  7);
    if (region == 0 && other == 1)
        APPEND(*job->findings, pool,
               describe(pool, 0, pool_format(pool, "%s in %s:", measure, group_name(job, g)),
                        conditions[0], conditions[1], &effect, effect.p));
    return EVOKE_OK;
}

evoke_status study_compare(const study *whole, const group_results *results,
                           const result_folder *folder, name_list *findings, evoke_error *error)
{
    comparer job = {whole, results, findings, {.pool = whole->pool}, {.pool = whole->pool}, 0};
    text_buffer measures = {.pool = whole->pool}, contrasts = {.pool = whole->pool};
    TRY(compare_measures(&job, &measures, error));
    TRY(compare_courses(&job, error));
    TRY(analysis_report(whole, results, folder, findings, error));
    TRY(folder_add(folder, "comparison.tsv", &measures, error));
    TRY(folder_add(folder, "differences.tsv", &job.differences, error));
    TRY(folder_add(folder, "clusters.tsv", &job.clusters, error));
    if (whole->conditions.count < 2 || !whole->has_lfp)
        return EVOKE_OK;
    APPEND(*findings, whole->pool, "Conditions, paired within agents (contrasts.tsv):");
    text_add(&contrasts,
             "measure\tgroup\tcondition_a\tcondition_b\tmean_a\tmean_b\td\td_low\td_high\tp\tn\n");
    for (size_t g = 0; g < whole->groups.count; g++)
        for (size_t region = 0; region < whole->regions.count; region++)
            for (size_t other = 1; other < whole->conditions.count; other++)
                TRY(contrast(&job, g, region, other, &contrasts, error));
    return folder_add(folder, "contrasts.tsv", &contrasts, error);
}
