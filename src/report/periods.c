/* The tables of periods, and their ANOVA. */
#include "report/report.h"

#include <math.h>

static evoke_status write_means(const struct study *study, const group_results *results, size_t g,
                                const course_periods *of, text_buffer *text, evoke_error *error)
{
    const study_group *group = &study->groups.items[g];
    for (const study_period *period = of->periods; period < of->periods + of->count; period++) {
        number_list values, changes;
        TRY(results_measure(study->pool, &results[g], group->agents, period->measure, &values,
                            error));
        TRY(results_measure(study->pool, &results[g], group->agents, period->change, &changes,
                            error));
        if (values.count < group->agents && group->infers)
            listener_notice(
                study->job->listener,
                "In group '%s', %zu of %zu lack some of period '%s' of %s, and are left out of it.",
                group->name, group->agents - values.count, group->agents, period->name,
                of->written->key);
        const evoke_summary own = evoke_summarise(values.items, values.count);
        const evoke_effect change = evoke_effect_paired(changes.items, NULL, changes.count);
        text_cell(text, of->written->key);
        text_cell(text, group->name);
        text_cell(text, period->name);
        text_end_with(text,
                      (double[]){period->range[0], period->range[1], own.mean, own.sem,
                                 (double)own.n, change.a.mean, change.low, change.high, change.p},
                      9);
    }
    return EVOKE_OK;
}

static bool has_periods(const participant_summary *agent, const course_periods *of)
{
    double sum = 0;
    for (size_t i = 0; i < of->count; i++)
        sum += summary_measure(agent, of->periods[i].measure);
    return isfinite(sum);
}

/* The groups in which at least two agents have every period. */
static size_t groups_with_periods(const struct study *study, const group_results *results,
                                  const course_periods *of, size_t *chosen)
{
    size_t count = 0;
    for (size_t g = 0; g < study->groups.count; g++) {
        size_t complete = 0;
        for (size_t agent = 0; agent < study->groups.items[g].agents; agent++)
            complete += has_periods(&results[g].agents[agent], of);
        if (complete >= 2)
            chosen[count++] = g;
    }
    return count;
}

/* The agents of group g who have every period, as do their partners in each of the other groups. */
static evoke_status complete_agents(const struct study *study, const group_results *results,
                                    size_t g, const size_t *others, size_t other_count,
                                    const course_periods *of, evoke_courses *complete,
                                    evoke_error *error)
{
    double *values;
    ALLOCATE(values, study->pool, study->groups.items[g].agents * of->count);
    *complete = (evoke_courses){.values = values};
    for (size_t agent = 0; agent < study->groups.items[g].agents; agent++) {
        bool whole_set = has_periods(&results[g].agents[agent], of);
        for (size_t k = 0; k < other_count; k++)
            whole_set = whole_set && agent < study->groups.items[others[k]].agents &&
                        has_periods(&results[others[k]].agents[agent], of);
        for (size_t i = 0; whole_set && i < of->count; i++)
            *values++ = summary_measure(&results[g].agents[agent], of->periods[i].measure);
        complete->agents += whole_set;
    }
    return EVOKE_OK;
}

static evoke_status write_anova(const struct study *study, const group_results *results,
                                const course_periods *of, text_buffer *text, name_list *findings,
                                evoke_error *error)
{
    static const char *const names[] = {"group", "period", "interaction"};
    memory_pool *pool = study->pool;
    evoke_courses groups[MOST_GROUPS];
    size_t chosen[MOST_GROUPS], sharing = 0;
    const size_t count = groups_with_periods(study, results, of, chosen);
    for (size_t i = 0; i < count; i++)
        sharing += study_pairs(study, chosen[i], chosen[i]);
    const bool paired = sharing > 1;
    if (count < 2 || of->count < 2)
        return EVOKE_OK;
    if (paired && sharing < count) {
        APPEND(*findings, pool,
               pool_format(pool,
                           "There is no ANOVA of %s, since only some groups are paired; set "
                           "shared_draws to false for one.",
                           of->written->key));
        return EVOKE_OK;
    }
    for (size_t i = 0; i < count; i++)
        TRY(complete_agents(study, results, chosen[i], chosen, paired ? count : 0, of, &groups[i],
                            error));
    if (groups->agents < 2)
        return EVOKE_OK;
    evoke_anova anova;
    text_buffer line = {.pool = pool};
    TRY((paired ? evoke_anova_paired : evoke_anova_mixed)(groups, count, of->count, &anova, error));
    const evoke_anova_term terms[] = {anova.group, anova.period, anova.interaction};
    text_add(&line, "%s ANOVA of %s (anova.tsv):", paired ? "Repeated-measures" : "Mixed",
             of->written->key);
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        text_cell(text, of->written->key);
        text_cell(text, names[i]);
        text_end_with(text,
                      (double[]){terms[i].F, terms[i].df_effect, terms[i].df_error, terms[i].p,
                                 terms[i].p_corrected, anova.epsilon, terms[i].partial_eta_squared},
                      7);
        text_add(&line, "%s %s %s", i ? "," : "", names[i],
                 format_p_value(pool, terms[i].p_corrected));
    }
    APPEND(*findings, pool, text_string(&line));
    return EVOKE_OK;
}

evoke_status periods_report(const struct study *study, const group_results *results,
                            const result_folder *folder, name_list *findings, evoke_error *error)
{
    text_buffer means = {.pool = study->pool}, anova = {.pool = study->pool};
    if (study->periods.count == 0)
        return EVOKE_OK;
    text_cells(&means,
               "measure group period from to mean sem n change change_low change_high change_p");
    text_cells(&anova,
               "measure term F df_effect df_error p p_corrected epsilon partial_eta_squared");
    text_end_row(&means);
    text_end_row(&anova);
    for (size_t c = 0; c < study->periods.count; c++) {
        for (size_t g = 0; g < study->groups.count; g++)
            TRY(write_means(study, results, g, &study->periods.items[c], &means, error));
        TRY(write_anova(study, results, &study->periods.items[c], &anova, findings, error));
    }
    TRY(folder_add(folder, "periods.tsv", &means, error));
    return folder_add(folder, "anova.tsv", &anova, error);
}
