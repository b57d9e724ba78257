#include "samples.h"

#include <evoke/stats.h>

TEST(unequal_traces_give_the_same_bytes_in_any_order_and_the_usual_mean)
{
    enum { AGENTS = 9 };
    double traces[AGENTS][AGENTS], column[AGENTS];
    evoke_tally whole[AGENTS] = {0}, shards[2][AGENTS] = {0};
    for (size_t i = 0; i < AGENTS; i++)
        samples_fill(traces[i], AGENTS, (double)i, -500, 520);
    for (size_t i = 0; i < AGENTS; i++) {
        ASSERT_OK(evoke_tally_add(whole, traces[i], AGENTS - i, error));
        ASSERT_OK(evoke_tally_add(shards[i % 2], traces[AGENTS - 1 - i], i + 1, error));
    }
    ASSERT_OK(evoke_tally_merge(shards[0], shards[1], AGENTS, error));
    ck_assert_mem_eq(whole, shards[0], sizeof whole);
    for (size_t sample = 0; sample + 1 < AGENTS; sample++) {
        for (size_t i = 0; i < AGENTS; i++)
            column[i] = traces[i][sample];
        const evoke_summary found = evoke_tally_read(&whole[sample]);
        const evoke_summary wanted = evoke_summarise(column, AGENTS - sample);
        ck_assert_uint_eq(found.n, wanted.n);
        ck_assert_double_eq_tol(found.mean, wanted.mean, 2e-12);
        ck_assert_double_eq_tol(found.sem, wanted.sem, 2e-12);
    }
    ck_assert(isnan(evoke_tally_read(&whole[AGENTS - 1]).sem));
    ck_assert(isnan(evoke_tally_read(&(evoke_tally){0}).mean));
}

TEST(a_tiny_spread_about_the_greatest_value_survives_the_most_traces)
{
    evoke_tally tally = {0};
    ASSERT_OK(evoke_tally_add(&tally, (double[]){-1024 + 0x1p-40}, 1, error));
    ASSERT_OK(evoke_tally_add(&tally, (double[]){-1024 + 0x2p-40}, 1, error));
    while (tally.n < EVOKE_TALLY_MOST_TRACES)
        ASSERT_OK(evoke_tally_merge(&tally, &tally, 1, error));
    ck_assert_double_eq_tol(evoke_tally_read(&tally).sd / 0x1p-41, 1, 1e-8);
    ASSERT_REFUSED(evoke_tally_merge(&tally, &tally, 1, error), "split the group");
    ASSERT_REFUSED(evoke_tally_add(&tally, (double[]){0}, 1, error), "split the group");
}

TEST(a_refused_trace_leaves_no_mark)
{
    evoke_tally tallies[2] = {0};
    ASSERT_REFUSED(evoke_tally_add(tallies, (double[]){1, 1024}, 2, error), "sample 2 is 1024");
    ASSERT_REFUSED(evoke_tally_add(tallies, (double[]){1, NAN}, 2, error), "under 1024");
    ck_assert_uint_eq(tallies[0].n, 0);
}
