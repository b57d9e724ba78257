#include "base/numbers.h"
#include "samples.h"

#include <evoke/signal.h>

enum { UNITS = 30, ROWS = 576, LONG = 20000 };

static double rates[LONG * 5];

static evoke_lfp *make(evoke_lfp_settings settings, size_t units, evoke_isa isa, evoke_error *error)
{
    evoke_lfp *lfp = NULL;
    const evoke_lfp_layout layout = {.units = units, .keep_units = true};
    ASSERT_OK(evoke_lfp_new(&settings, &layout, isa, &lfp, error));
    return lfp;
}

static void filter_whole(evoke_lfp *lfp, const double *values, size_t samples, evoke_error *error)
{
    evoke_lfp_reset(lfp);
    ASSERT_OK(evoke_lfp_push(lfp, values, samples, error));
    ASSERT_OK(evoke_lfp_finish(lfp, error));
    ck_assert_uint_eq(evoke_lfp_samples(lfp), samples);
}

static double gap(const evoke_lfp *a, const evoke_lfp *b)
{
    const size_t samples = evoke_lfp_samples(a);
    ck_assert_uint_eq(samples, evoke_lfp_samples(b));
    return harness_distance(evoke_lfp_mean(a, 0), evoke_lfp_mean(b, 0), samples) +
           harness_distance(evoke_lfp_rms(a, 0), evoke_lfp_rms(b, 0), samples) +
           harness_distance(evoke_lfp_unit(a, 0), evoke_lfp_unit(b, 0), samples);
}

TEST_ISAS(an_agents_updates_match_mne)
{
    ck_assert_uint_eq(samples_read("tests/reference/lfp/updates.tsv", 1, UNITS, rates, LONG), ROWS);
    evoke_lfp *lfp = make(evoke_lfp_default(), UNITS, harness_isa(index), error);
    filter_whole(lfp, rates, ROWS, error);
    const double *found[] = {evoke_lfp_mean(lfp, 0), evoke_lfp_rms(lfp, 0), evoke_lfp_unit(lfp, 0)};
    const size_t columns[] = {1, 2, 4};
    for (size_t i = 0; i < 3; i++) {
        double wanted[ROWS] = {0};
        samples_read("tests/reference/lfp/expected.tsv", columns[i], 1, wanted, ROWS);
        ck_assert_double_lt(harness_distance(found[i], wanted, ROWS), 1e-9);
    }
    evoke_lfp_free(lfp);
}

/* From filter_data of MNE 1.13, at samples 3, 10000 and 19990. */
TEST_EACH(other_bands_match_mne, 3)
{
    const double bands[][3] = {{1000, 1, 40}, {250, 8, 12}, {64, 0.5, 30}};
    const double wanted[][3] = {{-0.3844892688665, -0.4718450993204, -1.182682156068},
                                {-0.2797977821571, -0.222092245605, -0.4274026390316},
                                {-2.643705742012, 0.8403498031586, -2.537133018662}};
    const double *band = bands[index];
    const evoke_lfp_settings settings = {1 / band[0], band[1], band[2], EVOKE_FILTER_BAND_PASS};
    evoke_lfp *lfp = make(settings, 1, EVOKE_ISA_PORTABLE, error);
    samples_fill(rates, LONG, 1, 0.5, 0.5);
    filter_whole(lfp, rates, LONG, error);
    const double *y = evoke_lfp_mean(lfp, 0);
    samples_expect((double[]){y[3], y[10000], y[19990]}, wanted[index], 3, 1e-9);
    evoke_lfp_free(lfp);
}

static double smooth_as_spm(int samples, int centre, double fwhm)
{
    const double sd = fwhm / sqrt(8 * log(2));
    const int reach = (int)fmin(floor(6 * sd), samples);
    double sum = 0, total = 0;
    for (int i = centre - reach; i <= centre + reach; i++) {
        const double weight = exp(-pow((i - centre) / sd, 2) / 2);
        sum += weight * log(rates[i < 0          ? -1 - i
                                  : i >= samples ? 2 * samples - 1 - i
                                                 : i] +
                            1.0 / 32);
        total += weight;
    }
    return sum / total;
}

TEST_ISAS(spms_filter_is_a_difference_of_mirrored_gaussians)
{
    const evoke_lfp_settings settings = {.step_seconds = 1.0 / 64, .filter = EVOKE_FILTER_SPM};
    evoke_lfp *lfp = make(settings, 1, harness_isa(index), error);
    const int lengths[] = {1, 2, 3, 1500, 16, 39, 40, 41, 48, 472};
    samples_fill(rates, 1500, 1, 0.5, 0.5);
    for (size_t n = 0; n < sizeof lengths / sizeof *lengths; n++) {
        double wanted[1500];
        for (int i = 0; i < lengths[n]; i++)
            wanted[i] = smooth_as_spm(lengths[n], i, 2) - smooth_as_spm(lengths[n], i, 16);
        filter_whole(lfp, rates, lengths[n], error);
        ck_assert_double_lt(harness_distance(evoke_lfp_mean(lfp, 0), wanted, lengths[n]), 1e-12);
    }
    evoke_lfp_free(lfp);
}

/* A signal padded by hand, and so far that the stage's own padding is out of reach. */
TEST_ISAS(ends_are_reflected_and_then_held)
{
    enum { PAD = 82 };
    const int lengths[] = {1, 2, 48, 82, 83, 84, 859, 860, 861, 941, 942, 943, 1802};
    evoke_lfp *lfp = make(evoke_lfp_default(), 1, harness_isa(index), error);
    evoke_lfp *plain = make(evoke_lfp_default(), 1, EVOKE_ISA_PLAIN, error);
    samples_fill(rates, 2000, 1, 0.2, 0.05);
    for (size_t n = 0; n < sizeof lengths / sizeof *lengths; n++) {
        const int last = lengths[n] - 1;
        double padded[2000];
        for (int i = -PAD; i <= last + PAD; i++) {
            const int end = (int)fmax(0, fmin(i, last)),
                      inner = (int)fmax(0, fmin(2 * end - i, last));
            padded[i + PAD] = pow(rates[end] + 1.0 / 32, 2) / (rates[inner] + 1.0 / 32) - 1.0 / 32;
        }
        filter_whole(lfp, rates, lengths[n], error);
        filter_whole(plain, padded, lengths[n] + 2 * PAD, error);
        ck_assert_double_lt(
            harness_distance(evoke_lfp_mean(lfp, 0), evoke_lfp_mean(plain, 0) + PAD, lengths[n]),
            1e-12);
    }
    evoke_lfp_free(lfp);
    evoke_lfp_free(plain);
}

TEST_ISAS(uneven_pieces_and_reuse_change_no_byte)
{
    evoke_lfp *whole = make(evoke_lfp_default(), 5, harness_isa(index), error);
    evoke_lfp *cut = make(evoke_lfp_default(), 5, harness_isa(index), error);
    samples_fill(rates, 5 * 4000, 1, 0.5, 0.5);
    filter_whole(whole, rates, 3000, error);
    filter_whole(cut, rates + 7, 3500, error);
    evoke_lfp_reset(cut);
    for (size_t done = 0, piece = 0; done < 3000; done += piece) {
        piece = smaller((7 * piece + 3) % 61, 3000 - done);
        ASSERT_OK(evoke_lfp_push(cut, rates + 5 * done, piece, error));
    }
    ASSERT_OK(evoke_lfp_finish(cut, error));
    ck_assert(gap(whole, cut) == 0);
    evoke_lfp_free(whole);
    evoke_lfp_free(cut);
}

TEST_EACH(a_rest_is_the_same_as_repeated_rates, 2)
{
    enum { TRIALS = 9, TRIAL = 48 };
    const size_t rests[TRIALS + 1] = {300, 0, 1, 163, 164, 165, 166, 2500, 81, 700};
    evoke_lfp_settings settings = evoke_lfp_default();
    settings.filter = (evoke_filter)index;
    evoke_lfp *held = make(settings, 1, EVOKE_ISA_PORTABLE, error);
    evoke_lfp *halved = make(settings, 1, EVOKE_ISA_PORTABLE, error);
    evoke_lfp *repeated = make(settings, 1, EVOKE_ISA_PLAIN, error);
    samples_fill(rates, TRIALS * TRIAL, 1, 0.5, 0.5);
    for (size_t t = 0; t <= TRIALS; t++) {
        ASSERT_OK(evoke_lfp_hold(held, rests[t], error));
        ASSERT_OK(evoke_lfp_hold(halved, rests[t] / 2, error));
        ASSERT_OK(evoke_lfp_hold(halved, rests[t] - rests[t] / 2, error));
        for (size_t i = 0; i < rests[t]; i++)
            ASSERT_OK(evoke_lfp_push(repeated, rates + (t ? t * TRIAL - 1 : 0), 1, error));
        evoke_lfp *all[] = {held, halved, repeated};
        for (size_t i = 0; i < 3; i++)
            ASSERT_OK(t < TRIALS ? evoke_lfp_push(all[i], rates + t * TRIAL, TRIAL, error)
                                 : evoke_lfp_finish(all[i], error));
    }
    ck_assert(gap(held, halved) == 0);
    ck_assert_double_lt(gap(held, repeated), 1e-12);
    evoke_lfp_free(held);
    evoke_lfp_free(halved);
    evoke_lfp_free(repeated);
}

TEST_ISAS(regions_pool_their_own_units)
{
    const bool membership[] = {0, 1, 1, 0, 0, 1, 0, 1, 0, 1};
    const evoke_lfp_settings settings = evoke_lfp_default();
    evoke_lfp *lfp = NULL, *units = make(settings, 5, EVOKE_ISA_PLAIN, error);
    ASSERT_OK(evoke_lfp_new(&settings, &(evoke_lfp_layout){5, 2, membership, false},
                            harness_isa(index), &lfp, error));
    ck_assert_ptr_null(evoke_lfp_mean(lfp, 0));
    samples_fill(rates, 5 * 1000, 1, 0.5, 0.5);
    filter_whole(lfp, rates, 1000, error);
    filter_whole(units, rates, 1000, error);
    for (size_t i = 0; i < 1000; i += 37) {
        double y[5];
        for (size_t unit = 0; unit < 5; unit++)
            y[unit] = evoke_lfp_unit(units, unit)[i];
        ck_assert_double_eq_tol(evoke_lfp_mean(lfp, 0)[i], (y[1] + y[2]) / 2, 1e-12);
        ck_assert_double_eq_tol(evoke_lfp_rms(lfp, 1)[i], hypot(y[0], hypot(y[2], y[4])) / sqrt(3),
                                1e-12);
    }
    ck_assert(!evoke_lfp_mean(lfp, 2) && !evoke_lfp_rms(lfp, 2) && !evoke_lfp_unit(lfp, 0));
    evoke_lfp_free(lfp);
    evoke_lfp_free(units);
}

TEST_ISAS(an_amplitude_is_the_mean_rms_between_long_rests)
{
    enum { WIDE = 7, SAMPLES = 101, REST = 100 };
    double amplitude = 0, sum = 0;
    for (size_t i = 0; i < (size_t)WIDE * (1 + SAMPLES); i++)
        rates[i] = fmod(0.618 * (double)(i * i), 1);
    evoke_lfp *own = make(evoke_lfp_default(), WIDE, harness_isa(index), error),
              *plain = make(evoke_lfp_default(), WIDE, EVOKE_ISA_PLAIN, error);
    ASSERT_OK(evoke_lfp_amplitude(own, rates, rates + WIDE, SAMPLES, &amplitude, error));
    ASSERT_OK(evoke_lfp_hold(plain, REST, error));
    ASSERT_OK(evoke_lfp_push(plain, rates, 1 + SAMPLES, error));
    ASSERT_OK(evoke_lfp_hold(plain, REST, error));
    ASSERT_OK(evoke_lfp_finish(plain, error));
    for (size_t i = 1; i <= SAMPLES; i++)
        sum += evoke_lfp_rms(plain, 0)[REST + i];
    ck_assert_double_eq_tol(amplitude, sum / SAMPLES, 1e-13);
    evoke_lfp_free(own);
    evoke_lfp_free(plain);
}

TEST_ISAS(what_is_not_a_rate_is_refused_by_place)
{
    const double bad[] = {-1e-9, 1.001, NAN, INFINITY};
    evoke_lfp *lfp = make(evoke_lfp_default(), 3, harness_isa(index), error);
    for (size_t i = 0; i < 8; i++) {
        numbers_fill(rates, 3 * 1001, 1);
        rates[i < 4 ? 3 * 1001 - 1 : 4] = bad[i % 4];
        evoke_lfp_reset(lfp);
        ASSERT_REFUSED(evoke_lfp_push(lfp, rates, 1001, error),
                       i < 4 ? "at sample 1001;" : "unit 2 is");
    }
    evoke_lfp_free(lfp);
}

TEST(bad_settings_are_refused)
{
    const struct {
        evoke_lfp_settings settings;
        const char *words;
    } cases[] = {
        {{0, 4, 32, 0}, "time step is 0"},           {{0.015, 4, 32, 2}, "no filter 2"},
        {{0.015, 0, 32, 0}, "start above 0"},        {{0.015, 8, NAN, 0}, "end higher"},
        {{1.0 / 64, 4, 32, 0}, "Nyquist"},           {{0.015, 1e-300, 32, 0}, "needs a filter"},
        {{0.015, 4, 33.33333, 0}, "needs a filter"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ASSERT_REFUSED(evoke_lfp_check(&cases[i].settings, error), cases[i].words);
}

TEST(bad_layouts_and_calls_are_refused)
{
    const evoke_lfp_settings settings = evoke_lfp_default();
    const evoke_lfp_layout layouts[] = {
        {.units = 0}, {1, 2, (bool[]){1, 0}, false}, {.units = 300000}};
    const char *words[] = {"at least 1 of each", "region 2 has no units", "choose fewer"};
    evoke_lfp *lfp = NULL;
    for (size_t i = 0; i < 3; i++)
        ASSERT_REFUSED(evoke_lfp_new(&settings, &layouts[i], EVOKE_ISA_PLAIN, &lfp, error),
                       words[i]);
    lfp = make(settings, 1, EVOKE_ISA_PLAIN, error);
    ASSERT_REFUSED(evoke_lfp_hold(lfp, SIZE_MAX, error), "split the run");
    ASSERT_REFUSED(evoke_lfp_finish(lfp, error), "no rates");
    filter_whole(lfp, (double[]){0.5}, 1, error);
    ASSERT_REFUSED(evoke_lfp_push(lfp, rates, 1, error), "is finished");
    evoke_lfp_free(lfp);
}
