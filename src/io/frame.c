#include "io/frame.h"

#include <png.h>

RELEASER(png_image_free)

evoke_status frame_read(memory_pool *pool, const char *path, const uint8_t **frame,
                        evoke_error *error)
{
    file_content file;
    png_image *image;
    uint8_t *pixels;
    TRY(file_read(pool, path, &file, error));
    ALLOCATE(image, pool, 1);
    ALLOCATE(pixels, pool, (size_t)EVOKE_FRAME_ROWS * EVOKE_FRAME_COLUMNS * 3);
    TRY(pool_adopt(pool, image, png_image_free_release, error));
    image->version = PNG_IMAGE_VERSION;
    if (!png_image_begin_read_from_memory(image, file.bytes, file.size))
        return REFUSE(error, "%s is not a PNG picture; save the frame as one", file.name);
    if (image->width != EVOKE_FRAME_COLUMNS || image->height != EVOKE_FRAME_ROWS)
        return REFUSE(error, "%s is %u by %u pixels; record the game at %d by %d", file.name,
                      image->width, image->height, EVOKE_FRAME_COLUMNS, EVOKE_FRAME_ROWS);
    image->format = PNG_FORMAT_RGB;
    image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    if (!png_image_finish_read(image, NULL, pixels, 0, NULL))
        return REFUSE(error, "%s is damaged (%s); save the frame again", file.name, image->message);
    *frame = pixels;
    return EVOKE_OK;
}
