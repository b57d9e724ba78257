/* One tree for the contents of YAML, JSON and .mat files, so that each meaning has one reader. */
#ifndef IO_DOCUMENT_H
#define IO_DOCUMENT_H

#include "io/file.h"

enum { MOST_DIMENSIONS = 34, MOST_DEPTH = 64, MOST_NODES = 1 << 21 };

/* Column-major: the first index runs fastest. */
typedef struct {
    size_t rank, count, *sizes;
    double *values;
} number_array;

typedef enum { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP, NODE_ARRAY } node_kind;

typedef struct node {
    node_kind kind;
    const char *key; /* in its parent, if that is a map */
    struct node *parent;
    const char *file; /* or the option that set it; null for a default */
    size_t line;      /* 0 if unknown */
    const char *text; /* a scalar */
    bool is_text;     /* that scalar is no number or truth value, whatever it looks like */
    LIST(struct node *) children;
    size_t rows; /* a list that is a MATLAB cell or struct array: its first dimension */
    number_array array;
} node;

/* Building. These take and give null when memory runs out, and the pool remembers. */
node *node_new(memory_pool *pool, node_kind kind);
node *node_of_text(memory_pool *pool, const char *text);
node *node_of_number(memory_pool *pool, double number);
node *node_of_flag(memory_pool *pool, bool flag);
node *node_of_array(memory_pool *pool, size_t rank, const size_t *sizes); /* zeros */
node *node_copy(memory_pool *pool, const node *source);
node *node_append(memory_pool *pool, node *list, node *child); /* returns the child */
node *node_put(memory_pool *pool, node *map, const char *key,
               node *child); /* or replaces; likewise */
void node_borrow(memory_pool *pool, node *map,
                 node *entry); /* adds it, but it keeps its parent for messages */
void node_remove(node *map, const char *key);

/* Sets a key such as "groups.anhedonic.alpha", making maps on the way as needed. */
EVOKE_CHECKED evoke_status node_put_path(memory_pool *pool, node *root, const char *path,
                                         node *value, evoke_error *error);

/* Looking. A null node has no children. */
node *node_get(const node *map, const char *key);  /* exactly this key */
node *node_find(const node *map, const char *key); /* or the same name in another case */
static inline size_t node_count(const node *parent)
{
    return parent ? parent->children.count : 0;
}
static inline node *node_at(const node *parent, size_t index)
{
    return parent->children.items[index];
}
static inline bool node_is(const node *at, node_kind kind)
{
    return at && at->kind == kind;
}

/* The size along an axis; 1 beyond the rank, as in MATLAB. */
static inline size_t array_size(const number_array *array, size_t axis)
{
    return axis < array->rank ? array->sizes[axis] : 1;
}

/* Puts "file:line: a.b.c: " before the message of a failure. */
evoke_status node_place(evoke_status status, const node *at, evoke_error *error);
#define REFUSE_AT(at, error, ...)                                                                  \
    (node_place(REFUSE(error, __VA_ARGS__), at, error), EVOKE_BAD_INPUT)

/* Reading values. Each refuses a node of another kind, at its place. */
EVOKE_CHECKED evoke_status node_number(const node *at, double least, double most, double *number,
                                       evoke_error *error);
EVOKE_CHECKED evoke_status node_whole(const node *at, size_t least, size_t most, size_t *count,
                                      evoke_error *error);
EVOKE_CHECKED evoke_status node_flag(const node *at, bool *flag, evoke_error *error);
EVOKE_CHECKED evoke_status node_text(node *at, const char **text, evoke_error *error);
EVOKE_CHECKED evoke_status node_names(memory_pool *pool, node *at, name_list *names,
                                      evoke_error *error); /* a list, or one name */

/* Which of the names it is, by name or by number. `what` names their kind, for the message. */
EVOKE_CHECKED evoke_status node_choice(memory_pool *pool, node *at, const char *what,
                                       const char *const *names, size_t count, size_t *index,
                                       evoke_error *error);

/* The same for one name or a list of them: marks each in `chosen`. */
EVOKE_CHECKED evoke_status node_choices(memory_pool *pool, node *at, const char *what,
                                        const char *const *names, size_t count, bool *chosen,
                                        evoke_error *error);

/* A number, an array, or nested lists whose outermost is the first index. */
EVOKE_CHECKED evoke_status node_array(memory_pool *pool, const node *at, number_array *array,
                                      evoke_error *error);

/* yaml.c */
EVOKE_CHECKED evoke_status yaml_read(memory_pool *pool, file_content file, node **root,
                                     evoke_error *error);

/* yaml_write.c: a map of maps, lists and scalars, as a person would lay it out; and
 * any such value on one line. */
EVOKE_CHECKED evoke_status yaml_write_line(text_buffer *text, const node *at, evoke_error *error);
EVOKE_CHECKED evoke_status yaml_write(text_buffer *text, const node *root, evoke_error *error);

/* json.c. If `packed`, the lists within a field's own list become arrays, to save memory. */
EVOKE_CHECKED evoke_status json_read(memory_pool *pool, file_content file, bool packed, node **root,
                                     evoke_error *error);
EVOKE_CHECKED evoke_status json_write(text_buffer *text, const node *root, bool indented,
                                      evoke_error *error);

/* value.c. Reads JSON, YAML, or the caller's value that stands for either (evoke/pipeline.h).
 * Unless `packed`, that value's arrays become lists. In YAML's tree they stay the caller's memory.
 */
EVOKE_CHECKED evoke_status document_read(memory_pool *pool, file_content file, bool packed,
                                         node **root, evoke_error *error);

/* Puts the text of such a value in its place. A file stays as it is. */
EVOKE_CHECKED evoke_status document_spell(memory_pool *pool, file_content *file,
                                          evoke_error *error);

/* Makes lists of an array's first `levels` axes. Any other node stays as it is. */
EVOKE_CHECKED evoke_status node_unpack(memory_pool *pool, node *at, size_t levels,
                                       evoke_error *error);

/* It points into the tree. */
EVOKE_CHECKED evoke_status node_as_value(memory_pool *pool, const node *at, evoke_value *value,
                                         evoke_error *error);

/* mat.c. The root maps names to variables. A struct is a map; a cell or struct array is a list. */
bool mat_recognise(file_content file);
EVOKE_CHECKED evoke_status mat_read(memory_pool *pool, file_content file, node **root,
                                    evoke_error *error);

/* mat_write.c: adds the root's variables to a file's bytes, which may be empty so far. */
EVOKE_CHECKED evoke_status mat_write(text_buffer *bytes, const node *root, evoke_error *error);

/* Whether a text file is JSON, by its name or else its first characters. */
bool json_recognise(file_content file);

#endif
