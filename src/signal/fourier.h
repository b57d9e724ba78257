/* Circular convolution by FFTW. */
#ifndef SIGNAL_FOURIER_H
#define SIGNAL_FOURIER_H

#include "base/pool.h"

#include <fftw3.h>

typedef struct {
    size_t size;
    fftw_complex *signal, *spectrum;
    fftw_plan forward, backward; /* signal to spectrum, and back with a gain of `size` */
} fourier_pair;

/* The size is the least power of two that is `least_size` or more. The pool owns everything. */
EVOKE_CHECKED evoke_status fourier_make(fourier_pair *fourier, size_t least_size, memory_pool *pool,
                                        evoke_error *error);

#endif
