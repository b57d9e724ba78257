/* Settings on the command line that would change nothing. */
#include "study/study.h"

/* A --set of a shared value that every group replaces changes nothing. */
static evoke_status check_overridden(const struct study *study, const char *part,
                                     evoke_error *error)
{
    const node *shared = node_find(study->root, part);
    for (size_t i = 0; i < node_count(shared); i++) {
        const node *value = node_at(shared, i);
        bool idle = value->kind == NODE_SCALAR && command_gave(value);
        for (size_t g = 0; g < study->groups.count; g++)
            idle = idle && node_find(study->groups.items[g].written, value->key);
        if (idle)
            return REFUSE(error,
                          "%s.%s changes nothing, since every group has its own; set "
                          "groups.%s.%s instead",
                          part, value->key, study->groups.items[study->groups.count - 1].name,
                          value->key);
    }
    return EVOKE_OK;
}

evoke_status study_check_idle(const struct study *study, evoke_error *error)
{
    bool recorded = true, timed = true, sized = true;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        recorded &= group->people.count > 0;
        timed &= group->people.count > 0;
        sized &= group->people.count > 0 || node_find(group->written, "agents");
        for (size_t i = 0; i < group->people.count; i++)
            timed &= evoke_behaviour_is_timed(group->people.items[i].behaviour);
    }
    const struct {
        bool applies;
        const char *paths, *reason;
    } rules[] = {
        {!study->has_lfp, "bold", "the run has no 'lfp' section"},
        {!study->has_lfp && !study->circuit.regions.count, "regions",
         "the run has no 'lfp' section"},
        {recorded,
         "agents task.trials task.episodes task.decisions task.replay task.odds task.win task.loss "
         "task.reverse_every task.block_trials task.drift",
         "the people and their trials are those of the recordings"},
        {sized, "agents", "every group has its own number of agents"},
        {timed,
         "timing.before_s timing.between_decisions_s timing.between_episodes_s timing.block_rest_s",
         "the recordings give their own onsets"},
        {study->run_seconds.count > 0 || study->scans_column, "timing.after_s",
         "a run ends with its last scan"}};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].applies)
            TRY(command_refuse_idle(study->pool, study->root, rules[i].paths, rules[i].reason,
                                    error));
    TRY(check_overridden(study, "agent", error));
    return check_overridden(study, "task", error);
}
