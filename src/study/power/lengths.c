/* How long a study is, in trials and in minutes. */
#include "base/numbers.h"
#include "study/power/power.h"

#include <math.h>

static double mean_rest(evoke_rest rest)
{
    return (rest.least + rest.most) / 2;
}

/* With the rests inside it. */
static double trial_seconds(const struct study *study)
{
    const evoke_model *model = group_model(study->groups.items);
    const double epochs = (double)model->shape.epochs,
                 updates = EVOKE_ITERATIONS *
                           (1 + (model->lower ? (double)model->lower->shape.epochs : 0));
    return epochs * updates * study->lfp.step_seconds +
           (study_in_episodes(study) ? 0 : epochs - 1) * mean_rest(study->timing.between_decisions);
}

static double between_trials(const evoke_timing *timing)
{
    return mean_rest(timing->between_episodes.most > 0 ? timing->between_episodes
                                                       : timing->between_decisions);
}

static double block_seconds(const struct study *study, size_t trials)
{
    return (double)trials * trial_seconds(study) +
           (double)(trials - 1) * between_trials(&study->timing);
}

static size_t block_trials(const struct study *study)
{
    return study_in_episodes(study) ? study->timing.block_decisions : study->timing.block_episodes;
}

double power_minutes(const struct study *study, size_t trials)
{
    const evoke_timing *timing = &study->timing;
    const size_t block = block_trials(study), breaks = block ? (trials - 1) / block : 0;
    return (mean_rest(timing->before) + block_seconds(study, trials) +
            (double)breaks * (mean_rest(timing->block_rest) - between_trials(timing)) +
            mean_rest(timing->after)) /
           60;
}

size_t power_trials_within(const struct study *study, double minutes)
{
    size_t fit = 0;
    for (size_t too_many = MOST_TRIALS + 1; too_many - fit > 1;) {
        const size_t middle = (fit + too_many) / 2;
        *(power_minutes(study, middle) <= minutes + 1e-9 ? &fit : &too_many) = middle;
    }
    return fit;
}

static run_length of_trials(const struct study *study, size_t trials)
{
    return (run_length){round(100 * power_minutes(study, trials)) / 100, trials};
}

static evoke_status record(const struct study *study, const char *path, double value,
                           evoke_error *error)
{
    return node_put_path(study->pool, study->root, path, node_of_number(study->pool, value), error);
}

/* A pipeline without blocks gets ones of about 20 s, each followed by an equal rest. */
static evoke_status find_blocks(struct study *study, evoke_error *error)
{
    evoke_timing *timing = &study->timing;
    const bool episodic = study_in_episodes(study);
    size_t *trials = episodic ? &timing->block_decisions : &timing->block_episodes;
    const char *key = episodic ? "timing.block_decisions" : "timing.block_episodes";
    if ((timing->block_rest.most > 0 && !*trials) ||
        (episodic && timing->between_episodes.most > 0))
        return REFUSE_AT(node_find(study->root, "timing"), error,
                         "power needs blocks of a known length: count them by %s%s", key,
                         episodic ? ", with no between_episodes_s" : "");
    if (!*trials) {
        const double each = trial_seconds(study) + between_trials(timing), lead_in = 1.44;
        *trials = larger(1, (size_t)lround(20.16 / each));
        const double rest = round(1e6 * block_seconds(study, *trials)) / 1e6;
        timing->block_rest = (evoke_rest){rest, rest};
        TRY(record(study, key, (double)*trials, error));
        TRY(record(study, "timing.block_rest_s", rest, error));
        if (timing->before.most == 0) {
            timing->before = (evoke_rest){lead_in, lead_in};
            TRY(record(study, "timing.before_s", lead_in, error));
        }
        listener_notice(study->job->listener,
                        "The pipeline has no blocks, so they are %zu trials, each followed by %s s "
                        "of rest.",
                        *trials, format_number(study->pool, rest, 4));
    }
    return EVOKE_OK;
}

/* As many trials as fit; but the usual three measures need whole blocks, so theirs is rounded up.
 */
static evoke_status of_minutes(const power_plan *plan, const node *written, double minutes,
                               run_length *length, evoke_error *error)
{
    const struct study *study = plan->study;
    double trials = (double)power_trials_within(study, minutes);
    if (!plan->own_measures) {
        const double period =
            block_seconds(study, block_trials(study)) + mean_rest(study->timing.block_rest);
        trials = (double)block_trials(study) *
                 fmax(1, ceil((60 * minutes - mean_rest(study->timing.before)) / period - 1e-9));
    }
    if (trials >= MOST_TRIALS)
        return REFUSE_AT(written, error, "%g minutes would be over %d trials, which is the limit",
                         minutes, MOST_TRIALS);
    if (trials == 0)
        return REFUSE_AT(written, error, "not one trial fits in %g minutes; give more", minutes);
    *length = (run_length){minutes, (size_t)trials};
    return EVOKE_OK;
}

static evoke_status find_own_length(const struct study *study, run_length *length,
                                    evoke_error *error)
{
    const study_group *groups = study->groups.items;
    if (groups->chooser.length > MOST_TRIALS)
        return REFUSE_AT(node_find(study->root, "task"), error,
                         "episodes have no set length; give task.decisions in their place");
    if (groups[0].chooser.length != groups[1].chooser.length)
        return REFUSE_AT(groups[1].written, error,
                         "the groups play different numbers of trials; give both the same");
    *length = of_trials(study, groups->chooser.length);
    return EVOKE_OK;
}

size_t power_cost(const power_plan *plan)
{
    const size_t epochs =
        plan->reference.trials * group_model(plan->study->groups.items)->shape.epochs;
    return power_has(plan, OF_REGION) ? 5 * epochs / 2 : epochs;
}

/* Round the task's own length. A task whose trials differ has nothing past its last; and a long
 * task, or a fit, is too slow to extend or repeat unasked. */
static evoke_status list_trials(power_plan *plan, section *keys, evoke_error *error)
{
    const bool given = section_get(keys, "trials");
    const double own = (double)plan->reference.trials,
                 usual[] = {round(own / 4), round(own / 2), own, 2 * own};
    const size_t first = power_has(plan, OF_FIT) || own < 16 ? 2 : 0,
                 end = power_has(plan, OF_FIT) ||
                               plan->study->groups.items->chooser.trial_count > 1 ||
                               power_cost(plan) > 300
                           ? 3
                           : 4;
    number_list trials = {0};
    TRY(power_read_numbers(keys, "trials", 1, MOST_TRIALS, usual + first, given ? 0 : end - first,
                           &trials, error));
    for (size_t i = 0; i < trials.count; i++) {
        if (trials.items[i] != floor(trials.items[i]))
            return REFUSE_AT(section_get(keys, "trials"), error, "give whole numbers of trials");
        APPEND(plan->lengths, keys->pool, of_trials(plan->study, (size_t)trials.items[i]));
    }
    return EVOKE_OK;
}

static evoke_status list_minutes(power_plan *plan, section *keys, evoke_error *error)
{
    static const double usual[] = {5, 10, 20};
    number_list minutes = {0};
    TRY(power_read_numbers(keys, "minutes", 0.5, MOST_MINUTES, usual, COUNT_OF(usual), &minutes,
                           error));
    for (size_t i = 0; i < minutes.count; i++) {
        run_length length;
        TRY(of_minutes(plan, section_get(keys, "minutes"), minutes.items[i], &length, error));
        APPEND(plan->lengths, keys->pool, length);
    }
    return EVOKE_OK;
}

static evoke_status list_lengths(power_plan *plan, section *keys, evoke_error *error)
{
    const node *minutes = section_get(keys, "minutes"), *trials = section_get(keys, "trials");
    if (minutes && trials && command_gave(minutes) == command_gave(trials))
        return REFUSE_AT(trials, error, "give the lengths as trials or as minutes, not both");
    const bool in_trials =
        minutes && trials ? command_gave(trials) : trials || (!minutes && plan->own_measures);
    node_remove(keys->map, in_trials ? "minutes" : "trials");
    TRY(in_trials ? list_trials(plan, keys, error) : list_minutes(plan, keys, error));
    if (plan->lengths.count == 0)
        return REFUSE_AT(in_trials ? trials : minutes, error, "give at least one length");
    plan->varied = *plan->lengths.items;
    for (size_t i = 1; i < plan->lengths.count; i++)
        if (fabs(plan->lengths.items[i].minutes - plan->reference.minutes) <
            fabs(plan->varied.minutes - plan->reference.minutes))
            plan->varied = plan->lengths.items[i];
    return EVOKE_OK;
}

/* Whoever asks for one length means their d to hold there. A plan in blocks keeps its 10 minutes
 * for behaviour_d. */
static bool d_follows_length(const power_plan *plan, section *keys)
{
    return !section_get(keys, "reference_minutes") &&
           (section_get(keys, "effect") ||
            (plan->own_measures && section_get(keys, "behaviour_d")));
}

evoke_status power_read_lengths(power_plan *plan, section *keys, evoke_error *error)
{
    struct study *study = plan->study;
    double reference = 10;
    const bool follows = d_follows_length(plan, keys);
    if (!plan->own_measures)
        TRY(find_blocks(study, error));
    if (study_in_episodes(study) && study->timing.between_episodes.most > 0)
        return REFUSE_AT(node_find(study->root, "timing"), error,
                         "power needs a study of a known length: leave out between_episodes_s");
    if (plan->own_measures && !section_get(keys, "reference_minutes")) {
        TRY(find_own_length(study, &plan->reference, error));
    } else {
        TRY(section_number(keys, "reference_minutes", 0.5, MOST_MINUTES, &reference, error));
        TRY(of_minutes(plan, section_get(keys, "reference_minutes"), reference, &plan->reference,
                       error));
    }
    if (plan->scope != PLAN_WHOLE) {
        TRY(find_own_length(study, &plan->varied, error));
        APPEND(plan->lengths, keys->pool, plan->varied);
        return EVOKE_OK;
    }
    TRY(list_lengths(plan, keys, error));
    if (follows && plan->lengths.count == 1) {
        plan->reference = plan->varied;
        node_remove(keys->map, "reference_minutes"); /* or a repeat would take the default */
    }
    return EVOKE_OK;
}
