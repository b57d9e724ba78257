/* Finding the monster in a frame of the real game, by its Harris corners (docs/doom.md). */
#ifndef EVOKE_VISION_H
#define EVOKE_VISION_H

#include <evoke/base.h>

enum {
    EVOKE_FRAME_COLUMNS = 640,
    EVOKE_FRAME_ROWS = 480,
    EVOKE_BAND_TOP = 150, /* the band holds the monster, and neither the gun nor the status bar */
    EVOKE_BAND_ROWS = 100,
    EVOKE_MONSTER_COLUMNS = 52
};

#define EVOKE_CORNER_SHARE 0.1 /* a corner responds by more than this share of the strongest */

typedef struct {
    double x; /* the monster's centre, in pixels from the left; NaN if the band has no corner */
    double response[EVOKE_BAND_ROWS][EVOKE_FRAME_COLUMNS]; /* as a share of the strongest corner */
    double corners[EVOKE_FRAME_COLUMNS];                   /* how many in each column */
} evoke_sighting;

/* `frame` is [row][column][red, green, blue], from the top left. */
EVOKE_API void evoke_vision_locate(const uint8_t *frame, evoke_sighting *sighting);

/* The positions - 1 values of x that divide 3 or 5 positions, from the left. */
EVOKE_API const double *evoke_vision_edges(size_t positions);

/* The position, from 0 at the left, of a monster seen at x; -1 if x is NaN. */
EVOKE_API int evoke_vision_position(size_t positions, double x);

#endif
