/* The top level of a pipeline file (docs/pipeline.md). */
#include "base/numbers.h"
#include "model/settings.h"
#include "study/measures/measure.h"

#include <math.h>
#include <string.h>

enum { LONGEST_REST = 3600 }; /* seconds */

/* A section that is absent, or false, is off. */
static evoke_status enter_optional(section *top, const char *key, bool *present, section *opened,
                                   evoke_error *error)
{
    node *value = node_find(top->map, key);
    section_get(top, key);
    *present = value;
    if (node_is(value, NODE_SCALAR)) {
        TRY(node_flag(value, present, error));
        node_remove(top->map, key);
    }
    return *present ? section_enter(top, key, opened, error)
                    : section_open(top->pool, NULL, opened, error);
}

static evoke_status read_lfp(struct study *study, section *keys, evoke_error *error)
{
    study->lfp = evoke_lfp_default();
    study->signal_trials = SIZE_MAX;
    study->example_seconds = 3;
    TRY(lfp_settings_read(keys, &study->lfp, error));
    TRY(section_whole(keys, section_get(keys, "trials") ? "trials" : "decisions", 1, MOST_TRIALS,
                      &study->signal_trials, error));
    if (section_get(keys, "erp_s"))
        TRY(section_range(keys, "erp_s", -10, 60, study->erp_seconds, error));
    if (section_get(keys, "example_agents"))
        TRY(section_whole(keys, "example_agents", 0, 16, &study->example_agents, error));
    return section_number(keys, "example_s", 0, 120, &study->example_seconds, error);
}

static evoke_status read_rest(section *keys, const char *key, evoke_rest *rest, evoke_error *error)
{
    double range[2] = {0};
    if (node_is(section_get(keys, key), NODE_LIST))
        TRY(section_range(keys, key, 0, LONGEST_REST, range, error));
    else
        TRY(section_number(keys, key, 0, LONGEST_REST, range, error));
    *rest = (evoke_rest){range[0], fmax(range[0], range[1])};
    return EVOKE_OK;
}

/* A list of ranges has one for each epoch. Their mean stands for them all in a study's length. */
static evoke_status read_pauses(section *keys, evoke_timing *timing, evoke_error *error)
{
    const node *written = section_get(keys, "between_decisions_s");
    const size_t count = node_is(written, NODE_LIST) ? node_count(written) : 0;
    evoke_rest *rests;
    if (count == 0 || !node_is(node_at(written, 0), NODE_LIST))
        return read_rest(keys, "between_decisions_s", &timing->between_decisions, error);
    ALLOCATE(rests, keys->pool, count);
    for (size_t i = 0; i < count; i++) {
        const node *range = node_at(written, i);
        if (!node_is(range, NODE_LIST) || node_count(range) != 2)
            return REFUSE_AT(range, error, "expected a range of seconds, such as [2, 2.5]");
        TRY(node_number(node_at(range, 0), 0, LONGEST_REST, &rests[i].least, error));
        TRY(node_number(node_at(range, 1), rests[i].least, LONGEST_REST, &rests[i].most, error));
        timing->between_decisions.least += rests[i].least / (double)count;
        timing->between_decisions.most += rests[i].most / (double)count;
    }
    timing->after_epoch = rests;
    timing->after_epochs = count;
    return EVOKE_OK;
}

static evoke_status read_timing(section *top, evoke_timing *timing, evoke_error *error)
{
    section keys;
    TRY(section_enter(top, "timing", &keys, error));
    TRY(read_rest(&keys, "before_s", &timing->before, error));
    TRY(read_rest(&keys, "after_s", &timing->after, error));
    TRY(read_pauses(&keys, timing, error));
    TRY(read_rest(&keys, "between_episodes_s", &timing->between_episodes, error));
    TRY(read_rest(&keys, "block_rest_s", &timing->block_rest, error));
    TRY(section_whole(&keys, "block_decisions", 1, MOST_TRIALS, &timing->block_decisions, error));
    TRY(section_whole(&keys, "block_episodes", 1, MOST_TRIALS, &timing->block_episodes, error));
    TRY(section_close(&keys, error));
    if ((timing->block_decisions > 0) + (timing->block_episodes > 0) !=
        (timing->block_rest.most > 0))
        return REFUSE_AT(keys.map, error,
                         "blocks need block_rest_s, and one of block_decisions and block_episodes");
    return EVOKE_OK;
}

static evoke_status read_instruments(struct study *study, section *top, evoke_error *error)
{
    section keys;
    TRY(enter_optional(top, "scanner", &study->has_scanner, &keys, error));
    TRY(study_read_scanner(study, &keys, error));
    TRY(enter_optional(top, "electrode", &study->has_electrode, &keys, error));
    return study_read_electrode(study, &keys, error);
}

static evoke_status read_scan(struct study *study, section *top, evoke_error *error)
{
    section keys;
    bool present = false;
    node *tr = NULL;
    TRY(enter_optional(top, "scan", &present, &keys, error));
    if (!present)
        return EVOKE_OK;
    const node *scans = section_get(&keys, "scans");
    section_get(&keys, "tr");
    TRY(slice_time_read(&keys, study->folder, &study->scan.slice_time_ref, error));
    TRY(section_close(&keys, error));
    TRY(section_require(&keys, "tr", &tr, error));
    TRY(node_number(tr, 0.01, 60, &study->scan.tr, error));
    if (!study->has_bold)
        return REFUSE_AT(keys.map, error, "a scan needs the 'bold' section");
    const node *only =
        node_is(scans, NODE_LIST) && node_count(scans) == 1 ? node_at(scans, 0) : scans;
    if (node_is(only, NODE_SCALAR) && !text_to_number(only->text, &(double){0})) {
        study->scans_column = only;
        return EVOKE_OK;
    }
    for (size_t i = 0, count = 0; scans && i < larger(node_count(scans), 1); i++) {
        TRY(node_whole(node_is(scans, NODE_LIST) && node_count(scans) ? node_at(scans, i) : scans,
                       1, MOST_RUN_SCANS, &count, error));
        APPEND(study->run_seconds, study->pool, study->scan.tr * (double)count);
    }
    return EVOKE_OK;
}

/* A list of scans is by run, and is easily taken to be by person. */
static evoke_status check_scans(const struct study *study, evoke_error *error)
{
    size_t runs = 1;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        if (study->scans_column && group->people.count == 0)
            return REFUSE_AT(study->scans_column, error,
                             "group '%s' is simulated, so give a number of scans", group->name);
        for (size_t i = 0; i < group->people.count; i++)
            runs = larger(runs, group->people.items[i].source->runs.count);
    }
    if (study->run_seconds.count <= runs)
        return EVOKE_OK;
    return REFUSE_AT(
        node_find(node_find(study->root, "scan"), "scans"), error,
        "these %zu counts are one for each run, and nobody has more runs than %zu; "
        "for each person's own, name a column of --participants, as in --scans n_scans",
        study->run_seconds.count, runs);
}

static evoke_status read_outputs(struct study *study, section *top, evoke_error *error)
{
    static const char *const kept[] = {"episodes", "decisions", "epochs", "traces",
                                       "updates",  "precision", "counts"};
    section statistics;
    study->keep = KEEP_EPISODES | KEEP_DECISIONS | KEEP_EPOCHS | KEEP_TRACES;
    study->permutations = 5000;
    TRY(section_set(top, "keep", kept, COUNT_OF(kept), &study->keep, error));
    TRY(section_enter(top, "statistics", &statistics, error));
    TRY(section_whole(&statistics, "permutations", 0, 1000000, &study->permutations, error));
    TRY(study_read_statistics(study, &statistics, error));
    TRY(section_close(&statistics, error));
    const node *after = section_get(top, "learned_after");
    if (after && (after->kind != NODE_LIST || node_count(after) > 16))
        return REFUSE_AT(after, error, "expected a list of up to 16 episodes");
    for (size_t i = 0, episode = 0; i < node_count(after); i++) {
        TRY(node_whole(node_at(after, i), 1, MOST_TRIALS, &episode, error));
        APPEND(study->learned_after, study->pool, episode);
    }
    return EVOKE_OK;
}

static evoke_status read_haemodynamics(struct study *study, section *shared, evoke_error *error)
{
    for (size_t i = 0; i < study->groups.count; i++) {
        study_group *group = &study->groups.items[i];
        section own;
        TRY(section_open(study->pool, node_find(group->written, "bold"), &own, error));
        TRY(bold_settings_read(shared, &group->bold, error));
        TRY(bold_settings_amend(&own, &group->bold, error));
        TRY(section_close(&own, error));
    }
    return section_close(shared, error);
}

evoke_status study_check_power_keys(const struct study *study, evoke_error *error)
{
    static const char *const known[] = {"pairs",        "varied_pairs",
                                        "behaviour_d",  "calibration_pairs",
                                        "minutes",      "reference_minutes",
                                        "participants", "vary",
                                        "measure",      "trials",
                                        "effect",       "ratio",
                                        "dropout",      "within",
                                        "stability",    "score",
                                        "score_r",      "noise_from",
                                        "noise_signal", "noise_of"};
    static const char *const varied[] = {"behaviour_d",     "snr",     "tsnr", "noise_uv",
                                         "autocorrelation", "score_r", "gap",  "spread",
                                         "stability"};
    section keys, vary;
    TRY(section_open(study->pool, node_find(study->root, "power"), &keys, error));
    TRY(section_open(study->pool, node_find(keys.map, "vary"), &vary, error));
    for (size_t i = 0; i < COUNT_OF(known); i++)
        section_get(&keys, known[i]);
    for (size_t i = 0; i < COUNT_OF(varied); i++)
        section_get(&vary, varied[i]);
    TRY(section_close(&keys, error));
    return section_close(&vary, error);
}

evoke_status study_read(struct study *study, evoke_error *error)
{
    static const char *const keys[] = {
        "name",          "seed",    "agents",   "task",       "agent",
        "groups",        "lfp",     "bold",     "regions",    "conditions",
        "timing",        "scan",    "keep",     "statistics", "recordings",
        "learned_after", "figures", "scanner",  "electrode",  "power",
        "shared_draws",  "eeg",     "measures", "design",     "population"};
    section top, lfp, bold, eeg;
    distribution_list lifted = {0};
    fitted_population *fit = NULL;
    size_t seed = 1;
    TRY(section_open(study->pool, study->root, &top, error));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        section_get(&top, keys[i]);
    if (section_get(&top, "sweep"))
        return REFUSE_AT(section_get(&top, "sweep"), error,
                         "only `evoke run` plays a sweep; remove it here");
    for (size_t i = 0; i < SETTING_FIELDS; i++) {
        const node *stray = node_find(study->root, setting_fields[i].name);
        if (stray)
            return REFUSE_AT(stray, error,
                             "this is an agent's setting; use agent.%s or groups.NAME.%s",
                             stray->key, stray->key);
    }
    TRY(section_close(&top, error));
    TRY(study_check_power_keys(study, error));
    TRY(section_text(&top, "name", &study->name, error));
    study->name = text_slug(study->pool, study->name);
    TRY(section_whole(&top, "seed", 0, (size_t)1 << 53, &seed, error));
    study->seed = seed;
    study->measure = measure_all;
    TRY(section_flag(&top, "shared_draws", &study->shared_draws, error));
    TRY(distributions_lift(study, &lifted, error));
    const bool names_bold = node_find(study->root, "bold");
    TRY(enter_optional(&top, "bold", &study->has_bold, &bold, error));
    if (study->has_bold && !node_find(study->root, "lfp")) /* the LFP drives BOLD */
        node_put(study->pool, study->root, "lfp", node_new(study->pool, NODE_MAP));
    const bool names_lfp = node_find(study->root, "lfp");
    TRY(enter_optional(&top, "lfp", &study->has_lfp, &lfp, error));
    TRY(circuit_include(study, &top,
                        (names_lfp && !study->has_lfp) || (names_bold && !study->has_bold), error));
    study->has_bold &= study->has_lfp;
    TRY(read_lfp(study, &lfp, error));
    TRY(read_timing(&top, &study->timing, error));
    TRY(read_instruments(study, &top, error));
    TRY(read_scan(study, &top, error));
    TRY(population_open(study, &top, &fit, error));
    TRY(study_read_groups(study, &top, error));
    TRY(check_scans(study, error));
    TRY(population_assign(study, fit, error));
    TRY(study_read_selections(study, &top, &lfp, error));
    TRY(section_close(&lfp, error));
    TRY(enter_optional(&top, "eeg", &study->circuit.eeg.present, &eeg, error));
    TRY(circuit_read_eeg(study, &eeg, error));
    TRY(circuit_read_measures(study, &top, error));
    const size_t pauses = group_model(study->groups.items)->shape.epochs - 1;
    if (study->timing.after_epochs &&
        (study->timing.after_epochs != pauses || study_in_episodes(study)))
        return REFUSE_AT(
            node_find(node_find(study->root, "timing"), "between_decisions_s"), error,
            "give one range, or, for a model's trials, one after each epoch but the last: %zu",
            pauses);
    TRY(read_haemodynamics(study, &bold, error));
    TRY(distributions_restore(study, &lifted, error));
    return read_outputs(study, &top, error);
}
