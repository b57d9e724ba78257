/* YAML into the tree, through libyaml's events, so that limits act before memory is spent. */
#include "io/document.h"

#include <string.h>
#include <yaml.h>

enum { MOST_KEYS = 10000, MOST_ANCHORS = 1000 };

typedef struct {
    const char *name;
    const node *target;
    size_t nodes, depth;
} anchor;

typedef struct {
    memory_pool *pool;
    const char *file;
    yaml_parser_t parser;
    yaml_event_t event;
    LIST(anchor) anchors;
    size_t nodes, deepest;
} reader;

static evoke_status next_event(reader *yaml, evoke_error *error)
{
    yaml_event_delete(&yaml->event);
    if (yaml_parser_parse(&yaml->parser, &yaml->event))
        return EVOKE_OK;
    const yaml_parser_t *parser = &yaml->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return OUT_OF_MEMORY(error);
    const bool tab = strstr(parser->problem, "cannot start any token") ||
                     strstr(parser->problem, "tab character");
    return REFUSE(error, "%s:%zu: this is not valid YAML: %s%s", yaml->file,
                  parser->problem_mark.line + 1, parser->problem,
                  tab ? "; indent with spaces, not tabs, and quote names that start with a symbol"
                      : "");
}

static evoke_status spend(reader *yaml, size_t nodes, size_t depth, evoke_error *error)
{
    const size_t line = yaml->event.start_mark.line + 1;
    yaml->nodes += nodes;
    if (depth > yaml->deepest)
        yaml->deepest = depth;
    if (depth > MOST_DEPTH)
        return REFUSE(error, "%s:%zu: this nests deeper than the limit of %d levels", yaml->file,
                      line, MOST_DEPTH);
    if (yaml->nodes > MOST_NODES)
        return REFUSE(error,
                      "%s:%zu: with its aliases this holds more than the limit of %d values; use a "
                      ".mat file for large arrays",
                      yaml->file, line, MOST_NODES);
    return EVOKE_OK;
}

static evoke_status read_node(reader *yaml, size_t depth, node **made, evoke_error *error);

static evoke_status read_alias(reader *yaml, size_t depth, node **made, evoke_error *error)
{
    const char *name = (const char *)yaml->event.data.alias.anchor;
    for (size_t i = yaml->anchors.count; i-- > 0;) {
        const anchor *found = &yaml->anchors.items[i];
        if (strcmp(found->name, name) != 0)
            continue;
        /* An alias is copied, so a few lines could otherwise ask for any amount of memory. */
        TRY(spend(yaml, 8 * found->nodes, depth + found->depth, error));
        *made = node_copy(yaml->pool, found->target);
        return pool_check(yaml->pool, error);
    }
    return REFUSE(error, "%s:%zu: no anchor &%s comes before this alias", yaml->file,
                  yaml->event.start_mark.line + 1, name);
}

static evoke_status read_entry(reader *yaml, size_t depth, node *map, evoke_error *error)
{
    node *key = NULL, *value = NULL;
    TRY(read_node(yaml, depth, &key, error));
    if (!key->text)
        return REFUSE_AT(key, error, "a key must be a name");
    const node *earlier = node_get(map, key->text);
    if (earlier)
        return REFUSE_AT(key, error, "'%s' is given twice; it is also on line %zu", key->text,
                         earlier->line);
    if (node_count(map) == MOST_KEYS)
        return REFUSE_AT(key, error, "there are more than the limit of %d keys here", MOST_KEYS);
    TRY(next_event(yaml, error));
    TRY(read_node(yaml, depth, &value, error));
    value->line = key->line;
    value->key = key->text;
    return node_append(yaml->pool, map, value) ? EVOKE_OK : OUT_OF_MEMORY(error);
}

/* YAML's merge key: the entries of "<<: *other" that the map does not have itself. */
static void merge(reader *yaml, node *map)
{
    const node *other = node_get(map, "<<");
    if (!node_is(other, NODE_MAP))
        return;
    node_remove(map, "<<");
    for (size_t i = 0; i < node_count(other); i++)
        if (!node_get(map, node_at(other, i)->key))
            node_append(yaml->pool, map, node_at(other, i));
}

static evoke_status read_children(reader *yaml, size_t depth, node *parent, evoke_error *error)
{
    for (;;) {
        TRY(next_event(yaml, error));
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT ||
            yaml->event.type == YAML_MAPPING_END_EVENT)
            break;
        node *item = NULL;
        if (parent->kind == NODE_MAP)
            TRY(read_entry(yaml, depth, parent, error));
        else
            TRY(read_node(yaml, depth, &item, error));
        node_append(yaml->pool, parent, item);
    }
    merge(yaml, parent);
    return pool_check(yaml->pool, error);
}

static evoke_status read_node(reader *yaml, size_t depth, node **made, evoke_error *error)
{
    const yaml_event_t *event = &yaml->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(yaml, depth, made, error);
    const size_t before = yaml->nodes;
    TRY(spend(yaml, 1, depth, error));
    const bool is_scalar = event->type == YAML_SCALAR_EVENT,
               is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *label = is_scalar ? event->data.scalar.anchor
                               : is_map  ? event->data.mapping_start.anchor
                                         : event->data.sequence_start.anchor;
    const char *name = label ? pool_format(yaml->pool, "%s", (const char *)label) : NULL;
    node *at = *made = node_new(yaml->pool, is_scalar ? NODE_SCALAR
                                            : is_map  ? NODE_MAP
                                                      : NODE_LIST);
    if (!at)
        return OUT_OF_MEMORY(error);
    at->file = yaml->file;
    at->line = event->start_mark.line + 1;
    if (is_scalar) {
        at->text = pool_copy(yaml->pool, (const char *)event->data.scalar.value,
                             event->data.scalar.length);
        at->is_text = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        if (!at->is_text &&
            (!*at->text || strcmp(at->text, "~") == 0 || strcmp(at->text, "null") == 0))
            at->kind = NODE_NULL;
    } else
        TRY(read_children(yaml, depth + 1, at, error));
    if (name && yaml->anchors.count == MOST_ANCHORS)
        return REFUSE_AT(at, error, "there are more than the limit of %d anchors", MOST_ANCHORS);
    if (name)
        APPEND(yaml->anchors, yaml->pool,
               (anchor){name, at, yaml->nodes - before, yaml->deepest - depth});
    return pool_check(yaml->pool, error);
}

static evoke_status read_stream(reader *yaml, node **root, evoke_error *error)
{
    *root = NULL;
    do {
        TRY(next_event(yaml, error));
        if (yaml->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        node *found = NULL;
        TRY(next_event(yaml, error));
        TRY(read_node(yaml, 0, &found, error));
        if (found->kind == NODE_NULL)
            continue;
        if (*root)
            return REFUSE_AT(found, error, "a second document starts here; remove the '---' above");
        *root = found;
    } while (yaml->event.type != YAML_STREAM_END_EVENT);
    if (!*root)
        *root = node_new(yaml->pool, NODE_NULL);
    if (!*root)
        return OUT_OF_MEMORY(error);
    (*root)->file = yaml->file;
    return EVOKE_OK;
}

evoke_status yaml_read(memory_pool *pool, file_content file, node **root, evoke_error *error)
{
    TRY(file_as_text(&file, error));
    reader yaml = {.pool = pool, .file = file.name};
    if (!yaml_parser_initialize(&yaml.parser))
        return OUT_OF_MEMORY(error);
    yaml_parser_set_input_string(&yaml.parser, (const unsigned char *)file.bytes, file.size);
    const evoke_status status = read_stream(&yaml, root, error);
    yaml_event_delete(&yaml.event);
    yaml_parser_delete(&yaml.parser);
    return status;
}
