/* Timelines, signals and design matrices, against the plain stages that they are built on. */
#include "harness.h"

#include <evoke/brain.h>
#include <math.h>
#include <stdlib.h>

enum { UNITS = 2, EPOCHS = 6, LENGTH = EVOKE_ITERATIONS };
static const double STEP = 0.015;

/* Each epoch's belief rises to a height of its own. */
static void fill_rates(size_t epoch, double rates[LENGTH][UNITS])
{
    for (size_t i = 0; i < LENGTH; i++) {
        rates[i][0] = 0.5 + 0.08 * (double)(epoch + 1) * (1 - exp(-(double)i / 4));
        rates[i][1] = 1 - rates[i][0];
    }
}

/* Trials of one epoch, at these onsets or else by the timing. */
static evoke_timeline *lay_out(const double *onsets, evoke_timing timing, evoke_error *error)
{
    const double precisions[LENGTH] = {0};
    evoke_timeline *timeline;
    ASSERT_OK(evoke_timeline_new(&(evoke_timeline_plan){.lfp = evoke_lfp_default(),
                                                        .layout = {.units = UNITS, .regions = 1},
                                                        .names = (const char *const[]){"all"},
                                                        .timing = timing,
                                                        .timed = onsets != NULL,
                                                        .run_seconds = &(double){30},
                                                        .run_lengths = onsets != NULL},
                                 &timeline, error));
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        double rates[LENGTH][UNITS];
        fill_rates(epoch, rates);
        ASSERT_OK(evoke_timeline_add(timeline,
                                     &(evoke_update){.episode = epoch,
                                                     .trial = epoch,
                                                     .onset = onsets ? onsets[epoch] : NAN,
                                                     .samples = LENGTH,
                                                     .rates = (double *)rates,
                                                     .precisions = precisions,
                                                     .precision = 1},
                                     error));
    }
    ASSERT_OK(evoke_timeline_finish(timeline, error));
    return timeline;
}

TEST(with_no_rests_a_timeline_is_the_filter)
{
    evoke_timeline *timeline = lay_out(NULL, (evoke_timing){0}, error);
    const evoke_lfp_settings band = evoke_lfp_default();
    evoke_lfp *lfp;
    ASSERT_OK(evoke_lfp_new(&band, &(evoke_lfp_layout){.units = UNITS, .regions = 1},
                            EVOKE_ISA_PLAIN, &lfp, error));
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        double rates[LENGTH][UNITS];
        fill_rates(epoch, rates);
        ASSERT_OK(evoke_lfp_push(lfp, (double *)rates, LENGTH, error));
    }
    ASSERT_OK(evoke_lfp_finish(lfp, error));
    ck_assert_uint_eq(timeline->rms.samples, (size_t)EPOCHS * LENGTH);
    ck_assert(harness_distance(timeline->rms.values[0], evoke_lfp_rms(lfp, 0),
                               timeline->rms.samples) < 1e-12);
    evoke_lfp_free(lfp);
    evoke_timeline_free(timeline);
}

TEST(rests_move_epochs_and_leave_their_amplitudes)
{
    evoke_timeline *packed = lay_out(NULL, (evoke_timing){0}, error),
                   *rested = lay_out(
                       NULL, (evoke_timing){.before = {3, 3}, .between_episodes = {1.5, 1.5}},
                       error);
    for (size_t i = 0; i < EPOCHS; i++) {
        ck_assert_double_eq_tol(rested->epochs[i].onset, 3 + (double)i * (1.5 + LENGTH * STEP),
                                1e-9);
        ck_assert(rested->epochs[i].amplitudes[0] > 0);
        ck_assert_double_eq_tol(rested->epochs[i].amplitudes[0], packed->epochs[i].amplitudes[0],
                                1e-12);
    }
    evoke_timeline_free(packed);
    evoke_timeline_free(rested);
}

/* Steps follow on at once, but for one rest or a new run before step `broken`. */
static evoke_timeline *with_a_break(size_t broken, bool new_run, evoke_error *error)
{
    const double precisions[LENGTH] = {0};
    evoke_timeline *timeline;
    ASSERT_OK(evoke_timeline_new(&(evoke_timeline_plan){.lfp = evoke_lfp_default(),
                                                        .layout = {.units = UNITS, .regions = 1},
                                                        .timed = true,
                                                        .packs = true},
                                 &timeline, error));
    for (size_t step = 0; step < 150; step++) {
        double rates[LENGTH][UNITS];
        fill_rates(step % 5, rates);
        ASSERT_OK(
            evoke_timeline_add(timeline,
                               &(evoke_update){.run = new_run && step >= broken,
                                               .trial = step,
                                               .onset = step == broken && !new_run ? 100 : NAN,
                                               .samples = LENGTH,
                                               .rates = (double *)rates,
                                               .precisions = precisions},
                               error));
    }
    ASSERT_OK(evoke_timeline_finish(timeline, error));
    return timeline;
}

/* The packed signal is filtered apart only from the first break, which may follow whole blocks. */
TEST_EACH(the_packed_signal_is_that_with_no_break_wherever_one_comes, 2)
{
    evoke_timeline *whole = with_a_break(SIZE_MAX, false, error);
    for (size_t broken = index; broken < 150; broken += 37) {
        evoke_timeline *rested = with_a_break(broken, index, error);
        ck_assert(index ? rested->rms.runs == 2 : rested->rms.samples > whole->rms.samples);
        ck_assert_uint_eq(rested->packed.samples, whole->rms.samples);
        ck_assert(harness_distance(rested->packed.values[0], whole->rms.values[0],
                                   whole->rms.samples) == 0);
        evoke_timeline_free(rested);
    }
    evoke_timeline_free(whole);
}

TEST(onsets_place_epochs_cut_them_short_and_may_be_negative)
{
    const double onsets[EPOCHS] = {-3, 1.5, 1.62, 6, 9, 12};
    evoke_timeline *timeline = lay_out(onsets, (evoke_timing){0}, error);
    for (size_t i = 0; i < EPOCHS; i++) {
        ck_assert_int_eq(timeline->epochs[i].start, lround(onsets[i] / STEP));
        ck_assert_uint_eq(timeline->epochs[i].length, i == 1 ? 8 : LENGTH);
    }
    ck_assert_uint_eq(timeline->leads[0], 200);
    evoke_signals_crop(&timeline->rms, timeline->leads);
    ck_assert_uint_eq(timeline->rms.samples, 2000);
    ck_assert(timeline->rms.values[0][602] > 100 * timeline->rms.values[0][500]);
    evoke_timeline_free(timeline);
}

TEST_ISAS(each_run_of_bold_starts_from_rest)
{
    enum { RUN = 500 };
    double drive[2 * RUN], bold[2 * RUN], alone[RUN];
    size_t refused = 0;
    for (size_t i = 0; i < 2 * (size_t)RUN; i++)
        drive[i] = i % RUN < 100 ? 0.5 : 0;
    const evoke_signals signals = {.channels = 1,
                                   .samples = 2 * (size_t)RUN,
                                   .runs = 2,
                                   .step_seconds = STEP,
                                   .values = (double *[]){drive},
                                   .run_ends = (size_t[]){RUN, 2 * (size_t)RUN}};
    const evoke_bold_job job = {&signals, {evoke_balloon_default(), 0.5}, (double *[]){bold}};
    ASSERT_OK(evoke_signals_bold(&job, 1, harness_isa(index), &refused, error));
    ASSERT_OK(evoke_balloon_run(&job.haemodynamics.constants, STEP, EVOKE_ISA_PLAIN,
                                &(evoke_balloon_piece){drive, alone, RUN, 0.5}, error));
    ck_assert(alone[RUN - 1] > 0.1);
    ck_assert(harness_distance(bold, alone, RUN) < 1e-6);
    ck_assert(harness_distance(bold + RUN, alone, RUN) < 1e-6);
}

TEST(an_average_stays_within_each_run)
{
    double ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, average[4];
    const evoke_signals signals = {.channels = 1,
                                   .samples = 10,
                                   .runs = 2,
                                   .step_seconds = 1,
                                   .values = (double *[]){ramp},
                                   .run_ends = (size_t[]){5, 10}};
    const evoke_epoch epochs[] = {
        {.start = 1, .length = 1}, {.start = 3, .length = 1}, {.run = 1, .start = 5, .length = 1}};
    evoke_signals_average(&signals, 0, epochs, (bool[]){false, true, true}, 3, -1, 4, average);
    ck_assert(harness_distance(average, (double[]){2, 4, 5, 7}, 4) == 0);
}

TEST(readouts_modulate_only_the_epochs_that_have_them)
{
    const double onsets[EPOCHS] = {1.5, 4.5, 9, 12, 15, 21}, errors[EPOCHS] = {1, NAN, 2, 50, 6, 7};
    double readouts[EPOCHS][EVOKE_READOUTS] = {{0}};
    evoke_timeline *timeline = lay_out(onsets, (evoke_timing){0}, error);
    evoke_design *design;
    timeline->rms.names = (const char *const[]){"all"};
    for (size_t i = 0; i < EPOCHS; i++) {
        readouts[i][EVOKE_REWARD_ERROR] = errors[i];
        readouts[i][EVOKE_VALUE] = 1e-8 * (double)i; /* too little to count */
        timeline->epochs[i].readouts = i == 5 ? NULL : readouts[i];
    }
    timeline->epochs[3].imagined = true;
    ASSERT_OK(evoke_design_new(&timeline->rms, 0, timeline->epochs, EPOCHS, &(evoke_scan){2, 0},
                               &design, error));
    ck_assert_uint_eq(design->readout_column, 3);
    ck_assert_uint_eq(design->columns, 4);
    ck_assert_str_eq(design->names[3], "reward_error_epoch_1");
    for (size_t i = 0; i < EPOCHS; i++)
        ck_assert(i % 2 ? isnan(design->modulation[3][i])
                        : design->modulation[3][i] == errors[i] - 3);
    evoke_design_free(design);
    evoke_timeline_free(timeline);
}

TEST(a_design_is_the_sum_of_its_events)
{
    const double onsets[EPOCHS] = {1.5, 4.5, 9, 12, 15, 21};
    const evoke_scan scan = {2, 0.5};
    evoke_timeline *timeline = lay_out(onsets, (evoke_timing){0}, error);
    evoke_design *design;
    double mean = 0;
    timeline->rms.names = (const char *const[]){"all"};
    ASSERT_OK(evoke_design_new(&timeline->rms, 0, timeline->epochs, EPOCHS, &scan, &design, error));
    ck_assert_uint_eq(design->scans, 15);
    ck_assert_uint_eq(design->columns, 3); /* precision does not vary */
    ck_assert_str_eq(design->names[2], "rms_epoch_1");
    for (size_t i = 1; i < EPOCHS; i++) /* the first has no earlier belief to step from */
        mean += timeline->epochs[i].amplitudes[0] / (EPOCHS - 1);
    for (size_t k = 0; k < design->scans; k++) {
        double plain = 0, modulated = 0;
        for (size_t i = 0; i < EPOCHS; i++) {
            const double response = evoke_hrf(2 * (double)k + 1 - onsets[i], LENGTH * STEP);
            plain += response;
            modulated += i ? response * (timeline->epochs[i].amplitudes[0] - mean) : 0;
        }
        ck_assert_double_eq_tol(design->values[design->scans + k], plain, 1e-9);
        ck_assert_double_eq_tol(design->values[2 * design->scans + k], modulated, 1e-9);
    }
    evoke_design_free(design);
    evoke_timeline_free(timeline);
}
