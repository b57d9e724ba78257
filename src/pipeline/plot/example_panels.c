/* The neural pictures of each group's first agent. */
#include "base/numbers.h"
#include "pipeline/plot/plot.h"

#include <math.h>

typedef void plot_filler(plotter *from, row_set rows, evoke_panel *panel, evoke_plot *plot);

static evoke_status each_group(plotter *from, const char *file, plot_filler *fill,
                               evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, file, &rows, error));
    const name_list groups = rows_distinct(rows, "group");
    for (size_t i = 0; i < groups.count; i++) {
        evoke_plot plot = {.title = groups.count > 1 ? groups.items[i] : NULL};
        fill(from, rows_where(rows, "group", groups.items[i]), panel, &plot);
        panel_add_plot(from, panel, &plot);
    }
    panel->x.label = "Time (s)";
    panel->plot_columns = panel->width = smaller(groups.count, 3);
    return EVOKE_OK;
}

/* Rows that run through time for one row of the picture after another. */
static evoke_grid grid_over_time(row_set rows, const char *value)
{
    const double *times = rows_numbers(rows, "time"), *values = rows_numbers(rows, value);
    size_t columns = 1;
    if (!times || !values)
        return (evoke_grid){0};
    while (columns < rows.count && times[columns] > times[columns - 1])
        columns++;
    const size_t height = rows.count / columns;
    return (evoke_grid){.rows = height,
                        .columns = columns,
                        .values = values,
                        .x_first = times[0],
                        .x_last = times[columns - 1],
                        .y_last = (double)height - 1};
}

static void fill_raster(plotter *from, row_set rows, evoke_panel *panel, evoke_plot *plot)
{
    plot->grid = grid_over_time(rows, "rate");
    const char **units = pool_take(from->pool, plot->grid.rows, sizeof *units);
    for (size_t i = 0; units && i < plot->grid.rows; i++)
        units[i] = rows_text(rows, i * plot->grid.columns, "unit");
    /* Groups with different units cannot share their names. */
    const bool same = panel->plot_count == 0 || panel->y.category_count == plot->grid.rows;
    panel->y =
        same && units
            ? (evoke_axis){.categories = units, .category_count = plot->grid.rows, .reversed = true}
            : (evoke_axis){.label = "Unit", .reversed = true, .whole = true};
    panel->height = fmax(panel->height, fmin(2, fmax(1, (double)plot->grid.rows / 13)));
}

evoke_status panel_beliefs(plotter *from, evoke_panel *panel, evoke_error *error)
{
    panel->colour = (evoke_axis){.label = "Belief", .most = 1};
    TRY(each_group(from, "examples/units.tsv", fill_raster, panel, error));
    panel->width++;
    return EVOKE_OK;
}

static void fill_units(plotter *from, row_set rows, evoke_panel *panel, evoke_plot *plot)
{
    const evoke_grid grid = grid_over_time(rows, "lfp");
    panel->y.label = "LFP of each unit (a.u.)";
    for (size_t i = 0; i < grid.rows; i++)
        plot_add_series(from, plot,
                        (row_set){rows.table, rows.rows + i * grid.columns, grid.columns},
                        &(series_columns){.x = "time", .y = "lfp"}, NULL, evoke_palette(i));
}

evoke_status panel_units(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return each_group(from, "examples/units.tsv", fill_units, panel, error);
}

static void fill_spectrum(plotter *from, row_set rows, evoke_panel *panel, evoke_plot *plot)
{
    const double *hertz = rows_numbers(rows, "frequency");
    (void)from;
    if (!hertz)
        return;
    plot->grid = grid_over_time(rows, "power");
    plot->grid.y_first = hertz[0];
    plot->grid.y_last = hertz[rows.count - 1];
    panel->y.label = "Frequency (Hz)";
    panel->colour.label = "Power (a.u.)";
}

evoke_status panel_spectrum(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return each_group(from, "examples/spectrum.tsv", fill_spectrum, panel, error);
}

evoke_status panel_dopamine(plotter *from, evoke_panel *panel, evoke_error *error)
{
    enum { SECONDS = 6 };
    row_set rows;
    evoke_plot plot = {0};
    TRY(plot_rows(from, "examples/dopamine.tsv", &rows, error));
    const double *times = rows_numbers(rows, "time");
    if (!times)
        return EVOKE_OK;
    rows = panel->x.most > panel->x.least
               ? rows_between(rows, "time", panel->x.least, panel->x.most)
               : rows_between(rows, "time", 0, times[0] + SECONDS);
    plot_add_groups(from, &plot, rows, &(series_columns){.x = "time", .y = "dopamine"});
    panel->x.label = "Time (s)";
    panel->y.label = "Simulated dopamine (a.u.)";
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

/* The table runs down each column; a picture runs along each row. */
static void add_matrix(plotter *from, row_set rows, const char *title, evoke_panel *panel)
{
    const name_list row_names = rows_distinct(rows, "row"),
                    column_names = rows_distinct(rows, "column");
    const double *by_column = rows_numbers(rows, "probability");
    double *by_row = rows_numbers(rows, "probability");
    const size_t height = row_names.count, width = column_names.count;
    if (!by_column || !by_row || height * width != rows.count)
        return;
    if (panel->plot_count == 0) {
        panel->x = (evoke_axis){.categories = column_names.items, .category_count = width};
        panel->y =
            (evoke_axis){.categories = row_names.items, .category_count = height, .reversed = true};
    } else if (panel->x.category_count != width ||
               panel->y.category_count != height) { /* unlike matrices cannot share names */
        panel->x = (evoke_axis){.hidden = true, .separate = true};
        panel->y = (evoke_axis){.hidden = true, .separate = true, .reversed = true};
    }
    for (size_t i = 0; i < rows.count; i++)
        by_row[i % height * width + i / height] = by_column[i];
    panel_add_plot(from, panel,
                   &(evoke_plot){.title = title,
                                 .grid = {.rows = height, .columns = width, .values = by_row}});
}

evoke_status panel_learned(plotter *from, evoke_panel *panel, evoke_error *error)
{
    enum { MOST_MATRICES = 48 };
    row_set rows;
    TRY(plot_rows(from, "examples/learned.tsv", &rows, error));
    const name_list groups = rows_distinct(rows, "group"), matrices = rows_distinct(rows, "matrix");
    size_t moments = 1;
    for (size_t g = 0; g < groups.count; g++) {
        const row_set own = rows_where(rows, "group", groups.items[g]);
        const name_list episodes = rows_distinct(own, "episode");
        moments = larger(moments, episodes.count);
        for (size_t i = 0; i < matrices.count * episodes.count && panel->plot_count < MOST_MATRICES;
             i++) {
            const char *matrix = matrices.items[i / episodes.count],
                       *episode = episodes.items[i % episodes.count];
            text_buffer title = {.pool = from->pool};
            if (groups.count > 1)
                text_add(&title, "%s, ", plot_label(from, groups.items[g]));
            text_add(&title, episodes.count > 1 ? "%s, after %s" : "%s", plot_label(from, matrix),
                     episode);
            add_matrix(from, rows_where(rows_where(own, "matrix", matrix), "episode", episode),
                       text_string(&title), panel);
        }
    }
    panel->colour = (evoke_axis){.label = "Learned probability", .most = 1};
    panel->plot_columns = smaller(moments > 1          ? moments
                                  : matrices.count > 1 ? matrices.count
                                                       : groups.count,
                                  6);
    panel->width = panel->plot_columns + 1;
    const size_t plot_rows_used =
        panel->plot_columns ? (panel->plot_count + panel->plot_columns - 1) / panel->plot_columns
                            : 0;
    panel->height = 0.5 + 0.7 * (double)plot_rows_used;
    return EVOKE_OK;
}
