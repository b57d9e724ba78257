#include "harness.h"
#include "io/table.h"

#include <evoke/task.h>
#include <stdlib.h>

TEST(every_episode_of_the_real_game_replays_to_its_reward_and_tics)
{
    memory_pool pool = {0};
    data_table table;
    ASSERT_OK(table_read(&pool, "tests/reference/doom/baselines.csv", "player", &table, error));
    ck_assert_uint_eq(table.rows, 3000);
    for (size_t row = 0; row < table.rows; row++) {
        evoke_arena arena;
        evoke_transition step = {0};
        double reward = 0;
        int tics = 0,
            state = evoke_arena_start(
                &arena, 5,
                strtod(table_text(&table, row, table_find(&table, "start_offset")), NULL));
        for (const char *key = table_text(&table, row, table_find(&table, "actions")); *key;
             key++) {
            const int action = *key == 'L' ? EVOKE_LEFT : *key == 'R' ? EVOKE_RIGHT : EVOKE_FIRE;
            if (strcmp(table_text(&table, row, 0), "optimal") == 0)
                ck_assert_int_eq(evoke_arena_best_action(5, state), action);
            ck_assert(!step.done);
            step = evoke_arena_step(&arena, action);
            reward += step.reward;
            tics += step.tics;
            state = step.state;
        }
        ck_assert(step.done);
        ck_assert_double_eq(reward,
                            strtod(table_text(&table, row, table_find(&table, "reward")), NULL));
        ck_assert_int_eq(tics,
                         strtol(table_text(&table, row, table_find(&table, "tics")), NULL, 10));
    }
    pool_free(&pool);
}

TEST(states_follow_the_offset)
{
    const double offsets[] = {-94, -92, -31, 31, 32, 94};
    const int of_five[] = {0, 2, 4, 4, 6, 8}, of_three[] = {0, 0, 2, 2, 4, 4};
    evoke_arena arena;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        ck_assert_int_eq(evoke_arena_start(&arena, 5, offsets[i]), of_five[i]);
        ck_assert_int_eq(evoke_arena_start(&arena, 3, offsets[i]), of_three[i]);
    }
    ck_assert_int_eq(evoke_arena_step(&arena, EVOKE_FIRE).state, 5);
}
