#include "figures.h"
#include "harness.h"

#include <stdlib.h>

static const double VALUES[] = {1, 2};
static const evoke_panel BLANK = {0};

static evoke_status try_figure(evoke_figure figure, evoke_figure_format format, evoke_error *error)
{
    unsigned char *bytes;
    size_t size;
    const evoke_status status = evoke_figure_draw(&figure, format, &bytes, &size, error);
    ck_assert((status == EVOKE_OK) == (bytes != NULL));
    free(bytes);
    return status;
}

static evoke_status try_panel(evoke_panel panel, evoke_error *error)
{
    return try_figure((evoke_figure){.panels = &panel, .panel_count = 1}, EVOKE_PNG, error);
}

#define FIGURE(...) try_figure((evoke_figure){&BLANK, 1, __VA_ARGS__}, EVOKE_PNG, error)
#define PANEL(...) try_panel((evoke_panel){__VA_ARGS__}, error)
#define PLOT(...) PANEL(.plot_count = 1, .plots = &(evoke_plot){__VA_ARGS__})
#define SERIES(...) PLOT(.series_count = 1, .series = &(evoke_series){__VA_ARGS__})

TEST(absurd_sizes_name_the_setting)
{
    ASSERT_REFUSED(FIGURE(.width_mm = 1e6), "width_mm is 1e+06; set it between 20 and 2000");
    ASSERT_REFUSED(FIGURE(.height_mm = -1), "height_mm is -1");
    ASSERT_REFUSED(FIGURE(.dpi = NAN), "dpi is nan");
    ASSERT_REFUSED(FIGURE(.font_pt = 500), "font_pt is 500");
    ASSERT_REFUSED(FIGURE(.columns = 1000), "columns is 1000");
    ASSERT_REFUSED(FIGURE(.width_mm = 2000, .dpi = 2400), "lower dpi");
    ASSERT_REFUSED(FIGURE(.height_mm = 10, .font_pt = 40),
                   "too small for its text; raise height_mm");
    ASSERT_REFUSED(FIGURE(.width_mm = 20, .font_pt = 40), "too small for its text; raise width_mm");
    ASSERT_REFUSED(PANEL(.height = 1e3), "panel 1: height is 1000");
    const evoke_panel towers[] = {
        {.height = 50, .width = 2}, {.height = 50, .width = 2}, {.height = 50}};
    ASSERT_REFUSED(try_figure((evoke_figure){.panels = towers, .panel_count = 3}, EVOKE_PDF, error),
                   "over 5000 mm high");
    ASSERT_REFUSED(try_figure((evoke_figure){0}, EVOKE_PDF, error), "no panels");
    ASSERT_REFUSED(try_figure((evoke_figure){.panels = &BLANK, .panel_count = 1}, 7, error),
                   "format 7");
}

TEST(text_that_cannot_be_drawn_is_named)
{
    ASSERT_REFUSED(PANEL(.title = "caf\xe9"), "\"caf\uFFFD\" is not valid UTF-8");
    ASSERT_REFUSED(SERIES(.label = "odd \U0010FFFD"),
                   "\"odd \U0010FFFD\" has a character that no installed font");
    char endless[5000] = "";
    memset(endless, 'x', sizeof endless - 1);
    ASSERT_REFUSED(PANEL(.x.label = endless), "xxx\" is longer than 4000 bytes");
    ASSERT_REFUSED(FIGURE(.font = "Ariel Sanz"), "the font \"Ariel Sanz\" is not installed");
    ASSERT_OK(FIGURE(.font = "Times New Roman"));
    ASSERT_OK(FIGURE(.font = "DejaVu Sans"));
}

TEST(bad_axes_and_series_are_refused)
{
    ASSERT_REFUSED(PANEL(.y.least = 1), "the y axis runs from 1 to 0");
    ASSERT_REFUSED(PANEL(.x = {.most = 1, .logarithmic = true}), "limits above 0");
    ASSERT_REFUSED(PANEL(.plot_count = 1000), "there are 1000 plots; draw at most 400");
    ASSERT_REFUSED(SERIES(.count = 2), "2 points are counted, but their array is null");
    ASSERT_REFUSED(SERIES(.mark = 9), "unknown mark 9");
    ASSERT_REFUSED(SERIES(.low = VALUES), "both low and high");
    ASSERT_REFUSED(SERIES(EVOKE_BARS, .count = 200000, .y = VALUES), "200000 bars");
    ASSERT_REFUSED(SERIES(.count = 2, .y = (double[]){-1e308, 1e308}), "rescale the values");
}

TEST(too_many_labels_or_colours_of_span_are_refused)
{
    enum { COUNT = 201 };
    memory_pool pool = {0};
    evoke_series series[COUNT];
    evoke_span spans[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        series[i] = (evoke_series){.label = pool_format(&pool, "%u", i)};
        spans[i] = (evoke_span){.colour = i};
    }
    ASSERT_REFUSED(PLOT(.series = series, .series_count = COUNT), "at most 200 labels");
    ASSERT_REFUSED(PLOT(.spans = spans, .span_count = COUNT), "too many colours");
    pool_free(&pool);
}

TEST(bad_grids_and_diagrams_are_refused)
{
    ASSERT_REFUSED(PLOT(.grid = {SIZE_MAX, 2, .values = VALUES}), "cells; draw at most");
    ASSERT_REFUSED(PLOT(.grid = {.rows = 1, .columns = 2}), "either values or pixels");
    ASSERT_REFUSED(PLOT(.grid = {1, 2, VALUES, .x_last = NAN}), "finite positions");
    const evoke_plot grid = {.grid = {1, 2, .values = VALUES}};
    ASSERT_REFUSED(PANEL(.x.logarithmic = true, .plots = &grid, .plot_count = 1), "even cells");

    const evoke_node twins[] = {{.x = 5, .label = "one"}, {.x = 5, .label = "two"}};
    const evoke_plot diagram = {.nodes = twins, .node_count = 2};
    ASSERT_REFUSED(PANEL(.plots = &diagram, .plot_count = 1), "nodes are too close");
    ASSERT_REFUSED(PANEL(.x.most = 1, .plots = &diagram, .plot_count = 1), "node 0 is outside");
    ASSERT_REFUSED(PANEL(.y.logarithmic = true, .plots = &diagram, .plot_count = 1),
                   "nodes cannot");
    ASSERT_REFUSED(PLOT(.nodes = &(evoke_node){.y = NAN}, .node_count = 1),
                   "node 0 needs a finite");
    ASSERT_REFUSED(PLOT(.arrows = &(evoke_arrow){.to = 3}, .arrow_count = 1),
                   "joins nodes 0 and 3");
}

TEST(an_unknown_format_is_refused)
{
    ASSERT_REFUSED(try_figure((evoke_figure){.panels = &BLANK, .panel_count = 1}, 3, error),
                   "the format 3 is unknown; use PNG, PDF or SVG");
}
