/* The fonts that a wheel brings. */
#ifndef FIGURE_FONTS_H
#define FIGURE_FONTS_H

/* Call before any use of pango. Where fontconfig is the system's own, it does nothing. */
void fonts_prepare(void);

#endif
