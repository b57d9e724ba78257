/* Maps of the scalp, seen from above. Lengths are in radii of the head. */
#include "figure/ticks.h"
#include "report/plot/plot.h"

#include <gsl/gsl_linalg.h>
#include <math.h>

enum { CELLS = 241, CONTOUR_STRIDE = 4, MOST_SITES = 1024, PLANE = 3, ARC_POINTS = 121 };

static const double FARTHEST = 2; /* where the point opposite the vertex falls */

typedef struct {
    double *x, *y, *values;
    size_t count;
} site_list;

static site_list read_sites(row_set rows)
{
    site_list sites = {rows_numbers(rows, "x"), rows_numbers(rows, "y"), rows_numbers(rows, "mean"),
                       0};
    for (size_t i = 0; sites.x && sites.y && sites.values && i < rows.count; i++)
        if (hypot(sites.x[i], sites.y[i]) <= FARTHEST && isfinite(sites.values[i])) {
            sites.x[sites.count] = sites.x[i];
            sites.y[sites.count] = sites.y[i];
            sites.values[sites.count++] = sites.values[i];
        }
    return sites;
}

static double thin_plate(const site_list *sites, size_t site, double x, double y)
{
    const double across = x - sites->x[site], up = y - sites->y[site],
                 square = across * across + up * up;
    return square > 0 ? square * log(square) : 0;
}

/* A thin-plate spline (Duchon, 1977): a weight for each site, then a plane. The small ridge keeps
 * it solvable when sites coincide or lie in a line. */
static evoke_status fit_spline(memory_pool *pool, const site_list *sites, double **weights,
                               evoke_error *error)
{
    const size_t count = sites->count, size = count + PLANE;
    double *cells, *scratch;
    ALLOCATE(cells, pool, size * size);
    ALLOCATE(scratch, pool, size);
    ALLOCATE(*weights, pool, size);
    for (size_t i = 0; i < count; i++) {
        const double plane[PLANE] = {1, sites->x[i], sites->y[i]};
        for (size_t k = 0; k < count; k++)
            cells[i * size + k] = thin_plate(sites, k, sites->x[i], sites->y[i]);
        for (size_t k = 0; k < PLANE; k++)
            cells[i * size + count + k] = cells[(count + k) * size + i] = plane[k];
        (*weights)[i] = sites->values[i];
    }
    for (size_t i = 0; i < size; i++)
        cells[i * size + i] += i < count ? 1e-6 : i > count ? -1e-6 : 0;
    gsl_matrix_view system = gsl_matrix_view_array(cells, size, size);
    gsl_vector_view tau = gsl_vector_view_array(scratch, size),
                    solution = gsl_vector_view_array(*weights, size);
    gsl_linalg_QR_decomp(&system.matrix, &tau.vector);
    gsl_linalg_QR_svx(&system.matrix, &tau.vector, &solution.vector);
    return EVOKE_OK;
}

static double cell_place(double radius, double cell)
{
    return radius * ((2 * cell + 1) / CELLS - 1);
}

/* `peak` rises to the largest size that shows. */
static evoke_status interpolate(memory_pool *pool, const site_list *sites, double radius,
                                evoke_grid *grid, double *peak, evoke_error *error)
{
    double *weights, *values;
    TRY(fit_spline(pool, sites, &weights, error));
    ALLOCATE(values, pool, (size_t)CELLS * CELLS);
    const double *plane = weights + sites->count, last = cell_place(radius, CELLS - 1);
    for (size_t row = 0; row < CELLS; row++)
        for (size_t column = 0; column < CELLS; column++) {
            const double x = cell_place(radius, (double)column),
                         y = cell_place(radius, (double)row);
            double value = plane[0] + plane[1] * x + plane[2] * y;
            for (size_t i = 0; i < sites->count; i++)
                value += weights[i] * thin_plate(sites, i, x, y);
            values[row * CELLS + column] = value;
            if (hypot(x, y) <= radius)
                *peak = fmax(*peak, fabs(value));
        }
    *grid = (evoke_grid){CELLS, CELLS, values, NULL, -last, last, -last, last, true};
    return EVOKE_OK;
}

typedef struct {
    number_list x, y;
} polyline;

/* Adds a stroke and a gap. An end beyond the rim is drawn in to it. */
static evoke_status add_stroke(memory_pool *pool, const double x[2], const double y[2],
                               double radius, polyline *line, evoke_error *error)
{
    if (fmin(hypot(x[0], y[0]), hypot(x[1], y[1])) >= radius)
        return EVOKE_OK;
    for (size_t i = 0; i < 3; i++) {
        const double inwards = i < 2 ? radius / fmax(hypot(x[i], y[i]), radius) : NAN;
        APPEND(line->x, pool, inwards * x[i % 2]);
        APPEND(line->y, pool, inwards * y[i % 2]);
    }
    return EVOKE_OK;
}

/* Marching squares: joins the places where a square's sides cross the level. */
static evoke_status cross_square(memory_pool *pool, const double *values, size_t row, size_t column,
                                 double level, double radius, polyline *line, evoke_error *error)
{
    const size_t top = row + CONTOUR_STRIDE, right = column + CONTOUR_STRIDE;
    const size_t rows[] = {row, row, top, top, row},
                 columns[] = {column, right, right, column, column};
    double x[4], y[4];
    size_t found = 0;
    for (size_t i = 0; i < 4; i++) {
        const double a = values[rows[i] * CELLS + columns[i]] - level,
                     b = values[rows[i + 1] * CELLS + columns[i + 1]] - level;
        if ((a < 0) == (b < 0))
            continue;
        x[found] =
            cell_place(radius, (a * (double)columns[i + 1] - b * (double)columns[i]) / (a - b));
        y[found++] = cell_place(radius, (a * (double)rows[i + 1] - b * (double)rows[i]) / (a - b));
    }
    for (size_t i = 0; i + 1 < found; i += 2)
        TRY(add_stroke(pool, x + i, y + i, radius, line, error));
    return EVOKE_OK;
}

/* Zero has no contour: on a flat stretch it would wander with the noise. */
static evoke_status add_contours(plotter *from, evoke_plot *plot, double radius, double peak,
                                 evoke_error *error)
{
    polyline line = {0};
    if (!(peak > 1e-100 && peak < 1e100))
        return EVOKE_OK;
    const double step = ticks_step(peak / 6);
    const int most = (int)(peak / step);
    for (int level = -most; level <= most; level++)
        for (size_t row = 0; level && row + 1 < CELLS; row += CONTOUR_STRIDE)
            for (size_t column = 0; column + 1 < CELLS; column += CONTOUR_STRIDE)
                TRY(cross_square(from->pool, plot->grid.values, row, column, level * step, radius,
                                 &line, error));
    plot_add(from, plot,
             (evoke_series){.colour = 0x606060,
                            .count = line.x.count,
                            .x = line.x.items,
                            .y = line.y.items,
                            .weight = 0.3});
    return EVOKE_OK;
}

static evoke_status add_head(plotter *from, evoke_plot *plot, evoke_error *error)
{
    static const double nose_x[] = {-0.15, 0, 0.15}, nose_y[] = {0.989, 1.16, 0.989};
    /* The head and the ears, as arcs of ellipses: centre, half width, half height, half angle. */
    static const double arcs[][4] = {
        {0, 1, 1, M_PI}, {1.01, 0.085, 0.19, 1.9}, {-1.01, -0.085, 0.19, 1.9}};
    for (size_t a = 0; a < COUNT_OF(arcs); a++) {
        double *x, *y;
        ALLOCATE(x, from->pool, ARC_POINTS);
        ALLOCATE(y, from->pool, ARC_POINTS);
        for (size_t i = 0; i < ARC_POINTS; i++) {
            const double angle = arcs[a][3] * (2 * (double)i / (ARC_POINTS - 1) - 1);
            x[i] = arcs[a][0] + arcs[a][1] * cos(angle);
            y[i] = arcs[a][2] * sin(angle);
        }
        plot_add(from, plot, (evoke_series){.count = ARC_POINTS, .x = x, .y = y});
    }
    plot_add(from, plot, (evoke_series){.count = COUNT_OF(nose_x), .x = nose_x, .y = nose_y});
    return EVOKE_OK;
}

evoke_status panel_topography(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "topography.tsv", &rows, error));
    rows = plot_chosen(from, rows, "measure");
    const name_list groups = rows_distinct(rows, "group");
    const site_list all = read_sites(rows);
    if (all.count == 0)
        return EVOKE_OK;
    /* The map reaches past the outline to take in sites below the equator. */
    double radius = 1, peak = 0;
    for (size_t i = 0; i < all.count; i++)
        radius =
            fmax(radius, hypot(all.x[i], all.y[i]) > 1.01 ? hypot(all.x[i], all.y[i]) + 0.03 : 1);
    const double across = fmax(radius, 1.1) + 0.02;
    *panel = (evoke_panel){
        .title = plot_name(from, rows_text(rows, 0, "measure")),
        .x = {.least = -across, .most = across, .hidden = true},
        .y = {.least = -radius - 0.02, .most = fmax(radius, 1.16) + 0.02, .hidden = true},
        .colour.label = "Potential (\u00B5V)",
        .diverging = true,
        .to_scale = true};

    evoke_plot *plots;
    site_list *sites;
    ALLOCATE(plots, from->pool, groups.count);
    ALLOCATE(sites, from->pool, groups.count);
    for (size_t g = 0; g < groups.count; g++) {
        sites[g] = read_sites(rows_where(rows, "group", groups.items[g]));
        if (sites[g].count > MOST_SITES)
            return REFUSE(error,
                          "topography.tsv has %zu electrodes in the group '%s'; draw at most %d",
                          sites[g].count, groups.items[g], MOST_SITES);
        if (sites[g].count)
            TRY(interpolate(from->pool, &sites[g], radius, &plots[g].grid, &peak, error));
    }
    for (size_t g = 0; g < groups.count; g++) {
        if (sites[g].count == 0)
            continue;
        plots[g].title = plot_with_n(
            from,
            groups.count > 1 || from->groups.count > 1 ? plot_name(from, groups.items[g]) : NULL,
            rows, &(name_list){.items = groups.items + g, .count = 1});
        TRY(add_contours(from, &plots[g], radius, peak, error));
        TRY(add_head(from, &plots[g], error));
        plot_add(from, &plots[g],
                 (evoke_series){.mark = EVOKE_POINTS,
                                .count = sites[g].count,
                                .x = sites[g].x,
                                .y = sites[g].y,
                                .weight = 0.36});
        panel_add_plot(from, panel, &plots[g]);
    }
    panel->colour.least = -peak;
    panel->colour.most = peak;
    panel_arrange(panel, 4);
    panel->width = (panel->width + 2) / 3; /* three heads fit a column */
    panel->height = 1;
    return EVOKE_OK;
}
