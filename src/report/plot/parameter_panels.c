/* People's parameters, and how they go with scores. */
#include "base/numbers.h"
#include "report/plot/fit_models.h"

#include <math.h>

enum { PALE_INDEX = 7 }; /* thin marks skip the palette's yellow */

/* Parameters differ in their units, so each is drawn as a share of the way between its bounds. */
evoke_status panel_parameters(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    name_list names = {0};
    evoke_plot plot = {0};
    LIST(evoke_series) series = {0};
    number_list rules = {0};
    TRY(plot_rows(from, "summary.tsv", &rows, error));
    rows = rows_where(rows, "group", "everybody");
    const name_list models = rows_distinct(rows, "model");
    for (size_t i = 0; i < models.count; i++) {
        const row_set own = rows_where(rows, "model", models.items[i]);
        double *mean = rows_numbers(own, "mean"), *x = rows_numbers(own, "sd"),
               *low = rows_numbers(own, "lower"), *high = rows_numbers(own, "upper");
        if (i)
            APPEND(rules, from->pool, (double)names.count - 0.5);
        for (size_t k = 0; mean && x && low && high && k < own.count; k++) {
            const double range = high[k] - low[k], sd = x[k] / range;
            mean[k] = (mean[k] - low[k]) / range;
            low[k] = mean[k] - sd;
            high[k] = mean[k] + sd;
            x[k] = (double)names.count;
            APPEND(names, from->pool, rows_text(own, k, "parameter"));
        }
        if (mean && x && low && high)
            APPEND(series, from->pool,
                   (evoke_series){EVOKE_POINTS, plot_label(from, models.items[i]),
                                  plot_colour(from, models.items[i], i + (i >= PALE_INDEX)),
                                  own.count, x, mean, low, high, 0});
    }
    plot = (evoke_plot){.series = series.items,
                        .series_count = series.count,
                        .x_rules = rules.items,
                        .x_rule_count = rules.count};
    *panel = (evoke_panel){.x = fit_categories(names),
                           .y.label = "Share of range \u00b1 SD",
                           .width = SIZE_MAX,
                           .height = 1.15,
                           .own_legend = true};
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

evoke_status panel_estimates(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows, summary, sampled;
    const char *model = NULL;
    TRY(fit_model_rows(from, "parameters.tsv", &rows, &model, error));
    TRY(plot_rows(from, "summary.tsv", &summary, error));
    TRY(plot_rows(from, "sampling.tsv", &sampled, error)); /* which format 1 lacks */
    const name_list parameters = rows_distinct(rows, "parameter");
    name_list groups = fit_groups_of(summary);
    /* Posterior means are pulled towards their group's, which would show a gap where none is. */
    const bool grouped = from->groups.count > 0,
               shrunk = rows_between(rows, "shrunk", -INFINITY, INFINITY).count &&
                        !(sampled.count && from->groups.count > 1);
    if (!grouped)
        groups = rows_distinct(summary, "group");
    *panel = (evoke_panel){.x = {.least = -0.6, .most = (double)groups.count - 0.4, .hidden = true},
                           .own_legend = true,
                           .y = {.label = pool_format(from->pool, "%s, %s", plot_label(from, model),
                                                      !shrunk         ? "single fits"
                                                      : sampled.count ? "posterior means"
                                                                      : "empirical Bayes"),
                                 .separate = true},
                           .plot_columns = smaller(parameters.count, groups.count > 4 ? 2 : 8),
                           .width = parameters.count > 2 ? SIZE_MAX : 1};

    for (size_t k = 0; k < parameters.count; k++) {
        const row_set own = rows_where(rows, "parameter", parameters.items[k]);
        evoke_series *series;
        ALLOCATE(series, from->pool, 2 * groups.count + 1);
        for (size_t g = 0; g < groups.count; g++) {
            TRY(plot_cloud(from, grouped ? rows_where(own, "group", groups.items[g]) : own,
                           shrunk ? "shrunk" : "estimate", g,
                           grouped ? plot_group_colour(from, groups.items[g])
                                   : plot_colour(from, groups.items[g], 0),
                           series + 2 * g, error));
            series[2 * g].label = grouped ? plot_label(from, groups.items[g]) : NULL;
        }
        panel_add_plot(from, panel,
                       &(evoke_plot){.title = parameters.items[k],
                                     .series = series,
                                     .series_count = 2 * groups.count});
    }
    return EVOKE_OK;
}

evoke_status panel_correlations(plotter *from, evoke_panel *panel, evoke_error *error)
{
    enum { MOST_SCORES = 12 };
    row_set rows;
    const char *model = NULL;
    TRY(fit_model_rows(from, "correlations.tsv", &rows, &model, error));
    const name_list scores = rows_distinct(rows, "score");
    *panel = (evoke_panel){
        .x = fit_categories(rows_distinct(rows, "parameter")),
        .y.label = pool_format(from->pool, "%s: \u03c1, 95%% interval", plot_label(from, model)),
        .plot_columns = smaller(scores.count, 4),
        .width = scores.count > 1 ? SIZE_MAX : 1};
    for (size_t i = 0; i < smaller(scores.count, MOST_SCORES); i++) {
        evoke_plot plot = {.title = scores.items[i], .y_rules = &FIT_ZERO, .y_rule_count = 1};
        plot_add_series(
            from, &plot, rows_where(rows, "score", scores.items[i]),
            &(series_columns){.y = "rho", .low = "low", .high = "high", .mark = EVOKE_POINTS}, NULL,
            PLOT_INK);
        panel_add_plot(from, panel, &plot);
    }
    return EVOKE_OK;
}
