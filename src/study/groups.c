/* Groups: each takes the pipeline's task and agent, and overrides what it likes. */
#include "model/settings.h"
#include "study/tasks/tasks.h"

#include <string.h>
#include <strings.h>

static const task_type *const task_types[] = {
    &task_doom, //
    &task_model, &task_igt, &task_environment, &task_bandit,
};

enum { MOST_AGENTS = 1000000 };

static bool is_among(const char *key, const name_list *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        if (text_same_name(key, keys->items[i]))
            return true;
    return false;
}

/* Names or rules change part of an array, and the rest stays. Anything else replaces the value. */
static bool is_patch(const node *value)
{
    for (size_t i = 0; i < SETTING_FIELDS; i++)
        if (text_same_name(value->key, setting_fields[i].name))
            return false;
    return value->kind == NODE_MAP || (node_count(value) && node_at(value, 0)->kind == NODE_MAP);
}

static const char *other_form(const char *key)
{
    return text_same_name(key, "preferences")       ? "log_preferences"
           : text_same_name(key, "log_preferences") ? "preferences"
                                                    : key;
}

/* The first layer is the shared agent with the group's replacements; the second, its patches. */
static evoke_status split_layers(memory_pool *pool, const node *shared, const name_list *model_keys,
                                 study_group *group, evoke_error *error)
{
    node **layers = group->layers;
    for (size_t i = 0; i < 2; i++)
        layers[i] = node_new(pool, NODE_MAP);
    TRY(pool_check(pool, error));
    for (size_t i = 0; i < node_count(shared); i++)
        if (is_among(node_at(shared, i)->key, model_keys))
            node_borrow(pool, layers[0], node_at(shared, i));
    for (size_t i = 0; i < node_count(group->written); i++) {
        node *own = node_at(group->written, i);
        if (!is_among(own->key, model_keys))
            continue;
        const node *same = node_find(shared, own->key);
        if (!same)
            same = node_find(shared, other_form(own->key));
        if (same && !is_patch(own))
            node_remove(layers[0], same->key);
        node_borrow(pool, layers[same && is_patch(own)], own);
    }
    return pool_check(pool, error);
}

static const char *unique_slug(struct study *study, const char *name)
{
    const char *slug = text_slug(study->pool, name);
    for (size_t i = 0; i < study->groups.count; i++)
        if (strcasecmp(slug, study->groups.items[i].slug) == 0)
            return unique_slug(study,
                               pool_format(study->pool, "%zu-%s", study->groups.count + 1, slug));
    return slug;
}

typedef struct {
    section task, agent;
    section model; /* holds only the keys that change a model */
    size_t agents;
    const study_recordings *everybody; /* if the top level has recordings */
} shared_keys;

static evoke_status check_group_keys(memory_pool *pool, const shared_keys *shared,
                                     const node *written, evoke_error *error)
{
    section known = {.pool = pool};
    section_get(&known, "agents");
    section_get(&known, "bold");
    section_get(&known, "recordings");
    for (size_t i = 0; i < shared->task.asked.count; i++)
        section_get(&known, shared->task.asked.items[i]);
    for (size_t i = 0; i < shared->agent.asked.count; i++)
        section_get(&known, shared->agent.asked.items[i]);
    return section_check_keys(pool, written, &known.asked, error);
}

static evoke_status read_group(struct study *study, shared_keys *shared, node *written,
                               evoke_error *error)
{
    memory_pool *pool = study->pool;
    section own;
    TRY(section_open(pool, written, &own, error));
    if (!*written->key)
        return REFUSE_AT(written, error, "a group needs a name");
    study_group group = {.name = written->key,
                         .slug = unique_slug(study, written->key),
                         .written = written,
                         .agents = shared->agents,
                         .infers = true};
    const char *names[COUNT_OF(task_types)];
    size_t type = 0;
    for (size_t i = 0; i < COUNT_OF(task_types); i++)
        names[i] = task_types[i]->name;
    if (node_find(shared->task.map, "file"))
        type = (size_t)text_find_name("model", names, COUNT_OF(names));
    shared->task.over = shared->agent.over = NULL;
    TRY(section_choice(&shared->task, "type", names, COUNT_OF(names), &type, error));
    if (node_find(written, "type"))
        return REFUSE_AT(node_find(written, "type"), error,
                         "all groups play the same type of task");
    shared->task.over = shared->agent.over = written;
    group.task = task_types[type];
    if (section_get(&own, "agents"))
        TRY(section_whole(&own, "agents", 1, MOST_AGENTS, &group.agents, error));
    TRY(group.task->read(study, &group, &shared->task, &shared->agent, error));
    TRY(section_close(&shared->task, error));
    TRY(section_close(&shared->agent, error));
    TRY(check_group_keys(pool, shared, written, error));

    TRY(split_layers(pool, shared->agent.map, &shared->model.asked, &group, error));
    for (size_t i = 0; i < 2; i++)
        TRY(model_amend_trials(pool, group.layers[i], group.trials, group.chooser.trial_count,
                               error));
    TRY(node_place(evoke_model_check(group_model(&group), error), written, error));
    if (study->groups.count &&
        group_model(&group)->shape.modalities != group_model(study->groups.items)->shape.modalities)
        return REFUSE_AT(written, error, "every group's model must have the same modalities");
    study_recordings own_people;
    if (shared->everybody)
        TRY(study_enrol(study, shared->everybody, true, &group, error));
    else if (section_get(&own, "recordings")) {
        TRY(study_read_recordings(study, section_get(&own, "recordings"), &own_people, error));
        TRY(study_enrol(study, &own_people, false, &group, error));
    }
    APPEND(study->groups, pool, group);
    return EVOKE_OK;
}

static evoke_status read_each_group(struct study *study, shared_keys *shared, node *groups,
                                    evoke_error *error)
{
    study->plain_groups = groups;
    for (size_t i = 0; i < node_count(groups); i++)
        if (node_count(node_at(groups, i)))
            study->plain_groups = NULL;
    for (size_t i = 0; i < node_count(groups) && !study_joins_groups(study); i++)
        TRY(read_group(study, shared, node_at(groups, i), error));
    if (study->shrunk_towards && study->groups.count > 1)
        return REFUSE_AT(groups, error,
                         "people's parameters are posterior means that were pulled towards their "
                         "%s, so these groups would differ by that alone; give the single fits, "
                         "participants/MODEL.tsv, or groups with no settings of their own",
                         study->shrunk_towards);
    return EVOKE_OK;
}

evoke_status study_read_groups(struct study *study, section *top, evoke_error *error)
{
    shared_keys shared = {.model.pool = study->pool, .agents = 50};
    section groups;
    TRY(section_whole(top, "agents", 1, MOST_AGENTS, &shared.agents, error));
    TRY(section_enter(top, "task", &shared.task, error));
    TRY(section_enter(top, "agent", &shared.agent, error));
    TRY(section_enter(top, "groups", &groups, error));
    model_ask_keys(&shared.model);
    model_ask_keys(&shared.agent);
    section_get(&shared.model, "lower");
    section_get(&shared.agent, "lower");
    study_recordings everybody;
    if (section_get(top, "recordings")) {
        TRY(study_read_recordings(study, section_get(top, "recordings"), &everybody, error));
        TRY(study_name_groups(study, everybody.files, groups.map, error));
        shared.everybody = &everybody;
    }
    if (node_count(groups.map) == 0)
        node_put(study->pool, groups.map, "agents", node_new(study->pool, NODE_MAP));
    if (node_count(groups.map) > MOST_GROUPS)
        return REFUSE_AT(
            groups.map, error,
            "there are %zu groups and the limit is %d; a sweep varies a setting finely",
            node_count(groups.map), MOST_GROUPS);
    TRY(pool_check(study->pool, error));
    TRY(read_each_group(study, &shared, groups.map, error));
    for (size_t i = 0; i < study->groups.count; i++)
        study->agents += study->groups.items[i].agents;
    if (study->agents > MOST_AGENTS)
        return REFUSE_AT(section_get(top, "agents"), error,
                         "the groups hold %zu agents and the limit is %d", study->agents,
                         MOST_AGENTS);
    if (study->shrunk_towards)
        study->covariates.count = 0;
    study_record_settings(study, shared.agent.map);
    return EVOKE_OK;
}
