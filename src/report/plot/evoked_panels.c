/* Event-related averages of one electrode or region. */
#include "report/plot/plot.h"

#include <string.h>

static const series_columns columns = {.x = "time", .y = "mean", .spread = "sem"};
static const double zero = 0;
static const evoke_plot ruled = {
    .x_rules = &zero, .y_rules = &zero, .x_rule_count = 1, .y_rule_count = 1};

/* Picks the signal's rows, and labels the axes. */
static evoke_status open_signal(plotter *from, evoke_panel *panel, row_set *rows,
                                evoke_error *error)
{
    TRY(plot_rows(from, "evoked.tsv", rows, error));
    *rows = plot_chosen(from, *rows, "signal");
    if (rows->count == 0)
        return EVOKE_OK;
    const char *signal = rows_text(*rows, 0, "signal");
    panel->x.label = "Time from onset (s)";
    panel->y.label = signal;
    if (plot_label(from, signal) != signal)
        return EVOKE_OK;
    if (strncmp(signal, "eeg_", 4) == 0)
        panel->y.label =
            pool_format(from->pool, "Potential at %s (\u00B5V)", plot_name(from, signal + 4));
    if (strncmp(signal, "bold_", 5) == 0)
        panel->y.label = pool_format(from->pool, "BOLD, %s (%%)", plot_name(from, signal + 5));
    return EVOKE_OK;
}

static const char *name_condition(plotter *from, row_set rows, const char *condition)
{
    return plot_with_n(from, plot_name(from, condition), rows_where(rows, "condition", condition),
                       NULL);
}

/* With one group, colour is the condition, as in the panel "erp". */
static void add_in_colours(plotter *from, row_set rows, const name_list *conditions,
                           evoke_plot *plot)
{
    const node *written = node_find(from->settings, "conditions");
    for (size_t i = 0; i < conditions->count; i++) {
        const char *condition = conditions->items[i];
        size_t place = i; /* among those that are written, of which some may never be met */
        for (size_t k = 0; node_is(written, NODE_MAP) && k < node_count(written); k++)
            place = strcmp(node_at(written, k)->key, condition) == 0 ? k : place;
        plot_add_series(from, plot, rows_where(rows, "condition", condition), &columns,
                        name_condition(from, rows, condition),
                        plot_colour(from, condition, 1 + place));
    }
}

evoke_status panel_evoked(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const evoke_mark styles[] = {EVOKE_LINE, EVOKE_DASHED, EVOKE_DOTTED, EVOKE_DASH_DOTTED};
    row_set rows;
    name_list conditions = {0};
    TRY(open_signal(from, panel, &rows, error));
    const name_list all = rows_distinct(rows, "condition"), groups = rows_distinct(rows, "group");
    for (size_t i = 0; i < all.count; i++)
        if (!plot_is_difference(all.items[i]))
            APPEND(conditions, from->pool, all.items[i]);

    /* More conditions than styles get a plot each. */
    if (conditions.count == 1 || conditions.count > COUNT_OF(styles)) {
        for (size_t i = 0; i < conditions.count; i++) {
            evoke_plot plot = ruled;
            plot.title = name_condition(from, rows, conditions.items[i]);
            plot_add_groups(from, &plot, rows_where(rows, "condition", conditions.items[i]),
                            &columns);
            panel_add_plot(from, panel, &plot);
        }
        panel_arrange(panel, 3);
        return EVOKE_OK;
    }
    evoke_plot plot = ruled;
    panel->own_legend = true;
    if (from->groups.count == 1) {
        add_in_colours(from, rows, &conditions, &plot);
        panel_add_plot(from, panel, &plot);
        return EVOKE_OK;
    }
    for (size_t i = 0; i < conditions.count; i++) {
        const row_set own = rows_where(rows, "condition", conditions.items[i]);
        series_columns styled = columns;
        styled.mark = styles[i];
        plot_add_groups(from, &plot, own, &styled);
    }
    /* Series without points are the legend's keys to the styles. */
    for (size_t i = 0; plot.series_count && i < conditions.count; i++)
        plot_add(from, &plot,
                 (evoke_series){.mark = styles[i],
                                .label = name_condition(from, rows, conditions.items[i]),
                                .colour = groups.count == 1 ? plot.series->colour : PLOT_INK});
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

evoke_status panel_evoked_contrast(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    evoke_plot plot = ruled;
    TRY(open_signal(from, panel, &rows, error));
    const name_list conditions = rows_distinct(rows, "condition");
    for (size_t i = 0; i < conditions.count && plot.series_count == 0; i++)
        if (plot_is_difference(conditions.items[i])) {
            panel->title = name_condition(from, rows, conditions.items[i]);
            plot_add_groups(from, &plot, rows_where(rows, "condition", conditions.items[i]),
                            &columns);
        }
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}
