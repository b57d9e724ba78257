/* The plain twins of the signal kernels, which read like the equations of docs/signals.md. */
#include "signal/filter.h"
#include "signal/flow.h"

#include <math.h>

bool depolarise_plain(const double *rates, size_t count, double *potentials)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_rate(rates[i]))
            return false;
        potentials[i] = log(rates[i] + RATE_FLOOR);
    }
    return true;
}

static double convolve_at(const filter_work *work, size_t row, size_t unit)
{
    double sum = work->taps[0] * *window_at(work, row, unit);
    for (size_t lag = 1; lag <= work->reach; lag++)
        sum += work->taps[lag] *
               (*window_at(work, row - lag, unit) + *window_at(work, row + lag, unit));
    return sum;
}

void isolate_plain(const filter_work *work, const double *before, const double *potentials,
                   size_t samples, double *sums)
{
    const size_t units = work->units;
    for (size_t r = 0; r < work->regions; r++) {
        sums[r] = 0;
        for (size_t i = 0; i < samples; i++) {
            double squares = 0;
            for (size_t m = 0; m < work->members[r].count; m++) {
                const size_t unit = work->members[r].items[m];
                double response = 0, last = before[unit];
                for (size_t step = 0; step < samples; last = potentials[step++ * units + unit])
                    if (step <= i + work->reach && i <= step + work->reach)
                        response += (potentials[step * units + unit] - last) *
                                    work->step_response[(ptrdiff_t)i - (ptrdiff_t)step];
                squares += response * response;
            }
            sums[r] += sqrt(squares);
        }
    }
}

void filter_plain(const filter_work *work, size_t samples)
{
    for (size_t i = 0; i < samples; i++) {
        for (size_t r = 0; r < work->regions; r++)
            work->means[r][i] = work->rms[r][i] = 0;
        for (size_t unit = 0; unit < work->units; unit++) {
            const double value = convolve_at(work, i + work->reach, unit);
            if (work->kept)
                work->kept[unit][i] = value;
            for (size_t r = 0; r < work->regions; r++)
                if (work->membership[r * work->units + unit]) {
                    work->means[r][i] += value;
                    work->rms[r][i] += value * value;
                }
        }
        for (size_t r = 0; r < work->regions; r++) {
            work->means[r][i] /= (double)work->members[r].count;
            work->rms[r][i] = sqrt(work->rms[r][i] / (double)work->members[r].count);
        }
    }
}

bool flow_plain(balloon_member *members, const evoke_balloon_piece *pieces, size_t count,
                flow_finisher *finish, void *context)
{
    for (size_t m = 0; m < count; m++)
        for (size_t i = 0; i < pieces[m].samples; i++) {
            balloon_member *member = &members[m];
            const double v = member->state[VOLUME], q = member->state[DEOXY], *k = member->k;
            member->drive = pieces[m].gain * pieces[m].drive[i];
            member->left = member->steps;
            pieces[m].bold[i] = k[0] * (1 - q) + k[1] * (1 - q / v) + k[2] * (1 - v);
            if (!finish(context, member, i))
                return false;
        }
    return true;
}
