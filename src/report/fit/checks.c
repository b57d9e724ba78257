/* checks.tsv: each share as it was observed, and as a model's players give it. */
#include "study/fit/checks.h"
#include "report/fit/report.h"

#include <math.h>

/* A share is clearly missed if it is this far from the players', in their SDs and outright. With 20
 * players, chance gives 5 SDs once in 10,000 shares. */
static const double MISS_SDS = 5, MISS_SHARE = 0.05;

typedef struct {
    size_t shares, missed;
    double widest;
    const char *worst; /* in words */
} check_misses;

typedef struct {
    const struct fitting *fitting;
    const model_checks *checks;
    size_t model, sample;
    text_buffer *text;
    check_misses *misses;
} check_writer;

/* Players who all agree have no SD, so it is at least that of as many independent choices. */
static bool is_missed(choice_share observed, evoke_summary predicted)
{
    const double gap = fabs(observed.hits / observed.chances - predicted.mean),
                 least = sqrt(predicted.mean * (1 - predicted.mean) * observed.chances + 1) /
                         observed.chances;
    return gap > MISS_SHARE && gap > MISS_SDS * fmax(predicted.sd, least);
}

static const char *name_share(const check_writer *to, const char *check, const char *stimulus,
                              const char *option, size_t last_trial)
{
    text_buffer text = {.pool = to->fitting->pool};
    text_add(&text, "%s%s%s", check, option ? " of " : "", option ? option : "");
    if (stimulus)
        text_add(&text, " for '%s'", stimulus);
    if (last_trial)
        text_add(&text, " in the stretch to trial %zu", last_trial);
    if (to->sample)
        text_add(&text, ", in group %s", fit_sample_name(to->fitting, to->sample));
    return text_string(&text);
}

/* The band holds 95% of replicated studies, taking them to be normal. */
static void add_share(const check_writer *to, const char *check, const char *stimulus,
                      const char *option, size_t stretch, size_t index)
{
    const model_checks *checks = to->checks;
    const size_t stride = fit_samples(to->fitting) * checks->count;
    const choice_share *observed = &checks->shares[to->sample * checks->count + index];
    double shares[CHECK_REPLICATES];
    size_t count = 0;
    for (const choice_share *own = observed + stride; own <= observed + CHECK_REPLICATES * stride;
         own += stride)
        if (own->chances > 0)
            shares[count++] = own->hits / own->chances;
    if (observed->chances == 0 || count < 2)
        return;
    const evoke_summary predicted = evoke_summarise(shares, count);
    const double share = observed->hits / observed->chances;
    const size_t last_trial =
        stretch == SIZE_MAX
            ? 0
            : ((stretch + 1) * checks->longest + checks->stretches - 1) / checks->stretches;
    text_cell(to->text, to->fitting->models.items[to->model]->name);
    text_cell(to->text, fit_sample_name(to->fitting, to->sample));
    text_cell(to->text, check);
    text_cell(to->text, stimulus);
    text_cell(to->text, option);
    text_end_with(to->text,
                  (double[]){last_trial ? (double)last_trial : NAN, observed->chances, share,
                             predicted.mean, fmax(predicted.mean - 1.96 * predicted.sd, 0),
                             fmin(predicted.mean + 1.96 * predicted.sd, 1)},
                  6);
    to->misses->shares++;
    if (!is_missed(*observed, predicted))
        return;
    to->misses->missed++;
    if (fabs(share - predicted.mean) > to->misses->widest) {
        to->misses->widest = fabs(share - predicted.mean);
        to->misses->worst = pool_format(
            to->fitting->pool, "%s: %.0f%% in people, %.0f%% in its players",
            name_share(to, check, stimulus, option, last_trial), 100 * share, 100 * predicted.mean);
    }
}

static void add_sample(const check_writer *to)
{
    const model_checks *checks = to->checks;
    const evoke_bandit *bandit = to->fitting->files->bandit;
    add_share(to, "win-stay", NULL, NULL, SIZE_MAX, check_of_staying(checks, true));
    add_share(to, "lose-shift", NULL, NULL, SIZE_MAX, check_of_staying(checks, false));
    for (size_t stretch = 0; stretch < checks->stretches; stretch++)
        add_share(to, "wins", NULL, NULL, stretch, check_of_wins(checks, stretch));
    for (size_t s = 0; s < checks->stimuli; s++)
        for (size_t option = 0; option < checks->options; option++) {
            if (bandit && checks->stimuli > 1 && !(evoke_bandit_offers(bandit, s) >> option & 1))
                continue;
            for (size_t stretch = 0; stretch < checks->stretches; stretch++)
                add_share(to, "choices",
                          checks->stimuli > 1 ? checks->stimulus_names.items[s] : NULL,
                          checks->option_names.items[option], stretch,
                          check_of_choice(checks, s, option, stretch));
        }
}

evoke_status fit_write_checks(struct fitting *fitting, evoke_error *error)
{
    text_buffer text = fit_table(
        fitting->pool,
        "model group check stimulus option last_trial choices observed predicted low high");
    const size_t empty = text.length;
    for (size_t model = 0; model < fitting->models.count; model++) {
        model_checks checks;
        check_misses misses = {0};
        TRY(fit_check(fitting, model, &checks, error));
        for (size_t sample = 0; checks.shares && sample < fit_samples(fitting); sample++)
            add_sample(&(check_writer){fitting, &checks, model, sample, &text, &misses});
        if (model != fitting->best || misses.missed == 0)
            continue;
        TRY(fit_tell(fitting, error,
                     "%s FAILS ITS PREDICTIVE CHECKS, so its parameters and effects may mislead.",
                     fitting->models.items[model]->name));
        TRY(fit_tell(fitting, error,
                     "  It clearly misses %zu of %zu shares in checks.tsv; most of all %s.",
                     misses.missed, misses.shares, misses.worst));
    }
    return text.length > empty ? folder_add(fitting->folder, "checks.tsv", &text, error) : EVOKE_OK;
}
