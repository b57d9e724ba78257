#include "figure/ticks.h"
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The texts joined by bars, with ^ before an exponent. */
static void join(const tick_set *ticks, char *text, size_t size)
{
    *text = '\0';
    for (size_t i = 0; i < ticks->count; i++) {
        const tick *mark = &ticks->items[i];
        const size_t level = mark->raised_from ? mark->raised_from : strlen(mark->text);
        snprintf(text + strlen(text), size - strlen(text), "%s%.*s%s%s", i ? "|" : "", (int)level,
                 mark->text, mark->raised_from ? "^" : "", mark->text + level);
    }
}

static const struct {
    double least, most;
    bool logarithmic;
    int fineness;
    const char *texts;
} CASES[] = {{0, 1, false, 1, "0|0.5|1.0"},
             {-0.045, 0.045, false, 2, "−0.04|−0.02|0|0.02|0.04"},
             {0.1, 0.3, false, 3, "0.1|0.2|0.3"},
             {-150, 100, false, 3, "−100|0|100"},
             {0, 1e5, false, 1, "0|50000|100000"},
             {0, 4e9, false, 2, "0|2 × 10^9|4 × 10^9"},
             {-1e-7, 0, false, 1, "−1.0 × 10^−7|−0.5 × 10^−7|0"},
             {1e9, 1e9 + 1, false, 0, "1000000000|1000000001"},
             {5, 160, true, 4, "5|10|20|50|100"},
             {0.01, 10, true, 3, "0.01|0.1|1|10"},
             {1e-12, 1, true, 4, "10^−10|10^−5|10^0"},
             {20, 60, true, 2, "20|40|60"}};

TEST_EACH(ticks_are_round_and_written_briefly, sizeof CASES / sizeof *CASES)
{
    const double least = CASES[index].least, most = CASES[index].most;
    tick_set ticks;
    ck_assert(CASES[index].logarithmic
                  ? ticks_logarithmic(least, most, CASES[index].fineness, &ticks)
                  : ticks_linear(least, most, false, CASES[index].fineness, &ticks));
    char text[512];
    join(&ticks, text, sizeof text);
    ck_assert_str_eq(text, CASES[index].texts);
}

static double read_number(const char *text, char **after)
{
    const bool negative = strncmp(text, "−", strlen("−")) == 0;
    return negative ? -strtod(text + strlen("−"), after) : strtod(text, after);
}

TEST(the_text_of_a_tick_reads_back_as_its_value)
{
    evoke_random random = evoke_random_stream(1, "", 0, "ranges");
    for (int i = 0; i < 300; i++) {
        const double length = pow(10, 40 * evoke_random_uniform(&random) - 20);
        const double least = length * evoke_random_normal(&random) * pow(10, i % 10);
        tick_set ticks;
        for (int fineness = 0; ticks_linear(least, least + length, false, fineness, &ticks);
             fineness++)
            for (const tick *mark = ticks.items; mark < ticks.items + ticks.count; mark++) {
                double value = read_number(mark->text, NULL);
                if (mark->raised_from)
                    value *= pow(10, read_number(mark->text + mark->raised_from, NULL));
                if (fabs(value - mark->value) > 1e-14 * fabs(value) ||
                    fabs(value - least - length / 2) > 0.5001 * length)
                    ck_abort_msg("%s is at %.17g", mark->text, mark->value);
            }
    }
}

TEST(whole_ticks_stop_at_steps_of_one)
{
    tick_set ticks;
    ck_assert(ticks_linear(0.9, 3.1, true, 3, &ticks));
    ck_assert_uint_eq(ticks.count, 3);
    ck_assert(!ticks_linear(0.9, 3.1, true, 4, &ticks));
    ck_assert(ticks_linear(1e-12, 2e-12, true, 0, &ticks));
    ck_assert_uint_eq(ticks.count, 0);
}
