/* Plays a plan's pool through the common loop. Only each analysis's numbers are kept. */
#include "base/numbers.h"
#include "study/power/power.h"

#include <math.h>

/* One pass over the pairs: a variant's groups at one visit. */
struct power_play {
    const power_plan *plan;
    size_t variant;
    pool_column column; /* of the study's first group */
    size_t groups, trials, first, end;
};

/* A change within people needs everybody's second visit; reliability is known well from fewer. */
static size_t retested(const power_plan *plan)
{
    return plan->test.kind == EVOKE_WITHIN_PEOPLE
               ? plan->pairs
               : smaller(plan->varied_pairs, larger(500, plan->varied_pairs / 4));
}

evoke_status power_allocate(power_plan *plan, evoke_error *error)
{
    const double most_values = 1 << 28;
    double values = 0;
    for (analysis *how = plan->analyses.items; how < plan->analyses.items + plan->analyses.count;
         how++)
        for (pool_column column = 0; column < POOL_COLUMNS && how->given_d == 0; column++) {
            if (column > IN_SECOND && !how->reliability &&
                !(column == AT_RETEST && plan->test.kind == EVOKE_WITHIN_PEOPLE))
                continue;
            if (column != IN_SECOND && plan->variants.items[how->variant].first_is_known) {
                how->values[column] = power_as_planned(plan, how)->values[column];
                continue;
            }
            values += (double)plan->pairs;
            if (values > most_values)
                return REFUSE(error,
                              "the pool would hold over %.0f numbers, which is the limit; ask for "
                              "fewer pairs, lengths or measures",
                              most_values);
            ALLOCATE(how->values[column], plan->study->pool, plan->pairs);
            numbers_fill(how->values[column], plan->pairs, NAN);
        }
    return EVOKE_OK;
}

static evoke_status find_score(struct participant *participant, const char *name, double *value,
                               evoke_error *error)
{
    name_list names = {0};
    TRY(measure_settings(participant, error));
    for (size_t i = 0; i < participant->summary.settings.count; i++) {
        *value = participant->summary.settings.items[i].value;
        if (text_same_name(name, participant->summary.settings.items[i].name))
            return EVOKE_OK;
        APPEND(names, participant->pool, participant->summary.settings.items[i].name);
    }
    return REFUSE(error, "--score: people have no setting '%s'; %s", name,
                  text_suggest(participant->pool, name, names.items, names.count));
}

static evoke_status take(struct participant *participant, const analysis *how, pool_column column,
                         evoke_error *error)
{
    measure_view view = how->view;
    view.half = column == IN_ODD ? ODD_TRIALS : column == IN_EVEN ? EVEN_TRIALS : ALL_TRIALS;
    return how->values[column]
               ? error_place(measure_take(participant, how->measure, &view,
                                          &how->values[column][participant->index], error),
                             error, "at %g minutes", how->length.minutes)
               : EVOKE_OK;
}

static evoke_status measure_for_plan(struct participant *participant, evoke_error *error)
{
    const struct power_play *play = participant->study->plan;
    const power_plan *plan = play->plan;
    const pool_column column =
        play->column + (pool_column)(participant->group - participant->study->groups.items);
    double score = NAN;
    if (plan->score && column == IN_FIRST)
        TRY(find_score(participant, plan->score, &score, error));
    participant->summary.settings.count = 0;
    for (const analysis *how = plan->analyses.items;
         how < plan->analyses.items + plan->analyses.count; how++) {
        if (how->variant != play->variant || how->given_d > 0 ||
            participant->index >= power_pairs_of(plan, how))
            continue;
        TRY(take(participant, how, column, error));
        if (column != IN_FIRST)
            continue;
        for (pool_column half = IN_ODD; half <= IN_EVEN && participant->index < plan->varied_pairs;
             half++)
            TRY(take(participant, how, half, error));
        if (plan->score)
            how->values[IN_SECOND][participant->index] =
                how->is_payout ? how->values[IN_FIRST][participant->index] : score;
    }
    return EVOKE_OK;
}

/* Turns off every signal that no analysis of the play reads. */
static evoke_status trim(const struct power_play *play, struct study *study, evoke_error *error)
{
    study_circuit *circuit = &study->circuit;
    const circuit_region *all = circuit->regions.items;
    bool *scanned, lfp = false, bold = false, units = false, reads_out = false;
    ALLOCATE(scanned, study->pool, circuit->regions.count);
    for (size_t i = 0; i < play->plan->analyses.count; i++) {
        const planned_measure *measure = play->plan->analyses.items[i].measure;
        const measure_kind kind = measure->kind;
        if (kind == OF_REGION)
            scanned[measure->channel] = true;
        units |= kind == OF_REGION && all[measure->channel].units != SIZE_MAX;
        lfp |= kind == OF_LFP_STEPS;
        bold |= kind == OF_BLOCKS;
        reads_out |= kind == OF_SCALP || kind == OF_REGION ||
                     ((kind == OF_SHARE || kind == OF_BIAS) && study->conditions.count == 0);
    }
    study->has_bold &= bold || units;
    study->has_lfp &= lfp || bold || units;
    if (!units)
        study->regions.count = study->groups.items[0].layout.regions =
            study->groups.items[1].layout.regions = 1;
    circuit->regions.count = reads_out ? circuit->regions.count : 0;
    circuit->balloons = (name_list){0};
    ALLOCATE(circuit->regions.items, study->pool, circuit->regions.count);
    for (size_t i = 0; i < circuit->regions.count; i++) {
        const bool kept = scanned[i] && all[i].channel != SIZE_MAX;
        circuit->regions.items[i] = all[i];
        circuit->regions.items[i].channel = kept ? circuit->balloons.count : SIZE_MAX;
        if (kept)
            APPEND(circuit->balloons, study->pool, all[i].name);
    }
    return EVOKE_OK;
}

static evoke_status simulate(const struct power_play *play, const command_job *job,
                             evoke_error *error)
{
    const people_variant *variant = &play->plan->variants.items[play->variant];
    struct study study = *play->plan->study;
    study_group groups[2] = {study.groups.items[0], study.groups.items[1]};
    group_results *results = NULL;
    study.pool = job->pool;
    study.job = job;
    study.groups.items = groups;
    study.groups.count = play->groups;
    study.measure = measure_for_plan;
    study.plan = play;
    study.second_visit = play->column == AT_RETEST;
    study.stability = variant->stability;
    TRY(power_vary_people(job->pool, variant, groups, error));
    TRY(trim(play, &study, error));
    if (play->column == IN_SECOND) { /* alone, but with the first group's draws */
        groups[1].name = groups[0].name;
        groups[0] = groups[1];
    }
    for (size_t g = 0; g < 2; g++) {
        groups[g].agents = play->end;
        groups[g].chooser.episodes = SIZE_MAX;
        groups[g].chooser.length = play->trials;
    }
    return study_simulate(&study, play->groups * play->first, play->groups * play->end, NULL,
                          &results, error);
}

/* A first visit and a second, of the varied pairs; and then both, of the others. */
enum { PLAYS_OF_A_VARIANT = 4 };

/* It may have nobody in it. */
static struct power_play play_at(const power_plan *plan, size_t index, size_t first, size_t end)
{
    const size_t variant = index / PLAYS_OF_A_VARIANT;
    const bool again = index % 2, others = index / 2 % 2,
               known = plan->variants.items[variant].first_is_known;
    first = others ? larger(first, plan->varied_pairs) : first;
    end = others ? end : smaller(end, plan->varied_pairs);
    end = again ? smaller(end, known ? 0 : retested(plan)) : end;
    struct power_play play = {.plan = plan,
                              .variant = variant,
                              .column = again   ? AT_RETEST
                                        : known ? IN_SECOND
                                                : IN_FIRST,
                              .groups = again || known || plan->score ? 1 : 2,
                              .first = first,
                              .end = larger(first, end)};
    for (const analysis *how = plan->analyses.items;
         how < plan->analyses.items + plan->analyses.count; how++)
        if (how->variant == play.variant && how->values[play.column] &&
            first < power_pairs_of(plan, how))
            play.trials = larger(play.trials, how->length.trials);
    return play;
}

static double work_of(struct power_play play)
{
    return (double)(play.groups * play.trials) * (double)(play.end - play.first);
}

evoke_status power_play(const power_plan *plan, size_t first, size_t end,
                        const evoke_listener *listener, evoke_error *error)
{
    progress_part part = {.caller = listener};
    const evoke_listener own = progress_of_part(&part);
    double total = 0;
    for (size_t i = 0; i < PLAYS_OF_A_VARIANT * plan->variants.count; i++)
        total += work_of(play_at(plan, i, first, end));
    for (size_t i = 0; i < PLAYS_OF_A_VARIANT * plan->variants.count; i++) {
        const struct power_play play = play_at(plan, i, first, end);
        memory_pool scratch = {0};
        command_job job = *plan->study->job;
        if (work_of(play) == 0)
            continue;
        job.pool = &scratch;
        job.listener = &own;
        part.from = part.to;
        part.to += work_of(play) / total;
        TRY(pool_finish(&scratch, simulate(&play, &job, error), error));
    }
    return EVOKE_OK;
}

evoke_status power_tune_electrode(power_plan *plan, evoke_error *error)
{
    struct study *study = plan->study;
    const planned_measure *target = plan->target.measure;
    if (!power_has(plan, OF_LFP_STEPS) && !(target && target->kind == OF_LFP_STEPS))
        return EVOKE_OK;
    study->groups.items->chooser.episodes = SIZE_MAX;
    study->groups.items->chooser.length = plan->lengths.items[plan->lengths.count - 1].trials;
    return study_tune_electrode(study, error);
}
