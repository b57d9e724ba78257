/* People's own slopes, set between groups and against scores; and a validation's methods. */
#include "base/numbers.h"
#include "report/ladder.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

static double own_slope(const struct validation *all, const validated_person *person, size_t at)
{
    double xy = 0, xx = 0;
    for (size_t unit = 0; unit < person->units; unit++) {
        xy += person->sums[unit * all->signals.count * SUMS_OF_SIGNAL + at].xy;
        xx += person->sums[unit * all->signals.count * SUMS_OF_SIGNAL + at].xx;
    }
    return xx > 0 ? xy / xx : NAN;
}

/* One row of noise.tsv. People's slopes differ by their own errors too, which are taken off. */
static void add_noise(const struct validation *all, size_t at, double *slopes, text_buffer *text)
{
    double rows = 0, residual = 0, lagged = 0, sampling = 0;
    size_t count = 0;
    for (const validated_person *own = all->people; own < all->people + all->study->agents; own++) {
        double xx = 0, xy_variance = 0;
        for (size_t unit = 0; unit < own->units; unit++) {
            const evoke_ladder_sums *sums =
                &own->sums[unit * all->signals.count * SUMS_OF_SIGNAL + at];
            if (!(sums->xx > 0 && sums->residual > 0))
                continue;
            rows += sums->rows;
            residual += sums->rows * sums->residual;
            lagged += sums->rows * sums->autocorrelation;
            xx += sums->xx;
            xy_variance += sums->xx * sums->residual;
        }
        if (xx == 0)
            continue;
        sampling += xy_variance / (xx * xx);
        slopes[count++] = own_slope(all, own, at);
    }
    if (count < 2)
        return;
    const evoke_summary summary = evoke_summarise(slopes, count);
    text_cell(text, all->signals.items[at / SUMS_OF_SIGNAL]);
    text_cell(text, source_name(at % SOURCES));
    text_end_with(text,
                  (double[]){(double)count, summary.mean, summary.mean / summary.sem,
                             sqrt(fmax(0, summary.sd * summary.sd - sampling / (double)count)),
                             sqrt(residual / rows), lagged / rows},
                  6);
}

static evoke_status write_noise(const struct validation *all, double *room,
                                const result_folder *folder, evoke_error *error)
{
    text_buffer text = {.pool = folder->pool};
    text_add(&text, "signal\tadded\tpeople\tslope\tt\tspread\tnoise\tautocorrelation\n");
    for (size_t at = 0; at < all->signals.count * SUMS_OF_SIGNAL; at++)
        if (at % SUMS_OF_SIGNAL < SOURCES)
            add_noise(all, at, room, &text);
    return folder_add(folder, "noise.tsv", &text, error);
}

/* Rows that wait for their corrected p, which is their last cell. */
typedef struct {
    name_list rows;
    number_list p;
} slope_tests;

static evoke_status add_test(const struct validation *all, slope_tests *tests, size_t at,
                             const char *first, const char *second, const double *numbers,
                             size_t count, evoke_error *error)
{
    text_buffer row = {.pool = all->study->pool};
    text_cell(&row, all->signals.items[at / SUMS_OF_SIGNAL]);
    text_cell(&row, source_name(at % SOURCES));
    text_cell(&row, first);
    if (second)
        text_cell(&row, second);
    for (size_t i = 0; i < count; i++)
        text_rounded(&row, numbers[i]);
    APPEND(tests->rows, row.pool, text_string(&row));
    APPEND(tests->p, row.pool, numbers[count - 1]);
    return EVOKE_OK;
}

/* `room` holds two values for each person. */
static evoke_status compare_groups(const struct validation *all, size_t at, double *room,
                                   slope_tests *tests, evoke_error *error)
{
    const struct study *study = all->study;
    const study_group *groups = study->groups.items;
    for (size_t a = 0; a < study->groups.count; a++)
        for (size_t b = a + 1; b < study->groups.count; b++) {
            size_t counts[2] = {0};
            for (const validated_person *own = all->people; own < all->people + study->agents;
                 own++) {
                const size_t side = own->group == &groups[b];
                if ((side || own->group == &groups[a]) && !isnan(own_slope(all, own, at)))
                    room[side * study->agents + counts[side]++] = own_slope(all, own, at);
            }
            if (counts[0] < 2 || counts[1] < 2)
                continue;
            const evoke_effect effect =
                evoke_effect_between(room, counts[0], room + study->agents, counts[1]);
            TRY(add_test(all, tests, at, groups[a].name, groups[b].name,
                         (double[]){(double)counts[0], (double)counts[1], effect.a.mean,
                                    effect.b.mean, effect.d, effect.d_low, effect.d_high, effect.p},
                         8, error));
        }
    return EVOKE_OK;
}

static evoke_status correlate_scores(const struct validation *all, size_t at, double *room,
                                     slope_tests *tests, evoke_error *error)
{
    const struct study *study = all->study;
    double *scores = room + study->agents;
    for (size_t k = 0; k < study->covariates.count; k++) {
        evoke_correlation found;
        size_t count = 0;
        for (const validated_person *own = all->people; own < all->people + study->agents; own++) {
            const char *cell =
                k < own->record->covariates.count ? own->record->covariates.items[k] : NULL;
            room[count] = own_slope(all, own, at);
            count += cell && text_to_number(cell, &scores[count]) && !isnan(room[count]);
        }
        if (count < 4)
            continue;
        TRY(evoke_spearman(room, scores, count, &found, error));
        TRY(add_test(all, tests, at, study->covariates.items[k], NULL,
                     (double[]){(double)count, found.r, found.low, found.high, found.p}, 5, error));
    }
    return EVOKE_OK;
}

static evoke_status write_tests(slope_tests *tests, const char *file, const char *columns,
                                const result_folder *folder, name_list *findings,
                                evoke_error *error)
{
    text_buffer text = {.pool = folder->pool};
    size_t passed = 0;
    if (tests->p.count == 0)
        return EVOKE_OK;
    TRY(evoke_holm(tests->p.items, tests->p.count, tests->p.items, error));
    text_cells(&text, columns);
    text_end_row(&text);
    for (size_t i = 0; i < tests->rows.count; i++) {
        text_add(&text, "%s", tests->rows.items[i]);
        text_end_with(&text, &tests->p.items[i], 1);
        passed += tests->p.items[i] < 0.05;
    }
    APPEND(*findings, text.pool,
           pool_format(
               text.pool,
               "%s: %zu of %zu tests of people's slopes have p < 0.05 after Holm's correction.",
               file, passed, tests->p.count));
    return folder_add(folder, file, &text, error);
}

static evoke_status write_left_out(const struct validation *all, const result_folder *folder,
                                   name_list *findings, evoke_error *error)
{
    text_buffer text = {.pool = folder->pool};
    if (all->left_out.length == 0)
        return EVOKE_OK;
    text_add(&text, "subject\trun\tsignal\tcount\twhat\n");
    text_add_bytes(&text, all->left_out.bytes, all->left_out.length);
    APPEND(*findings, text.pool,
           "Some people, runs or values had no recording or no events, and were left out: see "
           "left_out.tsv.");
    return folder_add(folder, "left_out.tsv", &text, error);
}

evoke_status slopes_report(const struct validation *all, const result_folder *folder,
                           name_list *findings, evoke_error *error)
{
    text_buffer text = {.pool = folder->pool};
    slope_tests groups = {0}, scores = {0};
    double *room;
    ALLOCATE(room, folder->pool, 2 * all->study->agents + 1);
    TRY(write_noise(all, room, folder, error));
    text_add(&text, "signal\tbase\tadded\tgroup\tsubject\tslope\n");
    for (size_t at = 0; at < all->signals.count * SUMS_OF_SIGNAL; at++) {
        for (const validated_person *own = all->people; own < all->people + all->study->agents;
             own++) {
            const char *const cells[] = {
                all->signals.items[at / SUMS_OF_SIGNAL], base_name(at % SUMS_OF_SIGNAL / SOURCES),
                source_name(at % SOURCES), own->group->name, own->record->name};
            const double slope = own_slope(all, own, at);
            for (size_t i = 0; !isnan(slope) && i < COUNT_OF(cells); i++)
                text_cell(&text, cells[i]);
            if (!isnan(slope))
                text_end_with(&text, &slope, 1);
        }
        if (at % SUMS_OF_SIGNAL >= SOURCES || all->study->shrunk_towards)
            continue;
        TRY(compare_groups(all, at, room, &groups, error));
        TRY(correlate_scores(all, at, room, &scores, error));
    }
    TRY(folder_add(folder, "slopes.tsv", &text, error));
    TRY(write_tests(&groups, "comparison.tsv",
                    "signal added group_a group_b n_a n_b mean_a mean_b d d_low d_high p p_holm",
                    folder, findings, error));
    TRY(write_tests(&scores, "correlations.tsv", "signal added score n rho low high p p_holm",
                    folder, findings, error));
    return write_left_out(all, folder, findings, error);
}

evoke_status ladder_write_methods(const struct validation *all, const result_folder *folder,
                                  evoke_error *error)
{
    memory_pool *pool = folder->pool;
    text_buffer text = {.pool = pool};
    const char *unit = all->by_run ? "run" : "person";
    bool in_time = false;
    for (size_t i = 0; i < all->signals.count; i++)
        in_time |= strchr(all->signals.items[i], '@') != NULL;
    text_add(&text,
             "# Methods\n\nA model was led through each person's outcomes and actions with evoke "
             "%s; run.json has its "
             "settings, none of which was fitted to the signal here. Each source that was read out "
             "of it was added in turn to three nested "
             "accounts of the recording. The first had ",
             evoke_version());
    if (all->of_series)
        text_add(
            &text,
            "the canonical response and tent functions %s s apart for each kind of event, and "
            "cosines of periods "
            "of 128 s or more; all other predictors were convolved with the canonical response. ",
            format_number(pool, fmax(all->study->scan.tr, 0.5), 6));
    else
        text_add(&text, "the mean of each kind of event. ");
    text_add(&text,
             "The second added which outcome was seen, and the third the value and error of a "
             "Rescorla-Wagner model and the "
             "surprise of a leaky counter, both at %s. These were fitted within each %s, "
             "whose signal was scaled "
             "to unit variance. The source's slope was fitted to all but one %s, and the gain in "
             "R-squared was taken in the "
             "one held out. Its mean was tested by %zu random flips of the sign of each %s's "
             "residual, with Holm's "
             "correction over all signals, accounts and sources. ",
             rival_rates_text(all), unit, unit, all->permutations, unit);
    if (in_time)
        text_add(&text, "Time courses were instead tested by cluster permutation tests of the "
                        "slopes (Maris and Oostenveld, 2007, "
                        "Journal of Neuroscience Methods 164, 177-190), corrected over all courses "
                        "by the least p of each permutation. ");
    if (all->study->shrunk_towards)
        text_add(&text, "%s", study_why_untested(all->study));
    else if (all->study->groups.count > 1 || all->study->covariates.count)
        text_add(&text,
                 "People's own slopes beyond the first account were compared between any groups by "
                 "Welch's test, and with any scores by Spearman's rho, with Holm's correction.");
    if (study_draws_updates(all->study))
        text_add(&text, "\n\n%s", DRAWN_UPDATES);
    text_add(&text, "\n");
    return folder_add(folder, "methods.md", &text, error);
}
