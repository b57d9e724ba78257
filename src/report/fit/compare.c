/* Parameters against groups and against scores, from the draws of the population. */
#include "report/fit/report.h"

#include "base/numbers.h"

#include <math.h>

/* Rows that wait for their corrected p. All tests of a table and model are one family. */
typedef struct {
    text_buffer text;
    name_list rows, labels;
    number_list p;
    size_t tests, significant;
    name_list found; /* a line for each of the first that pass */
} test_table;

static evoke_status add_test(test_table *table, const text_buffer *row, const char *label, double p,
                             evoke_error *error)
{
    APPEND(table->rows, row->pool, text_string(row));
    APPEND(table->labels, row->pool, label);
    APPEND(table->p, row->pool, p);
    return EVOKE_OK;
}

static evoke_status close_family(test_table *table, evoke_error *error)
{
    enum { MOST_NAMED = 6 };
    double *adjusted;
    if (table->p.count == 0)
        return EVOKE_OK;
    ALLOCATE(adjusted, table->text.pool, table->p.count);
    TRY(evoke_holm(table->p.items, table->p.count, adjusted, error));
    for (size_t i = 0; i < table->p.count; i++) {
        text_add(&table->text, "%s", table->rows.items[i]);
        text_rounded(&table->text, table->p.items[i]);
        text_rounded(&table->text, adjusted[i]);
        text_end_row(&table->text);
        if (adjusted[i] < 0.05 && table->significant++ < MOST_NAMED)
            APPEND(table->found, table->text.pool,
                   pool_format(table->text.pool, "  %s, p = %s", table->labels.items[i],
                               format_number(table->text.pool, adjusted[i], 2)));
    }
    table->tests += table->p.count;
    table->rows.count = table->labels.count = table->p.count = 0;
    return EVOKE_OK;
}

static evoke_status publish_tests(struct fitting *fitting, const test_table *table,
                                  const char *file, evoke_error *error)
{
    if (table->tests == 0)
        return EVOKE_OK;
    APPEND(fitting->findings, fitting->pool,
           pool_format(fitting->pool,
                       "%s: %zu of %zu tests have p < 0.05, corrected within each model.", file,
                       table->significant, table->tests));
    for (size_t i = 0; i < table->found.count; i++)
        APPEND(fitting->findings, fitting->pool, table->found.items[i]);
    return folder_add(fitting->folder, file, &table->text, error);
}

typedef struct {
    struct fitting *fitting;
    size_t model, parameter;
    double *values, *draws; /* room for everybody; for every draw */
} tested_parameter;

static text_buffer start_row(const tested_parameter *at, const char **label)
{
    const evoke_choice_model *model = at->fitting->models.items[at->model];
    text_buffer row = {.pool = at->fitting->pool};
    text_cell(&row, model->name);
    text_cell(&row, model->parameters[at->parameter].name);
    *label = pool_format(row.pool, "%s %s", model->name, model->parameters[at->parameter].name);
    return row;
}

/* How the terms, and after them a score, vary among the people. */
typedef struct {
    double covariances[EVOKE_MOST_TERMS + 1][EVOKE_MOST_TERMS + 1];
    size_t count;
} term_spread;

/* With a level, everybody is taken to be in that group. With scores, only those who have one count.
 */
static void spread_terms(const tested_parameter *at, size_t level, const double *scores,
                         double *means, term_spread *spread)
{
    const model_population *own = &at->fitting->populations[at->model];
    const size_t terms = own->plan.terms;
    *spread = (term_spread){0};
    numbers_fill(means, terms + 1, 0);
    for (const size_t *person = own->people; person < own->people + own->plan.units; person++) {
        double row[EVOKE_MOST_TERMS + 1];
        design_row(&at->fitting->design, *person, level, row);
        if (isnan(row[terms] = scores ? scores[*person] : 0))
            continue;
        const double count = (double)++spread->count;
        numbers_add(row, means, terms + 1, -1);
        numbers_add(means, row, terms + 1, 1 / count);
        for (size_t i = 0; i <= terms; i++)
            numbers_add(spread->covariances[i], row, terms + 1, row[i] * (count - 1) / count);
    }
    for (size_t i = 0; i <= terms; i++)
        for (size_t j = 0; j <= terms; j++)
            spread->covariances[i][j] /= (double)spread->count - 1;
}

/* For each draw: weights . effects, over the SD of z among people whose terms vary so. */
static double standardise_draws(const tested_parameter *at, const double *weights,
                                const term_spread *spread)
{
    const evoke_posterior *posterior = at->fitting->populations[at->model].posterior;
    const size_t count = posterior->chains * posterior->draws_each, k = at->parameter;
    double sum = 0, squares = 0;
    for (size_t draw = 0; draw < count; draw++) {
        double effects[EVOKE_MOST_TERMS], variance = 0;
        for (size_t term = 0; term < posterior->terms; term++)
            effects[term] = evoke_posterior_effect(posterior, term, k)[draw];
        for (size_t term = 0; term < posterior->terms; term++)
            variance +=
                effects[term] * numbers_dot(spread->covariances[term], effects, posterior->terms);
        for (size_t level = 0; level < posterior->levels; level++)
            variance += pow(evoke_posterior_spread(posterior, level, k, k)[draw], 2);
        const double contrast = numbers_dot(weights, effects, posterior->terms);
        at->draws[draw] = contrast / sqrt(variance);
        sum += contrast;
        squares += contrast * contrast;
    }
    /* Twice the posterior's mass beyond 0. Taking it as normal reaches further than the draws do.
     */
    return erfc(fabs(sum) / sqrt(2 * ((double)count * squares - sum * sum)));
}

static draws_summary summarise_draws(const tested_parameter *at)
{
    const evoke_posterior *posterior = at->fitting->populations[at->model].posterior;
    return fit_summarise_draws(at->draws, posterior->chains * posterior->draws_each);
}

/* The difference that the group makes, with all else as it is. */
static evoke_status compare_groups(const tested_parameter *at, size_t first, size_t second,
                                   test_table *table, evoke_error *error)
{
    const struct fitting *fitting = at->fitting;
    const size_t field = FIT_FIELD(shrunk, at->parameter), terms = fitting->design.terms.count;
    const evoke_summary a = evoke_summarise(
                            at->values, fit_gather(fitting, at->model, first, field, at->values)),
                        b = evoke_summarise(
                            at->values, fit_gather(fitting, at->model, second, field, at->values));
    double weights[EVOKE_MOST_TERMS + 1], others[EVOKE_MOST_TERMS + 1];
    term_spread spread, other;
    if (a.n == 0 || b.n == 0)
        return EVOKE_OK;
    spread_terms(at, first - 1, NULL, weights, &spread);
    spread_terms(at, second - 1, NULL, others, &other);
    numbers_add(weights, others, terms, -1);
    for (size_t i = 0; i < terms * terms; i++)
        spread.covariances[i / terms][i % terms] =
            (spread.covariances[i / terms][i % terms] + other.covariances[i / terms][i % terms]) /
            2;
    const double p = standardise_draws(at, weights, &spread);
    const draws_summary d = summarise_draws(at);
    const double numbers[] = {(double)a.n, (double)b.n, a.mean, b.mean, d.mean, d.low, d.high};
    const char *label = NULL;
    text_buffer row = start_row(at, &label);
    text_cell(&row, fit_sample_name(fitting, first));
    text_cell(&row, fit_sample_name(fitting, second));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_rounded(&row, numbers[i]);
    /* The summary takes the earlier group from the later, as the effects above it do. */
    return add_test(table, &row,
                    pool_format(fitting->pool, "%s, group %s - %s: d = %s", label,
                                fit_sample_name(fitting, second), fit_sample_name(fitting, first),
                                format_number(fitting->pool, -d.mean, 2)),
                    p, error);
}

/* The correlation of z with the score, over all groups, as the rank correlation of a normal pair.
 */
static evoke_status correlate(const tested_parameter *at, const design_variable *score,
                              test_table *table, evoke_error *error)
{
    const evoke_posterior *posterior = at->fitting->populations[at->model].posterior;
    const size_t terms = posterior->terms;
    double weights[EVOKE_MOST_TERMS + 1];
    term_spread spread;
    spread_terms(at, SIZE_MAX, score->values, weights, &spread);
    if (!(spread.covariances[terms][terms] > 0))
        return EVOKE_OK;
    for (size_t term = 0; term < terms; term++)
        weights[term] = spread.covariances[terms][term] / sqrt(spread.covariances[terms][terms]);
    const double p = standardise_draws(at, weights, &spread);
    for (size_t draw = 0; draw < posterior->chains * posterior->draws_each; draw++)
        at->draws[draw] = 6 / M_PI * asin(at->draws[draw] / 2);
    const draws_summary rho = summarise_draws(at);
    const char *label = NULL;
    text_buffer row = start_row(at, &label);
    text_cell(&row, score->name);
    text_count(&row, spread.count);
    text_rounded(&row, rho.mean);
    text_rounded(&row, rho.low);
    text_rounded(&row, rho.high);
    return add_test(table, &row,
                    pool_format(at->fitting->pool, "%s with %s: rho = %s", label, score->name,
                                format_number(at->fitting->pool, rho.mean, 2)),
                    p, error);
}

static evoke_status test_parameter(const tested_parameter *at, test_table *groups,
                                   test_table *scores, evoke_error *error)
{
    const fit_design *design = &at->fitting->design;
    for (const design_variable *own = design->variables.items;
         own < design->variables.items + design->variables.count; own++) {
        for (size_t first = 1; own->is_group && first < fit_samples(at->fitting); first++)
            for (size_t second = first + 1; second < fit_samples(at->fitting); second++)
                TRY(compare_groups(at, first, second, groups, error));
        if (own->levels.count == 0)
            TRY(correlate(at, own, scores, error));
    }
    return EVOKE_OK;
}

evoke_status fit_write_comparisons(struct fitting *fitting, evoke_error *error)
{
    tested_parameter at = {.fitting = fitting};
    test_table groups = {.text = fit_table(fitting->pool,
                                           "model parameter group_a group_b n_a n_b mean_a "
                                           "mean_b d d_low d_high p p_holm")},
               scores = {.text = fit_table(fitting->pool,
                                           "model parameter score n rho low high p p_holm")};
    ALLOCATE(at.values, fitting->pool, fitting->people.count);
    for (; at.model < fitting->models.count; at.model++) {
        const model_population *own = &fitting->populations[at.model];
        if (!own->converged)
            continue;
        ALLOCATE(at.draws, fitting->pool, own->posterior->chains * own->posterior->draws_each);
        for (at.parameter = 0; at.parameter < own->posterior->dimensions; at.parameter++)
            TRY(test_parameter(&at, &groups, &scores, error));
        TRY(close_family(&groups, error));
        TRY(close_family(&scores, error));
    }
    TRY(publish_tests(fitting, &groups, "comparison.tsv", error));
    return publish_tests(fitting, &scores, "correlations.tsv", error);
}
