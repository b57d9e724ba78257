#include "io/section.h"

evoke_status section_open(memory_pool *pool, node *map, section *opened, evoke_error *error)
{
    *opened = (section){.pool = pool, .map = map ? map : node_new(pool, NODE_MAP)};
    if (!opened->map)
        return OUT_OF_MEMORY(error);
    if (opened->map->kind == NODE_NULL)
        opened->map->kind = NODE_MAP;
    if (opened->map->kind != NODE_MAP)
        return REFUSE_AT(
            map, error,
            "expected settings here, written as 'key: value' with a space after the colon");
    return EVOKE_OK;
}

static void note_asked(section *settings, const char *key)
{
    name_list *asked = &settings->asked;
    for (size_t i = 0; i < asked->count; i++)
        if (asked->items[i] == key)
            return;
    const char **items =
        pool_grow(settings->pool, asked->items, &asked->capacity, asked->count + 1, sizeof *items);
    if (!items)
        return;
    asked->items = items;
    items[asked->count++] = key;
}

node *section_get(section *settings, const char *key)
{
    note_asked(settings, key);
    node *value = node_find(settings->over, key);
    if (!value)
        value = node_find(settings->map, key);
    return node_is(value, NODE_NULL) ? NULL : value;
}

evoke_status section_require(section *settings, const char *key, node **value, evoke_error *error)
{
    *value = section_get(settings, key);
    return *value ? EVOKE_OK : REFUSE_AT(settings->map, error, "'%s' is missing", key);
}

/* Records a default, unless the key is there and merely empty. */
static evoke_status record(section *settings, const char *key, node *value, evoke_error *error)
{
    if (!node_find(settings->map, key))
        node_put(settings->pool, settings->map, key, value);
    return pool_check(settings->pool, error);
}

evoke_status section_enter(section *parent, const char *key, section *opened, evoke_error *error)
{
    note_asked(parent, key);
    TRY(record(parent, key, node_new(parent->pool, NODE_MAP), error));
    return section_open(parent->pool, node_find(parent->map, key), opened, error);
}

evoke_status section_check_keys(memory_pool *pool, const node *map, const name_list *known,
                                evoke_error *error)
{
    TRY(pool_check(pool, error));
    for (size_t i = 0; i < node_count(map); i++) {
        const node *entry = node_at(map, i);
        size_t match = 0;
        while (match < known->count && !text_same_name(entry->key, known->items[match]))
            match++;
        if (match == known->count)
            return REFUSE_AT(entry, error, "unknown key '%s'; %s", entry->key,
                             text_suggest(pool, entry->key, known->items, known->count));
        if (node_find(map, known->items[match]) != entry)
            return REFUSE_AT(entry, error, "'%s' is given twice", known->items[match]);
    }
    return EVOKE_OK;
}

evoke_status section_close(const section *settings, evoke_error *error)
{
    return section_check_keys(settings->pool, settings->map, &settings->asked, error);
}

evoke_status section_number(section *settings, const char *key, double least, double most,
                            double *number, evoke_error *error)
{
    const node *value = section_get(settings, key);
    return value ? node_number(value, least, most, number, error)
                 : record(settings, key, node_of_number(settings->pool, *number), error);
}

evoke_status section_whole(section *settings, const char *key, size_t least, size_t most,
                           size_t *count, evoke_error *error)
{
    const node *value = section_get(settings, key);
    if (value)
        return node_whole(value, least, most, count, error);
    /* A default outside the range stands for "none" or "all", and has no value to record. */
    return *count < least || *count > most
               ? EVOKE_OK
               : record(settings, key, node_of_number(settings->pool, (double)*count), error);
}

evoke_status section_flag(section *settings, const char *key, bool *flag, evoke_error *error)
{
    const node *value = section_get(settings, key);
    return value ? node_flag(value, flag, error)
                 : record(settings, key, node_of_flag(settings->pool, *flag), error);
}

evoke_status section_text(section *settings, const char *key, const char **text, evoke_error *error)
{
    node *value = section_get(settings, key);
    if (value)
        return node_text(value, text, error);
    return *text ? record(settings, key, node_of_text(settings->pool, *text), error) : EVOKE_OK;
}

evoke_status section_choice(section *settings, const char *key, const char *const *names,
                            size_t count, size_t *index, evoke_error *error)
{
    node *value = section_get(settings, key);
    if (value)
        return node_choice(settings->pool, value, key, names, count, index, error);
    return *index < count
               ? record(settings, key, node_of_text(settings->pool, names[*index]), error)
               : EVOKE_OK;
}

evoke_status section_range(section *settings, const char *key, double least, double most,
                           double range[2], evoke_error *error)
{
    node *value = section_get(settings, key);
    if (!value) {
        value = node_new(settings->pool, NODE_LIST);
        for (size_t i = 0; i < 2; i++)
            node_append(settings->pool, value, node_of_number(settings->pool, range[i]));
        return record(settings, key, value, error);
    }
    if (value->kind != NODE_LIST || node_count(value) != 2)
        return REFUSE_AT(value, error, "expected two numbers, as [low, high]");
    TRY(node_number(node_at(value, 0), least, most, &range[0], error));
    return node_number(node_at(value, 1), range[0], most, &range[1], error);
}

evoke_status section_set(section *settings, const char *key, const char *const *names, size_t count,
                         unsigned *bits, evoke_error *error)
{
    node *value = section_get(settings, key);
    if (!value) {
        value = node_new(settings->pool, NODE_LIST);
        for (size_t i = 0; i < count; i++)
            if (*bits & 1U << i)
                node_append(settings->pool, value, node_of_text(settings->pool, names[i]));
        return record(settings, key, value, error);
    }
    bool chosen[8 * sizeof *bits] = {0};
    TRY(node_choices(settings->pool, value, "choice", names, count, chosen, error));
    *bits = 0;
    for (size_t i = 0; i < count; i++)
        *bits |= (unsigned)chosen[i] << i;
    return EVOKE_OK;
}
