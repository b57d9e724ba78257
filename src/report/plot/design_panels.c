/* The design matrix of the first run, and how its columns correlate. */
#include "report/plot/plot.h"

#include <math.h>

enum { MOST_SCANS = 120 }; /* more would be too thin to show a response's shape */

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
    const size_t shown = scaled && rows.count > MOST_SCANS ? MOST_SCANS : rows.count;
    const char *part = shown < rows.count ? pool_format(from->pool, ": the first %zu of %zu scans",
                                                        shown, rows.count)
                                          : "";
    name_list labels = {0};
    ALLOCATE(values, from->pool, shown * names.count);
    for (size_t column = 0; column < names.count; column++) {
        const double *own = rows_numbers(rows, names.items[column]);
        double largest = 0;
        APPEND(labels, from->pool, plot_name(from, names.items[column]));
        for (size_t row = 0; own && row < rows.count; row++)
            largest = fmax(largest, fabs(own[row]));
        for (size_t row = 0; own && row < shown; row++)
            values[row * names.count + column] =
                scaled && largest > 0 ? own[row] / largest : own[row];
    }
    panel->x = (evoke_axis){.categories = labels.items, .category_count = names.count};
    panel->colour = (evoke_axis){.least = -1, .most = 1};
    panel->diverging = true;
    panel->height = 1.4;
    if (names.count && rows.count)
        panel_add_plot(
            from, panel,
            &(evoke_plot){.title =
                              pool_format(from->pool, "%s, run %s%s", rows_text(rows, 0, "agent"),
                                          rows_text(rows, 0, "run"), part),
                          .grid = {shown, names.count, values, NULL, 0, (double)names.count - 1,
                                   scaled, (double)(shown - !scaled), false}});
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
