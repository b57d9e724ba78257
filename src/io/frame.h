/* A frame of the real game, from a PNG file. */
#ifndef IO_FRAME_H
#define IO_FRAME_H

#include "io/file.h"

#include <evoke/vision.h>

/* Gives the pixels as evoke_vision_locate takes them. Any other size than the game's is refused. */
EVOKE_CHECKED evoke_status frame_read(memory_pool *pool, const char *path, const uint8_t **frame,
                                      evoke_error *error);

#endif
