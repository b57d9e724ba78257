/* Panels of a plan, and of a search for a design. */
#include "report/plot/plot.h"

#include <math.h>
#include <string.h>

enum { GREY = 0x888888, PALE = 0xBBBBBB };
static const double MARGIN = 1.5; /* an axis of people reaches this factor past the numbers */

static const char *title_of(const plotter *from, const char *measure)
{
    if (strcmp(measure, "lfp") == 0 || strcmp(measure, "bold") == 0)
        return *measure == 'l' ? "LFP" : "BOLD";
    return plot_title(from, measure);
}

static const char *people_label(const plotter *from, const char *ending)
{
    const node *keys = node_find(from->settings, "power"), *within = node_find(keys, "within"),
               *ratio = node_find(keys, "ratio");
    bool paired = false;
    double size = 1;
    evoke_error unused;
    if ((within && node_flag(within, &paired, &unused) != EVOKE_OK) ||
        (ratio && node_number(ratio, 0, INFINITY, &size, &unused) != EVOKE_OK))
        return "Participants";
    return pool_format(from->pool, "Participants%s%s",
                       paired || node_find(keys, "score") ? ""
                       : size == 1                        ? " in each group"
                                                          : " in the first group",
                       ending);
}

/* In trials, if the plan gave its lengths so. */
static const char *length_label(const plotter *from, row_set needed, const char *minutes)
{
    const row_set rows = rows_where(needed, "minutes", minutes);
    return node_find(node_find(from->settings, "power"), "trials") && rows.count
               ? pool_format(from->pool, "%s trials", rows_text(rows, 0, "trials"))
               : pool_format(from->pool, "%s minutes", minutes);
}

/* Up to where the slowest curve has levelled off. */
static double last_of_interest(row_set all)
{
    const double *people = rows_numbers(all, "participants"), *power = rows_numbers(all, "power");
    double last = 10;
    for (size_t i = 0; people && power && i < all.count; i++)
        last = fmax(last, power[i] < 0.99 ? 2 * people[i] : 0);
    return last;
}

evoke_status panel_power(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const series_columns columns = {
        .x = "participants", .y = "power", .low = "low", .high = "high"};
    static const double wanted = 0.8;
    row_set all, needed;
    TRY(plot_rows(from, "power.tsv", &all, error));
    TRY(plot_rows(from, "needed.tsv", &needed, error));
    const name_list minutes = rows_distinct(all, "minutes"),
                    measures = rows_distinct(all, "measure");
    const row_set shown = rows_between(all, "participants", 0, last_of_interest(all));
    *panel = (evoke_panel){.x = {.label = people_label(from, ""), .logarithmic = true},
                           .y = {.label = "Power", .least = 0, .most = 1},
                           .own_legend = measures.count == 1};
    for (size_t m = 0; m < measures.count; m++) {
        evoke_plot plot = {
            .title = title_of(from, measures.items[m]), .y_rules = &wanted, .y_rule_count = 1};
        const row_set rows = rows_where(shown.count ? shown : all, "measure", measures.items[m]);
        for (size_t i = 0; i < minutes.count; i++) {
            const char *label = length_label(from, needed, minutes.items[i]);
            plot_add_series(from, &plot, rows_where(rows, "minutes", minutes.items[i]), &columns,
                            label, plot_colour(from, label, i));
        }
        panel_add_plot(from, panel, &plot);
    }
    panel_arrange(panel, 3);
    panel->width = measures.count == 1 ? 1 : SIZE_MAX;
    return EVOKE_OK;
}

evoke_status panel_reliability(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const char *const kinds[][2] = {{"split-half", "Split-half"},
                                           {"test-retest", "Test-retest"}};
    static const series_columns columns = {
        .x = "trials", .y = "reliability", .low = "low", .high = "high", .mark = EVOKE_MARKED};
    row_set all;
    TRY(plot_rows(from, "reliability.tsv", &all, error));
    const name_list measures = rows_distinct(all, "measure");
    const double *low = rows_numbers(all, "low");
    *panel = (evoke_panel){.x = {.label = "Trials", .whole = true},
                           .y = {.label = "Reliability", .least = 0, .most = 1},
                           .own_legend = true};
    for (size_t i = 0; low && i < all.count; i++)
        panel->y.least = fmin(panel->y.least, low[i]);
    for (size_t m = 0; m < measures.count; m++) {
        evoke_plot plot = {.title = title_of(from, measures.items[m])};
        for (size_t k = 0; k < COUNT_OF(kinds); k++)
            plot_add_series(
                from, &plot,
                rows_where(rows_where(all, "measure", measures.items[m]), "kind", kinds[k][0]),
                &columns, kinds[k][1], k ? PALE : PLOT_INK);
        panel_add_plot(from, panel, &plot);
    }
    panel_arrange(panel, 3);
    panel->width = measures.count == 1 ? 1 : SIZE_MAX;
    return EVOKE_OK;
}

/* Numbers of people with their intervals, one assumption to a line. */
typedef struct {
    evoke_plot plot;
    name_list labels;
    double least, most; /* of the numbers drawn */
} people_rows;

static void widen(people_rows *drawn, row_set rows, const char *const columns[3])
{
    for (size_t k = 0; k < 3; k++) {
        const double *values = rows_numbers(rows, columns[k]);
        for (size_t i = 0; values && i < rows.count; i++) {
            drawn->least = fmin(drawn->least, values[i]);
            drawn->most = fmax(drawn->most, values[i]);
        }
    }
}

/* A point with its interval. A number that has only a lower bound is a dashed line onwards. */
static evoke_status add_point(plotter *from, row_set rows, size_t row, const char *const columns[3],
                              double height, evoke_series look, people_rows *drawn,
                              evoke_error *error)
{
    const double *people = rows_numbers(rows, columns[0]), *low = rows_numbers(rows, columns[1]),
                 *high = rows_numbers(rows, columns[2]);
    double *x, *y;
    ALLOCATE(x, from->pool, 2);
    ALLOCATE(y, from->pool, 2);
    if (!people || !low || !high)
        return EVOKE_OK;
    const bool open = isnan(high[row]);
    x[0] = low[row];
    x[1] = open ? MARGIN * drawn->most : high[row];
    y[0] = y[1] = height;
    if (!isnan(low[row]))
        plot_add(from, &drawn->plot,
                 (evoke_series){open ? EVOKE_DASHED : EVOKE_LINE, NULL, look.colour, 2, x, y, NULL,
                                NULL, 0});
    plot_add(
        from, &drawn->plot,
        (evoke_series){EVOKE_POINTS, look.label, look.colour, 1, people + row, y, NULL, NULL, 0});
    return EVOKE_OK;
}

static void finish_rows(plotter *from, const people_rows *drawn, const char *ending,
                        evoke_panel *panel)
{
    *panel = (evoke_panel){.x = {.label = people_label(from, ending),
                                 .least = drawn->least / MARGIN,
                                 .most = drawn->most * MARGIN,
                                 .logarithmic = true},
                           .y = {.categories = drawn->labels.items,
                                 .category_count = drawn->labels.count,
                                 .reversed = true},
                           .width = SIZE_MAX,
                           .height = fmax(0.6, (double)drawn->labels.count / 9),
                           .own_legend = true};
    if (drawn->most > 0)
        panel_add_plot(from, panel, &drawn->plot);
}

evoke_status panel_needed(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const char *const columns[] = {"participants", "low", "high"};
    row_set all;
    people_rows drawn = {.least = INFINITY};
    TRY(plot_rows(from, "needed.tsv", &all, error));
    if (all.count == 0)
        return EVOKE_OK;
    const char *minutes = rows_text(all, all.count - 1, "minutes"); /* the changes come last */
    all = rows_where(all, "minutes", minutes);
    widen(&drawn, all, columns);
    const name_list measures = rows_distinct(all, "measure");
    for (size_t m = 0; m < measures.count; m++) {
        const row_set rows = rows_where(all, "measure", measures.items[m]);
        for (size_t i = 0; i < rows.count; i++) {
            const char *assumption = rows_text(rows, i, "assumption");
            TRY(add_point(from, rows, i, columns, (double)drawn.labels.count,
                          (evoke_series){.colour = i ? GREY : 0}, &drawn, error));
            APPEND(drawn.labels, from->pool,
                   measures.count == 1
                       ? assumption
                       : pool_format(from->pool, "%s, %s", title_of(from, measures.items[m]),
                                     assumption));
        }
    }
    finish_rows(from, &drawn,
                pool_format(from->pool, " for 80%% power, at %s", length_label(from, all, minutes)),
                panel);
    return EVOKE_OK;
}

evoke_status panel_gain(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const char *const columns[][3] = {{"before", "before_low", "before_high"},
                                             {"after", "after_low", "after_high"}};
    row_set all;
    people_rows drawn = {.least = INFINITY};
    TRY(plot_rows(from, "gain.tsv", &all, error));
    widen(&drawn, all, columns[0]);
    widen(&drawn, all, columns[1]);
    for (size_t i = 0; i < all.count; i++) {
        for (size_t after = 0; after < 2; after++) {
            const char *label = after ? "Best design" : "As written";
            TRY(add_point(from, all, i, columns[after], (double)i + (after ? 0.14 : -0.14),
                          (evoke_series){.label = i ? NULL : label,
                                         .colour = after ? plot_colour(from, label, 0) : PLOT_INK},
                          &drawn, error));
        }
        APPEND(drawn.labels, from->pool, rows_text(all, i, "assumption"));
    }
    finish_rows(from, &drawn, " for 80% power, on fresh random numbers", panel);
    panel->height = fmax(0.7, (double)all.count / 7);
    panel->own_legend = false;
    return EVOKE_OK;
}

/* One plot for each key whose values are numbers. Those come before the column "minutes". */
evoke_status panel_search(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set all;
    TRY(plot_rows(from, "designs.tsv", &all, error));
    if (all.count == 0)
        return EVOKE_OK;
    const row_set tried = rows_between(all, "design", 1, INFINITY),
                  fitting = rows_where(tried, "verdict", "fits"),
                  best = rows_where(tried, "verdict", "best");
    const double *written = rows_numbers(all, "participants");
    *panel = (evoke_panel){.x.separate = true,
                           .y = {.label = people_label(from, ""), .logarithmic = true}};
    for (int column = 1; written && column < table_find(all.table, "minutes"); column++) {
        const char *key = all.table->header[column];
        const series_columns columns = {.x = key, .y = "participants", .mark = EVOKE_POINTS};
        evoke_plot plot = {.title = key, .y_rules = written, .y_rule_count = !isnan(*written)};
        if (rows_distinct(rows_between(tried, key, -INFINITY, INFINITY), key).count < 2)
            continue;
        plot_add_series(from, &plot, fitting, &columns, "Other designs, as screened", PALE);
        plot_add_series(from, &plot, best, &columns, "Best design",
                        plot_colour(from, "Best design", 0));
        panel_add_plot(from, panel, &plot);
    }
    panel_arrange(panel, 5);
    panel->width = SIZE_MAX;
    return EVOKE_OK;
}
