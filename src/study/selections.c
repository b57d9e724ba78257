/* Regions, which are sets of units, and conditions, which are sets of epochs. */
#include "base/numbers.h"
#include "study/study.h"

#include <math.h>
#include <string.h>

static const char *const unit_keys[] = {"level", "factor", "state", "time"};

/* Whether `wanted`, one name or a list, picks item `index` of these names. It marks in `used`
 * which of its names picked anything at all. */
static bool picks(const node *wanted, const char *name, size_t index, bool *used)
{
    bool picked = !wanted;
    for (size_t i = 0; wanted && i < larger(node_count(wanted), 1); i++) {
        const node *item = node_count(wanted) ? node_at(wanted, i) : wanted;
        double number;
        if (item->text && (text_same_name(item->text, name) ||
                           (text_to_number(item->text, &number) && number == (double)index + 1)))
            picked = used[i] = true;
    }
    return picked;
}

static evoke_status select_units(memory_pool *pool, node *written, name_list asked,
                                 const evoke_model *model, bool *members, evoke_error *error)
{
    const char *const *names = unit_keys;
    enum { KEYS = COUNT_OF(unit_keys) };
    section keys;
    const node *wanted[KEYS];
    bool *used[KEYS], any = false;
    TRY(section_open(pool, written, &keys, error));
    keys.asked = asked;
    for (size_t key = 0; key < KEYS; key++) {
        wanted[key] = section_get(&keys, names[key]);
        ALLOCATE(used[key], pool, node_count(wanted[key]) + 1);
    }
    TRY(section_close(&keys, error));
    for (size_t unit = 0; unit < evoke_model_units(model); unit++) {
        const evoke_unit at = evoke_model_unit(model, unit);
        const char *const labels[] = {at.level ? "lower" : "upper",
                                      at.model->labels.factor[at.factor],
                                      at.model->labels.state[at.factor][at.state], "?"};
        const size_t indices[] = {model->lower ? SIZE_MAX : 0, at.factor, at.state, at.time};
        members[unit] = true;
        for (size_t key = 0; key < KEYS; key++)
            members[unit] &= picks(wanted[key], labels[key], indices[key], used[key]);
        any |= members[unit];
    }
    for (size_t key = 0; key < KEYS; key++)
        for (size_t i = 0; wanted[key] && i < larger(node_count(wanted[key]), 1); i++) {
            const node *item = node_count(wanted[key]) ? node_at(wanted[key], i) : wanted[key];
            if (!used[key][i])
                return REFUSE_AT(item, error, "the model has no %s '%s'", names[key],
                                 item->text ? item->text : "");
        }
    return any ? EVOKE_OK : REFUSE_AT(written, error, "no unit meets all of these");
}

/* These names become parts of column and file names. */
static evoke_status read_names(memory_pool *pool, const node *map, size_t most, name_list *names,
                               evoke_error *error)
{
    if (node_count(map) > most)
        return REFUSE_AT(map, error, "there are %zu and the limit is %zu", node_count(map), most);
    for (size_t i = 0; i < node_count(map); i++) {
        const node *entry = node_at(map, i);
        if (strcmp(text_slug(pool, entry->key), entry->key) != 0)
            return REFUSE_AT(
                entry, error,
                "this name goes into file names, so use only letters, digits, '-' and '_', "
                "as in '%s'; figures.labels can show any text for it",
                text_slug(pool, entry->key));
        if (node_find(map, entry->key) != entry || text_same_name(entry->key, "all") ||
            text_same_name(entry->key, "difference") || strncmp(entry->key, "epoch_", 6) == 0)
            return REFUSE_AT(entry, error, "evoke uses this name itself; choose another");
        APPEND(*names, pool, entry->key);
    }
    return EVOKE_OK;
}

static evoke_status read_mask(section *keys, const char *key, const char *what,
                              const char *const *names, size_t count, const bool **mask,
                              evoke_error *error)
{
    node *wanted = section_get(keys, key);
    if (!wanted)
        return EVOKE_OK;
    bool *chosen;
    ALLOCATE(chosen, keys->pool, count);
    *mask = chosen;
    return node_choices(keys->pool, wanted, what, names, count, chosen, error);
}

static evoke_status read_span(section *keys, const char *key, double span[2], evoke_error *error)
{
    const node *value = section_get(keys, key);
    span[0] = 1;
    span[1] = INFINITY;
    if (!value)
        return EVOKE_OK;
    if (value->kind == NODE_LIST)
        return section_range(keys, key, 1, MOST_TRIALS, span, error);
    TRY(node_number(value, 1, MOST_TRIALS, span, error));
    span[1] = span[0];
    return EVOKE_OK;
}

static evoke_status read_condition(memory_pool *pool, node *written, const evoke_model *model,
                                   epoch_filter *filter, evoke_error *error)
{
    const evoke_shape *shape = &model->shape;
    const evoke_labels *labels = &model->labels;
    section keys;
    size_t controlled = 0;
    TRY(section_open(pool, written, &keys, error));
    TRY(read_span(&keys, "epoch", filter->epochs, error));
    TRY(read_span(&keys, "trials", filter->trials, error));
    for (size_t g = 0; g < shape->modalities; g++)
        TRY(read_mask(&keys, labels->modality[g], "outcome", labels->outcome[g], shape->outcomes[g],
                      &filter->outcomes[g], error));
    for (size_t f = 0; f < shape->factors; f++) {
        if (text_find_name(labels->factor[f], labels->modality, shape->modalities) < 0)
            TRY(read_mask(&keys, labels->factor[f], "state", labels->state[f], shape->states[f],
                          &filter->states[f], error));
        if (shape->actions[f] > 1)
            TRY(read_mask(
                &keys, controlled++ ? pool_format(pool, "action_%s", labels->factor[f]) : "action",
                "action", labels->action[f], shape->actions[f], &filter->actions[f], error));
    }
    return section_close(&keys, error);
}

bool region_has_lfp(const node *written)
{
    bool picks_units = !node_find(written, "source");
    for (size_t key = 0; key < COUNT_OF(unit_keys); key++)
        picks_units |= node_find(written, unit_keys[key]) != NULL;
    return picks_units;
}

typedef LIST(section) section_list;

/* Sorts the regions into the circuit's and the sets of units, each of which has an LFP of its own.
 * A region of beliefs that picks no units is the main signal, given a place. */
static evoke_status read_regions(struct study *study, const node *map, section_list *sets,
                                 evoke_error *error)
{
    name_list names = {0};
    TRY(read_names(study->pool, map, MOST_REGIONS - 1, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        circuit_region region = {.name = names.items[i], .written = node_at(map, i)};
        section keys;
        TRY(section_open(study->pool, region.written, &keys, error));
        TRY(circuit_read_region(study, &keys, &region, error));
        const bool picks_units = region_has_lfp(keys.map);
        for (size_t key = 0; region.units == 0 && key < COUNT_OF(unit_keys); key++)
            section_get(&keys, unit_keys[key]);
        if (region.units == 0)
            TRY(section_close(&keys, error));
        if (picks_units) {
            region.units = study->regions.count;
            APPEND(study->regions, study->pool, region.name);
            APPEND(*sets, study->pool, keys);
        }
        if (!picks_units || region.spheres || node_find(study->root, "measures"))
            APPEND(study->circuit.regions, study->pool, region);
    }
    return EVOKE_OK;
}

evoke_status study_read_selections(struct study *study, section *top, section *lfp,
                                   evoke_error *error)
{
    memory_pool *pool = study->pool;
    section regions, conditions;
    const bool by_level = group_model(study->groups.items)->lower && !section_get(top, "regions");
    section_list sets = {0};
    TRY(section_enter(top, "regions", &regions, error));
    TRY(section_enter(top, "conditions", &conditions, error));
    for (size_t level = 0; by_level && level < 2; level++) {
        const char *name = level ? "lower" : "upper";
        node_put(pool, node_put(pool, regions.map, name, node_new(pool, NODE_MAP)), "level",
                 node_of_text(pool, name));
    }
    APPEND(study->regions, pool, "");
    APPEND(sets, pool, (section){.map = section_get(lfp, "units")});
    TRY(read_regions(study, regions.map, &sets, error));
    TRY(read_names(pool, conditions.map, MOST_CONDITIONS, &study->conditions, error));
    for (size_t i = 0; i < study->conditions.count; i++)
        if (node_find(regions.map, study->conditions.items[i]))
            return REFUSE_AT(node_at(conditions.map, i), error,
                             "a region has this name too; choose another");
    for (study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        const evoke_model *model = group_model(group);
        const size_t units = evoke_model_units(model);
        bool *membership;
        ALLOCATE(membership, pool, study->regions.count * units);
        group->layout = (evoke_lfp_layout){
            .units = units, .regions = study->regions.count, .membership = membership};
        for (size_t region = 0; region < sets.count; region++)
            TRY(select_units(pool, sets.items[region].map, sets.items[region].asked, model,
                             membership + region * units, error));
        for (size_t i = 0; i < study->conditions.count; i++)
            TRY(read_condition(pool, node_at(conditions.map, i), model, &group->conditions[i],
                               error));
    }
    return EVOKE_OK;
}
