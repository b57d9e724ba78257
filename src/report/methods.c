/* methods.md: a paragraph that says what this run did, for a paper. */
#include "report/report.h"
#include "study/tasks/tasks.h"

#include <string.h>

/* A name as a Markdown code span, in which no markup acts. */
static const char *quoted(memory_pool *pool, const char *name)
{
    char *copy = (char *)pool_format(pool, "`%s`", name);
    for (size_t i = 1; i + 1 < strlen(copy); i++)
        if (copy[i] == '`' || (unsigned char)copy[i] < ' ')
            copy[i] = ' ';
    return copy;
}

static void describe_group(const study_group *group, text_buffer *text)
{
    memory_pool *pool = text->pool;
    const evoke_model *model = group_model(group);
    const evoke_settings *settings = &model->settings;
    text_add(text, "Group %s had %zu ", quoted(pool, group->name), group->agents);
    if (group->task->describe) {
        group->task->describe(group, text);
        return;
    }
    if (group->people.count)
        text_add(
            text,
            "recorded participants, whose outcomes and actions were replayed through the agent");
    else if (group->chooser.kind == EVOKE_IN_EPISODES) {
        const bool by_episode = group->chooser.episodes != SIZE_MAX;
        text_add(text, "%s, who each played %zu %s", !group->infers ? "scripted players" : "agents",
                 by_episode ? group->chooser.episodes : group->chooser.length,
                 by_episode ? "episodes" : "decisions");
        if (by_episode && group->chooser.length != SIZE_MAX)
            text_add(text, " (or %zu decisions, if those came first)", group->chooser.length);
        if (group->task == &task_doom)
            text_add(text, group->world ? " of ViZDoom, seen through Harris corners in its pixels"
                                        : " in a simulation of the game's measured motion");
        else if (group->world)
            text_add(text, " in the environment %s", quoted(pool, group->world));
    } else
        text_add(text, "agents, who each played %zu trials", group->chooser.length);
    const bool searches = settings->solver == EVOKE_SOPHISTICATED;
    if (group->infers)
        text_add(text,
                 " (%zu joint states, %zu policies over %zu epochs, preference sensitivity %s, "
                 "action precision %s%s%s, learning rate %s, "
                 "forgetting rate %s%s%s)",
                 evoke_shape_joint_states(&model->shape), model->shape.policies,
                 model->shape.epochs, format_number(pool, settings->sensitivity, 6),
                 format_number(pool, settings->alpha, 6),
                 searches ? "" : ", prior rate of policy precision ",
                 searches ? "" : format_number(pool, settings->beta, 6),
                 format_number(pool, settings->eta, 6), format_number(pool, settings->omega, 6),
                 settings->epistemic ? "" : ", no epistemic value",
                 settings->defects ? ", stock SPM's scheme" : "");
    text_add(text, ". ");
}

static void describe_cut_off(const study_group *group, text_buffer *text)
{
    size_t count = 0;
    for (size_t i = 0; i < group->people.count; i++) {
        const evoke_behaviour *own = group->people.items[i].behaviour;
        const double *unfinished = evoke_behaviour_extra(own, "unfinished");
        for (size_t step = 0; unfinished && step < own->steps; step++)
            count += unfinished[step] == 1;
    }
    if (count)
        text_add(text, "Episodes that a recording left unfinished (%zu) were not scored. ", count);
}

static const char *describe_balloon(memory_pool *pool, evoke_haemodynamics bold)
{
    text_buffer text = {.pool = pool};
    double k[3];
    evoke_balloon_coefficients(&bold.constants, k);
    for (size_t i = 0; i < 6; i++)
        text_add(&text, "%s %s, ", evoke_balloon_field_at(i)->name,
                 format_number(
                     pool, *evoke_balloon_value(&bold.constants, evoke_balloon_field_at(i)), 6));
    text_add(&text, "k %s, %s, %s", format_number(pool, k[0], 6), format_number(pool, k[1], 6),
             format_number(pool, k[2], 6));
    return text_string(&text);
}

static void describe_signals(const struct study *study, text_buffer *text)
{
    memory_pool *pool = text->pool;
    text_add(text, "Each of the 16 state updates of an epoch was taken to last %s ms",
             format_number(pool, 1000 * study->lfp.step_seconds, 6));
    if (study->signal_trials != SIZE_MAX)
        text_add(text, ", and signals were computed for the first %zu trials",
                 study->signal_trials);
    text_add(text, ". Each unit's depolarisation, ln(rate + 1/32), was ");
    if (study->lfp.filter == EVOKE_FILTER_SPM)
        text_add(text, "filtered with SPM's difference of Gaussians");
    else
        text_add(text, "band-passed at %s-%s Hz with a zero-phase Hamming-window FIR filter",
                 format_number(pool, study->lfp.low_hz, 6),
                 format_number(pool, study->lfp.high_hz, 6));
    text_add(
        text,
        "; the local field potential is the mean over units, and its amplitude their root mean "
        "square. An epoch's amplitude was that of its own updates, filtered with the rates held "
        "before and after them. A run's mean signals were computed with its rests taken out. ");
    if (study_draws_updates(study))
        text_add(text, "%s ", DRAWN_UPDATES);
    if (!study->has_bold)
        return;
    const char *first = describe_balloon(pool, study->groups.items->bold);
    text_add(text,
             "That amplitude, times %s, drove a balloon model (Friston et al., 2000; Stephan et "
             "al., 2007) to give BOLD in percent (%s). ",
             format_number(pool, study->groups.items->bold.gain, 6), first);
    for (const study_group *group = study->groups.items + 1;
         group < study->groups.items + study->groups.count; group++) {
        const char *own = describe_balloon(pool, group->bold);
        if (group->bold.gain != study->groups.items->bold.gain || strcmp(own, first) != 0)
            text_add(text, "In group %s the gain was %s, with %s. ", quoted(pool, group->name),
                     format_number(pool, group->bold.gain, 6), own);
    }
}

static void describe_distributions(const study_group *group, text_buffer *text)
{
    for (size_t i = 0; i < group->distributions.count; i++)
        text_add(text, "%s`%s`, %s%s",
                 i ? ""
                 : group->people.count
                     ? "Where they had no value of their own, each took the centre of "
                     : "Each drew its own ",
                 group->distributions.items[i].column,
                 distribution_describe(text->pool, &group->distributions.items[i]),
                 i + 1 < group->distributions.count ? "; " : ". ");
}

static void describe_utilities(const study_group *group, text_buffer *text)
{
    const evoke_settings *settings = &group_model(group)->settings;
    if (settings->reward_sensitivity != 1 || settings->punishment_sensitivity != 1)
        text_add(text,
                 "Its positive utilities were multiplied by %s, and its negative ones by %s. ",
                 format_number(text->pool, settings->reward_sensitivity, 6),
                 format_number(text->pool, settings->punishment_sensitivity, 6));
}

static void describe_options(const study_group *group, text_buffer *text)
{
    const evoke_model *model = group_model(group);
    const evoke_settings *settings = &model->settings;
    const size_t steps = model->shape.epochs - 1, depth = settings->search_depth;
    if (settings->solver == EVOKE_SOPHISTICATED)
        text_add(text,
                 "They planned by sophisticated inference (Friston et al., 2021), to a depth of "
                 "%zu. ",
                 depth && depth < steps ? depth : steps);
    if (settings->fixed_precision)
        text_add(text, "The precision of policies was fixed. ");
    for (size_t f = 0; f < model->shape.factors; f++)
        if (settings->carry_beliefs >> f & 1)
            text_add(text, "Each trial's belief about %s was the next trial's prior. ",
                     quoted(text->pool, model->labels.factor[f]));
    if (settings->repeat != 0)
        text_add(text, "Repeating the last choice gained %s in log prior. ",
                 format_number(text->pool, settings->repeat, 6));
    if (settings->lapse > 0)
        text_add(text, "A share of %s of actions was taken at random. ",
                 format_number(text->pool, settings->lapse, 6));
    for (size_t g = 0; g < model->shape.modalities; g++)
        for (size_t o = 0, rows = model->shape.outcomes[g]; model->learning_rates[g] && o < rows;
             o++) {
            const double *rates = model->learning_rates[g] + o;
            bool even = true;
            for (size_t t = 1; t <= steps; t++)
                even &= rates[t * rows] == *rates;
            for (size_t t = 0; t <= (even ? 0 : steps); t++)
                if (rates[t * rows] != 1)
                    text_add(text, "The outcome %s%s multiplied a trial's learning rate by %s. ",
                             quoted(text->pool, model->labels.outcome[g][o]),
                             even ? "" : pool_format(text->pool, " in epoch %zu", t + 1),
                             format_number(text->pool, rates[t * rows], 6));
        }
}

static void describe_circuit(const struct study *study, text_buffer *text)
{
    const study_circuit *circuit = &study->circuit;
    const node *eeg = node_find(study->root, "eeg"), *reference = node_find(eeg, "reference");
    if (circuit->balloons.count == 0 && !circuit->eeg.present)
        return;
    text_add(text, "At each event, quantities read out of the model, such as its reward error, "
                   "scaled a causal "
                   "alpha function in each region; run.json has each region's sources, constants "
                   "and their basis. ");
    for (size_t i = 0; i < circuit->balloons.count; i++)
        text_add(
            text, "%s`%s`%s", i ? ", " : "That activity drove a balloon model in ",
            circuit->balloons.items[i],
            i + 1 < circuit->balloons.count
                ? ""
                : ", and contrasts of BOLD were estimated by a GLM with the canonical response. ");
    if (circuit->eeg.present)
        text_add(text,
                 "Dipoles were projected to %zu electrodes through %s (reference: %s), and "
                 "averages at %s Hz "
                 "were corrected by their mean before the event. ",
                 circuit->eeg.electrodes.count,
                 node_find(eeg, "lead_field") ? "a given lead field" : "a sphere of four shells",
                 reference && reference->text ? reference->text : "none",
                 format_number(text->pool, 1 / circuit->eeg.step, 6));
    if (circuit->eeg.margin)
        text_add(text,
                 "Before that they were filtered from %s to %s Hz (Butterworth, second order, both "
                 "ways). ",
                 format_number(text->pool, circuit->eeg.band_hz[0], 6),
                 format_number(text->pool, circuit->eeg.band_hz[1], 6));
    text_add(text, "These signals have no measurement noise. Where groups differ in sensitivity, "
                   "their responses to "
                   "reward differ by that assumption. ");
}

static void describe_instruments(const struct study *study, text_buffer *text)
{
    memory_pool *pool = text->pool;
    const study_electrode *electrode = &study->electrode;
    const evoke_scanner *scanner = &study->scanner;
    if (study->has_electrode)
        text_add(text,
                 "An electrode added noise within the band at an SNR of %s (1/f^%s, with a white "
                 "share of %s). ",
                 format_number(pool, electrode->snr, 6),
                 format_number(pool, electrode->spectrum.exponent, 6),
                 format_number(pool, electrode->spectrum.white_share, 6));
    if (study->has_scanner)
        text_add(text,
                 "A scanner sampled BOLD every %s s, with a tSNR of %s, AR(1) of %s and a linear "
                 "drift of sd %s%% in 10 minutes. ",
                 format_number(pool, study->scan.tr, 6), format_number(pool, scanner->tsnr, 6),
                 format_number(pool, scanner->autocorrelation, 6),
                 format_number(pool, scanner->drift_percent, 6));
    if (study->has_electrode || study->has_scanner)
        text_add(text, "The tables and statistics are of the clean signals. ");
}

const char *study_why_untested(const struct study *study)
{
    return pool_format(study->pool,
                       "People's parameters are posterior means that were pulled towards their %s. "
                       "That alone makes signals differ with any group or score that goes with it, "
                       "so everybody is put in one group, and scores are left out.",
                       study->shrunk_towards);
}

evoke_status study_write_methods(const struct study *study, const result_folder *folder,
                                 evoke_error *error)
{
    text_buffer text = {.pool = study->pool};
    bool searches = false;
    const bool doom = study->groups.items->task == &task_doom;
    text_add(&text, "# Methods\n\n%s were simulated with evoke %s, seed %llu%s. ",
             study_of_rules(study) ? "Learning rules"
                                   : "Active-inference agents (Friston et al., 2017)",
             evoke_version(), (unsigned long long)study->seed,
             doom ? ", in the \"basic\" scenario of DOOM, after Cullen et al. (2018)" : "");
    for (size_t i = 0; i < study->groups.count; i++) {
        describe_group(&study->groups.items[i], &text);
        describe_cut_off(&study->groups.items[i], &text);
        describe_utilities(&study->groups.items[i], &text);
        describe_options(&study->groups.items[i], &text);
        searches |= group_model(&study->groups.items[i])->settings.solver == EVOKE_SOPHISTICATED;
        describe_distributions(&study->groups.items[i], &text);
    }
    if (study->has_lfp && !study_of_rules(study))
        describe_signals(study, &text);
    describe_circuit(study, &text);
    describe_instruments(study, &text);
    const bool swept = node_find(study->root, "sweep");
    if (swept)
        text_add(&text,
                 "These are the values of the first cell of a sweep; the study was repeated, "
                 "with the same seed, at every combination of the settings in sweep.tsv. ");
    const bool compared = study->groups.count > 1;
    if (study->shrunk_towards)
        text_add(&text, "%s ", study_why_untested(study));
    if (compared)
        text_add(
            &text,
            "With the agent as the unit, groups were compared by Cohen's d with a 95%% "
            "interval and by %s%s. ",
            study->shared_draws
                ? "the paired t test, since simulated groups shared the task's random draws (d is "
                  "that of the pairs' differences; recorded people were compared by Welch's t test)"
                : "Welch's t test",
            swept                           ? ", uncorrected"
            : study->circuit.measures.count ? " with Holm's correction over the planned measures, "
                                              "and separately over the others"
                                            : " with Holm's correction");
    if (compared && study->permutations)
        text_add(&text,
                 "Time courses were compared by two-sided cluster permutation tests (Maris and "
                 "Oostenveld, 2007), with clusters formed at p < 0.05 and up to %zu permutations; "
                 "p was corrected over all courses by the least p of each permutation, and over "
                 "pairs of groups by Bonferroni's rule. ",
                 study->permutations);
    if (compared && study->periods.count && !swept)
        text_add(&text,
                 "Means over periods were compared by a %s two-way ANOVA, with "
                 "Greenhouse and Geisser's correction. ",
                 study_pairs(study, 0, 1) ? "repeated-measures" : "mixed");
    text_add(&text, "Values are each group's shared ones: run.json has every setting, and "
                    "agents.tsv any that differ between agents.\n\n## References\n\n");
    if (doom)
        text_add(&text,
                 "- Cullen M, Davey B, Friston KJ, Moran RJ (2018). Active inference in OpenAI "
                 "Gym: a paradigm for computational investigations into psychiatric illness. "
                 "Biological Psychiatry: Cognitive Neuroscience and Neuroimaging 3, 809-818.\n");
    if (!study_of_rules(study))
        text_add(&text, "- Friston K, FitzGerald T, Rigoli F, Schwartenbeck P, Pezzulo G (2017). "
                        "Active inference: a process theory. Neural Computation 29, 1-49.\n");
    if (searches)
        text_add(&text, "- Friston K, Da Costa L, Hafner D, Hesp C, Parr T (2021). Sophisticated "
                        "inference. Neural Computation 33, 713-763.\n");
    if (study->has_bold)
        text_add(
            &text,
            "- Friston KJ, Mechelli A, Turner R, Price CJ (2000). Nonlinear responses in fMRI: the "
            "Balloon model, Volterra kernels, and other hemodynamics. NeuroImage 12, 466-477.\n"
            "- Stephan KE, Weiskopf N, Drysdale PM, Robinson PA, Friston KJ (2007). Comparing "
            "hemodynamic models with DCM. NeuroImage 38, 387-401.\n");
    if (compared && study->permutations)
        text_add(&text, "- Maris E, Oostenveld R (2007). Nonparametric statistical testing of EEG- "
                        "and MEG-data. Journal of Neuroscience Methods 164, 177-190.\n");
    return folder_add(folder, "methods.md", &text, error);
}
