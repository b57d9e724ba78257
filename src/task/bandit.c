/* What a bandit's payoffs mean, and its simulated world. */
#include "base/numbers.h"
#include "base/pool.h"

#include <evoke/bandit.h>
#include <math.h>
#include <string.h>

/* The size of graded payoffs is rounded up, so that 98 of 100 points gives 100. */
static double round_scale(double size, bool graded)
{
    const double unit = pow(10, floor(log10(size)));
    return graded ? unit * ceil(size / unit) : size;
}

/* The largest win, or loss, but for jackpots: while under a tenth of them reach a fifth of the
 * largest, those are set aside. */
static double usual_largest(const evoke_payoff *payoffs, size_t count, bool of_losses)
{
    for (double jackpot = INFINITY;;) {
        double largest = 0;
        size_t all = 0, large = 0;
        for (size_t i = 0; i < count; i++) {
            const double size = of_losses ? payoffs[i].loss : payoffs[i].win;
            largest = size < jackpot ? fmax(largest, size) : largest;
        }
        for (size_t i = 0; i < count; i++) {
            const double size = of_losses ? payoffs[i].loss : payoffs[i].win;
            all += size > 0;
            large += 5 * size >= largest;
        }
        if (10 * large >= all || largest == 0)
            return largest;
        jackpot = largest / 5;
    }
}

/* The rules' bounds suppose that a win is about 1. Under a divisor that a rare loss had set, wins
 * would be too small for any sensitivity within bounds to explain the choices. */
static double usual_size(const evoke_payoff *payoffs, size_t count)
{
    const double win = usual_largest(payoffs, count, false);
    double lost = 0;
    for (size_t i = 0; i < count; i++)
        lost += payoffs[i].loss;
    return 10 * win * (double)count >= lost ? win : usual_largest(payoffs, count, true);
}

evoke_status evoke_bandit_describe(evoke_bandit *bandit, const evoke_payoff *payoffs, size_t count,
                                   evoke_error *error)
{
    enum { FEW = 10 };
    double least = INFINITY, most = -INFINITY, largest = 0, kinds[FEW + 1];
    size_t above = 0, zeros = 0, kind_count = 0;
    for (const evoke_payoff *payoff = payoffs; payoff < payoffs + count; payoff++) {
        const double net = payoff->win - payoff->loss;
        size_t kind = 0;
        least = fmin(least, net);
        most = fmax(most, net);
        largest = fmax(largest, fmax(payoff->win, payoff->loss));
        above += net > 0;
        zeros += net == 0;
        while (kind < kind_count && kinds[kind] != net)
            kind++;
        if (kind == kind_count && kind_count <= FEW)
            kinds[kind_count++] = net;
    }
    if (!(most > least))
        return REFUSE(error, "every trial pays %g, so there is nothing to learn from",
                      count ? most : 0);
    /* Zero parts wins from the rest, unless hardly any of graded payoffs lie on one side of it. */
    const size_t fewer = smaller(above, count - above);
    const bool graded = kind_count > FEW, parts = graded ? FEW * fewer >= count : fewer > 0;
    bandit->gains = most > 0;
    bandit->losses = least < 0;
    bandit->win_above = parts ? 0 : (least + most) / 2;
    bandit->classes = parts && bandit->losses && zeros && !graded ? 3 : 2;
    bandit->payscale = round_scale(usual_size(payoffs, count), graded);
    bandit->full_scale = round_scale(largest, graded);
    return EVOKE_OK;
}

evoke_status evoke_bandit_check(const evoke_bandit *bandit, evoke_error *error)
{
    if (bandit->options < 2 || bandit->options > EVOKE_MOST_OPTIONS || bandit->stimuli < 1 ||
        bandit->stimuli > EVOKE_MOST_STIMULI)
        return REFUSE(error, "a bandit has 2 to %d options and 1 to %d stimuli, not %zu and %zu",
                      EVOKE_MOST_OPTIONS, EVOKE_MOST_STIMULI, bandit->options, bandit->stimuli);
    if (!bandit->arms || !bandit->option_names || bandit->classes < 2 || bandit->classes > 3)
        return REFUSE(error, "a bandit needs its arms, its options' names and its description");
    return EVOKE_OK;
}

int evoke_bandit_class(const evoke_bandit *bandit, double net)
{
    return net > bandit->win_above ? (int)bandit->classes - 1 : bandit->classes == 3 && net >= 0;
}

uint32_t evoke_bandit_offers(const evoke_bandit *bandit, size_t stimulus)
{
    uint32_t offers = 0;
    for (size_t option = 0; option < bandit->options; option++)
        offers |= (uint32_t)!isnan(bandit->arms[stimulus * bandit->options + option].odds)
                  << option;
    return offers;
}

/* Each option on offer takes the arm of the next. */
static void move_round(evoke_arm *arms, size_t options)
{
    evoke_arm *before = NULL;
    for (evoke_arm *arm = arms; arm < arms + options; arm++) {
        const evoke_arm own = *arm;
        if (isnan(own.odds))
            continue;
        if (before) {
            *arm = *before;
            *before = own;
        }
        before = arm;
    }
}

static void change_world(const evoke_bandit *bandit, size_t trial, evoke_random *random,
                         evoke_arm *arms)
{
    const size_t within = bandit->block_trials ? trial % bandit->block_trials : trial;
    if (within == 0)
        memcpy(arms, bandit->arms, bandit->stimuli * bandit->options * sizeof *arms);
    for (size_t s = 0; trial > 0 && s < bandit->stimuli; s++) {
        evoke_arm *own = arms + s * bandit->options;
        const size_t offered = (size_t)__builtin_popcount(evoke_bandit_offers(bandit, s));
        size_t moves = bandit->reverse_every && within % bandit->reverse_every == 0;
        if (within == 0)
            moves = (size_t)(evoke_random_uniform(random) * (double)offered);
        while (moves-- > 0)
            move_round(own, bandit->options);
        for (evoke_arm *arm = own; bandit->drift > 0 && arm < own + bandit->options; arm++)
            arm->odds = fabs(remainder(arm->odds + bandit->drift * evoke_random_normal(random), 2));
    }
}

static uint32_t best_options(const evoke_arm *arms, size_t options)
{
    double worth[EVOKE_MOST_OPTIONS], most = -INFINITY, least = INFINITY;
    uint32_t best = 0;
    for (size_t i = 0; i < options; i++) {
        worth[i] = arms[i].odds * (arms[i].good.win - arms[i].good.loss) +
                   (1 - arms[i].odds) * (arms[i].bad.win - arms[i].bad.loss);
        most = fmax(most, worth[i]);
        least = fmin(least, worth[i]);
    }
    const double nearly = most - 1e-12 * fmax(fabs(most), fabs(least));
    for (size_t i = 0; least < nearly && i < options; i++)
        best |= (uint32_t)(worth[i] >= nearly) << i;
    return best;
}

evoke_status evoke_bandit_deal(const evoke_bandit *bandit, size_t trials, evoke_random *random,
                               double *stimuli, double *blocks, double *best, evoke_payoff *payoffs,
                               evoke_error *error)
{
    memory_pool pool = {0};
    evoke_arm *arms;
    size_t round[EVOKE_MOST_STIMULI];
    TRY(evoke_bandit_check(bandit, error));
    ALLOCATE(arms, &pool, bandit->stimuli * bandit->options);
    for (size_t s = 0; s < bandit->stimuli; s++)
        round[s] = s;
    for (size_t t = 0; t < trials; t++) {
        const size_t done = t % bandit->stimuli, left = bandit->stimuli - done,
                     drawn = done + (size_t)(evoke_random_uniform(random) * (double)left),
                     stimulus = round[drawn],
                     block = bandit->block_trials ? t / bandit->block_trials : 0;
        round[drawn] = round[done];
        round[done] = stimulus;
        stimuli[t] = (double)stimulus;
        blocks[t] = (double)block;
        change_world(bandit, t, random, arms);
        best[t] = best_options(arms + stimulus * bandit->options, bandit->options);
        for (size_t option = 0; option < bandit->options; option++) {
            const evoke_arm *arm = &arms[stimulus * bandit->options + option];
            *payoffs++ = evoke_random_uniform(random) < arm->odds ? arm->good : arm->bad;
        }
    }
    pool_free(&pool);
    return EVOKE_OK;
}
