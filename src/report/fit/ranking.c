/* The table of scores, and the ranking of the models that predict honestly. */
#include "report/fit/report.h"

#include "base/numbers.h"

#include <math.h>

static evoke_status write_scores(struct fitting *fitting, evoke_error *error)
{
    text_buffer text = fit_table(fitting->pool, "model group n mean sd median");
    double *values;
    ALLOCATE(values, fitting->pool, fitting->people.count);
    for (size_t model = 0; model < fitting->models.count; model++)
        for (size_t sample = 0; sample < fit_samples(fitting); sample++) {
            const char *name = fitting->models.items[model]->name;
            const size_t count = fit_gather(fitting, model, sample, FIT_FIELD(score, 0), values);
            const evoke_summary summary = evoke_summarise(values, count);
            text_cell(&text, name);
            text_cell(&text, fit_sample_name(fitting, sample));
            text_count(&text, count);
            text_rounded(&text, summary.mean);
            text_rounded(&text, summary.sd);
            text_rounded(&text, fit_median(values, count));
            text_end_row(&text);
            if (sample == 0 && fitting->models.items[model]->lookahead)
                APPEND(fitting->findings, fitting->pool,
                       pool_format(fitting->pool,
                                   "%s scores %s, but it sees each choice before predicting it, so "
                                   "it is not ranked.",
                                   name, format_number(fitting->pool, summary.mean, 3)));
        }
    return folder_add(fitting->folder, "scores.tsv", &text, error);
}

/* The baseline, which wins ties, and the honest models, on the people whom all of them fitted. */
typedef struct {
    LIST(size_t) models;
    number_list scores, evidences; /* [person][model]; evidences are above the baseline's */
    size_t people, held_out; /* the second have a left-out score; visits count apart in both */
    evoke_model_share *shares;
    struct left_out {
        size_t rank;
        double total, difference, error; /* the last two against the best */
    } * left_out;                        /* [model] */
} contest;

/* A person's score when left out, summed over their visits. The baseline learns nothing from
 * others. Returns how many visits that is. */
static size_t gather_left_out(const struct fitting *fitting, const contest *entries, size_t entry,
                              number_list *sums)
{
    const size_t model = entries->models.items[entry];
    size_t people = 0, visits = 0;
    numbers_fill(sums->items, sums->capacity, NAN);
    for (size_t person = 0; person < fitting->people.count; person++) {
        const person_fit *common = NULL;
        bool complete = true;
        for (size_t i = 1; i < entries->models.count; i++)
            if (fitting->populations[entries->models.items[i]].converged) {
                common = fit_at(fitting, entries->models.items[i], person);
                complete &= !common->failure && !isnan(common->left_out);
            }
        if (!common || !complete)
            continue;
        visits++;
        double *sum = &sums->items[fitting->design.owners[person]];
        *sum = (isnan(*sum) ? 0 : *sum) + (model == BASELINE
                                               ? common->baseline.log_evidence
                                               : fit_at(fitting, model, person)->left_out);
    }
    for (size_t i = 0; i < fitting->people.count; i++)
        if (!isnan(sums->items[i]))
            sums->items[people++] = sums->items[i];
    sums->count = people;
    return visits;
}

/* Only models whose chains converged take part. */
static evoke_status rank_left_out(const struct fitting *fitting, contest *entries,
                                  evoke_error *error)
{
    number_list own = {0}, best = {0};
    size_t first = 0;
    RESERVE(own, fitting->pool, fitting->people.count);
    RESERVE(best, fitting->pool, fitting->people.count);
    ALLOCATE(entries->left_out, fitting->pool, entries->models.count);
    struct left_out *all = entries->left_out;
    for (size_t i = 0; i < entries->models.count; i++) {
        gather_left_out(fitting, entries, i, &own);
        all[i] =
            (struct left_out){0, own.count ? numbers_sum(own.items, own.count) : NAN, NAN, NAN};
        first = all[i].total > all[first].total ? i : first;
    }
    entries->held_out = gather_left_out(fitting, entries, first, &best);
    for (size_t i = 0; i < entries->models.count; i++) {
        if (isnan(all[i].total))
            continue;
        gather_left_out(fitting, entries, i, &own);
        numbers_add(own.items, best.items, own.count, -1);
        all[i].difference = all[i].total - all[first].total;
        all[i].error = evoke_summarise(own.items, own.count).sem * (double)own.count;
        for (size_t other = 0; other < entries->models.count; other++)
            all[i].rank += other == i || all[other].total > all[i].total;
    }
    return EVOKE_OK;
}

static evoke_status enter_contest(const struct fitting *fitting, contest *entries,
                                  evoke_error *error)
{
    APPEND(entries->models, fitting->pool, BASELINE);
    for (size_t model = 0; model < fitting->models.count; model++)
        if (!fitting->models.items[model]->lookahead)
            APPEND(entries->models, fitting->pool, model);
    for (size_t person = 0; entries->models.count > 1 && person < fitting->people.count; person++) {
        bool complete = true;
        for (size_t i = 1; i < entries->models.count; i++)
            complete &= !fit_at(fitting, entries->models.items[i], person)->failure;
        if (!complete)
            continue;
        APPEND(entries->scores, fitting->pool, 0);
        APPEND(entries->evidences, fitting->pool, 0);
        for (size_t i = 1; i < entries->models.count; i++) {
            const person_fit *fit = fit_at(fitting, entries->models.items[i], person);
            APPEND(entries->scores, fitting->pool, fit->score);
            APPEND(entries->evidences, fitting->pool,
                   fitting->evidence ? fit->evidence.log_evidence - fit->baseline.log_evidence
                                     : fit->score / 2);
        }
        entries->people++;
    }
    ALLOCATE(entries->shares, fitting->pool, entries->models.count);
    if (entries->people == 0)
        return EVOKE_OK;
    return evoke_select_models(entries->evidences.items, entries->people, entries->models.count,
                               entries->shares, error);
}

static evoke_summary summarise_entry(const contest *entries, const number_list *table, size_t entry,
                                     double *values)
{
    for (size_t person = 0; person < entries->people; person++)
        values[person] = table->items[person * entries->models.count + entry];
    return evoke_summarise(values, entries->people);
}

/* Adds a row of the table, and returns the summary's. */
static const char *add_rank(const struct fitting *fitting, const contest *entries, size_t entry,
                            size_t rank, double *values, text_buffer *text)
{
    memory_pool *pool = fitting->pool;
    const size_t count = entries->models.count;
    const size_t index = entries->models.items[entry];
    const char *name = fit_model_name(fitting, index);
    const struct left_out *left_out = &entries->left_out[entry];
    const evoke_model_share *share = &entries->shares[entry];
    const evoke_summary score = summarise_entry(entries, &entries->scores, entry, values),
                        evidence = summarise_entry(entries, &entries->evidences, entry, values);
    size_t best = 0;
    for (size_t person = 0; person < entries->people; person++)
        best += numbers_largest(entries->scores.items + person * count, count) == entry;
    text_cell(text, name);
    text_count(text, rank);
    text_number(text,
                index == BASELINE
                    ? NAN
                    : (double)fitting->models.items[index]->dimensions); /* varies by person */
    text_count(text, entries->people);
    text_rounded(text, score.mean * (double)entries->people);
    text_rounded(text, score.mean);
    text_rounded(text, score.sem);
    text_count(text, best);
    text_rounded(text, fitting->evidence ? evidence.mean : NAN);
    text_rounded(text, share->frequency);
    text_rounded(text, share->exceedance);
    text_rounded(text, share->protected_exceedance);
    text_end_with(text,
                  (double[]){left_out->rank ? (double)left_out->rank : NAN, left_out->total,
                             left_out->difference, left_out->error},
                  4);
    const char *behind =
        left_out->rank ? pool_format(pool, " %12.0f +- %.0f", left_out->difference, left_out->error)
                       : "";
    return pool_format(
        pool, "%-14s %14s %8s %9zu %9ld%%%s", name, format_number(pool, score.mean, 3),
        isnan(score.sd) ? "n/a" : format_number(pool, score.sd, 3), best,
        lround(100 * share->frequency), left_out->rank == 1 ? "         best" : behind);
}

/* In the order that picks the best model: by the left-out score, and then by the BIC score. */
static evoke_status tell_ranking(struct fitting *fitting, const contest *entries,
                                 const size_t *by_bic, const name_list *lines, evoke_error *error)
{
    const size_t count = entries->models.count;
    const bool fewer = entries->held_out && entries->held_out < entries->people;
    TRY(fit_tell(fitting, error, "%-14s %14s %8s %9s %10s%s%s",
                 pool_format(fitting->pool, "%zu %s", entries->people,
                             entries->people == 1 ? "person" : "people"),
                 "mean BIC score", "sd", "best for", "frequency",
                 fit_has_hierarchy(fitting) ? "     left out" : "",
                 fewer ? pool_format(fitting->pool, " (only %zu)", entries->held_out) : ""));
    for (size_t rank = 1; rank <= count + 1; rank++)
        for (size_t i = 0; i < count; i++)
            if (entries->left_out[by_bic[i]].rank == (rank <= count ? rank : 0))
                APPEND(fitting->findings, fitting->pool, lines->items[i]);
    TRY(fit_tell(fitting, error,
                 "Higher is better: a BIC score is the baseline's BIC less the model's.%s",
                 fit_has_hierarchy(fitting) ? " 'Left out' is in nats behind the best, for people "
                                              "left out of the hierarchy one at a time."
                                            : ""));
    return fewer ? fit_tell(fitting, error,
                            "'Left out' and any effects are for the %zu in the hierarchy; the "
                            "other columns are for all %zu.",
                            entries->held_out, entries->people)
                 : EVOKE_OK;
}

evoke_status fit_write_ranking(struct fitting *fitting, evoke_error *error)
{
    contest entries = {0};
    name_list lines = {0};
    double *values, *means;
    size_t *by_bic;
    TRY(enter_contest(fitting, &entries, error));
    if (entries.people == 0)
        return write_scores(fitting, error);
    TRY(rank_left_out(fitting, &entries, error));
    ALLOCATE(values, fitting->pool, entries.people);
    ALLOCATE(means, fitting->pool, entries.models.count);
    ALLOCATE(by_bic, fitting->pool, entries.models.count);
    for (size_t i = 0; i < entries.models.count; i++)
        means[i] = summarise_entry(&entries, &entries.scores, i, values).mean;
    text_buffer text = fit_table(
        fitting->pool, "model rank parameters people summed_score mean_score sem best_for "
                       "mean_log_bayes_factor frequency exceedance protected_exceedance loo_rank "
                       "loo loo_difference loo_difference_se");
    const bool beaten =
        entries.models.items[numbers_largest(means, entries.models.count)] != BASELINE;
    size_t best = 1;
    for (size_t i = 2; i < entries.models.count; i++) {
        const double own = entries.left_out[i].total, rival = entries.left_out[best].total;
        if (isnan(own) && isnan(rival) ? means[i] > means[best] : own > rival || isnan(rival))
            best = i;
    }
    fitting->best = entries.models.items[best];
    for (size_t rank = 1; rank <= entries.models.count; rank++) {
        const size_t entry = numbers_largest(means, entries.models.count);
        means[entry] = -INFINITY;
        by_bic[rank - 1] = entry;
        const char *line = add_rank(fitting, &entries, entry, rank, values, &text);
        APPEND(lines, fitting->pool, line);
    }
    TRY(tell_ranking(fitting, &entries, by_bic, &lines, error));
    if (!beaten && entries.left_out->rank <= 1)
        APPEND(fitting->findings, fitting->pool,
               "The baseline wins: constant probabilities of choice score higher than any model.");
    TRY(folder_add(fitting->folder, "ranking.tsv", &text, error));
    return write_scores(fitting, error);
}
