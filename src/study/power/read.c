/* The "power" section: which measures, which test, and how large an effect. */
#include "base/numbers.h"
#include "study/power/power.h"

#include <math.h>
#include <string.h>

static bool is_on(const node *root, const char *key)
{
    const node *value = node_find(root, key);
    bool on = value;
    evoke_error unused; /* study_read refuses it */
    return node_is(value, NODE_SCALAR) ? node_flag(value, &on, &unused) == EVOKE_OK && on : on;
}

evoke_status power_apply_options(command_job *job, struct study *loaded, evoke_error *error)
{
    static const char *const plain[][2] = {{"behaviour-d", "power.behaviour_d"},
                                           {"reference-minutes", "power.reference_minutes"},
                                           {"pairs", "power.pairs"},
                                           {"ratio", "power.ratio"},
                                           {"dropout", "power.dropout"},
                                           {"within", "power.within"},
                                           {"score", "power.score"},
                                           {"score-r", "power.score_r"},
                                           {"noise-signal", "power.noise_signal"},
                                           {"seed", "seed"}};
    node *root = loaded->root;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        TRY(command_apply_option(job, plain[i][0], false, root, plain[i][1], error));
    TRY(command_apply_option(job, "measure", true, root, "power.measure", error));
    TRY(command_apply_paths(job, "noise-from", loaded->folder, root, "power.noise_from", error));
    TRY(command_apply_paths(job, "people-from", loaded->folder, root, "population.from", error));
    if (section_get(&job->options, "people-from"))
        TRY(population_adopt_groups(loaded, is_on(node_find(root, "power"), "within"), error));
    if (section_get(&job->options, "effect"))
        node_remove(node_find(root, "power"), "effect");
    TRY(command_apply_pairs(job, "effect", "reward_positivity=0.35", root, "power.effect", error));
    node *effect = node_find(node_find(root, "power"), "effect");
    for (size_t i = 0; section_get(&job->options, "effect") && i < node_count(effect); i++) {
        node_at(effect, i)->is_text = false;
        node_at(effect, i)->file = effect->file = "--effect";
    }
    const node *reference = section_get(&job->options, "reference-minutes");
    if (reference && !effect && !node_find(node_find(root, "power"), "behaviour_d"))
        return REFUSE_AT(reference, error,
                         "this is the length at which a d holds; give --effect, or leave it out");
    return command_refuse_idle(job->pool, root,
                               node_count(node_find(root, "measures"))
                                   ? "agents keep statistics learned_after scan.scans lfp.trials "
                                     "lfp.decisions figures.panels"
                                   : "agents keep statistics learned_after scan.scans lfp.trials "
                                     "lfp.decisions figures.panels regions conditions",
                               "power sets its own sizes, analyses and panels", error);
}

/* A signal is always measured through its instrument. */
static evoke_status add_instruments(memory_pool *pool, node *root, evoke_error *error)
{
    const node *measures = node_find(root, "measures");
    const bool has_lfp = is_on(root, "lfp") || (is_on(root, "bold") && !node_find(root, "lfp"));
    bool electrode = has_lfp && node_count(measures) == 0,
         scanner = electrode && is_on(root, "bold");
    for (size_t i = 0; i < node_count(measures); i++) {
        electrode |= has_lfp && node_find(node_at(measures, i), "lfp");
        scanner |=
            node_find(node_at(measures, i), "bold") || node_find(node_at(measures, i), "blocks");
    }
    if (electrode && !is_on(root, "electrode"))
        TRY(node_put_path(pool, root, "electrode", node_new(pool, NODE_MAP), error));
    if (scanner && !is_on(root, "bold"))
        TRY(node_put_path(pool, root, "bold", node_new(pool, NODE_MAP), error));
    if (scanner && !is_on(root, "scanner"))
        TRY(node_put_path(pool, root, "scanner", node_new(pool, NODE_MAP), error));
    return EVOKE_OK;
}

/* A score needs only the first group, which then stands for both. */
static evoke_status derive_study(const struct study *pipeline, power_plan *plan, evoke_error *error)
{
    const study_group *groups = pipeline->groups.items;
    const size_t needed = plan->score ? 1 : 2;
    struct study *study;
    ALLOCATE(study, pipeline->pool, 1);
    *study = *pipeline;
    plan->study = study;
    if (study->groups.count < needed)
        return REFUSE_AT(
            node_find(study->root, "groups"), error,
            "power compares two groups, and there is one; add another, or give --score");
    for (size_t i = 0; i < needed; i++)
        if (groups[i].people.count)
            return REFUSE_AT(groups[i].written, error,
                             "power simulates new people; give this group settings in place of "
                             "recordings");
    if (study->shares_world)
        return REFUSE_AT(node_find(study->root, "task"), error,
                         "power plays thousands of people at once, which an outside world cannot; "
                         "use a built-in task or a model");
    if (study->groups.count > 2 && needed == 2)
        listener_notice(study->job->listener, "Comparing the first two groups, %s and %s.",
                        groups[0].name, groups[1].name);
    ALLOCATE(study->groups.items, study->pool, 2);
    for (size_t i = 0; i < 2; i++)
        study->groups.items[i] = groups[i % needed];
    study->groups.count = 2;
    study->shared_draws = study->paired = true;
    study->signal_trials = SIZE_MAX;
    study->run_seconds.count = 0;
    study->keep = 0;
    return EVOKE_OK;
}

static evoke_status read_test(const struct study *study, power_plan *plan, section *keys,
                              evoke_error *error)
{
    bool within = false;
    plan->test = (evoke_planned_test){.alpha = POWER_ALPHA, .ratio = 1, .first_share = 0.5};
    plan->stability = 1;
    TRY(section_flag(keys, "within", &within, error));
    TRY(section_text(keys, "score", &plan->score, error));
    TRY(section_number(keys, "dropout", 0, 0.95, &plan->test.dropout, error));
    TRY(section_number(keys, "stability", 0, 1, &plan->stability, error));
    if (within && plan->score)
        return REFUSE_AT(section_get(keys, "score"), error,
                         "a plan has one test; give --score or --within, not both");
    plan->test.kind = within        ? EVOKE_WITHIN_PEOPLE
                      : plan->score ? EVOKE_WITH_SCORE
                                    : EVOKE_TWO_GROUPS;
    TRY(plan->test.kind == EVOKE_TWO_GROUPS
            ? section_number(keys, "ratio", 0.01, 100, &plan->test.ratio, error)
            : command_refuse_idle(keys->pool, keys->map, "ratio", "this test has one group",
                                  error));
    if (!plan->score)
        return command_refuse_idle(keys->pool, keys->map, "score_r", "there is no --score", error);
    const fitted_population *fit = study->groups.items->population.fit;
    plan->score_r =
        fit && population_find_term(fit, plan->score) ? 1 : 0.5; /* it is the score itself */
    return section_number(keys, "score_r", 0.01, 1, &plan->score_r, error);
}

static evoke_status find_measure(const power_plan *plan, const node *at, const char *name,
                                 const planned_measure **found, evoke_error *error)
{
    const study_circuit *circuit = &plan->study->circuit;
    name_list names = {0};
    for (*found = circuit->measures.items;
         *found < circuit->measures.items + circuit->measures.count; ++*found) {
        if (text_same_name(name, (*found)->name))
            return EVOKE_OK;
        APPEND(names, plan->study->pool, (*found)->name);
    }
    return REFUSE_AT(at, error, "the pipeline has no measure '%s'; %s", name,
                     text_suggest(plan->study->pool, name, names.items, names.count));
}

static evoke_status choose_measures(power_plan *plan, section *keys, evoke_error *error)
{
    static const planned_measure usual[] = {{.name = "behaviour", .kind = OF_TOTAL},
                                            {.name = "lfp", .kind = OF_LFP_STEPS},
                                            {.name = "bold", .kind = OF_BLOCKS}};
    struct study *study = plan->study;
    node *written = section_get(keys, "measure");
    name_list names = {0};
    plan->own_measures = study->circuit.measures.count > 0;
    for (size_t i = 0; !plan->own_measures && i < COUNT_OF(usual); i++)
        if (study_can_measure(study, &study->groups.items[0], usual[i].kind) &&
            study_can_measure(study, &study->groups.items[1], usual[i].kind))
            APPEND(study->circuit.measures, study->pool, usual[i]);
    if (study->circuit.measures.count == 0)
        return REFUSE_AT(study->root, error,
                         "there is nothing to measure: add 'measures', give the task rewards, or "
                         "add 'lfp'");
    if (written)
        TRY(node_names(study->pool, written, &names, error));
    for (size_t i = 0; i < (names.count ? names.count : study->circuit.measures.count); i++) {
        const planned_measure *measure = study->circuit.measures.items + (names.count ? 0 : i);
        if (names.count)
            TRY(find_measure(plan, written, names.items[i], &measure, error));
        for (size_t k = 0; k < i; k++)
            if (plan->measures.items[k] == measure)
                return REFUSE_AT(written, error, "'%s' is given twice", measure->name);
        APPEND(plan->measures, study->pool, measure);
    }
    return EVOKE_OK;
}

static evoke_status read_target(power_plan *plan, section *keys, evoke_error *error)
{
    power_target *target = &plan->target;
    study_group *groups = plan->study->groups.items;
    const node *of_reward = section_get(keys, "behaviour_d"), *effect = section_get(keys, "effect");
    target->written = effect ? effect : of_reward;
    if (!target->written)
        return EVOKE_OK;
    if (of_reward && effect)
        return REFUSE_AT(effect, error, "give one effect: this or behaviour_d");
    if (plan->score)
        return REFUSE_AT(target->written, error,
                         "a d sets the gap between groups, and a score has none; give --score-r");
    if (effect && (effect->kind != NODE_MAP || node_count(effect) != 1))
        return REFUSE_AT(effect, error,
                         "expected one measure and its d, as {reward_positivity: 0.35}");
    target->measure = &power_total_reward;
    if (effect)
        TRY(find_measure(plan, effect, node_at(effect, 0)->key, &target->measure, error));
    TRY(node_number(effect ? node_at(effect, 0) : of_reward, 0.02, 100, &target->d, error));
    target->pairs = effect ? larger(plan->varied_pairs, smaller(plan->pairs, 2000)) : 10000;
    TRY(section_whole(keys, "calibration_pairs", 10, MOST_PAIRS, &target->pairs, error));
    target->by_sensitivity = of_reward || !power_has_gap(groups);
    if (!target->by_sensitivity)
        return EVOKE_OK;
    if (groups->population.fit)
        return REFUSE_AT(target->written, error,
                         "with a population, only a gap between its groups can be scaled; give "
                         "--effect, and a fit that compares groups");
    if ((of_reward && !groups->rewarded) || !groups->infers)
        return REFUSE_AT(target->written, error,
                         "a behavioural d needs a task with rewards, played by an agent");
    return power_set_gap(keys->pool, target, 0, groups, error);
}

static bool learns(const evoke_model *model)
{
    bool any = false;
    for (size_t part = 0; part < EVOKE_MAX_PARTS; part++)
        any |= model->counts[EVOKE_A][part] || model->counts[EVOKE_B][part];
    return any;
}

/* As many as take seconds. A pool that is given serves every row, unless a second is given too. */
static evoke_status read_pairs(power_plan *plan, section *keys, evoke_error *error)
{
    const bool given = section_get(keys, "pairs");
    plan->pairs = plan->varied_pairs = plan->own_measures ? 200 : 2000;
    if (plan->own_measures && !power_has(plan, OF_FIT)) {
        /* An agent that learns seldom repeats itself, so little of its inference is reused. */
        const size_t epochs = learns(group_model(plan->study->groups.items)) ? 2400 : 4500;
        plan->pairs = 1000 * smaller(larger(epochs / power_cost(plan), 2), 16);
        plan->varied_pairs = 500 * smaller(larger(1200 / power_cost(plan), 2), 8);
    }
    TRY(section_whole(keys, "pairs", 10, MOST_PAIRS, &plan->pairs, error));
    plan->varied_pairs = given ? plan->pairs : plan->varied_pairs;
    TRY(section_whole(keys, "varied_pairs", 10, MOST_PAIRS, &plan->varied_pairs, error));
    const node *varied = section_get(keys, "varied_pairs");
    if (plan->varied_pairs > plan->pairs && command_gave(varied))
        return REFUSE_AT(
            varied, error,
            "these are the first of the pool's %zu pairs; give no more, or raise pairs",
            plan->pairs);
    plan->varied_pairs = smaller(plan->varied_pairs, plan->pairs);
    return EVOKE_OK;
}

static evoke_status read_participants(power_plan *plan, section *keys, evoke_error *error)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 5, 7};
    double usual[MOST_LISTED];
    size_t count = 0;
    for (size_t decade = 1; decade <= 10000; decade *= 10)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if ((double)decade * steps[i] >= 2)
                usual[count++] = (double)decade * steps[i];
    TRY(power_read_numbers(keys, "participants", 2, 1e9, usual, count, &plan->participants, error));
    bool whole_numbers = plan->participants.count > 0;
    for (size_t i = 0; i < plan->participants.count; i++)
        whole_numbers &= plan->participants.items[i] == floor(plan->participants.items[i]);
    return whole_numbers ? EVOKE_OK
                         : REFUSE_AT(section_get(keys, "participants"), error,
                                     "give whole numbers of people a group");
}

evoke_status power_read(struct study *loaded, plan_scope scope, power_plan *plan,
                        evoke_error *error)
{
    section top = {.pool = loaded->pool, .map = loaded->root}, keys, vary;
    *plan = (power_plan){.scope = scope};
    TRY(add_instruments(loaded->pool, loaded->root, error));
    TRY(study_read(loaded, error));
    TRY(section_enter(&top, "power", &keys, error));
    TRY(read_test(loaded, plan, &keys, error));
    TRY(derive_study(loaded, plan, error));
    TRY(choose_measures(plan, &keys, error));
    TRY(power_read_lengths(plan, &keys, error));
    TRY(read_pairs(plan, &keys, error));
    TRY(read_target(plan, &keys, error));
    TRY(read_participants(plan, &keys, error));
    TRY(section_enter(&keys, "vary", &vary, error));
    return power_list_analyses(plan, &vary, error);
}
