/* PDF and SVG, without what would make one drawing differ from the next. */
#include "figure/paint.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <stdlib.h>

static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned int size)
{
    return fwrite(bytes, 1, size, stream) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static evoke_status paint_and_close(const figure_page *page, cairo_surface_t *surface,
                                    evoke_error *error)
{
    const evoke_status painted = page_paint(page, surface, error);
    cairo_surface_finish(surface);
    const cairo_status_t finished = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    TRY(painted);
    return paint_status(finished, error);
}

evoke_status page_write_pdf(figure_page *page, FILE *stream, evoke_error *error)
{
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(write_bytes, stream, page->width, page->height);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "evoke");
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "2000-01-01T00:00:00Z");
    return paint_and_close(page, surface, error);
}

/* The length of what comes before the number, if a numbered name starts here; else 0. */
static size_t name_length(const char *text)
{
    static const char *const names[] = {"\"surface", "#surface",  "\"image",
                                        "#image",    "\"source-", "#source-"};
    for (size_t i = 0; (*text == '"' || *text == '#') && i < COUNT_OF(names); i++) {
        const size_t length = strlen(names[i]);
        if (strncmp(text, names[i], length) == 0 && g_ascii_isdigit(text[length]))
            return length;
    }
    return 0;
}

/* Cairo numbers surfaces from a counter that the whole process shares. This numbers them in order
 * of appearance. No user's text can be mistaken for a name, as cairo writes it as outlines. */
static evoke_status renumber(const char *svg, FILE *stream, memory_pool *pool, evoke_error *error)
{
    LIST(unsigned long) seen = {0};
    const char *unwritten = svg;
    for (const char *at = svg; *at; at++) {
        const size_t length = name_length(at);
        if (!length)
            continue;
        char *after;
        const unsigned long number = strtoul(at + length, &after, 10);
        size_t index = 0;
        while (index < seen.count && seen.items[index] != number)
            index++;
        if (index == seen.count)
            APPEND(seen, pool, number);
        fwrite(unwritten, 1, (size_t)(at + length - unwritten), stream);
        fprintf(stream, "%zu", index + 1);
        unwritten = after;
    }
    fputs(unwritten, stream);
    return EVOKE_OK;
}

evoke_status page_write_svg(figure_page *page, FILE *stream, evoke_error *error)
{
    char *svg = NULL;
    size_t size;
    FILE *draft = open_memstream(&svg, &size);
    if (!draft)
        return OUT_OF_MEMORY(error);
    cairo_surface_t *surface =
        cairo_svg_surface_create_for_stream(write_bytes, draft, page->width, page->height);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    evoke_status status = paint_and_close(page, surface, error);
    if (fclose(draft) != 0 || !svg)
        status = OUT_OF_MEMORY(error);
    if (status == EVOKE_OK)
        status = renumber(svg, stream, &page->pool, error);
    free(svg);
    return status;
}
