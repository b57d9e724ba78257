/* Setting text with pango. Lengths are in points. */
#ifndef FIGURE_TEXT_H
#define FIGURE_TEXT_H

#include "base/pool.h"

#include <pango/pangocairo.h>

typedef struct {
    double size_pt;
    double wrap_pt; /* the longest line; 0: any */
    PangoAlignment align;
    bool bold;
    size_t raised_from; /* the byte at which an exponent starts; 0: none */
} text_style;

/* Text that is ready to draw. Its box holds all of its ink. No text is a zeroed block. */
typedef struct {
    PangoLayout *layout;
    double width, height;
    double left, top; /* of the box, within the layout */
    double baseline;  /* of the first line, below the top of the box */
    int lines;
    bool split; /* a word was too long for a line */
} text_block;

/* Its first failure is kept in `status` and `error`, so that layout needs no check at each step. */
typedef struct {
    PangoContext *context;
    GHashTable *blocks; /* all that has been set, by style and text */
    evoke_status status;
    evoke_error *error;
} typesetter;

EVOKE_CHECKED evoke_status text_open(typesetter *setter, const char *font, memory_pool *pool,
                                     evoke_error *error);
text_block text_set(typesetter *setter, const char *text, text_style style);

/* Draws with the corner of the box at the origin. */
void text_paint(cairo_t *cairo, const text_block *block, bool as_outlines);

#endif
