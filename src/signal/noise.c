/* Measurement noise (docs/planning.md: "Noise"). */
#include "base/numbers.h"
#include "signal/fourier.h"

#include <evoke/noise.h>
#include <math.h>

void evoke_scanner_add_noise(const evoke_scanner *scanner, double tr_seconds, evoke_random *random,
                             double *volumes, size_t count)
{
    const double rho = scanner->autocorrelation, sd = 100 / scanner->tsnr,
                 slope = scanner->drift_percent * evoke_random_normal(random) / 600;
    double noise = evoke_random_normal(random);
    for (size_t i = 0; i < count; i++) {
        volumes[i] += sd * noise + slope * tr_seconds * (double)i;
        noise = rho * noise + sqrt(1 - rho * rho) * evoke_random_normal(random);
    }
}

/* Each frequency in the band gets a complex Gaussian coefficient, whose real part in time has that
 * frequency's share of the variance. */
static evoke_status synthesise(memory_pool *pool, const evoke_electrode *electrode,
                               const evoke_lfp_settings *settings, evoke_random *random,
                               double *noise, size_t samples, evoke_error *error)
{
    const double step = settings->step_seconds, high_hz = fmin(settings->high_hz, 0.5 / step),
                 for_band = 64 / (step * (high_hz - settings->low_hz)); /* 64 frequencies in it */
    if (!(for_band > 0 && for_band < 1 << 24))
        return REFUSE(error, "%g to %g Hz is too narrow a band to fill with noise; widen it",
                      settings->low_hz, high_hz);
    fourier_pair fourier;
    TRY(fourier_make(&fourier, larger(samples, (size_t)for_band), pool, error));
    const double seconds = (double)fourier.size * step;
    const size_t first = larger(1, (size_t)ceil(settings->low_hz * seconds)),
                 count = (size_t)(high_hz * seconds) - first + 1;
    double *background;
    ALLOCATE(background, pool, count);
    for (size_t k = 0; k < count; k++)
        background[k] = pow((double)first / (double)(first + k), electrode->exponent);
    const double white = electrode->white_share / (double)count,
                 scale = (1 - electrode->white_share) / numbers_sum(background, count);
    for (size_t k = 0; k < count; k++) {
        const double radius =
            sqrt(-2 * log(evoke_random_uniform(random)) * (white + scale * background[k]));
        const double phase = 2 * M_PI * evoke_random_uniform(random);
        fourier.spectrum[first + k][0] = radius * cos(phase);
        fourier.spectrum[first + k][1] = radius * sin(phase);
    }
    fftw_execute(fourier.backward);
    for (size_t i = 0; i < samples; i++)
        noise[i] = fourier.signal[i][0];
    return EVOKE_OK;
}

evoke_status evoke_electrode_noise(const evoke_electrode *electrode,
                                   const evoke_lfp_settings *settings, evoke_random *random,
                                   double *noise, size_t samples, evoke_error *error)
{
    memory_pool pool = {0};
    const evoke_status status =
        synthesise(&pool, electrode, settings, random, noise, samples, error);
    pool_free(&pool);
    return status;
}

/* Times below are in units of the time constant, over which means have closed-form moments. */
evoke_scalp_noise evoke_scalp_noise_at(double trial_sd, double step_seconds)
{
    const double constant = 0.1, window = 0.12 / constant, baseline = 0.2 / constant,
                 between = 0.23 / constant;
    const double variance =
        2 * (window + expm1(-window)) / (window * window) +
        2 * (baseline + expm1(-baseline)) / (baseline * baseline) -
        2 * expm1(-window) * expm1(-baseline) * exp(-between) / (window * baseline);
    return (evoke_scalp_noise){trial_sd / sqrt(variance), exp(-step_seconds / constant)};
}

double evoke_scalp_noise_of_sum(evoke_scalp_noise noise, const double *weights, size_t count)
{
    double variance = 0, earlier = 0;
    for (size_t i = 0; i < count; i++) {
        variance += weights[i] * (weights[i] + 2 * earlier);
        earlier = noise.autocorrelation * (earlier + weights[i]);
    }
    return noise.sd * sqrt(variance);
}
