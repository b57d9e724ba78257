/* Sizing and naming the discs of a diagram. */
#include "figure/page.h"

#include <stdio.h>

static const double SMALLEST_PT = 5;     /* that journals accept */
static const double SPACING_RADII = 2.8; /* between centres, to leave room for arrows */

/* Widens the range so that it starts and ends `inset` inside the frame. */
static void inset_scale(scale *along, interval range, double inset)
{
    const double extra =
        (range.most - range.least) * inset / (fabs(along->end - along->start) - 2 * inset);
    along->range = (interval){range.least - extra, range.most + extra};
}

static bool try_radius(placed_plot *plot, double radius)
{
    const evoke_plot *source = plot->source;
    const double inset_x = 1.1 * radius,
                 inset_y = (source->arrow_count ? LOOP_RADII : 1.1) * radius;
    if (2.2 * inset_x > box_width(plot->frame) || 2.2 * inset_y > box_height(plot->frame))
        return false;
    plot->node_radius = radius;
    inset_scale(&plot->x, plot->x_range, inset_x);
    inset_scale(&plot->y, plot->y_range, inset_y);
    for (const evoke_node *a = source->nodes; a < source->nodes + source->node_count; a++)
        for (const evoke_node *b = source->nodes; b < a; b++)
            if (hypot(scale_place(&plot->x, a->x) - scale_place(&plot->x, b->x),
                      scale_place(&plot->y, a->y) - scale_place(&plot->y, b->y)) <
                SPACING_RADII * radius)
                return false;
    return true;
}

static text_block name_of(figure_page *page, const placed_plot *plot, size_t node, bool numbered,
                          double size_pt)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", node + 1);
    return text_set(&page->setter, numbered ? number : plot->source->nodes[node].label,
                    (text_style){size_pt, 1.8 * plot->node_radius, PANGO_ALIGN_CENTER, false, 0});
}

/* The radius of a disc that holds any of the names. */
static double radius_for_names(figure_page *page, const placed_plot *plot, bool numbered,
                               double size_pt)
{
    double radius = 0;
    for (size_t i = 0; i < plot->source->node_count; i++) {
        const text_block name = name_of(page, plot, i, numbered, size_pt);
        radius = fmax(radius, name.split ? INFINITY : hypot(name.width, name.height) / 2);
    }
    return radius;
}

/* The largest type in which the names fit their discs, or 0. */
static double size_for_names(figure_page *page, const placed_plot *plot, bool numbered)
{
    for (int step = 0; step == 0 || page->em - 0.5 * step >= SMALLEST_PT; step++)
        if (radius_for_names(page, plot, numbered, page->em - 0.5 * step) <= plot->node_radius)
            return page->em - 0.5 * step;
    return 0;
}

static const char *make_key(figure_page *page, const evoke_plot *plot)
{
    const char *key = "";
    for (size_t i = 0; i < plot->node_count; i++)
        if (plot->nodes[i].label) /* U+200E keeps right-to-left names in their places */
            key = pool_format(&page->pool, "%s%s%zu,\u00a0%s\u200e", key, *key ? "; " : "", i + 1,
                              plot->nodes[i].label);
    return key;
}

evoke_status nodes_lay_out(figure_page *page, placed_plot *plot, const char **key,
                           evoke_error *error)
{
    const evoke_plot *source = plot->source;
    for (size_t i = 0; i < source->node_count; i++)
        if (!interval_holds(plot->x_range, source->nodes[i].x) ||
            !interval_holds(plot->y_range, source->nodes[i].y))
            return REFUSE(error, "node %zu is outside the limits of the axes; widen them", i);
    double radius = 2.6 * page->em;
    while (radius > 1 && !try_radius(plot, radius))
        radius *= 0.96;

    /* Names that cannot fit give way to numbers, with a key. */
    const bool numbered = radius <= 1 || size_for_names(page, plot, false) == 0;
    const double size_pt = radius > 1 ? size_for_names(page, plot, numbered) : 0;
    if (size_pt == 0)
        return REFUSE(error, "the nodes are too close for their names; move them apart, or raise "
                             "width_mm or height_mm");
    *key = numbered ? make_key(page, source) : NULL;
    for (size_t i = 0; i < source->node_count; i++) {
        const evoke_node *node = &source->nodes[i];
        label name =
            label_at(name_of(page, plot, i, numbered, size_pt), scale_place(&plot->x, node->x),
                     scale_place(&plot->y, node->y), 0.5, 0.5, 0);
        name.white = colour_is_dark(node->colour);
        page_add(page, name);
    }
    plot->node_radius = fmin(
        radius, fmax(radius_for_names(page, plot, numbered, size_pt), page->em) + 0.3 * page->em);
    return EVOKE_OK;
}
