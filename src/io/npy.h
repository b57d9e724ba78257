/* NumPy's .npy, version 1.0, for arrays of doubles. */
#ifndef IO_NPY_H
#define IO_NPY_H

#include "io/file.h"

/* If `column_major`, the first index runs fastest; else the last. */
void npy_write(text_buffer *bytes, const double *values, size_t rank, const size_t *sizes,
               bool column_major);

/* Reads back an array of one dimension. */
EVOKE_CHECKED evoke_status npy_read(memory_pool *pool, const char *path, const double **values,
                                    size_t *count, evoke_error *error);

#endif
