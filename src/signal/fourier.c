/* FFTW's planner is not thread safe, so plans are made and destroyed here alone, under one lock.
 * They are estimated: a measured plan would change the output's bytes from run to run. */
#include "signal/fourier.h"

static void release_plan(void *plan)
{
#pragma omp critical(evoke_fftw)
    fftw_destroy_plan(plan);
}

static fftw_plan make_plan(size_t size, fftw_complex *from, fftw_complex *to, int sign)
{
    fftw_plan plan = NULL;
#pragma omp critical(evoke_fftw)
    plan = fftw_plan_dft_1d((int)size, from, to, sign, FFTW_ESTIMATE);
    return plan;
}

evoke_status fourier_make(fourier_pair *fourier, size_t least_size, memory_pool *pool,
                          evoke_error *error)
{
    size_t size = 1;
    while (size < least_size)
        size *= 2;
    fourier->size = size;
    ALLOCATE(fourier->signal, pool, size);
    ALLOCATE(fourier->spectrum, pool, size);
    fourier->forward = make_plan(size, fourier->signal, fourier->spectrum, FFTW_FORWARD);
    TRY(pool_adopt(pool, fourier->forward, release_plan, error));
    fourier->backward = make_plan(size, fourier->spectrum, fourier->signal, FFTW_BACKWARD);
    return pool_adopt(pool, fourier->backward, release_plan, error);
}
