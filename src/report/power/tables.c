/* A plan's tables, and lines to read. */
#include "base/numbers.h"
#include "report/power/report.h"

#include <math.h>
#include <string.h>

typedef struct {
    const power_plan *plan;
    memory_pool *pool;
    name_list *findings;
    int width; /* of the measures' names */
    text_buffer power, needed, reliability;
} plan_tables;

static void add_power(const power_plan *plan, const analysis *how, text_buffer *text)
{
    double sizes[2];
    power_bound_effect(how, sizes);
    for (size_t i = 0; i < plan->participants.count; i++) {
        const double people = plan->participants.items[i];
        text_cell(text, how->measure->name);
        text_end_with(text,
                      (double[]){people, how->length.minutes, how->effect.d,
                                 evoke_test_power(&how->test, how->effect.d, people),
                                 evoke_test_power(&how->test, sizes[0], people),
                                 evoke_test_power(&how->test, sizes[1], people)},
                      6);
    }
}

static evoke_status add_needed(plan_tables *tables, const analysis *how, evoke_error *error)
{
    memory_pool *pool = tables->pool;
    const evoke_pool_effect *effect = &how->effect;
    const number_needed needed = power_needed(how);
    const double others =
        how->test.kind == EVOKE_TWO_GROUPS ? ceil(needed.people * how->test.ratio - 1e-9) : 0;
    text_cell(&tables->needed, how->measure->name);
    text_cell(&tables->needed, how->change ? how->change : "as planned");
    text_end_with(&tables->needed,
                  (double[]){how->length.minutes, effect->d, effect->low, effect->high,
                             needed.people, needed.low, needed.high, (double)how->length.trials,
                             needed.people + others},
                  9);
    text_buffer line = {.pool = pool};
    text_add(
        &line, "  %-*s %s %-25s", tables->width, how->measure->name,
        words_padded(pool, how->change ? how->change : words_length(tables->plan, how->length), 23),
        words_needed(pool, how));
    if (!isnan(effect->d))
        text_add(&line, " %s = %s", tables->plan->score ? "r" : "d",
                 format_number(pool, effect->d, 2));
    if (!isnan(effect->low))
        text_add(&line, " (%s to %s)", format_number(pool, effect->low, 2),
                 format_number(pool, effect->high, 2));
    APPEND(*tables->findings, pool, text_string(&line));
    return EVOKE_OK;
}

/* Spearman and Brown's, which has no meaning below 0. */
static double at_full_length(double r)
{
    return r > 0 ? 2 * r / (1 + r) : r;
}

static evoke_status add_reliability(plan_tables *tables, const analysis *how, evoke_error *error)
{
    static const char *const kinds[] = {"split-half", "test-retest"};
    evoke_correlation found[2];
    text_buffer line = {.pool = tables->pool};
    TRY(power_correlate(tables->plan, how, IN_ODD, IN_EVEN, &found[0], error));
    TRY(power_correlate(tables->plan, how, IN_FIRST, AT_RETEST, &found[1], error));
    found[0] = (evoke_correlation){at_full_length(found[0].r), at_full_length(found[0].low),
                                   at_full_length(found[0].high), NAN};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (isnan(found[i].r))
            continue;
        text_cell(&tables->reliability, how->measure->name);
        text_cell(&tables->reliability, kinds[i]);
        text_end_with(&tables->reliability,
                      (double[]){how->length.minutes, (double)how->length.trials, found[i].r,
                                 found[i].low, found[i].high},
                      5);
        text_add(&line, "%s%s %.2f", line.length ? ", " : "", kinds[i], found[i].r);
    }
    if (line.length && how->length.trials == tables->plan->varied.trials)
        APPEND(*tables->findings, tables->pool,
               pool_format(tables->pool, "  %-*s %s", tables->width, how->measure->name,
                           text_string(&line)));
    return EVOKE_OK;
}

/* The usual three measures always have their columns. */
static evoke_status list_columns(const power_plan *plan, name_list *names, evoke_error *error)
{
    static const char *const usual[] = {"behaviour", "lfp", "bold"};
    for (size_t i = 0; i < (plan->own_measures ? plan->measures.count : COUNT_OF(usual)); i++)
        APPEND(*names, plan->study->pool,
               plan->own_measures ? plan->measures.items[i]->name : usual[i]);
    return EVOKE_OK;
}

/* Every person's numbers under the pipeline's own assumptions. A change within people starts from
 * the visit that shares only their traits with the other. */
static void add_people(const power_plan *plan, const name_list *names, size_t length, size_t group,
                       text_buffer *text)
{
    const pool_column column = group                                    ? IN_SECOND
                               : plan->test.kind == EVOKE_WITHIN_PEOPLE ? AT_RETEST
                                                                        : IN_FIRST;
    const double *columns[MOST_MEASURES + 1] = {0};
    for (size_t m = 0; m < plan->measures.count; m++) {
        const analysis *how = &plan->analyses.items[m * plan->lengths.count + length];
        for (size_t i = 0; i < names->count; i++)
            if (strcmp(names->items[i], how->measure->name) == 0)
                columns[i] = how->values[column];
        columns[names->count] = how->values[IN_SECOND];
    }
    const size_t pairs = power_pairs_of(plan, &plan->analyses.items[length]);
    for (size_t pair = 0; pair < pairs; pair++) {
        text_cell(text, plan->study->groups.items[group].name);
        text_count(text, pair + 1);
        text_number(text, plan->lengths.items[length].minutes);
        for (size_t i = 0; i < names->count + (plan->score != NULL); i++)
            text_rounded(text, columns[i] ? columns[i][pair] : NAN);
        text_end_row(text);
    }
}

static evoke_status write_pool(const power_plan *plan, const result_folder *folder,
                               evoke_error *error)
{
    text_buffer text = {.pool = plan->study->pool};
    name_list names = {0};
    TRY(list_columns(plan, &names, error));
    text_cells(&text, "group agent minutes");
    for (size_t i = 0; i < names.count + (plan->score != NULL); i++)
        text_cell(&text, i < names.count ? names.items[i] : plan->score);
    text_end_row(&text);
    for (size_t length = 0; length < plan->lengths.count; length++)
        for (size_t group = 0; group < (plan->score ? 1 : 2); group++) {
            add_people(plan, &names, length, group, &text);
            TRY(folder_add(folder, "pool.tsv", &text, error));
            text.length = 0;
        }
    return EVOKE_OK;
}

static evoke_status write_calibration(const power_target *target, const result_folder *folder,
                                      evoke_error *error)
{
    text_buffer text = {.pool = folder->pool};
    text_add(&text, "step\t%s\teffect\n", target->by_sensitivity ? "sensitivity_ratio" : "gap");
    for (size_t i = 0; i < target->steps.count; i++) {
        const calibration_step *step = &target->steps.items[i];
        text_count(&text, i + 1);
        text_number(&text, target->by_sensitivity ? exp(-step->gap) : step->gap);
        text_end_with(&text, &step->d, 1);
    }
    return folder_add(folder, "calibration.tsv", &text, error);
}

evoke_status power_add_warnings(const power_plan *plan, name_list *findings, evoke_error *error)
{
    memory_pool *pool = plan->study->pool;
    const study_group *groups = plan->study->groups.items;
    if (plan->target.written)
        APPEND(*findings, pool,
               pool_format(pool,
                           "The gap was set to give %s a d of %s at %s. --reference-minutes "
                           "chooses another length.",
                           plan->target.measure->name, format_number(pool, plan->target.d, 3),
                           words_length(plan, plan->reference)));
    else if (groups->population.fit)
        APPEND(*findings, pool,
               pool_format(pool,
                           "People are drawn from the posterior means of %s. "
                           "A small fit's effect is uncertain: see its effects.tsv.",
                           groups->population.fit->about.name));
    else if (plan->own_measures && power_has_gap(groups))
        APPEND(*findings, pool,
               pool_format(pool, "The effect is assumed: %s. --effect sets it from a published d.",
                           power_describe_gap(pool, groups, 1)));
    if (!power_people_differ(plan) && !groups->task->choose_point)
        APPEND(*findings, pool,
               "No setting is drawn from a distribution. Real people differ, so expect to need "
               "many more: `evoke new study-plan` shows how to give them a spread.");
    return EVOKE_OK;
}

static evoke_status add_heading(plan_tables *tables, const char *heading, evoke_error *error)
{
    APPEND(*tables->findings, tables->pool,
           pool_format(tables->pool, heading, words_length(tables->plan, tables->plan->varied)));
    return EVOKE_OK;
}

evoke_status power_report(const power_plan *plan, const result_folder *folder, name_list *findings,
                          evoke_error *error)
{
    memory_pool *pool = plan->study->pool;
    plan_tables tables = {plan, pool, findings, 10, {.pool = pool}, {.pool = pool}, {.pool = pool}};
    const analysis *first = plan->analyses.items, *end = first + plan->analyses.count,
                   *changed = first + plan->measures.count * plan->lengths.count;
    for (size_t i = 0; i < plan->measures.count; i++)
        tables.width = (int)larger((size_t)tables.width, strlen(plan->measures.items[i]->name) + 1);
    text_add(&tables.power, "measure\tparticipants\tminutes\teffect\tpower\tlow\thigh\n");
    text_add(&tables.needed, "measure\tassumption\tminutes\teffect\teffect_low\teffect_high\t"
                             "participants\tlow\thigh\ttrials\ttotal\n");
    text_add(&tables.reliability, "measure\tkind\tminutes\ttrials\treliability\tlow\thigh\n");
    APPEND(*findings, pool,
           pool_format(pool,
                       "%s for 80%% power, with 95%% Monte Carlo intervals:", words_counted(plan)));
    for (const analysis *how = first; how < changed; how++) {
        add_power(plan, how, &tables.power);
        TRY(add_needed(&tables, how, error));
    }
    if (changed < end)
        TRY(add_heading(&tables, "At %s, with one assumption changed:", error));
    for (size_t m = 0; m < plan->measures.count; m++)
        for (const analysis *how = changed; how < end; how++)
            if (how->measure == plan->measures.items[m])
                TRY(add_needed(&tables, how, error));
    TRY(add_heading(&tables, "Reliability in the first group, at %s:", error));
    for (const analysis *how = first; how < changed; how++)
        TRY(add_reliability(&tables, how, error));
    TRY(power_add_warnings(plan, findings, error));
    TRY(folder_add(folder, "power.tsv", &tables.power, error));
    TRY(folder_add(folder, "needed.tsv", &tables.needed, error));
    TRY(folder_add(folder, "reliability.tsv", &tables.reliability, error));
    TRY(write_pool(plan, folder, error));
    text_buffer methods = {.pool = pool};
    text_add(&methods, "# Methods\n\n## For a protocol\n\n");
    power_write_protocol(plan, &methods);
    power_write_methods(plan, &methods);
    TRY(folder_add(folder, "methods.md", &methods, error));
    return plan->target.written ? write_calibration(&plan->target, folder, error) : EVOKE_OK;
}
