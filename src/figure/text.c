#include "figure/text.h"

#include <math.h>
#include <string.h>

enum { MOST_BYTES = 4000, QUOTED_CHARACTERS = 120 };

/* A box is at least this tall about its baselines, in font sizes, whatever its letters. */
static const double ASCENT = 0.9, DESCENT = 0.21;

RELEASER(g_object_unref)
RELEASER(g_hash_table_unref)

static void free_block(void *block)
{
    g_object_unref(((text_block *)block)->layout);
    g_free(block);
}

static evoke_status refuse_text(const char *text, const char *fault, evoke_error *error)
{
    char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) > QUOTED_CHARACTERS)
        *g_utf8_offset_to_pointer(valid, QUOTED_CHARACTERS) = '\0';
    const evoke_status status = REFUSE(error, "the text \"%s\" %s", valid, fault);
    g_free(valid);
    return status;
}

static evoke_status check_text(const char *text, evoke_error *error)
{
    if (strlen(text) > MOST_BYTES)
        return refuse_text(text, "is longer than 4000 bytes; shorten it", error);
    if (!g_utf8_validate(text, -1, NULL))
        return refuse_text(text, "is not valid UTF-8; save it in that encoding", error);
    return EVOKE_OK;
}

evoke_status text_open(typesetter *setter, const char *font, memory_pool *pool, evoke_error *error)
{
    TRY(error_place(check_text(font, error), error, "font"));
    *setter = (typesetter){.error = error};
    /* Pango keeps a font map for each thread. */
    setter->context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    TRY(pool_adopt(pool, setter->context, g_object_unref_release, error));
    setter->blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_block);
    TRY(pool_adopt(pool, setter->blocks, g_hash_table_unref_release, error));

    /* Unhinted text measures the same in every format and at every resolution. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(setter->context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(setter->context, FALSE);
    pango_context_set_language(setter->context, pango_language_from_string("en"));

    PangoFontDescription *description = pango_font_description_new();
    pango_font_description_set_family(description, font);
    pango_context_set_font_description(setter->context, description);
    pango_font_description_free(description);
    return EVOKE_OK;
}

static void add_exponent(PangoAttrList *attributes, text_style style)
{
    PangoAttribute *parts[] = {
        pango_attr_size_new_absolute(pango_units_from_double(0.75 * style.size_pt)),
        pango_attr_rise_new(pango_units_from_double(0.35 * style.size_pt))};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i]->start_index = (guint)style.raised_from;
        pango_attr_list_change(attributes, parts[i]);
    }
}

static PangoLayout *make_layout(PangoContext *context, const char *text, text_style style)
{
    PangoLayout *layout = pango_layout_new(context);
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes,
                           pango_attr_size_new_absolute(pango_units_from_double(style.size_pt)));
    if (style.bold)
        pango_attr_list_insert(attributes, pango_attr_weight_new(PANGO_WEIGHT_BOLD));
    if (style.raised_from)
        add_exponent(attributes, style);
    pango_layout_set_attributes(layout, attributes);
    pango_attr_list_unref(attributes);
    pango_layout_set_text(layout, text, -1);
    pango_layout_set_alignment(layout, style.align);
    if (style.wrap_pt > 0)
        pango_layout_set_width(layout, pango_units_from_double(style.wrap_pt));
    return layout;
}

static void measure(text_block *block, double size_pt)
{
    PangoRectangle ink, logical;
    pango_layout_get_extents(block->layout, &ink, &logical);
    PangoLayoutIter *line = pango_layout_get_iter(block->layout);
    const double first = pango_units_to_double(pango_layout_iter_get_baseline(line));
    while (!pango_layout_iter_at_last_line(line))
        pango_layout_iter_next_line(line);
    const double last = pango_units_to_double(pango_layout_iter_get_baseline(line));
    pango_layout_iter_free(line);

    const int right = MAX(ink.x + ink.width, logical.x + logical.width);
    block->left = pango_units_to_double(ink.width ? MIN(ink.x, logical.x) : logical.x);
    block->width = pango_units_to_double(right) - block->left;
    block->top = first - ASCENT * size_pt;
    if (ink.height)
        block->top = fmin(block->top, pango_units_to_double(ink.y));
    block->height =
        fmax(last + DESCENT * size_pt, pango_units_to_double(ink.y + ink.height)) - block->top;
    block->baseline = first - block->top;
    block->lines = pango_layout_get_line_count(block->layout);
}

static text_block *make_block(PangoContext *context, const char *text, text_style style)
{
    text_block *block = g_new0(text_block, 1);
    block->layout = make_layout(context, text, style);
    measure(block, style.size_pt);
    /* Ink and hyphens can stick out of a full line, so it may take a narrower setting to fit. */
    for (double wrap_pt = style.wrap_pt; wrap_pt > 0 && block->width > style.wrap_pt;) {
        block->split |= block->width > style.wrap_pt + 0.3 * style.size_pt;
        pango_layout_set_wrap(block->layout, PANGO_WRAP_WORD_CHAR);
        pango_layout_set_width(block->layout, pango_units_from_double(wrap_pt));
        measure(block, style.size_pt);
        wrap_pt -= 0.25 * style.size_pt;
    }
    return block;
}

text_block text_set(typesetter *setter, const char *text, text_style style)
{
    if (!text || !*text || setter->status != EVOKE_OK)
        return (text_block){0};
    setter->status = check_text(text, setter->error);
    if (setter->status != EVOKE_OK)
        return (text_block){0};
    if (style.wrap_pt != 0) {
        const double wrap_pt = floor(fmax(style.wrap_pt, style.size_pt));
        style.wrap_pt = 0;
        const text_block whole = text_set(setter, text, style);
        if (whole.width <= wrap_pt)
            return whole;
        style.wrap_pt = wrap_pt;
    }
    char *key =
        g_strdup_printf("%d %d %d %d %zu %s", pango_units_from_double(style.size_pt),
                        (int)style.wrap_pt, style.align, style.bold, style.raised_from, text);
    text_block *block = g_hash_table_lookup(setter->blocks, key);
    if (block) {
        g_free(key);
        return *block;
    }
    block = make_block(setter->context, text, style);
    g_hash_table_insert(setter->blocks, key, block);
    if (pango_layout_get_unknown_glyphs_count(block->layout) > 0)
        setter->status = refuse_text(
            text, "has a character that no installed font can draw; change it or install a font",
            setter->error);
    return *block;
}

void text_paint(cairo_t *cairo, const text_block *block, bool as_outlines)
{
    cairo_move_to(cairo, -block->left, -block->top);
    if (as_outlines) {
        pango_cairo_layout_path(cairo, block->layout);
        cairo_fill(cairo);
    } else {
        pango_cairo_show_layout(cairo, block->layout);
        cairo_new_path(cairo);
    }
}
