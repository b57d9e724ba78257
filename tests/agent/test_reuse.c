/* Reuse changes the time and nothing else. Each test compares with an engine that keeps nothing. */
#include "agent/memo.h"
#include "agent/transcript.h"

#include <stdlib.h>

enum { AMPLE = 1 << 24, SCANT = 1 << 16 };

static evoke_engine *new_engine(evoke_isa isa, size_t limit, evoke_error *error)
{
    evoke_engine *engine;
    ASSERT_OK(evoke_engine_new(isa, &engine, error));
    evoke_engine_limit_reuse(engine, limit);
    return engine;
}

static evoke_isa fastest(void)
{
    return harness_isa(harness_isa_count() - 1);
}

static const double *nudged(memory_pool *pool, const double *values, size_t size, bool every)
{
    double *copy = values ? pool_take(pool, size, sizeof *copy) : NULL;
    for (size_t i = 0; values && i < size; i++)
        copy[i] = values[i] * (every || i == 0 ? 2 : 1);
    return copy;
}

/* Models that each differ from the first in one thing that inference reads. */
static size_t list_neighbours(memory_pool *pool, evoke_model *models)
{
    const evoke_model first = models[0];
    const evoke_shape *shape = &first.shape;
    evoke_model *next = models + 1;
    for (size_t i = 1; i < MOST_PLAYERS; i++)
        models[i] = first;
    next++->settings.tau += 1;
    next++->settings.erp += 1;
    next++->settings.beta += 1;
    next++->settings.zeta = 0.3;
    next++->settings.alpha = 1;
    next++->settings.repeat = 1;
    next++->settings.sensitivity = 0.5;
    next++->settings.eta = 0.5;
    next++->settings.epistemic ^= true;
    next++->settings.novelty ^= true;
    next++->settings.fixed_precision ^= true;
    next++->settings.early_skip ^= true;
    next++->settings.defects ^= EVOKE_SPM_B_NOVELTY;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++) {
        const size_t last = evoke_shape_parts(shape, kind) - 1,
                     size = evoke_shape_size(shape, kind, last);
        next++->arrays[kind][last] = nudged(pool, first.arrays[kind][last], size, false);
        next++->counts[kind][last] = nudged(pool, first.counts[kind][last], size, false);
        next++->counts[kind][last] = nudged(pool, first.counts[kind][last], size, true);
        next++->counts[kind][last] = first.counts[kind][last] ? NULL : first.arrays[kind][last];
        next->arrays[kind][last] =
            (first.counts[kind][last] ? first.counts : first.arrays)[kind][last];
        next++->counts[kind][last] = NULL;
    }
    const size_t length = shape->policies * evoke_shape_steps(shape) * shape->factors;
    int *policies =
        memcpy(pool_take(pool, length, sizeof(int)), first.policies, length * sizeof(int));
    policies[0] = (policies[0] + 1) % (int)shape->actions[0];
    next++->policies = policies;
    return (size_t)(next - models) + 3; /* and the first again */
}

static void expect_same(const transcript *a, const transcript *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ck_assert_double_eq(distance(a[i].values, b[i].values), 0);
        ck_assert_double_eq(distance(a[i].others, b[i].others), 0);
        if (a[i].beliefs.count)
            ck_assert_double_eq(distance(a[i].beliefs, b[i].beliefs), 0);
    }
}

TEST_EACH(no_bit_depends_on_reuse_or_its_limit_among_agents_that_nearly_agree, 2)
{
    const evoke_recording recording = index ? EVOKE_RECORD_UPDATES : EVOKE_RECORD_NOTHING;
    /* These outlive the models, so that what one model left must not serve the next. */
    evoke_engine *none = new_engine(fastest(), 0, error),
                 *keeping[] = {new_engine(fastest(), AMPLE, error),
                               new_engine(fastest(), SCANT, error)};
    for (int number = 0; number < MODELS; number++) {
        memory_pool pool = {0};
        evoke_model models[MOST_PLAYERS] = {varied_model(&pool, number)};
        evoke_trial trials[MOST_PLAYERS];
        transcript afresh[MOST_PLAYERS], reused[MOST_PLAYERS];
        const int zeros[16] = {0};
        if (number % 3)
            memset(models->counts, 0, sizeof models->counts);
        models->settings.beta = 1e3;
        models->settings.zeta = number % 2 ? 0.02 : 3; /* so that policies are pruned and revived */
        const size_t count = list_neighbours(&pool, models);
        for (size_t i = 0; i < count; i++)
            trials[i] = (evoke_trial){.model = &models[i], .outcomes = zeros};
        play_together(&pool, none, trials, count, 3, recording, afresh, error);
        for (size_t i = 0; i < COUNT_OF(keeping); i++) {
            play_together(&pool, keeping[i], trials, count, 3, recording, reused, error);
            expect_same(afresh, reused, count);
        }
        pool_free(&pool);
    }
    const evoke_reuse ample = evoke_engine_reuse(keeping[0]),
                      scant = evoke_engine_reuse(keeping[1]);
    ck_assert_uint_eq(evoke_engine_reuse(none).chains_copied, 0);
    ck_assert_uint_gt(ample.chains_copied, ample.chains / 3);
    ck_assert_uint_gt(scant.chains_copied, 0);
    ck_assert_uint_lt(scant.chains_copied, ample.chains_copied);
    evoke_engine_free(none);
    evoke_engine_free(keeping[0]);
    evoke_engine_free(keeping[1]);
}

static evoke_model small_model(memory_pool *pool, unsigned learned)
{
    evoke_random random = evoke_random_stream(3, "", 0, "test");
    evoke_model model =
        random_model(pool, &random, (evoke_shape){1, 1, 4, 6, {4}, {3}, {3}, false}, learned);
    model.settings.eta = 0; /* so that only the caller changes the counts */
    model.settings.beta = 1e3;
    return model;
}

/* One trial with each epoch on its own engine. The bits of `seen` give the outcomes. */
static void lead(evoke_agent *agent, evoke_engine *const engines[4], unsigned seen, int action,
                 transcript *kept, evoke_error *error)
{
    ASSERT_OK(evoke_agent_begin(agent, EVOKE_RECORD_UPDATES, error));
    for (size_t t = 0; t < 4; t++) {
        ASSERT_OK(evoke_agent_observe(agent, &(int){(int)(seen >> t & 1)}, error));
        ASSERT_OK(evoke_engine_infer(engines[t], &agent, 1, error));
        ASSERT_OK(t < 3 ? evoke_agent_act(agent, &action, error) : evoke_agent_end(agent, error));
    }
    ASSERT_OK(watch(kept, &(evoke_event){.kind = EVOKE_ENDED, .agent = agent}, error));
}

TEST_EACH(counts_that_the_caller_changes_contexts_and_repeats_are_heeded, EVOKE_KINDS)
{
    memory_pool pool = {0};
    evoke_model model = small_model(&pool, 1U << index);
    transcript kept[2] = {{.pool = &pool}, {.pool = &pool}};
    model.settings.repeat = 2;
    for (size_t side = 0; side < 2; side++) {
        evoke_engine *engine = new_engine(fastest(), side ? AMPLE : 0, error);
        evoke_agent *agent;
        ASSERT_OK(evoke_agent_new(&model, EVOKE_RECORD_UPDATES, &agent, error));
        for (int trial = 0; trial < 48; trial++) {
            ASSERT_OK(evoke_agent_set_context(agent, (size_t)trial / 4 % 2, error));
            evoke_agent_counts(agent, (evoke_kind)index, 0)[0] += trial % 16 == 7;
            lead(agent, (evoke_engine *[]){engine, engine, engine, engine}, 0, trial / 3 % 3,
                 &kept[side], error);
        }
        ck_assert_int_eq(evoke_engine_reuse(engine).chains_copied > 0, side);
        evoke_agent_free(agent);
        evoke_engine_free(engine);
    }
    expect_same(&kept[0], &kept[1], 1);
    pool_free(&pool);
}

TEST_EACH(a_searching_agent_is_in_each_context_as_if_it_had_met_no_other, EVOKE_KINDS)
{
    memory_pool pool = {0};
    evoke_random random = evoke_random_stream(4, "", 0, "test");
    evoke_model model =
        random_model(&pool, &random, (evoke_shape){1, 1, 4, 3, {4}, {3}, {3}, true}, 1U << index);
    model.policies = (int[]){0, 1, 2};
    model.settings = evoke_settings_default();
    model.settings.solver = EVOKE_SOPHISTICATED;
    model.settings.repeat = 2;
    model.settings.carry_beliefs = index != EVOKE_D;
    evoke_engine *engine = new_engine(fastest(), AMPLE, error),
                 *engines[] = {engine, engine, engine, engine};
    evoke_agent *agents[3];
    transcript apart = {.pool = &pool}, together = {.pool = &pool};
    for (size_t i = 0; i < 3; i++)
        ASSERT_OK(evoke_agent_new(&model, EVOKE_RECORD_UPDATES, &agents[i], error));
    for (unsigned trial = 0; trial < 12; trial++) {
        const size_t context = trial % 3 > 0;
        ASSERT_OK(evoke_agent_set_context(agents[2], context, error));
        lead(agents[2], engines, trial, (int)(trial % 5 % 3), &together, error);
        lead(agents[context], engines, trial, (int)(trial % 5 % 3), &apart, error);
    }
    expect_same(&apart, &together, 1);
    for (size_t i = 0; i < 3; i++)
        evoke_agent_free(agents[i]);
    evoke_engine_free(engine);
    pool_free(&pool);
}

TEST(an_agent_may_pass_between_engines_at_any_epoch_and_outlive_them)
{
    memory_pool pool = {0};
    const evoke_model models[] = {small_model(&pool, 0), small_model(&pool, 1U << EVOKE_B)};
    transcript kept[2] = {{.pool = &pool}, {.pool = &pool}};
    for (size_t side = 0; side < 2; side++) {
        evoke_random random = evoke_random_stream(1, "", 0, "engines");
        evoke_engine *all[3], *chosen[4];
        evoke_agent *agents[2];
        for (size_t i = 0; i < 3; i++)
            all[i] = new_engine(fastest(), side && i < 2 ? AMPLE : 0, error);
        for (size_t i = 0; i < 2; i++)
            ASSERT_OK(evoke_agent_new(&models[i], EVOKE_RECORD_UPDATES, &agents[i], error));
        for (int trial = 0; trial < 600; trial++) {
            const uint64_t bits = evoke_random_bits(&random);
            for (size_t t = 0; t < 4; t++)
                chosen[t] = all[larger(bits >> (8 + 3 * t) & 7, 5) - 5];
            lead(agents[bits >> 7 & 1], chosen, bits & 15, 0, &kept[side], error);
            if (trial % 100 == 50) { /* the next may well lie at the same address */
                evoke_engine_free(all[0]);
                all[0] = new_engine(fastest(), side ? AMPLE : 0, error);
            }
        }
        for (size_t i = 0; i < 3; i++)
            evoke_engine_free(all[i]);
        evoke_agent_free(agents[0]);
        evoke_agent_free(agents[1]);
    }
    expect_same(&kept[0], &kept[1], 1);
    pool_free(&pool);
}

TEST(histories_that_never_recur_do_not_push_out_those_that_do)
{
    enum { TRIALS = 2000, OUTCOMES = 2000, FIRST_OUTCOMES = 8 };
    memory_pool pool = {0};
    evoke_random random = evoke_random_stream(1, "", 0, "outcomes");
    const evoke_model model =
        random_model(&pool, &random, (evoke_shape){1, 1, 2, 8, {4}, {2}, {OUTCOMES}, false}, 0);
    evoke_engine *engine = new_engine(fastest(), SCANT, error);
    evoke_agent *agent;
    ASSERT_OK(evoke_agent_new(&model, EVOKE_RECORD_NOTHING, &agent, error));
    uint64_t copied = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int outcomes[] = {(int)(evoke_random_bits(&random) % FIRST_OUTCOMES), trial};
        ASSERT_OK(evoke_agent_begin(agent, EVOKE_RECORD_NOTHING, error));
        for (size_t t = 0; t < 2; t++) {
            const uint64_t before = evoke_engine_reuse(engine).chains_copied;
            ASSERT_OK(evoke_agent_observe(agent, &outcomes[t], error));
            ASSERT_OK(evoke_engine_infer(engine, &agent, 1, error));
            copied += evoke_engine_reuse(engine).chains_copied > before;
            if (t == 0)
                ASSERT_OK(evoke_agent_act(agent, NULL, error));
        }
    }
    ck_assert_uint_ge(copied, TRIALS - 3 * FIRST_OUTCOMES);
    evoke_agent_free(agent);
    evoke_engine_free(engine);
    pool_free(&pool);
}

TEST(the_limit_comes_from_the_environment)
{
    evoke_engine *engine;
    setenv("EVOKE_REUSE_MB", "3", 1);
    ASSERT_OK(evoke_engine_new(fastest(), &engine, error));
    ck_assert_uint_eq(evoke_engine_reuse(engine).limit, 3 << 20);
    evoke_engine_free(engine);
    const char *const wrong[] = {"-1", "1.5", "lots", "4097"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        setenv("EVOKE_REUSE_MB", wrong[i], 1);
        ASSERT_REFUSED(evoke_engine_new(fastest(), &engine, error),
                       "a whole number from 0 to 4096");
    }
    unsetenv("EVOKE_REUSE_MB");
}

TEST(a_memo_keeps_to_its_room_and_a_round_loses_nothing_that_it_has_found)
{
    enum { KEYS = 400, ROUND = 12 };
    evoke_random random = evoke_random_stream(1, "", 0, "keys");
    memo table = {0};
    memo_name newest = 0;
    size_t found = 0, added = 0;
    memo_reset(&table, SCANT);
    for (int round = 0; round < 3000; round++) {
        uint64_t keys[ROUND];
        memo_entry entries[ROUND];
        memo_start_round(&table);
        for (size_t i = 0; i < ROUND; i++) {
            keys[i] = evoke_random_bits(&random) % KEYS;
            const memo_entry entry = entries[i] =
                memo_find(&table, &(memo_piece){&keys[i], 8}, 1, 8 * (1 + keys[i]), MEMO_AT_ONCE);
            found += entry.payload && !entry.is_new;
            if (!entry.is_new)
                continue;
            ck_assert(entry.name > newest &&
                      (char *)entry.payload + 8 * (1 + keys[i]) <= table.ring + table.ring_size);
            newest = entry.name;
            added++;
            numbers_fill(entry.payload, 1 + keys[i], (double)keys[i]);
        }
        for (size_t i = 0; i < ROUND; i++)
            if (entries[i].payload &&
                numbers_sum(entries[i].payload, 1 + keys[i]) != (double)(keys[i] * (1 + keys[i])))
                ck_abort_msg("the entry of key %zu was overwritten", (size_t)keys[i]);
    }
    ck_assert_uint_lt(table.ring_size, SCANT);
    ck_assert_uint_gt(found, 1000);
    ck_assert_uint_gt(added, 1000);
    memo_reset(&table, 0);
}
