/* Comparing each pair of groups, and each pair of conditions within a group. */
#include "base/numbers.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *measure;
    size_t a, b;
    evoke_effect effect;
} comparison;

typedef struct {
    const struct study *study;
    const group_results *results;
    name_list *findings;
    text_buffer differences, clusters;
    size_t pairs, significant; /* of groups; and clusters, after correction */
} comparer;

static const char *group_name(const comparer *job, size_t group)
{
    return job->study->groups.items[group].name;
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
    text_add(&line, "  %-*s %s %s, %s %s", width, measure, a,
             format_number(pool, effect->a.mean, 4), b, format_number(pool, effect->b.mean, 4));
    if (isfinite(evoke_effect_relative(effect)))
        text_add(&line, " (%s%s%%)", effect->difference > 0 ? "+" : "",
                 format_number(pool, 100 * evoke_effect_relative(effect), 2));
    if (isfinite(effect->d) && isfinite(p))
        text_add(&line, ":  d = %s (%s to %s), %s", format_number(pool, effect->d, 2),
                 format_number(pool, effect->d_low, 2), format_number(pool, effect->d_high, 2),
                 format_p_value(pool, p));
    return text_string(&line);
}

static evoke_status compare_measures(comparer *job, text_buffer *text, evoke_error *error)
{
    enum { MOST_LINES = 12 };
    const struct study *study = job->study;
    memory_pool *pool = study->pool;
    LIST(comparison) rows = {0};
    number_list holm = {0}, values;
    size_t paired = 0;
    name_list measures;
    TRY(results_measure_names(study, job->results, &measures, error));
    size_t width = 8;
    for (size_t m = 0; m < smaller(measures.count, MOST_LINES); m++)
        width = larger(width, strlen(measures.items[m]));
    if (study->groups.count == 1 && measures.count)
        APPEND(*job->findings, pool, "Means:");
    for (size_t m = 0; m < measures.count; m++) {
        for (size_t a = 0; a < study->groups.count; a++)
            for (size_t b = a + 1; b < study->groups.count; b++) {
                comparison row = {.measure = measures.items[m], .a = a, .b = b};
                TRY(results_effect(study, job->results, a, b, row.measure, &row.effect, error));
                if (!row.effect.a.n || !row.effect.b.n)
                    continue;
                APPEND(rows, pool, row);
                APPEND(holm, pool, row.effect.p);
                paired += study_pairs(study, a, b);
            }
        if (study->groups.count > 1 || m >= MOST_LINES)
            continue;
        TRY(results_measure(pool, job->results, study->agents, measures.items[m], &values, error));
        if (values.count)
            APPEND(*job->findings, pool,
                   pool_format(
                       pool, "  %-*s %s", (int)width, measures.items[m],
                       format_number(pool, evoke_summarise(values.items, values.count).mean, 4)));
    }
    TRY(evoke_holm(holm.items, holm.count, holm.items, error));
    text_cells(text, "measure group_a group_b mean_a mean_b d d_low d_high p p_holm t df n_a n_b "
                     "relative_difference paired");
    text_end_row(text);
    if (rows.count)
        APPEND(*job->findings, pool,
               pool_format(
                   pool,
                   "Means and their relative difference, Cohen's d%s with its 95%% interval, and p "
                   "after Holm's correction:",
                   paired ? " (of pairs, where draws are shared)" : ""));
    for (size_t i = 0; i < rows.count; i++) {
        const comparison *row = &rows.items[i];
        const evoke_effect *effect = &row->effect;
        add_pair(job, text, row->measure, row->a, row->b);
        const double numbers[] = {
            effect->a.mean,      effect->b.mean,      effect->d,
            effect->d_low,       effect->d_high,      effect->p,
            holm.items[i],       effect->t,           effect->df,
            (double)effect->a.n, (double)effect->b.n, evoke_effect_relative(effect)};
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            text_rounded(text, numbers[k]);
        text_cell(text, study_pairs(study, row->a, row->b) ? "true" : "false");
        text_end_row(text);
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

typedef struct {
    const char *measure;
    double from, to, mass, p;
} found_cluster;

/* The tests of all the courses of two groups. */
typedef struct {
    size_t a, b;
    evoke_cluster_family family;
    LIST(found_cluster) clusters;
} course_tests;

static evoke_status compare_course(memory_pool *scratch, comparer *job, course_tests *pair,
                                   const char *name, evoke_error *error)
{
    const struct study *study = job->study;
    const size_t a = pair->a, b = pair->b;
    const bool paired = study_pairs(study, a, b);
    size_t agents[] = {study->groups.items[a].agents, study->groups.items[b].agents};
    if (paired)
        agents[0] = agents[1] = smaller(agents[0], agents[1]);
    time_course first, second;
    TRY(results_course(scratch, &job->results[a], agents[0], name, &first, error));
    TRY(results_course(scratch, &job->results[b], agents[1], name, &second, error));
    const size_t points = smaller(first.count, second.count);
    if (points == 0 || agents[0] < 2 || agents[1] < 2)
        return EVOKE_OK;
    evoke_point_test *tests;
    evoke_cluster *clusters;
    size_t count = 0;
    ALLOCATE(tests, scratch, points);
    ALLOCATE(clusters, scratch, points);
    const evoke_cluster_settings settings = {larger(study->permutations, 1), study->seed,
                                             study->job->isa, paired, &pair->family};
    TRY(evoke_cluster_test(&(evoke_courses){first.values, agents[0], first.count},
                           &(evoke_courses){second.values, agents[1], second.count}, points,
                           &settings, tests, clusters, &count, error));
    for (size_t i = 0; i < points; i++) {
        if (isnan(tests[i].p))
            continue;
        add_pair(job, &job->differences, name, a, b);
        text_end_with(&job->differences,
                      (double[]){first.first + (double)i * first.step, tests[i].difference,
                                 tests[i].low, tests[i].high, tests[i].p},
                      5);
    }
    for (size_t i = 0; study->permutations && i < count; i++)
        APPEND(pair->clusters, study->pool,
               (found_cluster){name, first.first + (double)clusters[i].first * first.step,
                               first.first + (double)clusters[i].last * first.step,
                               clusters[i].mass, clusters[i].p});
    return listener_progress(study->job->listener, 1, error);
}

/* p is corrected over the courses by permutation, and over pairs of groups by Bonferroni's rule. */
static evoke_status compare_groups(comparer *job, course_tests *pair, evoke_error *error)
{
    const struct study *study = job->study;
    time_course_list courses;
    TRY(results_courses(study->pool, &job->results[pair->a], study->groups.items[pair->a].agents,
                        &courses, error));
    for (size_t i = 0; i < courses.count; i++) {
        memory_pool scratch = {0};
        const evoke_status status =
            courses.items[i].tested
                ? compare_course(&scratch, job, pair, courses.items[i].name, error)
                : EVOKE_OK;
        pool_free(&scratch);
        TRY(status);
    }
    for (size_t i = 0; i < pair->clusters.count; i++) {
        const found_cluster *found = &pair->clusters.items[i];
        const double corrected =
            fmin((double)job->pairs * evoke_cluster_family_p(&pair->family, found->p), 1);
        add_pair(job, &job->clusters, found->measure, pair->a, pair->b);
        text_end_with(&job->clusters,
                      (double[]){found->from, found->to, found->mass, found->p, corrected}, 5);
        job->significant += corrected < 0.05;
    }
    return EVOKE_OK;
}

static evoke_status compare_courses(comparer *job, evoke_error *error)
{
    const struct study *study = job->study;
    double *least_p;
    ALLOCATE(least_p, study->pool, study->permutations + 2);
    text_add(&job->differences, "measure\tgroup_a\tgroup_b\tx\tdifference\tlow\thigh\tp\n");
    text_add(&job->clusters, "measure\tgroup_a\tgroup_b\tfrom\tto\tmass\tp\tp_corrected\n");
    job->pairs = study->groups.count * (study->groups.count - 1) / 2;
    for (size_t a = 0; !study->shrunk_towards && a < study->groups.count; a++)
        for (size_t b = a + 1; b < study->groups.count; b++)
            TRY(compare_groups(job, &(course_tests){.a = a, .b = b, .family.least_p = least_p},
                               error));
    if (job->significant)
        APPEND(*job->findings, study->pool,
               pool_format(study->pool,
                           "Time courses differ in %zu span%s (p < 0.05, corrected over all "
                           "courses; see clusters.tsv).",
                           job->significant, job->significant == 1 ? "" : "s"));
    return EVOKE_OK;
}

typedef struct {
    size_t group, region, other;
    evoke_effect effect;
} contrast;

/* The amplitude in the first condition against that in another, within agents that met both. */
static evoke_status test_contrast(const comparer *job, contrast *made, evoke_error *error)
{
    const struct study *study = job->study;
    memory_pool *pool = study->pool;
    const participant_summary *agents = job->results[made->group].agents;
    const char *names[2];
    number_list paired[2] = {{0}};
    for (size_t k = 0; k < 2; k++)
        names[k] = study_regional(
            pool, study, pool_format(pool, "rms_%s", study->conditions.items[k * made->other]),
            made->region);
    for (size_t i = 0; i < study->groups.items[made->group].agents; i++) {
        const double values[] = {summary_measure(&agents[i], names[0]),
                                 summary_measure(&agents[i], names[1])};
        for (size_t k = 0; k < 2 && isfinite(values[0] + values[1]); k++)
            APPEND(paired[k], pool, values[k]);
    }
    made->effect = evoke_effect_paired(paired[0].items, paired[1].items, paired->count);
    return EVOKE_OK;
}

static evoke_status report_contrast(comparer *job, const contrast *made, double holm,
                                    text_buffer *text, evoke_error *error)
{
    memory_pool *pool = job->study->pool;
    const evoke_effect *effect = &made->effect;
    const char *measure = study_regional(pool, job->study, "rms", made->region),
               *group = group_name(job, made->group), *first = job->study->conditions.items[0],
               *other = job->study->conditions.items[made->other];
    if (effect->a.n == 0 && made->region == 0)
        APPEND(*job->findings, pool,
               pool_format(pool, "  in %s, nobody met both %s and %s; check the conditions", group,
                           first, other));
    if (effect->a.n == 0)
        return EVOKE_OK;
    const char *const cells[] = {measure, group, first, other};
    for (size_t k = 0; k < COUNT_OF(cells); k++)
        text_cell(text, cells[k]);
    const double numbers[] = {effect->a.mean,      effect->b.mean, effect->d,
                              effect->d_low,       effect->d_high, effect->p,
                              (double)effect->a.n, holm,           evoke_effect_relative(effect)};
    text_end_with(text, numbers, COUNT_OF(numbers));
    if (made->region == 0 && made->other == 1)
        APPEND(*job->findings, pool,
               describe(pool, 0, pool_format(pool, "%s in %s:", measure, group), first, other,
                        effect, holm));
    return EVOKE_OK;
}

static evoke_status compare_conditions(comparer *job, text_buffer *text, evoke_error *error)
{
    const struct study *study = job->study;
    LIST(contrast) rows = {0};
    number_list holm = {0};
    for (size_t g = 0; g < study->groups.count; g++)
        for (size_t region = 0; region < study->regions.count; region++)
            for (size_t other = 1; other < study->conditions.count; other++) {
                contrast made = {.group = g, .region = region, .other = other};
                TRY(test_contrast(job, &made, error));
                APPEND(rows, study->pool, made);
                APPEND(holm, study->pool, made.effect.p);
            }
    TRY(evoke_holm(holm.items, holm.count, holm.items, error));
    APPEND(*job->findings, study->pool,
           "Conditions, paired within agents, with p after Holm's correction (contrasts.tsv):");
    text_cells(text, "measure group condition_a condition_b mean_a mean_b d d_low d_high p n "
                     "p_holm relative_difference");
    text_end_row(text);
    for (size_t i = 0; i < rows.count; i++)
        TRY(report_contrast(job, &rows.items[i], holm.items[i], text, error));
    return EVOKE_OK;
}

evoke_status study_compare(const struct study *study, const group_results *results,
                           const result_folder *folder, name_list *findings, evoke_error *error)
{
    comparer job = {study, results, findings, {.pool = study->pool}, {.pool = study->pool}, 0, 0};
    text_buffer measures = {.pool = study->pool}, contrasts = {.pool = study->pool};
    TRY(compare_measures(&job, &measures, error));
    TRY(compare_courses(&job, error));
    TRY(analysis_report(study, results, folder, findings, error));
    TRY(folder_add(folder, "comparison.tsv", &measures, error));
    TRY(folder_add(folder, "differences.tsv", &job.differences, error));
    TRY(folder_add(folder, "clusters.tsv", &job.clusters, error));
    if (study->conditions.count < 2 || !study->has_lfp || study_of_rules(study))
        return EVOKE_OK;
    TRY(compare_conditions(&job, &contrasts, error));
    return folder_add(folder, "contrasts.tsv", &contrasts, error);
}
