/* JSON to and from the tree, through Jansson. */
#include "io/document.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

bool json_recognise(file_content file)
{
    const char *start = file.bytes + strspn(file.bytes, "\xEF\xBB\xBF \t\r\n");
    if (text_ends_with(file.name, ".yaml") || text_ends_with(file.name, ".yml"))
        return false;
    return text_ends_with(file.name, ".json") ||
           (*start == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"');
}

/* Whether nested lists hold only numbers and have these sizes. Copies them if `first` is given. */
static bool unpack(const json_t *value, const size_t *sizes, size_t rank, double *first,
                   size_t stride)
{
    if (rank == 0) {
        if (first)
            *first = json_number_value(value);
        return json_is_number(value);
    }
    if (!json_is_array(value) || json_array_size(value) != sizes[0])
        return false;
    for (size_t i = 0; i < sizes[0]; i++)
        if (!unpack(json_array_get(value, i), sizes + 1, rank - 1,
                    first ? first + i * stride : NULL, stride * sizes[0]))
            return false;
    return true;
}

static node *as_array(memory_pool *pool, const json_t *value)
{
    size_t sizes[MOST_DIMENSIONS], rank = 0;
    for (const json_t *inner = value; json_is_array(inner) && rank < MOST_DIMENSIONS;
         inner = json_array_get(inner, 0))
        sizes[rank++] = json_array_size(inner);
    node *made = unpack(value, sizes, rank, NULL, 1) ? node_of_array(pool, rank, sizes) : NULL;
    if (made)
        unpack(value, sizes, rank, made->array.values, 1);
    return made;
}

/* Null if memory runs out or the value nests too deeply. */
static node *import(memory_pool *pool, json_t *value, bool packed, size_t depth)
{
    if (depth > MOST_DEPTH)
        return NULL;
    if (json_is_number(value))
        return node_of_number(pool, json_number_value(value));
    if (json_is_boolean(value))
        return node_of_flag(pool, json_is_true(value));
    if (json_is_string(value))
        return node_of_text(pool, pool_format(pool, "%s", json_string_value(value)));
    node *made = node_new(pool, json_is_array(value)    ? NODE_LIST
                                : json_is_object(value) ? NODE_MAP
                                                        : NODE_NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *item = json_array_get(value, i);
        node *array = packed && json_is_array(item) ? as_array(pool, item) : NULL;
        if (!node_append(pool, made, array ? array : import(pool, item, packed, depth + 1)))
            return NULL;
    }
    for (void *entry = json_object_iter(value); entry;
         entry = json_object_iter_next(value, entry)) {
        const char *key = json_object_iter_key(entry);
        /* A link is a cell of two dimensions, which must not be taken for part of one array. */
        node *child = node_append(pool, made,
                                  import(pool, json_object_iter_value(entry),
                                         packed && strcmp(key, "link") != 0, depth + 1));
        if (!child)
            return NULL;
        child->key = pool_format(pool, "%s", key);
    }
    return made;
}

evoke_status json_read(memory_pool *pool, file_content file, bool packed, node **root,
                       evoke_error *error)
{
    TRY(file_as_text(&file, error));
    json_error_t problem;
    json_t *value =
        json_loadb(file.bytes, file.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (!value && (!*problem.text || json_error_code(&problem) == json_error_out_of_memory))
        return OUT_OF_MEMORY(error);
    if (!value)
        return REFUSE(error, "%s:%d: this is not valid JSON: %s", file.name, problem.line,
                      problem.text);
    *root = import(pool, value, packed, 0);
    json_decref(value);
    TRY(pool_check(pool, error));
    if (!*root)
        return REFUSE(error, "%s nests deeper than the limit of %d levels", file.name, MOST_DEPTH);
    (*root)->file = file.name;
    return EVOKE_OK;
}

static json_t *export_number(double number)
{
    if (!isfinite(number))
        return json_null();
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

/* Frees and gives null if the child could not be made or added. */
static json_t *adding(json_t *parent, const char *key, json_t *child)
{
    if ((key ? json_object_set_new(parent, key, child) : json_array_append_new(parent, child)) == 0)
        return parent;
    json_decref(parent);
    return NULL;
}

static json_t *export_array(const double *first, const size_t *sizes, size_t rank, size_t stride)
{
    if (rank == 0)
        return export_number(*first);
    json_t *list = json_array();
    for (size_t i = 0; list && i < sizes[0]; i++)
        list = adding(list, NULL,
                      export_array(first + i * stride, sizes + 1, rank - 1, stride * sizes[0]));
    return list;
}

static json_t *export(const node *at)
{
    double number;
    if (at->kind == NODE_NULL)
        return json_null();
    if (at->kind == NODE_ARRAY)
        return export_array(at->array.values, at->array.sizes, at->array.rank, 1);
    if (at->kind == NODE_SCALAR) {
        if (!at->is_text && text_to_number(at->text, &number))
            return export_number(number);
        if (!at->is_text && (strcmp(at->text, "true") == 0 || strcmp(at->text, "false") == 0))
            return json_boolean(*at->text == 't');
        return json_string(at->text);
    }
    json_t *parent = at->kind == NODE_MAP ? json_object() : json_array();
    for (size_t i = 0; parent && i < node_count(at); i++)
        parent = adding(parent, at->kind == NODE_MAP ? node_at(at, i)->key : NULL,
                        export(node_at(at, i)));
    return parent;
}

static int add_text(const char *bytes, size_t size, void *text)
{
    text_add_bytes(text, bytes, size);
    return 0;
}

evoke_status json_write(text_buffer *text, const node *root, bool indented, evoke_error *error)
{
    TRY(pool_check(text->pool, error));
    json_t *value = root ? export(root) : NULL;
    const int failed =
        !value || json_dump_callback(value, add_text, text,
                                     JSON_ENCODE_ANY | (indented ? JSON_INDENT(2) : JSON_COMPACT));
    json_decref(value);
    text_add(text, "\n");
    return failed ? FAIL(error, "cannot write JSON: out of memory, or a name is not UTF-8")
                  : pool_check(text->pool, error);
}
