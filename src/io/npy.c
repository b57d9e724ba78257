#include "io/npy.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY\x01"
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define DOUBLES "'descr': '<f8'"
#else
#define DOUBLES "'descr': '>f8'"
#endif

enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };

void npy_write(text_buffer *bytes, const double *values, size_t rank, const size_t *sizes,
               bool column_major)
{
    text_buffer header = {.pool = bytes->pool};
    size_t count = 1;
    text_add(&header, "{" DOUBLES ", 'fortran_order': %s, 'shape': (",
             column_major ? "True" : "False");
    for (size_t axis = 0; axis < rank; count *= sizes[axis++])
        text_add(&header, "%zu,", sizes[axis]);
    text_add(&header, ")}");
    text_add(&header, "%*s\n", (int)(ALIGNMENT - 1 - (PREFIX_BYTES + header.length) % ALIGNMENT),
             "");
    text_add_bytes(bytes, MAGIC, sizeof MAGIC);
    text_add_bytes(bytes, (unsigned char[]){header.length & 0xFF, (header.length >> 8) & 0xFF}, 2);
    text_add_bytes(bytes, header.bytes, header.length);
    text_add_bytes(bytes, values, count * sizeof *values);
}

evoke_status npy_read(memory_pool *pool, const char *path, const double **values, size_t *count,
                      evoke_error *error)
{
    file_content file;
    TRY(file_read(pool, path, &file, error));
    if (file.size > PREFIX_BYTES && memcmp(file.bytes, MAGIC, sizeof MAGIC) == 0) {
        const unsigned char *prefix = (const unsigned char *)file.bytes;
        const size_t start = PREFIX_BYTES + (prefix[8] | (size_t)prefix[9] << 8);
        const char *header = file.bytes + PREFIX_BYTES, *shape = strstr(header, "'shape': (");
        *count = shape ? strtoull(shape + strlen("'shape': ("), NULL, 10) : 0;
        if (shape && strstr(header, DOUBLES) && start % sizeof(double) == 0 && start <= file.size &&
            (file.size - start) / sizeof(double) == *count) {
            *values = (const double *)(const void *)(file.bytes + start);
            return EVOKE_OK;
        }
    }
    return REFUSE(error, "%s is cut short, or is not a trace that evoke wrote", path);
}
