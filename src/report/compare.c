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
    comparison *items;
    size_t count, capacity;
    size_t planned; /* rows of planned measures, which come first in the list of measures */
} comparison_list;

enum { MOST_LINES = 12 };

typedef struct {
    const struct study *study;
    const group_results *results;
    name_list *findings;
    text_buffer differences, clusters;
    size_t pairs, significant; /* of groups; and clusters, after correction */
    name_list told;            /* the measures of the summary */
    int width;                 /* of their names */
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

/* One side of a comparison: a group or a condition, and how many agents could have had a value. */
typedef struct {
    const char *name;
    size_t agents;
} compared_side;

static compared_side side_of(const comparer *job, size_t group)
{
    return (compared_side){group_name(job, group), job->study->groups.items[group].agents};
}

static const char *describe_mean(memory_pool *pool, evoke_summary summary, size_t agents,
                                 bool counted)
{
    const char *mean = format_number(pool, summary.mean, 4);
    return counted ? pool_format(pool, "%s (n = %zu of %zu)", mean, summary.n, agents) : mean;
}

static const char *describe_relation(memory_pool *pool, const evoke_effect *effect)
{
    const double relative = evoke_effect_relative(effect);
    const char *direction = effect->difference > 0 ? "above" : "below";
    if (relative == 0 || effect->difference == 0)
        return "the same as";
    const bool same_sign = effect->a.mean * effect->b.mean >= 0; /* or a percentage misleads */
    return isfinite(relative) && same_sign
               ? pool_format(pool, "%s%% %s", format_number(pool, 100 * fabs(relative), 2),
                             direction)
               : direction;
}

static const char *describe(memory_pool *pool, int width, const char *measure, compared_side a,
                            compared_side b, const evoke_effect *effect, double p)
{
    text_buffer line = {.pool = pool};
    const bool counted = effect->a.n < a.agents || effect->b.n < b.agents;
    text_add(&line, "  %-*s %s %s, %s %s %s", width, measure, a.name,
             describe_mean(pool, effect->a, a.agents, counted), describe_relation(pool, effect),
             b.name, describe_mean(pool, effect->b, b.agents, counted));
    if (isfinite(effect->d) && isfinite(p))
        text_add(&line, ":  d = %s (%s to %s), %s", format_number(pool, effect->d, 2),
                 format_number(pool, effect->d_low, 2), format_number(pool, effect->d_high, 2),
                 format_p_value(pool, p));
    else if (counted && smaller(effect->a.n, effect->b.n) < 2)
        text_add(&line, ":  too few to test");
    return text_string(&line);
}

static bool is_planned(const struct study *study, const char *measure)
{
    for (size_t i = 0; i < study->circuit.measures.count; i++)
        if (strcmp(measure, study->circuit.measures.items[i].name) == 0)
            return true;
    return false;
}

/* The LFP's amplitudes and BOLD come unasked, so beside planned measures they stay in the tables.
 */
static bool is_told(const struct study *study, const char *measure)
{
    if (study->circuit.measures.count == 0 || is_planned(study, measure))
        return true;
    for (size_t c = 0; c < study->periods.count; c++)
        for (size_t i = 0; i < study->periods.items[c].count; i++) {
            const study_period *period = &study->periods.items[c].periods[i];
            if (strcmp(measure, period->measure) == 0 || strcmp(measure, period->change) == 0)
                return true;
        }
    return strncmp(measure, "rms", 3) != 0 && strncmp(measure, "bold", 4) != 0;
}

/* The measures that the summary has room for, and the width of their names. */
static evoke_status choose_told(comparer *job, const name_list *measures, evoke_error *error)
{
    job->width = 8;
    for (size_t m = 0; m < measures->count && job->told.count < MOST_LINES; m++)
        if (is_told(job->study, measures->items[m])) {
            APPEND(job->told, job->study->pool, measures->items[m]);
            job->width = (int)larger((size_t)job->width, strlen(measures->items[m]));
        }
    return EVOKE_OK;
}

static evoke_status tell_means(comparer *job, evoke_error *error)
{
    const struct study *study = job->study;
    memory_pool *pool = study->pool;
    if (job->told.count)
        APPEND(*job->findings, pool, "Means:");
    for (size_t m = 0; m < job->told.count; m++) {
        number_list values;
        TRY(results_measure(pool, job->results, study->agents, job->told.items[m], &values, error));
        if (values.count)
            APPEND(*job->findings, pool,
                   pool_format(pool, "  %-*s %s", job->width, job->told.items[m],
                               describe_mean(pool, evoke_summarise(values.items, values.count),
                                             study->agents, values.count < study->agents)));
    }
    return EVOKE_OK;
}

static evoke_status tell_missing(comparer *job, evoke_error *error)
{
    const struct study *study = job->study;
    for (size_t m = 0; m < study->circuit.measures.count; m++)
        for (size_t g = 0; g < study->groups.count; g++) {
            const char *measure = study->circuit.measures.items[m].name;
            number_list values;
            TRY(results_measure(study->pool, &job->results[g], study->groups.items[g].agents,
                                measure, &values, error));
            if (values.count == 0)
                APPEND(*job->findings, study->pool,
                       pool_format(study->pool, "Nobody in %s has a value of %s.",
                                   group_name(job, g), measure));
        }
    return EVOKE_OK;
}

static evoke_status tell_comparisons(comparer *job, const comparison_list *rows, const double *holm,
                                     evoke_error *error)
{
    const struct study *study = job->study;
    memory_pool *pool = study->pool;
    size_t lines = 0;
    bool paired = false;
    for (size_t i = 0; i < rows->count; i++)
        paired |= study_pairs(study, rows->items[i].a, rows->items[i].b);
    if (rows->count)
        APPEND(*job->findings, pool,
               pool_format(
                   pool,
                   "Means%s, Cohen's d%s with its 95%% interval, and p after Holm's correction:",
                   rows->planned ? " of the planned measures" : "",
                   paired ? " (of pairs, where draws are shared)" : ""));
    for (size_t i = 0; i < rows->count && lines < MOST_LINES; i++) {
        const comparison *row = &rows->items[i];
        if (!is_told(study, row->measure))
            continue;
        if (lines && lines == rows->planned)
            APPEND(*job->findings, pool, "Other measures, corrected among themselves:");
        APPEND(*job->findings, pool,
               describe(pool, job->width, row->measure, side_of(job, row->a), side_of(job, row->b),
                        &row->effect, holm[i]));
        lines++;
    }
    if (rows->count > lines)
        APPEND(*job->findings, pool,
               pool_format(pool, "  and %zu more in comparison.tsv", rows->count - lines));
    return EVOKE_OK;
}

static void write_comparisons(const comparer *job, const comparison_list *rows, const double *holm,
                              text_buffer *text)
{
    text_cells(text, "measure group_a group_b mean_a mean_b d d_low d_high p p_holm t df n_a n_b "
                     "relative_difference paired planned");
    text_end_row(text);
    for (size_t i = 0; i < rows->count; i++) {
        const comparison *row = &rows->items[i];
        const evoke_effect *effect = &row->effect;
        add_pair(job, text, row->measure, row->a, row->b);
        const double numbers[] = {effect->a.mean,
                                  effect->b.mean,
                                  effect->d,
                                  effect->d_low,
                                  effect->d_high,
                                  effect->p,
                                  holm[i],
                                  effect->t,
                                  effect->df,
                                  (double)effect->a.n,
                                  (double)effect->b.n,
                                  evoke_effect_relative(effect)};
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            text_rounded(text, numbers[k]);
        text_cell(text, study_pairs(job->study, row->a, row->b) ? "true" : "false");
        text_cell(text, i < rows->planned ? "true" : "false");
        text_end_row(text);
    }
}

/* Planned measures are a family of their own, so their p does not depend on what else is measured.
 */
static evoke_status compare_measures(comparer *job, text_buffer *text, evoke_error *error)
{
    const struct study *study = job->study;
    memory_pool *pool = study->pool;
    comparison_list rows = {0};
    name_list measures;
    double *holm;
    TRY(results_measure_names(study, job->results, &measures, error));
    TRY(choose_told(job, &measures, error));
    for (size_t m = 0; m < measures.count; m++)
        for (size_t a = 0; a < study->groups.count; a++)
            for (size_t b = a + 1; b < study->groups.count; b++) {
                comparison row = {.measure = measures.items[m], .a = a, .b = b};
                TRY(results_effect(study, job->results, a, b, row.measure, &row.effect, error));
                if (!row.effect.a.n || !row.effect.b.n)
                    continue;
                APPEND(rows, pool, row);
                rows.planned += is_planned(study, row.measure);
            }
    ALLOCATE(holm, pool, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++)
        holm[i] = rows.items[i].effect.p;
    TRY(evoke_holm(holm, rows.planned, holm, error));
    TRY(evoke_holm(holm + rows.planned, rows.count - rows.planned, holm + rows.planned, error));
    write_comparisons(job, &rows, holm, text);
    TRY(study->groups.count == 1 ? tell_means(job, error)
                                 : tell_comparisons(job, &rows, holm, error));
    return tell_missing(job, error);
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
    for (size_t i = 0; i < points; i++)
        results_level((agent_values){first.values + i, agents[0], first.count},
                      (agent_values){second.values + i, agents[1], second.count}, paired);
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
static evoke_status compare_groups(memory_pool *pool, comparer *job, size_t a, size_t b,
                                   evoke_error *error)
{
    enum { MOST_KEPT_WORDS = 1 << 19 };
    const struct study *study = job->study;
    const size_t splits = study->permutations + 2,
                 agents = study->groups.items[a].agents + study->groups.items[b].agents,
                 words = splits * ((agents + 63) / 64);
    course_tests *pair = &(course_tests){.a = a, .b = b};
    ALLOCATE(pair->family.least_p, pool, splits);
    if (words <= MOST_KEPT_WORDS && !study_pairs(study, a, b))
        ALLOCATE(pair->family.members, pool, words);
    time_course_list courses;
    TRY(results_courses(study->pool, &job->results[a], study->groups.items[a].agents, &courses,
                        error));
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
        add_pair(job, &job->clusters, found->measure, a, b);
        text_end_with(&job->clusters,
                      (double[]){found->from, found->to, found->mass, found->p, corrected}, 5);
        job->significant += corrected < 0.05;
    }
    return EVOKE_OK;
}

static evoke_status compare_courses(comparer *job, evoke_error *error)
{
    const struct study *study = job->study;
    text_add(&job->differences, "measure\tgroup_a\tgroup_b\tx\tdifference\tlow\thigh\tp\n");
    text_add(&job->clusters, "measure\tgroup_a\tgroup_b\tfrom\tto\tmass\tp\tp_corrected\n");
    job->pairs = study->groups.count * (study->groups.count - 1) / 2;
    for (size_t a = 0; a < study->groups.count; a++)
        for (size_t b = a + 1; b < study->groups.count; b++) {
            memory_pool pool = {0};
            TRY(pool_finish(&pool, compare_groups(&pool, job, a, b, error), error));
        }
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
    TRY(results_pair_up(pool, (const participant_summary *[]){agents, agents}, names,
                        study->groups.items[made->group].agents, paired, error));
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
    const size_t agents = job->study->groups.items[made->group].agents;
    if (made->region == 0 && made->other == 1 && is_told(job->study, measure))
        APPEND(*job->findings, pool,
               describe(pool, 0, pool_format(pool, "%s in %s:", measure, group),
                        (compared_side){first, agents}, (compared_side){other, agents}, effect,
                        holm));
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
    if (is_told(study, "rms"))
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
    comparer job = {.study = study,
                    .results = results,
                    .findings = findings,
                    .differences.pool = study->pool,
                    .clusters.pool = study->pool};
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
