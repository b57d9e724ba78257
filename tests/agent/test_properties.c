/* Properties that hold for every model. Agreement with SPM is tested in tests/cli/test_solve.py. */
#include "agent/transcript.h"
#include "base/lanes.h"

/* Plays `count` agents together, the last in the last of the trials, and returns its transcript. */
static transcript play_among(memory_pool *pool, const evoke_trial *trials, size_t kinds,
                             evoke_isa isa, evoke_recording recording, size_t count,
                             evoke_error *error)
{
    evoke_trial own[MOST_PLAYERS];
    transcript kept[MOST_PLAYERS];
    evoke_engine *engine;
    for (size_t i = 0; i < count; i++)
        own[count - 1 - i] = trials[kinds - 1 - i % kinds];
    ASSERT_OK(evoke_engine_new(isa, &engine, error));
    play_together(pool, engine, own, count, 3, recording, kept, error);
    evoke_engine_free(engine);
    return kept[count - 1];
}

static transcript play(memory_pool *pool, const evoke_trial *trial, evoke_isa isa,
                       evoke_recording recording, size_t count, evoke_error *error)
{
    return play_among(pool, trial, 1, isa, recording, count, error);
}

TEST_ISAS(tuned_equals_plain_and_neither_the_batch_nor_recording_changes_a_bit)
{
    const evoke_isa isa = harness_isa(index);
    for (int number = 0; number < MODELS; number++) {
        memory_pool pool = {0};
        const evoke_model model = varied_model(&pool, number);
        const evoke_trial trial = {.model = &model};
        const transcript plain =
            play(&pool, &trial, EVOKE_ISA_PLAIN, EVOKE_RECORD_UPDATES, 1, error);
        const transcript alone = play(&pool, &trial, isa, EVOKE_RECORD_UPDATES, 1, error);
        ck_assert_double_lt(distance(plain.values, alone.values), 1e-9);
        ck_assert_double_lt(distance(plain.beliefs, alone.beliefs), 1e-9);
        ck_assert_double_eq(
            distance(
                alone.beliefs,
                play(&pool, &trial, isa, EVOKE_RECORD_EVERYTHING, isa ? 11 : 2, error).beliefs),
            0);
        ck_assert_double_eq(
            distance(alone.values, play(&pool, &trial, isa, EVOKE_RECORD_NOTHING, 3, error).values),
            0);
        pool_free(&pool);
    }
}

/* Reverses the order of factor 0's states along an axis that lies `stride` apart. */
static const double *reversed(memory_pool *pool, const double *values, size_t size, size_t stride,
                              size_t states)
{
    double *turned = values ? pool_take(pool, size, sizeof *turned) : NULL;
    for (size_t i = 0; values && i < size; i++)
        turned[i] = values[i + (states - 1 - 2 * (i / stride % states)) * stride];
    return turned;
}

TEST_ISAS(relabelling_states_relabels_the_result)
{
    for (int number = 0; number < MODELS; number += 2) {
        memory_pool pool = {0};
        const evoke_model model = varied_model(&pool, number);
        const evoke_shape *shape = &model.shape;
        const size_t n = shape->states[0], states = evoke_shape_all_states(shape),
                     size = evoke_shape_size(shape, EVOKE_B, 0);
        evoke_model turned = model;
        for (int learned = 0; learned < 2; learned++) {
            const double *(*arrays)[EVOKE_MAX_PARTS] = learned ? turned.counts : turned.arrays;
            for (size_t g = 0; g < shape->modalities; g++)
                arrays[EVOKE_A][g] =
                    reversed(&pool, arrays[EVOKE_A][g], evoke_shape_size(shape, EVOKE_A, g),
                             shape->outcomes[g], n);
            arrays[EVOKE_B][0] =
                reversed(&pool, reversed(&pool, arrays[EVOKE_B][0], size, 1, n), size, n, n);
            arrays[EVOKE_D][0] = reversed(&pool, arrays[EVOKE_D][0], n, 1, n);
        }
        const int zeros[16] = {0};
        const transcript first =
            play(&pool, &(evoke_trial){.model = &model, .outcomes = zeros, .actions = zeros},
                 harness_isa(index), EVOKE_RECORD_UPDATES, 1, error);
        const transcript second =
            play(&pool, &(evoke_trial){.model = &turned, .outcomes = zeros, .actions = zeros},
                 harness_isa(index), EVOKE_RECORD_UPDATES, 1, error);
        ck_assert_double_lt(distance(first.values, second.values), 1e-9);
        double worst = 0;
        for (size_t i = 0; i < first.beliefs.count; i++)
            worst = fmax(worst,
                         harness_distance(first.beliefs.items + i,
                                          second.beliefs.items +
                                              (i % states < n ? i + n - 1 - 2 * (i % states) : i),
                                          1));
        ck_assert_double_lt(worst, 1e-9);
        pool_free(&pool);
    }
}

TEST_ISAS(policies_far_apart_in_evidence_do_not_underflow)
{
    /* Two policies part for good, and 40 epochs of outcomes then count against one of them. */
    enum { EPOCHS = 40 };
    const double identity[] = {1, 0, 0, 1}, moves[] = {1, 0, 1, 0, 0, 1, 0, 1};
    int policies[2 * (EPOCHS - 1)] = {0}, zeros[EPOCHS] = {0};
    for (size_t i = EPOCHS - 1; i < COUNT_OF(policies); i++)
        policies[i] = 1;
    evoke_model model = {.shape = {1, 1, EPOCHS, 2, {2}, {2}, {2}, false},
                         .arrays = {[EVOKE_A] = {identity}, [EVOKE_B] = {moves}},
                         .policies = policies,
                         .settings = evoke_settings_default()};
    model.settings.zeta = 1e6;
    memory_pool pool = {0};
    const evoke_trial trial = {.model = &model, .outcomes = zeros, .actions = zeros};
    const transcript plain = play(&pool, &trial, EVOKE_ISA_PLAIN, EVOKE_RECORD_NOTHING, 1, error);
    double widest = 0;
    for (size_t t = 0; t < EPOCHS; t++)
        widest = fmax(widest, plain.values.items[2 * t] - plain.values.items[2 * t + 1]);
    ck_assert_double_gt(widest, 600);
    ck_assert_double_lt(
        distance(plain.values,
                 play(&pool, &trial, harness_isa(index), EVOKE_RECORD_NOTHING, 2, error).values),
        1e-9);
    pool_free(&pool);
}

/* Each column is `flat`, and more at one place. */
static const double *peaked(memory_pool *pool, evoke_random *random, size_t rows, size_t size,
                            double flat)
{
    double *weights = pool_take(pool, size, sizeof *weights);
    numbers_fill(weights, size, flat);
    for (size_t start = 0; start < size; start += rows)
        weights[start + evoke_random_bits(random) % rows] += 1 + evoke_random_uniform(random);
    return weights;
}

/* Modality 0 shows the state of factor 0. */
static void show_first_factor(memory_pool *pool, evoke_model *model)
{
    const size_t n = model->shape.states[0], joint = evoke_shape_joint_states(&model->shape);
    double *A = pool_take(pool, joint * n, sizeof *A);
    for (size_t s = 0; s < joint; s++)
        A[s * n + s % n] = 1;
    model->arrays[EVOKE_A][0] = A;
}

enum { FIXED_MOVES, FLAT_COUNTS, PLACE_SEEN, MANY_FACTORS, LEARNED_A, KNOWN_START, STRUCTURES };

/* Models of one structure differ by `variant` in their values, and in where their peaks are. */
static evoke_model structured_model(memory_pool *pool, int structure, uint64_t variant)
{
    static const evoke_shape shapes[] = {
        [FIXED_MOVES] = {1, 1, 4, 7, {23}, {3}, {5}, false},
        [FLAT_COUNTS] = {2, 1, 3, 3, {20, 3}, {3, 1}, {20}, true},
        [PLACE_SEEN] = {3, 2, 3, 9, {19, 3, 2}, {3, 1, 2}, {19, 3}, false},
        [MANY_FACTORS] = {5, 3, 3, 35, {3, 7, 1, 2, 3}, {2, 2, 1, 1, 1}, {3, 4, 3}, false},
        [LEARNED_A] = {2, 2, 3, 3, {4, 2}, {3, 1}, {4, 3}, false},
        [KNOWN_START] = {1, 1, 3, 6, {7}, {3}, {7}, false}};
    const evoke_shape shape = shapes[structure];
    const size_t n = shape.states[0], size = evoke_shape_size(&shape, EVOKE_B, 0);
    evoke_random random = evoke_random_stream(2, "models", variant, "test");
    evoke_model model = random_model(pool, &random, shape, 0);
    if (structure <= PLACE_SEEN)
        model.arrays[EVOKE_B][0] = peaked(pool, &random, n, size, 0);
    if (structure == FLAT_COUNTS || structure == KNOWN_START)
        model.counts[EVOKE_B][0] = peaked(pool, &random, n, size, 0.1);
    if (structure != FIXED_MOVES && structure != MANY_FACTORS)
        show_first_factor(pool, &model);
    if (structure == LEARNED_A)
        model.counts[EVOKE_A][1] = peaked(pool, &random, 3, 24, variant == 1 ? 0 : 0.5);
    if (structure == KNOWN_START)
        model.arrays[EVOKE_D][0] = model.arrays[EVOKE_A][0] + variant * n;
    if (structure == PLACE_SEEN || structure == MANY_FACTORS) { /* large, so sharing needs one A */
        evoke_random same = evoke_random_stream(2, "models", 0, "likelihood");
        for (size_t g = structure == PLACE_SEEN; g < shape.modalities; g++)
            model.arrays[EVOKE_A][g] = random_weights(pool, &same, shape.outcomes[g],
                                                      evoke_shape_size(&shape, EVOKE_A, g), 0.1);
    }
    model.settings.beta = 64;
    return model;
}

TEST_ISAS(the_paths_that_follow_from_structure_equal_plain_whoever_shares_the_lanes)
{
    const evoke_isa isa = harness_isa(index);
    for (int structure = 0; structure < STRUCTURES; structure++) {
        memory_pool pool = {0};
        evoke_model models[4];
        evoke_trial trials[4];
        for (size_t i = 0; i < 4; i++) {
            models[i] = structured_model(&pool, structure, i);
            trials[i] = (evoke_trial){.model = &models[i]};
        }
        const transcript plain = play(&pool, &trials[3], EVOKE_ISA_PLAIN, EVOKE_RECORD_UPDATES, 1,
                                      error),
                         alone = play(&pool, &trials[3], isa, EVOKE_RECORD_UPDATES, 1, error),
                         among = play_among(&pool, trials, 4, isa, EVOKE_RECORD_UPDATES,
                                            isa ? 11 : 2, error);
        ck_assert_double_lt(distance(plain.values, alone.values), 1e-9);
        ck_assert_double_lt(distance(plain.beliefs, alone.beliefs), 1e-9);
        ck_assert_double_eq(distance(alone.values, among.values), 0);
        ck_assert_double_eq(distance(alone.beliefs, among.beliefs), 0);
        pool_free(&pool);
    }
}

/* The updates of an agent that meets evidence of this strength. */
static transcript weigh(memory_pool *pool, double strength, evoke_isa isa, evoke_error *error)
{
    const double A[] = {0.5 + strength, 0.5 - strength, 0.5 - strength, 0.5 + strength},
                 uniform[] = {1, 1, 1, 1};
    const int zeros[2] = {0};
    const evoke_model model = {.shape = {1, 1, 2, 1, {2}, {1}, {2}, false},
                               .arrays = {[EVOKE_A] = {A}, [EVOKE_B] = {uniform}},
                               .policies = zeros,
                               .settings = evoke_settings_default()};
    return play(pool, &(evoke_trial){.model = &model, .outcomes = zeros}, isa, EVOKE_RECORD_UPDATES,
                1, error);
}

TEST_ISAS(a_gain_a_hair_from_the_threshold_pauses_the_sweeps_as_in_plain)
{
    enum { UNITS = 4 };
    memory_pool pool = {0};
    double pausing = 1e-4, running = 0.4;
    while (running - pausing > 1e-10) {
        const double middle = (pausing + running) / 2,
                     *updates = weigh(&pool, middle, EVOKE_ISA_PLAIN, error).beliefs.items;
        *(updates[UNITS] == updates[(size_t)2 * UNITS] ? &pausing : &running) = middle;
    }
    const double sides[] = {pausing - 1e-10, running + 1e-10};
    transcript plain[2];
    for (size_t side = 0; side < 2; side++) {
        plain[side] = weigh(&pool, sides[side], EVOKE_ISA_PLAIN, error);
        const transcript tuned = weigh(&pool, sides[side], harness_isa(index), error);
        ck_assert_double_lt(distance(plain[side].beliefs, tuned.beliefs), 1e-9);
    }
    ck_assert_double_gt(distance(plain[0].beliefs, plain[1].beliefs), 1e-4);
    pool_free(&pool);
}

TEST_ISAS(the_smallest_beliefs_are_right_in_their_own_digits)
{
    /* In a trial of one epoch with no evidence, the updates have a closed form:
     * x <- (D x^3)^(1/4), normalised. Eleven states take every path of lanes_fourth_roots. */
    enum { STATES = 11 };
    double D[STATES], A[STATES], B[STATES * STATES] = {0}, x[STATES];
    for (size_t s = 0; s < STATES; s++) {
        D[s] = pow(0.031, (double)s);
        A[s] = B[s * STATES + s] = 1;
    }
    numbers_normalise(D, D, STATES, STATES);
    const int zero = 0;
    evoke_model model = {.shape = {1, 1, 1, 1, {STATES}, {1}, {1}, false},
                         .arrays = {[EVOKE_A] = {A}, [EVOKE_B] = {B}, [EVOKE_D] = {D}},
                         .policies = &zero,
                         .settings = evoke_settings_default()};
    model.settings.early_skip = false;
    memory_pool pool = {0};
    const double *updates = play(&pool, &(evoke_trial){.model = &model}, harness_isa(index),
                                 EVOKE_RECORD_UPDATES, 1, error)
                                .beliefs.items;
    double worst = 0;
    for (size_t s = 0; s < STATES; s++)
        x[s] = pow(D[s] + 1e-16, 0.25);
    numbers_normalise(x, x, STATES, STATES);
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        for (size_t s = 0; s < STATES; s++)
            x[s] = pow((D[s] + 1e-16) * pow(x[s] + 1e-16, 3), 0.25);
        numbers_normalise(x, x, STATES, STATES);
        for (size_t s = 0; s < STATES; s++)
            worst = fmax(worst, fabs(updates[i * STATES + s] / x[s] - 1));
    }
    ck_assert_double_lt(worst, 1e-12);
    pool_free(&pool);
}

TEST(the_logarithms_keep_to_their_bounds)
{
    evoke_random random = evoke_random_stream(1, "", 0, "logarithms");
    double exact = 0, rough = 0;
    for (int i = 0; i < 100000; i++) {
        const double a = exp(-3 * evoke_random_uniform(&random)),
                     b = exp(-3 * evoke_random_uniform(&random));
        exact = fmax(exact, fabs(lanes_log_ratio(lanes_all(a), lanes_all(b))[0] - log(a / b)));
        rough =
            fmax(rough, fabs(lanes_rough_log_ratio(lanes_all(a), lanes_all(b))[0] - log(a / b)));
    }
    ck_assert_double_lt(exact, 1e-15);
    ck_assert_double_lt(rough, ROUGH_LOG_ERROR);
}
