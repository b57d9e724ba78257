/* The caller's values to and from the tree. */
#include "base/numbers.h"
#include "io/document.h"

#include <string.h>

/* As many as the same array would take in a YAML file. */
static size_t array_nodes(const size_t *sizes, size_t rank)
{
    size_t nodes = 1;
    for (size_t axis = rank; axis-- > 0;)
        nodes = 1 + sizes[axis] * nodes;
    return nodes;
}

evoke_status node_unpack(memory_pool *pool, node *at, size_t levels, evoke_error *error)
{
    if (!node_is(at, NODE_ARRAY) || at->array.rank == 0 || levels == 0)
        return EVOKE_OK;
    const number_array whole = at->array;
    if (array_nodes(whole.sizes, smaller(levels, whole.rank)) > MOST_NODES)
        return REFUSE_AT(at, error, "this holds more than the limit of %d values", MOST_NODES);
    at->kind = NODE_LIST;
    at->array = (number_array){0};
    for (size_t i = 0; i < whole.sizes[0]; i++) {
        node *item =
            node_append(pool, at,
                        whole.rank == 1 ? node_of_number(pool, whole.values[i])
                                        : node_of_array(pool, whole.rank - 1, whole.sizes + 1));
        if (!item)
            return OUT_OF_MEMORY(error);
        item->file = at->file;
        item->line = at->line;
        for (size_t j = 0; j < item->array.count; j++)
            item->array.values[j] = whole.values[i + j * whole.sizes[0]];
        TRY(node_unpack(pool, item, levels - 1, error));
    }
    return EVOKE_OK;
}

/* As json_read would have it. SPM's fields are used where they lie, so they must be copies. */
static evoke_status settle_field(memory_pool *pool, node *array, bool own_list, evoke_error *error)
{
    if (own_list)
        return node_unpack(pool, array, 1, error);
    const node *copy = node_of_array(pool, array->array.rank, array->array.sizes);
    if (!copy)
        return OUT_OF_MEMORY(error);
    numbers_copy(copy->array.values, array->array.values, copy->array.count);
    array->array = copy->array;
    return EVOKE_OK;
}

/* Adds the node of `file.value` to its parent, if it has one. */
static evoke_status node_of_value(memory_pool *pool, file_content file, bool packed, node *parent,
                                  node **made, evoke_error *error)
{
    const evoke_value *value = file.value;
    const bool json = json_recognise(file), named = node_is(parent, NODE_MAP),
               is_parent = value->kind == EVOKE_LIST || value->kind == EVOKE_MAP;
    size_t depth = value->rank;
    for (const node *above = parent; above; above = above->parent)
        depth++;
    if (depth > MOST_DEPTH)
        return REFUSE(error, "%s nests deeper than the limit of %d levels", file.name, MOST_DEPTH);
    packed &= !(json && named && strcmp(value->name, "link") == 0);
    if (value->kind == EVOKE_BYTES)
        TRY(document_read(pool, (file_content){file.name, value->items, value->count, NULL}, packed,
                          made, error));
    else
        *made = node_new(pool, value->kind == EVOKE_NUMBERS ? NODE_ARRAY
                               : value->kind == EVOKE_MAP   ? NODE_MAP
                               : is_parent                  ? NODE_LIST
                                                            : NODE_NULL);
    node *at = parent ? node_append(pool, parent, *made) : *made, *child = NULL;
    if (!at)
        return OUT_OF_MEMORY(error);
    at->file = file.name;
    at->line = text_ends_with(file.name, ".yaml"); /* where its text has it */
    if (named)
        at->key = pool_copy(pool, value->name, strlen(value->name));
    for (size_t i = 0; is_parent && i < value->count; i++) {
        file.value = (const evoke_value *)value->items + i;
        TRY(node_of_value(pool, file, packed, at, &child, error));
    }
    if (value->kind != EVOKE_NUMBERS)
        return pool_check(pool, error);
    at->array =
        (number_array){value->rank, value->count, (size_t *)value->sizes, (double *)value->items};
    packed &= json || value->count != 1; /* or it would pass for a number, as its text does not */
    return !packed ? node_unpack(pool, at, MOST_DEPTH, error)
           : json  ? settle_field(pool, at, named, error)
                   : EVOKE_OK;
}

evoke_status document_read(memory_pool *pool, file_content file, bool packed, node **root,
                           evoke_error *error)
{
    return file.value             ? node_of_value(pool, file, packed, NULL, root, error)
           : json_recognise(file) ? json_read(pool, file, packed, root, error)
                                  : yaml_read(pool, file, root, error);
}

static void spell_array(text_buffer *text, const double *first, const size_t *sizes, size_t rank,
                        size_t stride)
{
    if (rank == 0) {
        text_number(text, *first);
        text->length -= text->length > 0; /* the tab that ends it */
        return;
    }
    text_add_bytes(text, "[", 1);
    for (size_t i = 0; i < sizes[0]; i++) {
        text_add_bytes(text, ", ", i ? 2 : 0);
        spell_array(text, first + i * stride, sizes + 1, rank - 1, stride * sizes[0]);
    }
    text_add_bytes(text, "]", 1);
}

static evoke_status spell(text_buffer *text, const evoke_value *value, size_t *nodes,
                          evoke_error *error)
{
    const bool named = value->kind == EVOKE_MAP;
    *nodes += array_nodes(value->sizes, value->rank);
    if (value->kind == EVOKE_BYTES)
        text_add_bytes(text, value->items, value->count);
    else if (value->kind == EVOKE_NUMBERS)
        spell_array(text, value->items, value->sizes, value->rank, 1);
    else if (!named && value->kind != EVOKE_LIST)
        text_add(text, "null");
    else {
        text_add(text, named ? "{" : "[");
        for (size_t i = 0; i < value->count; i++) {
            const evoke_value *item = (const evoke_value *)value->items + i;
            text_add(text, "%s", i ? ", " : "");
            if (named) {
                TRY(json_write(text, node_of_text(text->pool, item->name), false, error));
                text->length--; /* the newline that ends it */
                text_add(text, ": ");
            }
            TRY(spell(text, item, nodes, error));
        }
        text_add(text, named ? "}" : "]");
    }
    return pool_check(text->pool, error);
}

evoke_status document_spell(memory_pool *pool, file_content *file, evoke_error *error)
{
    text_buffer text = {.pool = pool};
    size_t nodes = 0;
    if (!file->value)
        return EVOKE_OK;
    TRY(spell(&text, file->value, &nodes, error));
    if (nodes > MOST_NODES && !json_recognise(*file))
        return REFUSE(error,
                      "%s holds more than the limit of %d values for the copy in a result; use a "
                      ".mat file, or SPM's fields, for large arrays",
                      file->name, MOST_NODES);
    *file = (file_content){file->name, text.bytes, text.length, NULL};
    return EVOKE_OK;
}

evoke_status node_as_value(memory_pool *pool, const node *at, evoke_value *value,
                           evoke_error *error)
{
    *value = (evoke_value){.name = at->key};
    if (at->is_text || (at->kind == NODE_LIST && node_count(at) && node_at(at, 0)->is_text)) {
        name_list names;
        TRY(node_names(pool, (node *)at, &names, error));
        *value = (evoke_value){EVOKE_TEXTS, at->key, names.items, names.count, NULL, 0};
    } else if (at->kind == NODE_ARRAY || at->kind == NODE_SCALAR) {
        number_array array;
        TRY(node_array(pool, at, &array, error));
        *value = (evoke_value){EVOKE_NUMBERS, at->key,     array.values,
                               array.count,   array.sizes, array.rank};
    } else if (at->kind != NODE_NULL) {
        evoke_value *items;
        ALLOCATE(items, pool, node_count(at));
        for (size_t i = 0; i < node_count(at); i++)
            TRY(node_as_value(pool, node_at(at, i), &items[i], error));
        value->kind = at->kind == NODE_MAP ? EVOKE_MAP : EVOKE_LIST;
        value->items = items;
        value->count = node_count(at);
    }
    return EVOKE_OK;
}
