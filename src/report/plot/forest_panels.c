/* Estimates with their intervals, a row each: the models' scores, and the effects. */
#include "base/numbers.h"
#include "report/plot/fit_models.h"

#include <math.h>
#include <string.h>

enum { MOST_TERMS_ACROSS = 4, LONG_NAME = 28 };

/* A forest plot's series, as it grows downwards. */
typedef struct {
    number_list x, y, low, high;
} forest;

/* Puts the first of the rows, if any, on a line. Its interval is x +- spread, or low to high. */
static evoke_status add_point(plotter *from, forest *to, size_t line, row_set rows,
                              const series_columns *columns, evoke_error *error)
{
    const double *x = rows_numbers(rows, columns->x), *spread = rows_numbers(rows, columns->spread),
                 *low = rows_numbers(rows, columns->low), *high = rows_numbers(rows, columns->high);
    if (!x || isnan(*x))
        return EVOKE_OK;
    APPEND(to->x, from->pool, *x);
    APPEND(to->y, from->pool, (double)line);
    APPEND(to->low, from->pool, spread ? *x - *spread : low ? *low : NAN);
    APPEND(to->high, from->pool, spread ? *x + *spread : high ? *high : NAN);
    return EVOKE_OK;
}

static void add_forest(plotter *from, evoke_panel *panel, const forest *points, evoke_plot plot)
{
    plot.x_rules = &FIT_ZERO;
    plot.x_rule_count = 1;
    if (points->x.count)
        plot_add(from, &plot,
                 (evoke_series){EVOKE_FOREST, NULL, PLOT_INK, points->x.count, points->x.items,
                                points->y.items, points->low.items, points->high.items, 0});
    panel_add_plot(from, panel, &plot);
}

static const char *name_unconverged(const plotter *from, const char *model)
{
    return pool_format(from->pool, "%s (not converged)", plot_label(from, model));
}

/* All rankings list the models in one order, so that they can be read side by side. */
static evoke_status add_ranking(plotter *from, const series_columns *columns, const char *label,
                                bool sampled, evoke_panel *panel, evoke_error *error)
{
    row_set rows, sampling;
    name_list names;
    forest points = {0};
    TRY(plot_rows(from, "ranking.tsv", &rows, error));
    TRY(plot_rows(from, "sampling.tsv", &sampling, error));
    TRY(fit_ranked(from, &names, error));
    for (size_t i = 0; i < names.count; i++)
        if (sampled && fit_unconverged(sampling, names.items[i]))
            names.items[i] = name_unconverged(from, names.items[i]);
        else
            TRY(add_point(from, &points, i, rows_where(rows, "model", names.items[i]), columns,
                          error));
    *panel = (evoke_panel){
        .x.label = label, .y = fit_rows_axis(names, NULL), .height = names.count > 4 ? 1 : 0.7};
    add_forest(from, panel, &points, (evoke_plot){0});
    return EVOKE_OK;
}

evoke_status panel_scores(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return add_ranking(from, &(series_columns){.x = "mean_score", .spread = "sem"},
                       "BIC score \u00b1 SEM (higher is better)", false, panel, error);
}

evoke_status panel_frequencies(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return add_ranking(from, &(series_columns){.x = "frequency"}, "Share of people", false, panel,
                       error);
}

evoke_status panel_left_out(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return add_ranking(
        from, &(series_columns){.x = "loo_difference", .spread = "loo_difference_se"},
        "Left-out score less the best \u00b1 SE\n(nats; higher is better)", true, panel, error);
}

/* The lines of the plot of effects. A model that did not converge has one, with no parameter. */
typedef struct {
    name_list names;
    LIST(row_set) rows;
    number_list rules; /* between models */
} effect_lines;

static evoke_status add_lines(plotter *from, row_set rows, const char *model, bool named,
                              effect_lines *lines, evoke_error *error)
{
    row_set sampling;
    TRY(plot_rows(from, "sampling.tsv", &sampling, error));
    const name_list parameters = rows_distinct(rows, "parameter");
    if (lines->names.count)
        APPEND(lines->rules, from->pool, (double)lines->names.count - 0.5);
    if (fit_unconverged(sampling, model)) {
        APPEND(lines->names, from->pool, name_unconverged(from, model));
        APPEND(lines->rows, from->pool, (row_set){0});
        return EVOKE_OK;
    }
    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = parameters.items[i];
        APPEND(lines->names, from->pool,
               named ? pool_format(from->pool, "%s: %s", plot_label(from, model),
                                   plot_label(from, name))
                     : name);
        APPEND(lines->rows, from->pool, rows_where(rows, "parameter", name));
    }
    return EVOKE_OK;
}

/* If the term is a group's, it is set against the one group that has no term. */
static const char *name_groups(const plotter *from, row_set effects, name_list groups,
                               const char *term)
{
    const char *own = NULL, *reference = NULL;
    for (size_t i = 0; i < groups.count; i++) {
        const char *name = pool_format(from->pool, "group %s", groups.items[i]);
        if (strcmp(name, term) == 0)
            own = groups.items[i];
        else if (!reference && rows_where(effects, "term", name).count == 0)
            reference = groups.items[i];
    }
    return own && reference && plot_label(from, term) == term
               ? pool_format(from->pool, "%s \u2212 %s", plot_label(from, own),
                             plot_label(from, reference))
               : term;
}

static const char *term_title(const plotter *from, row_set scores, const char *term)
{
    return rows_where(scores, "score", term).count
               ? pool_format(from->pool, "%s (per SD)", plot_label(from, term))
               : term;
}

evoke_status panel_effects(plotter *from, evoke_panel *panel, evoke_error *error)
{
    const series_columns columns = {.x = "mean", .low = "low", .high = "high"};
    row_set rows, scores, summary;
    name_list models;
    effect_lines lines = {0};
    TRY(plot_rows(from, "effects.tsv", &rows, error));
    TRY(plot_rows(from, "correlations.tsv", &scores, error));
    TRY(plot_rows(from, "summary.tsv", &summary, error));
    TRY(fit_shown_models(from, rows, true, &models, error));
    for (size_t i = 0; i < models.count; i++)
        TRY(add_lines(from, rows_where(rows, "model", models.items[i]), models.items[i],
                      models.count > 1, &lines, error));
    *panel = (evoke_panel){
        .x.label = pool_format(from->pool, "Effect%s%s (probit scale), 95%% interval",
                               models.count == 1 ? " in " : "",
                               models.count == 1 ? plot_label(from, models.items[0]) : ""),
        .y = fit_rows_axis(lines.names, NULL)};
    const name_list terms = rows_distinct(rows, "term");
    for (size_t t = 0; t < terms.count; t++) {
        forest points = {0};
        for (size_t i = 0; strcmp(terms.items[t], "intercept") != 0 && i < lines.rows.count; i++)
            TRY(add_point(from, &points, i, rows_where(lines.rows.items[i], "term", terms.items[t]),
                          &columns, error));
        add_forest(from, panel, &points,
                   (evoke_plot){.title = term_title(from, scores,
                                                    name_groups(from, rows, fit_groups_of(summary),
                                                                terms.items[t])),
                                .y_rules = lines.rules.items,
                                .y_rule_count = lines.rules.count});
    }
    panel_arrange(panel, MOST_TERMS_ACROSS);
    panel->height = 0.7; /* the names ask for more if they need it */
    bool wide = panel->plot_columns > (models.count > 1 ? 1 : 2);
    for (size_t i = 0; i < lines.names.count; i++)
        wide |= strlen(lines.names.items[i]) > LONG_NAME; /* one that wraps heightens every line */
    panel->width = wide ? 2 : 1;
    return EVOKE_OK;
}
