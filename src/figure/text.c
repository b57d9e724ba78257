#include "figure/text.h"

#include "figure/fonts.h"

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

/* The family that the system gives when asked for this one. Free it with g_free. */
static char *family_given(PangoContext *context, const char *family)
{
    PangoFontDescription *description = pango_font_description_new();
    pango_font_description_set_family(description, family);
    pango_font_description_set_absolute_size(description, 10 * PANGO_SCALE);
    PangoFont *font = pango_context_load_font(context, description);
    pango_font_description_free(description);
    if (!font)
        return NULL;
    description = pango_font_describe(font);
    char *given = g_strdup(pango_font_description_get_family(description));
    pango_font_description_free(description);
    g_object_unref(font);
    return given;
}

/* A font with a stand-in will do, but not one that gets only what any misspelt name would get. */
static evoke_status check_font(PangoContext *context, const char *font, evoke_error *error)
{
    static const char *const plain[] = {"Arial", "Helvetica", "sans", "sans-serif"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (g_ascii_strcasecmp(font, plain[i]) == 0)
            return EVOKE_OK;
    char *given = family_given(context, font), *last_resort = family_given(context, "?");
    const bool found =
        given && (g_ascii_strcasecmp(given, font) == 0 || g_strcmp0(given, last_resort) != 0);
    g_free(given);
    g_free(last_resort);
    if (!found)
        return REFUSE(error, "the font \"%s\" is not installed; set font to one that fc-list shows",
                      font);
    return EVOKE_OK;
}

evoke_status text_open(typesetter *setter, const char *font, memory_pool *pool, evoke_error *error)
{
    TRY(error_place(check_text(font, error), error, "font"));
    *setter = (typesetter){.error = error};
    fonts_prepare();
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
    return check_font(setter->context, font, error);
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

static bool narrow_to_fit(text_block *block, text_style style, double narrowest_pt)
{
    const double step = 0.25 * style.size_pt;
    for (int i = 0; style.wrap_pt - i * step > narrowest_pt; i++) {
        pango_layout_set_width(block->layout, pango_units_from_double(style.wrap_pt - i * step));
        measure(block, style.size_pt);
        if (block->width <= style.wrap_pt)
            return true;
    }
    return false;
}

static text_block *make_block(PangoContext *context, const char *text, text_style style)
{
    text_block *block = g_new0(text_block, 1);
    block->layout = make_layout(context, text, style);
    if (style.wrap_pt == 0)
        measure(block, style.size_pt);
    /* Ink can stick out of a full line, so it may take a narrower setting to fit. Words are split
     * only once that has failed. */
    if (style.wrap_pt > 0 && !narrow_to_fit(block, style, style.wrap_pt - 0.6 * style.size_pt)) {
        block->split = true;
        pango_layout_set_wrap(block->layout, PANGO_WRAP_WORD_CHAR);
        narrow_to_fit(block, style, 0);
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
