/* PNG: painted by cairo, written by libpng as RGB with its resolution. */
#include "figure/paint.h"

#include <png.h>
#include <zlib.h>

static const double LONGEST_SIDE = 32767, MOST_PIXELS = 150e6;

RELEASER(cairo_surface_destroy)

static void on_failure(png_structp png, png_const_charp message)
{
    error_write(png_get_error_ptr(png), EVOKE_FAILED, "libpng could not write the figure: %s",
                message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void write_image(png_structp png, png_infop info, cairo_surface_t *image, double dpi,
                        unsigned char *row)
{
    const size_t width = (size_t)cairo_image_surface_get_width(image),
                 height = (size_t)cairo_image_surface_get_height(image),
                 stride = (size_t)cairo_image_surface_get_stride(image);
    const png_uint_32 per_metre = (png_uint_32)lround(dpi / 0.0254);
    png_set_IHDR(png, info, (png_uint_32)width, (png_uint_32)height, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_pHYs(png, info, per_metre, per_metre, PNG_RESOLUTION_METER);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    /* Most of a row repeats the one above, which leaves runs of zeros. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (size_t y = 0; y < height; y++) {
        const uint32_t *pixels = (void *)(cairo_image_surface_get_data(image) + y * stride);
        for (size_t x = 0; x < width; x++) {
            const uint32_t pixel = pixels[x];
            row[3 * x] = (unsigned char)(pixel >> 16);
            row[3 * x + 1] = (unsigned char)(pixel >> 8);
            row[3 * x + 2] = (unsigned char)pixel;
        }
        png_write_row(png, row);
    }
    png_write_end(png, info);
}

static evoke_status try_writing(png_structp png, png_infop info, cairo_surface_t *image, double dpi,
                                unsigned char *row)
{
    if (setjmp(png_jmpbuf(png)))
        return EVOKE_FAILED;
    write_image(png, info, image, dpi, row);
    return EVOKE_OK;
}

evoke_status page_write_png(figure_page *page, FILE *stream, evoke_error *error)
{
    const double dpi = page->figure.dpi;
    const double width = round(page->width * dpi / PT_PER_INCH),
                 height = round(page->height * dpi / PT_PER_INCH);
    if (fmax(width, height) > LONGEST_SIDE || width * height > MOST_PIXELS)
        return REFUSE(error,
                      "the PNG would be %.0f by %.0f pixels, and the most is %.0f a side or %.0f "
                      "million in all; lower dpi, width_mm or height_mm, or write a PDF",
                      width, height, LONGEST_SIDE, MOST_PIXELS / 1e6);
    unsigned char *row;
    ALLOCATE(row, &page->pool, 3 * (size_t)width);
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    TRY(pool_adopt(&page->pool, image, cairo_surface_destroy_release, error));
    TRY(page_paint(page, image, error));
    cairo_surface_flush(image);

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_failure, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info)
        png_init_io(png, stream);
    const evoke_status status =
        info ? try_writing(png, info, image, dpi, row) : OUT_OF_MEMORY(error);
    png_destroy_write_struct(&png, &info);
    return status;
}
