/* Heat maps, pictures and colour bars. Each becomes an image with about one pixel for each of the
 * figure's, so cells stay sharp even in a viewer that smooths, and finer cells are averaged. */
#include "figure/paint.h"

enum { SHADES = 511, LONGEST_SIDE = 8192 };

/* The cells in view along one side, and the pixels that show them. */
typedef struct {
    size_t first, cells, pixels;
    double from, to; /* on the page */
} strip;

typedef struct {
    const evoke_grid *grid;
    scale colour; /* from values to indices of shades */
    uint32_t shades[SHADES];
} colouring;

static strip strip_in_view(const canvas *on, const scale *along, interval edges, size_t count)
{
    const double cell = (edges.most - edges.least) / (double)count;
    const double a = (along->range.least - edges.least) / cell,
                 b = (along->range.most - edges.least) / cell;
    const double first = fmax(floor(fmin(a, b) + 1e-9), 0),
                 end = fmin(ceil(fmax(a, b) - 1e-9), (double)count);
    if (!(first < end))
        return (strip){0};
    strip side = {.first = (size_t)first,
                  .cells = (size_t)(end - first),
                  .from = scale_place(along, edges.least + first * cell),
                  .to = scale_place(along, edges.least + end * cell)};
    const double pixels = fmin(ceil(fabs(side.to - side.from) / on->pixel), LONGEST_SIDE);
    if (pixels < end - first)
        side.pixels = (size_t)pixels;
    else
        side.pixels = side.cells * (on->raster ? 1 : (size_t)pixels / side.cells);
    return side;
}

static uint32_t colour_of_cell(const colouring *paints, size_t cell)
{
    if (paints->grid->pixels)
        return paints->grid->pixels[cell];
    const double value = paints->grid->values[cell];
    const double shade = scale_place(&paints->colour, value);
    if (isnan(shade))
        return 0xFFFFFF;
    return paints->shades[shade < 0 ? 0 : shade >= SHADES ? SHADES - 1 : (size_t)shade];
}

static size_t first_cell(strip side, size_t pixel)
{
    return side.first + pixel * side.cells / side.pixels;
}

static uint32_t colour_of_pixel(const colouring *paints, strip across, strip down, size_t x,
                                size_t y)
{
    const size_t left = first_cell(across, x), right = MAX(first_cell(across, x + 1), left + 1);
    const size_t top = first_cell(down, y), bottom = MAX(first_cell(down, y + 1), top + 1);
    size_t red = 0, green = 0, blue = 0;
    for (size_t row = top; row < bottom; row++)
        for (size_t column = left; column < right; column++) {
            const uint32_t colour = colour_of_cell(paints, row * paints->grid->columns + column);
            red += colour >> 16 & 255;
            green += colour >> 8 & 255;
            blue += colour & 255;
        }
    const size_t count = (right - left) * (bottom - top);
    return (uint32_t)(red / count << 16 | green / count << 8 | blue / count);
}

static void fill_image(cairo_surface_t *image, const colouring *paints, strip across, strip down)
{
    const size_t stride = (size_t)cairo_image_surface_get_stride(image) / sizeof(uint32_t);
    uint32_t *row = (uint32_t *)(void *)cairo_image_surface_get_data(image);
    for (size_t y = 0; y < down.pixels; y++, row += stride) {
        if (y && first_cell(down, y) == first_cell(down, y - 1))
            memcpy(row, row - stride, stride * sizeof *row);
        else
            for (size_t x = 0; x < across.pixels; x++)
                row[x] = 0xFF000000 | colour_of_pixel(paints, across, down, x, y);
    }
    cairo_surface_mark_dirty(image);
}

static evoke_status paint_cells(const canvas *on, const colouring *paints, strip across, strip down,
                                box frame, evoke_error *error)
{
    if (!across.pixels || !down.pixels)
        return EVOKE_OK;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)across.pixels, (int)down.pixels);
    const cairo_status_t status = cairo_surface_status(image);
    if (status == CAIRO_STATUS_SUCCESS) {
        fill_image(image, paints, across, down);
        cairo_save(on->cairo);
        pen_box(on, frame);
        cairo_clip(on->cairo);
        cairo_translate(on->cairo, across.from, down.from);
        cairo_scale(on->cairo, (across.to - across.from) / (double)across.pixels,
                    (down.to - down.from) / (double)down.pixels);
        cairo_set_source_surface(on->cairo, image, 0, 0);
        cairo_pattern_set_filter(cairo_get_source(on->cairo), CAIRO_FILTER_NEAREST);
        cairo_paint(on->cairo);
        cairo_restore(on->cairo);
    }
    cairo_surface_destroy(image);
    return paint_status(status, error);
}

static void mix_shades(uint32_t shades[SHADES], bool diverging)
{
    for (size_t i = 0; i < SHADES; i++)
        shades[i] = colour_on_scale((double)i / (SHADES - 1), diverging);
}

evoke_status heat_paint(const canvas *on, const placed_panel *panel, const placed_plot *plot,
                        evoke_error *error)
{
    const evoke_grid *grid = &plot->source->grid;
    colouring paints = {.grid = grid, .colour = panel->colour};
    paints.colour.start = 0;
    paints.colour.end = SHADES;
    mix_shades(paints.shades, panel->source->diverging);
    return paint_cells(
        on, &paints, strip_in_view(on, &plot->x, grid_edges(grid, false), grid->columns),
        strip_in_view(on, &plot->y, grid_edges(grid, true), grid->rows), plot->frame, error);
}

evoke_status heat_paint_bar(const canvas *on, const placed_panel *panel, evoke_error *error)
{
    const box area = panel->colour_bar;
    colouring paints = {0};
    mix_shades(paints.shades, panel->source->diverging);
    const evoke_grid ramp = {.rows = SHADES, .columns = 1, .pixels = paints.shades};
    paints.grid = &ramp;
    return paint_cells(on, &paints, (strip){0, 1, 16, area.left, area.right},
                       (strip){0, SHADES, SHADES, area.bottom, area.top}, area, error);
}
