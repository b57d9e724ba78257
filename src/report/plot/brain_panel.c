/* Regions on three outlines of the brain. The views share one plot, and so one scale, in mm. */
#include "report/plot/plot.h"
#include "signal/template.h"

#include <math.h>
#include <string.h>

enum { MOST_SPHERES = 3000 };

/* The coordinates that run across and up each view, and where its origin is drawn. */
static const struct {
    size_t across, up;
    double x, y;
} views[VIEW_COUNT] = {[VIEW_SAGITTAL] = {1, 2, 110, -5},
                       [VIEW_CORONAL] = {0, 2, 268, -5},
                       [VIEW_AXIAL] = {0, 1, 426, 17}};

static evoke_status add_outlines(plotter *from, evoke_plot *plot, evoke_error *error)
{
    for (size_t c = 0; c < template_contour_count; c++) {
        const template_contour *contour = &template_contours[c];
        const int16_t *points = template_points + 2 * contour->first;
        double *x, *y;
        ALLOCATE(x, from->pool, contour->count);
        ALLOCATE(y, from->pool, contour->count);
        for (size_t i = 0; i < contour->count; i++) {
            x[i] = views[contour->view].x + points[2 * i] / 10.0;
            y[i] = views[contour->view].y + points[2 * i + 1] / 10.0;
        }
        plot_add(from, plot,
                 (evoke_series){.colour = contour->outer ? PLOT_INK : 0xC4C4C4,
                                .count = contour->count,
                                .x = x,
                                .y = y,
                                .weight = contour->outer ? 1 : 0.5});
    }
    return EVOKE_OK;
}

/* The difference of two groups if the rows have one, or else their first group. */
static row_set chosen_group(const plotter *from, row_set rows)
{
    const name_list groups = rows_distinct(rows, "group");
    for (size_t i = 0; i < groups.count; i++)
        if (plot_is_difference(groups.items[i]) &&
            text_find_name(groups.items[i], from->groups.items, from->groups.count) < 0)
            return rows_where(rows, "group", groups.items[i]);
    return groups.count ? rows_where(rows, "group", groups.items[0]) : rows;
}

/* How badly a spot would serve to carry its region's name: other regions cover it, or lie on the
 * way to the nearer edge. */
static double crowding(const evoke_spot *spots, const char **regions, size_t count, size_t index)
{
    const evoke_spot *own = &spots[index];
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const double across = fabs(spots[i].x - own->x), up = spots[i].y - own->y;
        if (regions[i] == regions[index])
            continue;
        total += fmax(spots[i].radius + own->radius - hypot(across, up), 0);
        if (across < spots[i].radius + 4 && (up > 0) == (own->y > 0))
            total += 4;
    }
    return total;
}

/* Names each region once: where it stands clear of others, and in a view that has few names. */
static void name_regions(const plotter *from, evoke_spot *spots, const char **regions, size_t count,
                         name_list names)
{
    double taken[VIEW_COUNT] = {0};
    for (size_t n = 0; n < names.count; n++) {
        size_t best = SIZE_MAX;
        double best_score = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            if (regions[i] != names.items[n])
                continue;
            const double score = -crowding(spots, regions, count, i) - 2 * taken[i % VIEW_COUNT];
            if (score > best_score) {
                best = i;
                best_score = score;
            }
        }
        if (best == SIZE_MAX)
            continue;
        spots[best].label = plot_name(from, names.items[n]);
        taken[best % VIEW_COUNT]++;
    }
}

/* `group` is one group, or the first less the second. */
static const char *name_map(plotter *from, row_set contrast, const char *group)
{
    name_list groups = {.items = &group, .count = 1};
    if (from->groups.count > 1 && text_find_name(group, from->groups.items, from->groups.count) < 0)
        groups = (name_list){.items = from->groups.items, .count = 2};
    return plot_with_n(from,
                       pool_format(from->pool, "%s: %s",
                                   plot_name(from, rows_text(contrast, 0, "contrast")),
                                   plot_name(from, group)),
                       contrast, &groups);
}

evoke_status panel_brain(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "brain.tsv", &rows, error));
    const row_set contrast = plot_chosen(from, rows, "contrast");
    rows = chosen_group(from, contrast);
    rows = rows_between(rows_between(rows, "x", -80, 80), "y", -115, 80);
    rows = rows_between(rows_between(rows, "z", -80, 90), "radius", 0, 100);
    const double *mni[] = {rows_numbers(rows, "x"), rows_numbers(rows, "y"),
                           rows_numbers(rows, "z")},
                 *radii = rows_numbers(rows, "radius"), *means = rows_numbers(rows, "mean");
    if (!mni[0] || !mni[1] || !mni[2] || !radii || !means)
        return EVOKE_OK;
    if (rows.count > MOST_SPHERES)
        return REFUSE(error, "brain.tsv has %zu spheres in one map; draw at most %d", rows.count,
                      MOST_SPHERES);

    const name_list names = rows_distinct(rows, "region");
    const char **regions; /* of each spot, as pointers into `names` */
    evoke_spot *spots;
    size_t count = rows.count * VIEW_COUNT;
    ALLOCATE(regions, from->pool, count);
    ALLOCATE(spots, from->pool, count + 4);
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / VIEW_COUNT, v = i % VIEW_COUNT;
        for (size_t n = 0; n < names.count && !regions[i]; n++)
            if (strcmp(names.items[n], rows_text(rows, row, "region")) == 0)
                regions[i] = names.items[n];
        spots[i] = (evoke_spot){.x = views[v].x + mni[views[v].across][row],
                                .y = views[v].y + mni[views[v].up][row],
                                .radius = fmax(radii[row], 1),
                                .value = means[row]};
    }
    name_regions(from, spots, regions, count, names);
    for (size_t v = VIEW_CORONAL; v <= VIEW_AXIAL; v++) {
        spots[count++] =
            (evoke_spot){.x = views[v].x - 62, .y = -80, .label = plot_label(from, "L")};
        spots[count++] =
            (evoke_spot){.x = views[v].x + 62, .y = -80, .label = plot_label(from, "R")};
    }

    evoke_plot plot = {.spots = spots, .spot_count = count};
    TRY(add_outlines(from, &plot, error));
    *panel = (evoke_panel){.title = name_map(from, contrast, rows_text(rows, 0, "group")),
                           .x = {.least = -6, .most = 507, .hidden = true},
                           .y = {.least = -98, .most = 98, .hidden = true},
                           .colour.label = "BOLD (%)",
                           .diverging = true,
                           .to_scale = true,
                           .width = from->look.page.columns > 2 ? 2 : 1};
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}
