/* Exact sums over agents. A value is at most 2^50 steps of the grid and its square 2^100, so
 * 2^27 of them fit in 128 bits. Signed sums are kept in two's complement. */
#include "base/error.h"

#include <evoke/stats.h>
#include <math.h>

#define GRID 0x1p-40

typedef unsigned __int128 wide;

static wide joined(const uint64_t words[2])
{
    return (wide)words[1] << 64 | words[0];
}

static void increase(uint64_t words[2], wide amount)
{
    const wide total = joined(words) + amount;
    words[0] = (uint64_t)total;
    words[1] = (uint64_t)(total >> 64);
}

static evoke_status refuse_overflow(evoke_error *error)
{
    return REFUSE(error, "a mean would have more than %d traces; split the group",
                  EVOKE_TALLY_MOST_TRACES);
}

evoke_status evoke_tally_add(evoke_tally *tallies, const double *trace, size_t samples,
                             evoke_error *error)
{
    for (size_t i = 0; i < samples; i++) {
        if (!(fabs(trace[i]) < EVOKE_TALLY_MOST_VALUE))
            return REFUSE(error,
                          "sample %zu is %g; a trace that is averaged must stay under %d "
                          "in size",
                          i + 1, trace[i], EVOKE_TALLY_MOST_VALUE);
        if (tallies[i].n >= EVOKE_TALLY_MOST_TRACES)
            return refuse_overflow(error);
    }
    for (size_t i = 0; i < samples; i++) {
        const int64_t steps = (int64_t)(trace[i] / GRID + copysign(0.5, trace[i]));
        tallies[i].n++;
        increase(tallies[i].sum, (wide)steps);
        increase(tallies[i].squares, (wide)((__int128)steps * steps));
    }
    return EVOKE_OK;
}

evoke_status evoke_tally_merge(evoke_tally *tallies, const evoke_tally *others, size_t samples,
                               evoke_error *error)
{
    for (size_t i = 0; i < samples; i++)
        if ((wide)tallies[i].n + others[i].n > EVOKE_TALLY_MOST_TRACES)
            return refuse_overflow(error);
    for (size_t i = 0; i < samples; i++) {
        tallies[i].n += others[i].n;
        increase(tallies[i].sum, joined(others[i].sum));
        increase(tallies[i].squares, joined(others[i].squares));
    }
    return EVOKE_OK;
}

evoke_summary evoke_tally_read(const evoke_tally *tally)
{
    if (tally->n == 0)
        return (evoke_summary){0, NAN, NAN, NAN};
    /* Squares about the whole part of the mean are still exact, so nothing cancels afterwards. */
    const __int128 sum = (__int128)joined(tally->sum), whole = sum / tally->n,
                   rest = sum % tally->n;
    const wide squares = joined(tally->squares) - (wide)whole * ((wide)sum + (wide)rest);
    const double n = (double)tally->n,
                 about_mean = (double)squares - (double)rest * (double)rest / n;
    const double sd = tally->n > 1 ? sqrt(about_mean / (n - 1)) * GRID : NAN;
    return (evoke_summary){tally->n, (double)sum / n * GRID, sd, sd / sqrt(n)};
}
