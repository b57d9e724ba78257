/* The analyses of a plan: each measure at each length, and then with one assumption changed. */
#include "base/numbers.h"
#include "study/power/power.h"

#include <math.h>

const planned_measure power_total_reward = {.name = "behaviour", .kind = OF_TOTAL};

bool power_has(const power_plan *plan, measure_kind kind)
{
    for (size_t i = 0; i < plan->measures.count; i++)
        if (plan->measures.items[i]->kind == kind)
            return true;
    return false;
}

analysis power_usual_analysis(const power_plan *plan, const planned_measure *measure,
                              run_length length)
{
    const struct study *study = plan->study;
    size_t variant = 0;
    for (size_t i = 0; power_has(plan, OF_REGION) && i < plan->lengths.count; i++)
        variant = plan->lengths.items[i].trials == length.trials ? i : variant;
    return (analysis){.measure = measure,
                      .variant = variant,
                      .length = length,
                      .view = {.trials = length.trials,
                               .noisy = true,
                               .noise_uv = study->circuit.eeg.noise_uv,
                               .snr = study->electrode.snr,
                               .scanner = study->scanner},
                      .score_r = plan->score_r};
}

const analysis *power_as_planned(const power_plan *plan, const analysis *how)
{
    const analysis *usual = plan->analyses.items;
    while (usual->measure != how->measure || usual->length.trials != how->length.trials)
        usual++;
    return usual;
}

/* The whole pool is played once, as planned. Shorter studies that are its beginnings come free. */
size_t power_pairs_of(const power_plan *plan, const analysis *how)
{
    const bool in_main_play =
        !how->change && how->length.trials <= plan->varied.trials &&
        how->variant == power_usual_analysis(plan, how->measure, plan->varied).variant;
    return in_main_play ? plan->pairs : smaller(plan->pairs, plan->varied_pairs);
}

static people_variant usual_people(const power_plan *plan)
{
    return (people_variant){.gap = 1, .spread = 1, .stability = plan->stability};
}

evoke_status power_add_variant(power_plan *plan, people_variant variant, const char *change,
                               evoke_error *error)
{
    for (size_t i = 0; i < plan->measures.count; i++) {
        analysis changed = power_usual_analysis(plan, plan->measures.items[i], plan->varied);
        changed.variant = plan->variants.count;
        changed.change = change;
        APPEND(plan->analyses, plan->study->pool, changed);
    }
    APPEND(plan->variants, plan->study->pool, variant);
    return EVOKE_OK;
}

/* Shorter studies are the beginnings of the longest. But a scan runs on after its last trial, so
 * each of its lengths is played apart. */
static evoke_status add_lengths(power_plan *plan, evoke_error *error)
{
    for (size_t i = 0; i < (power_has(plan, OF_REGION) ? plan->lengths.count : 1); i++)
        APPEND(plan->variants, plan->study->pool, usual_people(plan));
    for (size_t m = 0; m < plan->measures.count; m++)
        for (size_t i = 0; i < plan->lengths.count; i++) {
            analysis usual =
                power_usual_analysis(plan, plan->measures.items[m], plan->lengths.items[i]);
            usual.reliability = plan->scope == PLAN_WHOLE;
            APPEND(plan->analyses, plan->study->pool, usual);
        }
    if (plan->scope == PLAN_WHOLE || !plan->study->groups.items->rewarded)
        return EVOKE_OK;
    analysis payout = power_usual_analysis(plan, &power_total_reward, plan->varied);
    payout.is_payout = true;
    APPEND(plan->analyses, plan->study->pool, payout);
    return EVOKE_OK;
}

static bool draws(const power_plan *plan, bool haemodynamics)
{
    const study_group *groups = plan->study->groups.items;
    for (const study_group *group = groups; group < groups + 2; group++)
        for (size_t i = 0; i < group->distributions.count; i++)
            if (!haemodynamics || group->distributions.items[i].owner == OF_BOLD)
                return true;
    return false;
}

bool power_people_differ(const power_plan *plan)
{
    return draws(plan, false) || plan->study->groups.items->population.fit;
}

/* A key of "vary". It changes a number of an analysis, or else of the people. */
typedef struct {
    const char *key, *label;
    double least, most;
    unsigned kinds; /* a bit for each kind of measure that it bears on; 0 if none is planned */
    size_t offset;
    size_t usual_count;
    double usual[2];
} assumption;

static evoke_status read_values(const power_plan *plan, section *vary, const assumption *varied,
                                number_list *values, evoke_error *error)
{
    bool applies = false;
    for (measure_kind kind = 0; kind < MEASURE_KINDS; kind++)
        applies |= varied->kinds >> kind & 1 && power_has(plan, kind);
    return applies ? power_read_numbers(vary, varied->key, varied->least, varied->most,
                                        varied->usual, varied->usual_count, values, error)
                   : command_refuse_idle(vary->pool, vary->map, varied->key,
                                         "this plan does not rest on it", error);
}

static void set_number(void *base, size_t offset, double value)
{
    *(double *)(void *)((char *)base + offset) = value;
}

static const char *label_of(memory_pool *pool, const assumption *varied, double value)
{
    return pool_format(pool, varied->label, format_number(pool, value, 3));
}

/* Each is another analysis of the same people, so it costs no more play. */
static evoke_status vary_analyses(power_plan *plan, section *vary, evoke_error *error)
{
    const struct study *study = plan->study;
    const unsigned scanned = 1 << OF_REGION | 1 << OF_BLOCKS;
    const double noise = study->circuit.eeg.noise_uv;
    /* The usual ds are the ends of the interval of Halahakoon et al. (2020). */
    const assumption all[] = {
        {"behaviour_d",
         "d %s",
         0.001,
         100,
         plan->scope == PLAN_WHOLE && !plan->score ? 1 << OF_TOTAL : 0,
         offsetof(analysis, given_d),
         plan->target.measure == &power_total_reward ? 2 : 0,
         {0.115, 0.588}},
        {"score_r",
         "score's r %s",
         0.01,
         1,
         plan->score ? ~0U : 0,
         offsetof(analysis, score_r),
         plan->score_r < 1 ? 2 : 0,
         {0.3, 0.7}},
        {"snr", "SNR %s", 1e-3, 1e9, 1 << OF_LFP_STEPS, offsetof(analysis, view.snr), 2, {0.1, 1}},
        {"noise_uv",
         "trial noise %s µV",
         0,
         1e7,
         1 << OF_SCALP,
         offsetof(analysis, view.noise_uv),
         noise > 0 ? 2 : 0,
         {noise / 2, noise * 2}},
        {"tsnr", "tSNR %s", 1, 1e9, scanned, offsetof(analysis, view.scanner.tsnr), 1, {90}},
        {"autocorrelation",
         "AR(1) %s",
         -0.99,
         0.99,
         scanned,
         offsetof(analysis, view.scanner.autocorrelation),
         plan->own_measures && study->scanner.autocorrelation < 0.5,
         {0.5}}};
    for (const assumption *varied = all; varied < all + COUNT_OF(all); varied++) {
        number_list values = {0};
        TRY(read_values(plan, vary, varied, &values, error));
        for (size_t i = 0; i < values.count * plan->measures.count; i++) {
            analysis changed =
                power_usual_analysis(plan, plan->measures.items[i / values.count], plan->varied);
            set_number(&changed, varied->offset, values.items[i % values.count]);
            changed.change = label_of(study->pool, varied, values.items[i % values.count]);
            if (varied->kinds >> changed.measure->kind & 1)
                APPEND(plan->analyses, study->pool, changed);
        }
    }
    for (size_t i = 0; i < plan->measures.count; i++) {
        analysis quiet = power_usual_analysis(plan, plan->measures.items[i], plan->varied),
                 alike = quiet;
        quiet.view.scanner = (evoke_scanner){.tsnr = INFINITY};
        quiet.change = "no scanner noise";
        alike.view.same_haemodynamics = true;
        alike.change = "no haemodynamic spread";
        if (scanned >> quiet.measure->kind & 1)
            APPEND(plan->analyses, study->pool, quiet);
        if (alike.measure->kind == OF_BLOCKS && draws(plan, true))
            APPEND(plan->analyses, study->pool, alike);
    }
    return EVOKE_OK;
}

/* Each is another play, which the slow measures get only if it is asked for. */
static evoke_status vary_people(power_plan *plan, section *vary, evoke_error *error)
{
    const bool quick = plan->own_measures && !power_has(plan, OF_FIT),
               has_gap = plan->target.written || power_has_gap(plan->study->groups.items),
               differ = power_people_differ(plan);
    const assumption all[] = {
        {"gap",
         "%s × the groups' gap",
         0,
         8,
         has_gap ? ~0U : 0,
         offsetof(people_variant, gap),
         quick,
         {0.5}},
        {"spread",
         "%s × people's spread",
         0,
         8,
         differ ? ~0U : 0,
         offsetof(people_variant, spread),
         quick,
         {1.5}},
        {"stability",
         "stability %s",
         0,
         1,
         draws(plan, false) && plan->test.kind == EVOKE_WITHIN_PEOPLE ? ~0U : 0,
         offsetof(people_variant, stability),
         quick && plan->stability == 1,
         {0.7}}};
    for (const assumption *varied = all; varied < all + COUNT_OF(all); varied++) {
        number_list values = {0};
        TRY(read_values(plan, vary, varied, &values, error));
        for (size_t i = 0; i < values.count; i++) {
            people_variant variant = usual_people(plan);
            set_number(&variant, varied->offset, values.items[i]);
            variant.first_is_known = varied->offset == offsetof(people_variant, gap);
            TRY(power_add_variant(plan, variant, label_of(vary->pool, varied, values.items[i]),
                                  error));
        }
    }
    return EVOKE_OK;
}

evoke_status power_list_analyses(power_plan *plan, section *vary, evoke_error *error)
{
    TRY(add_lengths(plan, error));
    if (plan->scope == PLAN_BARE)
        return EVOKE_OK;
    TRY(vary_analyses(plan, vary, error));
    return vary_people(plan, vary, error);
}
