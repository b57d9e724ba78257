/* The design matrix of the first run, and how its columns correlate. */
#include "report/plot/plot.h"

#include <math.h>

static evoke_status first_run(plotter *from, const char *file, row_set *rows, evoke_error *error)
{
    static const char *const keys[] = {"group", "agent", "run"};
    TRY(plot_rows(from, file, rows, error));
    for (size_t i = 0; rows->count && i < COUNT_OF(keys); i++)
        *rows = rows_where(*rows, keys[i], rows_text(*rows, 0, keys[i]));
    return EVOKE_OK;
}

/* A grid with a column for each regressor of that run, each scaled to at most 1 if `scaled`. */
static evoke_status add_columns(plotter *from, const char *file, bool scaled, evoke_panel *panel,
                                evoke_error *error)
{
    row_set listed, rows;
    double *values;
    TRY(first_run(from, "collinearity.tsv", &listed, error));
    TRY(first_run(from, file, &rows, error));
    const name_list names = rows_distinct(listed, "regressor");
    ALLOCATE(values, from->pool, rows.count * names.count);
    for (size_t column = 0; column < names.count; column++) {
        const double *own = rows_numbers(rows, names.items[column]);
        double largest = 0;
        for (size_t row = 0; own && row < rows.count; row++)
            largest = fmax(largest, fabs(own[row]));
        for (size_t row = 0; own && row < rows.count; row++)
            values[row * names.count + column] =
                scaled && largest > 0 ? own[row] / largest : own[row];
    }
    panel->x = (evoke_axis){.categories = names.items, .category_count = names.count};
    panel->colour = (evoke_axis){.least = -1, .most = 1};
    panel->diverging = true;
    panel->height = 1.4;
    if (names.count && rows.count)
        panel_add_plot(from, panel,
                       &(evoke_plot){.title = pool_format(from->pool, "%s, run %s",
                                                          rows_text(rows, 0, "agent"),
                                                          rows_text(rows, 0, "run")),
                                     .grid = {rows.count, names.count, values, NULL, 0,
                                              (double)names.count - 1, scaled,
                                              (double)(rows.count - !scaled), false}});
    return EVOKE_OK;
}

evoke_status panel_design(plotter *from, evoke_panel *panel, evoke_error *error)
{
    TRY(add_columns(from, "regressors.tsv", true, panel, error));
    panel->y = (evoke_axis){.label = "Scan", .reversed = true, .whole = true};
    panel->colour.label = "Regressor (share of its peak)";
    return EVOKE_OK;
}

evoke_status panel_collinearity(plotter *from, evoke_panel *panel, evoke_error *error)
{
    TRY(add_columns(from, "collinearity.tsv", false, panel, error));
    panel->y = panel->x;
    panel->y.reversed = true;
    panel->colour.label = "Correlation";
    return EVOKE_OK;
}
