/* Building and searching the tree. */
#include "io/document.h"

#include <stdio.h>
#include <string.h>

node *node_new(memory_pool *pool, node_kind kind)
{
    node *made = pool_take(pool, 1, sizeof *made);
    if (made)
        made->kind = kind;
    return made;
}

static node *scalar(memory_pool *pool, const char *text, bool is_text)
{
    node *made = node_new(pool, NODE_SCALAR);
    if (!made)
        return NULL;
    made->text = text;
    made->is_text = is_text;
    return made;
}

node *node_of_text(memory_pool *pool, const char *text)
{
    return scalar(pool, text, true);
}
node *node_of_flag(memory_pool *pool, bool flag)
{
    return scalar(pool, flag ? "true" : "false", false);
}

node *node_of_number(memory_pool *pool, double number)
{
    text_buffer text = {.pool = pool};
    text_number(&text, number);
    if (text.length)
        text.bytes[text.length - 1] = '\0';
    return scalar(pool, text_string(&text), false);
}

node *node_of_array(memory_pool *pool, size_t rank, const size_t *sizes)
{
    number_array array = {.rank = rank, .count = 1, .sizes = pool_take(pool, rank, sizeof *sizes)};
    if (!array.sizes)
        return NULL;
    for (size_t axis = 0; axis < rank; axis++)
        array.count *= array.sizes[axis] = sizes[axis];
    array.values = pool_take(pool, array.count, sizeof *array.values);
    node *made = array.values ? node_new(pool, NODE_ARRAY) : NULL;
    if (made)
        made->array = array;
    return made;
}

node *node_append(memory_pool *pool, node *list, node *child)
{
    if (!list || !child)
        return NULL;
    node **items = pool_grow(pool, list->children.items, &list->children.capacity,
                             list->children.count + 1, sizeof *items);
    if (!items)
        return NULL;
    list->children.items = items;
    items[list->children.count++] = child;
    child->parent = list;
    return child;
}

node *node_copy(memory_pool *pool, const node *source)
{
    node *copy = source ? node_new(pool, source->kind) : NULL;
    if (!copy)
        return NULL;
    *copy = *source;
    memset(&copy->children, 0, sizeof copy->children);
    for (size_t i = 0; i < node_count(source); i++)
        node_append(pool, copy, node_copy(pool, node_at(source, i)));
    return copy;
}

static bool has_key(const node *entry, const char *key)
{
    return *entry->key == *key && strcmp(entry->key, key) == 0;
}

node *node_put(memory_pool *pool, node *map, const char *key, node *child)
{
    if (!map || !child)
        return NULL;
    child->key = key;
    child->parent = map;
    for (size_t i = 0; i < node_count(map); i++)
        if (has_key(node_at(map, i), key))
            return map->children.items[i] = child;
    return node_append(pool, map, child);
}

void node_borrow(memory_pool *pool, node *map, node *entry)
{
    node *parent = entry->parent;
    node_append(pool, map, entry);
    entry->parent = parent;
}

void node_remove(node *map, const char *key)
{
    const node *unwanted = node_find(map, key);
    if (!unwanted)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < node_count(map); i++)
        if (node_at(map, i) != unwanted)
            map->children.items[kept++] = node_at(map, i);
    map->children.count = kept;
}

evoke_status node_put_path(memory_pool *pool, node *root, const char *path, node *value,
                           evoke_error *error)
{
    if (!value)
        return OUT_OF_MEMORY(error);
    for (size_t depth = 0;; depth++) {
        const size_t length = strcspn(path, ".");
        const char *key = pool_copy(pool, path, length);
        if (root->kind == NODE_NULL)
            root->kind = NODE_MAP;
        if (root->kind != NODE_MAP || depth == MOST_DEPTH)
            return REFUSE_AT(root, error, "this has no part '%s'; set it whole", key);
        node *child = node_find(root, key);
        if (!path[length]) {
            node_put(pool, root, child ? child->key : key, value);
            return pool_check(pool, error);
        }
        if (!child) {
            child = node_put(pool, root, key, node_new(pool, NODE_MAP));
            if (!child)
                return OUT_OF_MEMORY(error);
            child->file = value->file;
            child->line = value->line;
        }
        root = child;
        path += length + 1;
    }
}

node *node_get(const node *map, const char *key)
{
    for (size_t i = 0; node_is(map, NODE_MAP) && i < node_count(map); i++)
        if (has_key(node_at(map, i), key))
            return node_at(map, i);
    return NULL;
}

node *node_find(const node *map, const char *key)
{
    node *found = node_get(map, key);
    for (size_t i = 0; !found && node_is(map, NODE_MAP) && i < node_count(map); i++)
        if (text_same_name(node_at(map, i)->key, key))
            found = node_at(map, i);
    return found;
}

static size_t write_path(const node *at, char *path, size_t size)
{
    if (!at->parent)
        return 0;
    size_t length = write_path(at->parent, path, size), index = 0;
    if (length >= size)
        return length;
    if (at->parent->kind == NODE_MAP)
        return length +
               (size_t)snprintf(path + length, size - length, "%s%s", length ? "." : "", at->key);
    while (index < node_count(at->parent) && node_at(at->parent, index) != at)
        index++;
    return length + (size_t)snprintf(path + length, size - length, "[%zu]", index + 1);
}

evoke_status node_place(evoke_status status, const node *at, evoke_error *error)
{
    if (status != EVOKE_BAD_INPUT || !at)
        return status;
    char path[256];
    if (write_path(at, path, sizeof path))
        error_place(status, error, "%s", path);
    while (!at->file && at->parent)
        at = at->parent;
    if (!at->file)
        return status;
    return at->line ? error_place(status, error, "%s:%zu", at->file, at->line)
                    : error_place(status, error, "%s", at->file);
}
