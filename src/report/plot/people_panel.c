/* Each person's value, group by group. */
#include "base/numbers.h"
#include "report/plot/plot.h"

#include <evoke/stats.h>
#include <math.h>
#include <string.h>

/* Each person as a dot, spread sideways, and beside them the mean with its standard deviation. */
evoke_status plot_cloud(plotter *from, row_set rows, const char *column, size_t place,
                        uint32_t colour, evoke_series *pair, evoke_error *error)
{
    rows = rows_between(rows, column, -INFINITY, INFINITY);
    const double *y = rows_numbers(rows, column), golden = 0.6180339887498949;
    const size_t count = y ? rows.count : 0;
    const evoke_summary summary = evoke_summarise(y, count);
    double *x;
    ALLOCATE(x, from->pool, count + 4);
    for (size_t i = 0; i < count; i++)
        x[i] = (double)place - 0.35 + 0.5 * fmod(0.5 + (double)i * golden, 1);
    double *mean = x + count;
    numbers_copy(mean,
                 (double[]){(double)place + 0.3, summary.mean, summary.mean - summary.sd,
                            summary.mean + summary.sd},
                 4);
    pair[0] = (evoke_series){
        .mark = EVOKE_POINTS, .colour = colour, .count = count, .x = x, .y = y ? y : x};
    pair[1] =
        (evoke_series){EVOKE_POINTS, NULL, PLOT_INK, 1, mean, mean + 1, mean + 2, mean + 3, 0};
    return EVOKE_OK;
}

evoke_status panel_people(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "agents.tsv", &rows, error));
    const name_list groups = rows_distinct(rows, "group");
    const char *wanted = plot_option(from, "measure", "reward"), **names;
    const bool several = strchr(wanted, ',');
    ALLOCATE(names, from->pool, groups.count);
    for (size_t g = 0; g < groups.count; g++)
        names[g] = plot_label(from, groups.items[g]);
    *panel = (evoke_panel){.title = "Mean \u00B1 s.d. in black",
                           .x = {.least = -0.6,
                                 .most = (double)groups.count - 0.4,
                                 .categories = names,
                                 .category_count = groups.count,
                                 .hidden = several},
                           .y.label = several ? NULL : plot_measure_label(from, wanted)};
    for (const char *rest = wanted; *rest; rest += strspn(rest, ", ")) {
        const char *measure = pool_copy(from->pool, rest, strcspn(rest, ", "));
        evoke_series *series;
        rest += strcspn(rest, ", ");
        if (rows_between(rows, measure, -INFINITY, INFINITY).count == 0)
            continue;
        ALLOCATE(series, from->pool, 2 * groups.count);
        for (size_t g = 0; g < groups.count; g++) {
            TRY(plot_cloud(from, rows_where(rows, "group", groups.items[g]), measure, g,
                           plot_group_colour(from, groups.items[g]), series + 2 * g, error));
            series[2 * g].label = several ? names[g] : NULL;
        }
        panel_add_plot(from, panel,
                       &(evoke_plot){.title = several ? plot_name(from, measure) : NULL,
                                     .series = series,
                                     .series_count = 2 * groups.count});
    }
    return EVOKE_OK;
}
