/* The gambling task's net scores, and its choices predicted one step ahead. */
#include "report/plot/fit_models.h"

static void add_learning(plotter *from, row_set rows, evoke_panel *panel)
{
    const name_list groups = rows_distinct(rows, "group");
    evoke_plot plot = {.y_rules = &FIT_ZERO, .y_rule_count = 1};
    for (size_t i = 0; i < groups.count; i++) {
        const row_set own = rows_where(rows, "group", groups.items[i]);
        plot_add_series(
            from, &plot, own,
            &(series_columns){.x = "block", .y = "mean", .spread = "sem", .mark = EVOKE_MARKED},
            pool_format(from->pool, "%s (%s)", plot_label(from, groups.items[i]),
                        rows_text(own, 0, "n")),
            plot_colour(from, groups.items[i], i));
    }
    panel_add_plot(from, panel, &plot);
}

evoke_status panel_learning(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "learning.tsv", &rows, error));
    const row_set groups = rows_where(rows, "kind", "group");
    *panel = (evoke_panel){
        .x = {.label = "Block", .whole = true}, .y.label = "Net score", .own_legend = true};
    add_learning(from, groups.count ? groups : rows_where(rows, "kind", "learning"), panel);
    return EVOKE_OK;
}

evoke_status panel_net_score(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    evoke_plot plot = {.y_rules = &FIT_ZERO, .y_rule_count = 1};
    TRY(plot_rows(from, "courses.tsv", &rows, error));
    *panel =
        (evoke_panel){.x = {.label = "Block of 20 cards", .whole = true}, .y.label = "Net score"};
    plot_add_groups(
        from, &plot, rows_where(rows, "measure", "net_score"),
        &(series_columns){.x = "x", .y = "mean", .spread = "sem", .mark = EVOKE_MARKED});
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

evoke_status panel_predicted(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    const char *model = NULL;
    TRY(fit_model_rows(from, "predicted.tsv", &rows, &model, error));
    const name_list decks = rows_distinct(rows, "deck");
    *panel = (evoke_panel){.x = {.label = "Trial", .whole = true},
                           .y.label = "Share of choices",
                           .width = SIZE_MAX,
                           .own_legend = true};
    for (size_t i = 0; i < decks.count; i++) {
        const row_set own = rows_where(rows, "deck", decks.items[i]);
        evoke_plot plot = {.title = pool_format(from->pool, "Deck %s", decks.items[i])};
        plot_add_series(from, &plot, own,
                        &(series_columns){.x = "last_trial", .y = "observed", .mark = EVOKE_POINTS},
                        "observed", PLOT_INK);
        plot_add_series(from, &plot, own, &(series_columns){.x = "last_trial", .y = "predicted"},
                        pool_format(from->pool, "%s, one step ahead", model), evoke_palette(0));
        panel_add_plot(from, panel, &plot);
    }
    return EVOKE_OK;
}
