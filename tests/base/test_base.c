#include "base/lanes.h"
#include "base/pool.h"
#include "harness.h"

#include <stdlib.h>

TEST(vector_functions_agree_with_the_c_library)
{
    evoke_random random = evoke_random_stream(1, "", 0, "test");
    double worst = 0;
    for (int i = 0; i < 100000; i++) {
        const double power = (evoke_random_uniform(&random) - 0.5) * (i % 2 ? 1400 : 2),
                     x = exp(power);
        worst = fmax(worst, fabs(lanes_exp(lanes_all(power))[0] / x - 1));
        worst = fmax(worst, fabs(lanes_log(lanes_all(x))[1] - log(x)) / fmax(1, fabs(power)));
    }
    ck_assert_double_lt(worst, 1e-15);
    ck_assert_double_eq(lanes_exp(lanes_all(-1e300))[0], 0);
}

TEST(streams_are_uniform_and_depend_on_every_key)
{
    enum { DRAWS = 100000 };
    evoke_random streams[] = {
        evoke_random_stream(1, "a", 0, "p"), evoke_random_stream(2, "a", 0, "p"),
        evoke_random_stream(1, "b", 0, "p"), evoke_random_stream(1, "a", 1, "p"),
        evoke_random_stream(1, "a", 0, "q")};
    evoke_random picks = evoke_random_stream(1, "", 0, "pick");
    double products[COUNT_OF(streams)] = {0}, picked = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        const double base = evoke_random_normal(&streams[0]);
        products[0] += base * base;
        for (size_t i = 1; i < COUNT_OF(streams); i++)
            products[i] += base * evoke_random_normal(&streams[i]);
        picked += (double)evoke_pick((double[]){3, 0, 1, 0}, 4, evoke_random_uniform(&picks));
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        ck_assert_double_eq_tol(products[i] / DRAWS, i == 0, 0.015);
    ck_assert_double_eq_tol(picked / DRAWS, 0.5, 0.01);
}

static void count_release(void *count)
{
    ++*(int *)count;
}

TEST(a_pool_reports_overflow_and_releases_what_it_adopts)
{
    memory_pool pool = {0};
    int released = 0;
    ASSERT_OK(pool_adopt(&pool, &released, count_release, error));
    ck_assert_ptr_null(pool_take(&pool, SIZE_MAX / 4, 8));
    ck_assert_int_eq(pool_check(&pool, error), EVOKE_FAILED);
    ck_assert_str_eq(error->message, "out of memory");
    pool_free(&pool);
    ck_assert_int_eq(released, 1);
}

TEST(the_instruction_set_is_named_or_refused)
{
    evoke_isa isa;
    setenv("EVOKE_ISA", "Plain", 1);
    ASSERT_OK(evoke_isa_choose(&isa, error));
    ck_assert_int_eq(isa, EVOKE_ISA_PLAIN);
    setenv("EVOKE_ISA", "neon", 1);
    ASSERT_REFUSED(evoke_isa_choose(&isa, error), "EVOKE_ISA is 'neon'");
    unsetenv("EVOKE_ISA");
}

TEST(blocks_of_any_size_are_aligned_and_grow_with_zeros)
{
    memory_pool pool = {0};
    char *bytes = NULL;
    size_t capacity = 0, filled = 0;
    for (size_t needed = 100; needed < 20000000; needed *= 7) {
        bytes = pool_grow(&pool, bytes, &capacity, needed, 1);
        ck_assert(bytes && (uintptr_t)bytes % 64 == 0);
        ck_assert(strlen(bytes) == filled && !memchr(bytes + filled, 'x', capacity - filled));
        memset(bytes, 'x', filled = capacity);
    }
    pool_free(&pool);
}

/* Lists pass from shared blocks to their own, and then to pages that move, between others. */
TEST(lists_that_grow_in_turn_keep_their_contents)
{
    memory_pool pool = {0};
    size_t *lists[3] = {0}, capacities[3] = {0}, filled = 0, *singles[20];
    for (size_t step = 0; step < COUNT_OF(singles); step++) {
        const size_t needed = (size_t)4 << step;
        singles[step] = pool_take(&pool, 1, sizeof(size_t));
        ck_assert(*singles[step] == 0 && (uintptr_t)singles[step] % 64 == 0);
        *singles[step] = step;
        for (size_t k = 0; k < COUNT_OF(lists); k++) {
            size_t wrong = 0;
            lists[k] = pool_grow(&pool, lists[k], &capacities[k], needed, sizeof(size_t));
            for (size_t i = 0; i < needed; i++) {
                wrong += lists[k][i] != (i < filled ? 3 * i + k : 0);
                lists[k][i] = 3 * i + k;
            }
            ck_assert_uint_eq(wrong, 0);
        }
        filled = needed;
    }
    for (size_t step = 0; step < COUNT_OF(singles); step++)
        ck_assert_uint_eq(*singles[step], step);
    pool_free(&pool);
}
