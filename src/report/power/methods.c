/* methods.md of a plan: what was done and assumed, for a grant or a protocol. */
#include "model/settings.h"
#include "report/power/report.h"

#include <math.h>

static const char *number(const text_buffer *text, double value)
{
    return format_number(text->pool, value, 3);
}

static void describe_measure(const power_plan *plan, const planned_measure *measure,
                             text_buffer *text)
{
    const study_circuit *circuit = &plan->study->circuit;
    const study_eeg *eeg = &circuit->eeg;
    const char *const *conditions = circuit->conditions.items;
    switch (measure->kind) {
    case OF_SCALP:
        text_add(text, "the mean potential at %s from %s to %s ms, less the baseline, for %s",
                 eeg->electrodes.items[measure->channel],
                 number(text, 1000 * (eeg->first + (double)measure->window[0] * eeg->step)),
                 number(text, 1000 * (eeg->first + (double)(measure->window[1] - 1) * eeg->step)),
                 circuit->contrasts.items[measure->contrast].name);
        break;
    case OF_REGION:
        text_add(text,
                 "the contrast %s in the region %s, by least squares with SPM's canonical response "
                 "and a 128 s cosine high-pass",
                 circuit->contrasts.items[measure->contrast].name,
                 circuit->regions.items[measure->channel].name);
        break;
    case OF_SHARE:
        text_add(text, "the share of the condition %s", conditions[measure->counted[0]]);
        break;
    case OF_BIAS:
        text_add(text, "the response bias, log b");
        break;
    case OF_LFP_STEPS:
        text_add(text,
                 "minus the second step of the trial-averaged LFP over its first, a step being "
                 "the mean of an epoch's first 4 samples less that of the 4 before");
        break;
    case OF_BLOCKS:
        text_add(text,
                 "the task-against-rest coefficient of a GLM with SPM's canonical response, a "
                 "128 s cosine high-pass and AR(1) errors");
        break;
    case OF_FIT:
        text_add(text, "the maximum-likelihood estimate of %s from each person's choices",
                 measure->fitted.about.parameters[measure->channel].name);
        break;
    case OF_NET_SCORE:
        text_add(text, "the net score: picks of decks C and D, less those of A and B");
        break;
    default:
        text_add(text, "the total reward");
    }
}

static void describe_test(const power_plan *plan, text_buffer *text)
{
    const study_group *groups = plan->study->groups.items;
    if (plan->score)
        text_add(text, "We will test its Pearson correlation with a score");
    else
        text_add(text,
                 plan->test.kind == EVOKE_TWO_GROUPS
                     ? "We will compare the %s and %s groups by Welch's t test"
                     : "We will compare two visits of each person, %s and %s, by a paired t test",
                 groups[0].name, groups[1].name);
    text_add(text, ", two-sided at 0.05. ");
}

static void describe_size(const power_plan *plan, const analysis *how, text_buffer *text)
{
    const number_needed needed = power_needed(how);
    if (isnan(needed.people)) {
        text_add(text, "The simulation shows no effect from which to set a sample size.");
        return;
    }
    text_add(text, "The expected effect is %s = %s, for which 80%% power needs %.0f participants",
             plan->score ? "r" : "d", format_number(text->pool, how->effect.d, 2), needed.people);
    if (plan->test.kind == EVOKE_TWO_GROUPS && plan->test.ratio == 1)
        text_add(text, " in each group");
    else if (plan->test.kind == EVOKE_TWO_GROUPS)
        text_add(text, " in the first group and %.0f in the second",
                 ceil(needed.people * plan->test.ratio - 1e-9));
    text_add(text, " (95%% Monte Carlo interval %.0f to %.0f)", needed.low, needed.high);
    if (how->test.dropout >= 0.005)
        text_add(text, ", allowing for %.0f%% who give no usable data", 100 * how->test.dropout);
    const analysis *worst = how;
    for (const analysis *other = plan->analyses.items;
         other < plan->analyses.items + plan->analyses.count; other++)
        if (other->measure == how->measure && other->change &&
            fabs(other->effect.d) < fabs(worst->effect.d))
            worst = other;
    if (worst != how)
        text_add(text,
                 ". Under the least favourable assumption that we tried (%s), the number is %s",
                 worst->change, words_needed(text->pool, worst));
    text_add(text, ".");
}

void power_write_protocol(const power_plan *plan, text_buffer *text)
{
    const study_group *groups = plan->study->groups.items;
    const power_target *target = &plan->target;
    for (const analysis *how = plan->analyses.items;
         how < plan->analyses.items + plan->analyses.count; how++) {
        if (how->change || how->is_payout || how->length.minutes != plan->varied.minutes)
            continue;
        text_add(
            text,
            "Participants will complete %zu trials, in about %s minutes. The outcome, `%s`, is ",
            how->length.trials, format_number(text->pool, how->length.minutes, 2),
            how->measure->name);
        describe_measure(plan, how->measure, text);
        text_add(text, ". ");
        describe_test(plan, text);
        text_add(text,
                 "We estimated power with evoke %s, by simulating %zu participants%s and analysing "
                 "each as planned. ",
                 evoke_version(), plan->pairs, plan->score ? "" : " under each condition");
        if (groups->population.fit)
            text_add(text,
                     "They were drawn from a hierarchical fit of the model %s to earlier data. ",
                     groups->population.fit->about.name);
        if (plan->score)
            text_add(text, "We assumed that the score correlates %s with the model's `%s`. ",
                     number(text, plan->score_r), plan->score);
        else if (power_has_gap(groups))
            text_add(text,
                     target->written ? "They differed in the model's settings (%s). "
                                     : "We assumed that they differ in the model's settings (%s). ",
                     power_describe_gap(text->pool, groups, 1));
        if (target->written)
            text_add(text, "That gap was set to give %s d of %s at %s minutes, which we assumed. ",
                     target->measure == &power_total_reward
                         ? "a behavioural"
                         : pool_format(text->pool, "`%s` a", target->measure->name),
                     number(text, target->d), number(text, plan->reference.minutes));
        describe_size(plan, how, text);
        text_add(text, "\n\n");
    }
}

static void describe_simulation(const power_plan *plan, text_buffer *text)
{
    const evoke_timing *timing = &plan->study->timing;
    text_add(text, "## Simulation\n\nThe seed was %llu. ", (unsigned long long)plan->study->seed);
    if (timing->block_rest.most > 0)
        text_add(text, "Trials came in blocks of %zu, each followed by a mean rest of %s s. ",
                 timing->block_decisions + timing->block_episodes,
                 number(text, (timing->block_rest.least + timing->block_rest.most) / 2));
    if (plan->score)
        text_add(text, "Power is from Fisher's z. ");
    else
        text_add(
            text,
            "The two people of a simulated pair shared every random draw, and differed only in "
            "their group's settings. The difference of means was divided by %s, and power "
            "taken from the noncentral t distribution, with a first-order correction for skew. ",
            plan->test.kind == EVOKE_TWO_GROUPS
                ? "the root mean square of the groups' own standard deviations"
                : "the standard deviation of the change between two independent visits");
    text_add(text,
             "There is one planned test a measure, and no correction for several. Intervals carry "
             "the 2.5 and 97.5 percentiles of the effect, over %d resamples of the pool. They show "
             "Monte Carlo error only; the assumptions below matter more.\n\n",
             POWER_RESAMPLES);
}

static void add_row(text_buffer *text, const char *what, const char *value, bool sourced,
                    const char *source)
{
    text_add(text, "| %s | %s | %s |\n", what, value, sourced ? source : "our assumption");
}

static const char PARMA[] = "3.0 times the doors task's win less loss, as in the single trials of "
                            "Parma et al. 2023 (doi 10.1016/j.cortex.2023.06.011)",
                  ZHANG[] =
                      "measured in the filtered ventral striatal series of Zhang and Gläscher "
                      "2020 (Science Advances 6, eabb4159)",
                  FITTED[] =
                      "posterior means of a hierarchical fit, whose uncertainty is not carried",
                  OWN_DATA[] = "our own recordings, by `evoke validate`";

/* Whether --noise-from gave the noise of this kind of measure. */
static bool is_recorded(const power_plan *plan, measure_kind kind)
{
    const node *from = node_find(node_find(plan->study->root, "power"), "noise_of");
    return from && from->text && text_same_name(from->text, kind == OF_SCALP ? "eeg" : "bold");
}

static void list_instruments(const power_plan *plan, text_buffer *text)
{
    const struct study *study = plan->study;
    const evoke_scanner *scanner = &study->scanner;
    const study_electrode *electrode = &study->electrode;
    if (power_has(plan, OF_SCALP)) {
        const bool own = is_recorded(plan, OF_SCALP);
        add_row(text, "Sd of one trial's EEG at 230-350 ms, µV",
                number(text, study->circuit.eeg.noise_uv),
                own || study->circuit.eeg.noise_uv == EVOKE_SCALP_TRIAL_UV, own ? OWN_DATA : PARMA);
        add_row(text, "Time constant of the ongoing EEG", "0.1 s", false, NULL);
    }
    if (power_has(plan, OF_LFP_STEPS)) {
        add_row(text, "Electrode SNR", number(text, electrode->snr), false, NULL);
        add_row(text, "Exponent of its 1/f noise", number(text, electrode->spectrum.exponent),
                electrode->spectrum.exponent == 2,
                "the default of NeuroDSP's `sim_powerlaw`, not a measurement");
        add_row(text, "White share of its noise", number(text, electrode->spectrum.white_share),
                false, NULL);
    }
    if (!power_has(plan, OF_REGION) && !power_has(plan, OF_BLOCKS))
        return;
    const bool own = is_recorded(plan, OF_REGION);
    add_row(text, "tSNR of the region", number(text, scanner->tsnr),
            own || scanner->tsnr == STRIATUM_TSNR, own ? OWN_DATA : ZHANG);
    add_row(text, "AR(1) of scanner noise", number(text, scanner->autocorrelation),
            own || scanner->autocorrelation == 0 || scanner->autocorrelation == 0.5,
            own ? OWN_DATA
            : scanner->autocorrelation == 0
                ? ZHANG
                : "the default of BrainIAK's `fmrisim`, not a measurement");
    add_row(text, "TR, s", number(text, study->scan.tr), false, NULL);
    add_row(text, "Sd of linear drift, % in 10 minutes", number(text, scanner->drift_percent),
            false, NULL);
}

/* Whether calibration moved this setting of the second group. */
static bool is_calibrated(const power_plan *plan, const distribution *own)
{
    const study_group *groups = plan->study->groups.items;
    for (size_t field = 0; plan->target.written && field < SETTING_FIELDS; field++)
        if (text_same_name(own->column, setting_fields[field].name))
            return own->centre != distribution_of(groups, field).centre;
    return false;
}

static void list_group(const power_plan *plan, size_t g, text_buffer *text)
{
    const study_group *group = &plan->study->groups.items[g];
    const distribution_list *spread = &group->distributions;
    const char *which = g ? "second" : "first";
    const bool of_eeg = is_recorded(plan, OF_SCALP);
    bool gain_is_constant = of_eeg || is_recorded(plan, OF_REGION);
    for (const distribution *own = spread->items; own < spread->items + spread->count; own++) {
        const char *basis = NULL;
        if (text_same_name(own->key, "gain") && own->owner != OF_ELECTRODE &&
            is_recorded(plan, own->owner == OF_EEG ? OF_SCALP : OF_REGION)) {
            basis = OWN_DATA;
            gain_is_constant = false;
        } else if (own->owner == OF_EEG && own->family == LOG_NORMAL && own->width == 0.61) {
            basis = "set so that true differences have an sd of 0.77 of their mean, as in Parma et "
                    "al. 2023";
        } else if (g && is_calibrated(plan, own)) {
            basis = own->width > 0
                        ? "its centre was set to give that d; its spread is our assumption"
                        : "set to give that d";
        }
        add_row(text, pool_format(text->pool, "`%s`, %s group", own->column, which),
                distribution_describe(text->pool, own), basis, basis);
    }
    if (gain_is_constant)
        add_row(
            text, pool_format(text->pool, "`%s_gain`, %s group", of_eeg ? "eeg" : "bold", which),
            pool_format(text->pool, "%s in everybody",
                        number(text, of_eeg ? plan->study->circuit.eeg.gain : group->bold.gain)),
            true,
            "no spread, since people in our own recordings differed no more than `sensitivity` "
            "alone makes them");
}

static void list_people(const power_plan *plan, text_buffer *text)
{
    for (size_t g = 0; g < (plan->score ? 1 : 2); g++)
        list_group(plan, g, text);
    add_row(text, "Correlation of those settings between visits", number(text, plan->stability),
            false, NULL);
}

void power_write_methods(const power_plan *plan, text_buffer *text)
{
    const power_target *target = &plan->target;
    const study_group *groups = plan->study->groups.items;
    describe_simulation(plan, text);
    text_add(text, "## Assumptions\n\n| What | Value | Basis |\n|---|---|---|\n");
    if (target->written)
        add_row(
            text,
            pool_format(text->pool, "d of `%s`, at %s minutes", target->measure->name,
                        number(text, plan->reference.minutes)),
            number(text, target->d),
            target->measure == &power_total_reward && fabs(target->d - 0.352) < 0.005,
            "reinforcement learning in depression (Halahakoon et al. 2020, JAMA Psychiatry, doi "
            "10.1001/jamapsychiatry.2020.2139); that it carries over to this task is our "
            "assumption");
    if (power_has_gap(groups))
        add_row(text, "Second group against the first", power_describe_gap(text->pool, groups, 1),
                target->written || groups->population.fit,
                target->written ? pool_format(text->pool, "set to give that d, in %zu other pairs",
                                              target->pairs)
                                : FITTED);
    if (groups->population.fit)
        add_row(text, "Parameters' means, sds and correlations", groups->population.fit->about.name,
                true, FITTED);
    if (plan->score)
        add_row(text, pool_format(text->pool, "The score's r with `%s`", plan->score),
                number(text, plan->score_r), false, NULL);
    if (plan->variants.items[plan->variants.count - 1].staked_as)
        add_row(text, "Utility of a stake", "in proportion to its size", false, NULL);
    list_people(plan, text);
    list_instruments(plan, text);
    add_row(text, "Dropout", number(text, plan->test.dropout), false, NULL);
    text_add(text, "\nrun.json repeats the analysis.\n");
}
