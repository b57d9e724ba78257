/* The tree as a MATLAB file of version 5 (MathWorks, "MAT-File Format", chapter 1).
 *
 * matio reads these, but is not used to write them: it writes only to a named file, seeks back for
 * every cell or field, and compresses all of a variable or none. That took ten times as long. */
#include "base/numbers.h"
#include "io/document.h"

#include <glib.h>
#include <matio.h>
#include <string.h>
#include <zlib.h>

enum { TAG_BYTES = 8, LONGEST_NAME = 63, LONG_ARRAY = 1 << 12 };

typedef struct {
    size_t start, end;
} span;

/* One variable, before it is compressed. */
typedef struct {
    text_buffer *bytes;
    LIST(span) long_arrays; /* signals barely shrink, and trying takes far longer than all else */
    size_t long_bytes;
} writer;

static void add_word(text_buffer *bytes, size_t value)
{
    text_add_bytes(bytes, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void add_zeros(text_buffer *bytes, size_t count)
{
    static const char zeros[LONGEST_NAME + 1];
    text_add_bytes(bytes, zeros, count);
}

/* An element of up to four bytes lies within its tag; but not text, which matio never packs. */
static void add_element(text_buffer *bytes, enum matio_types type, const void *content, size_t size)
{
    const bool small = size > 0 && size <= 4 && type != MAT_T_UTF8;
    add_word(bytes, small ? size << 16 | type : type);
    if (!small)
        add_word(bytes, size);
    if (size)
        text_add_bytes(bytes, content, size);
    add_zeros(bytes, small ? 4 - size : -size % TAG_BYTES);
}

/* For an element whose size is not yet known. It gives the place where its content starts. */
static size_t open_element(text_buffer *bytes, enum matio_types type)
{
    add_element(bytes, type, NULL, 0);
    return bytes->length;
}

static void close_element(text_buffer *bytes, size_t start)
{
    const uint32_t size = (uint32_t)(bytes->length - start);
    if (!bytes->pool->exhausted)
        memcpy(bytes->bytes + start - sizeof size, &size, sizeof size);
}

static void add_heading(text_buffer *bytes, const char *name, enum matio_classes class, size_t rank,
                        const size_t *sizes)
{
    int32_t words[MOST_DIMENSIONS + 2];
    for (size_t axis = 0; axis < rank; axis++)
        words[axis] = (int32_t)sizes[axis];
    add_element(bytes, MAT_T_UINT32, (uint32_t[]){class, 0}, 2 * sizeof(uint32_t));
    add_element(bytes, MAT_T_INT32, words, rank * sizeof *words);
    add_element(bytes, MAT_T_INT8, name, strlen(name));
}

static evoke_status add_array(writer *out, const char *name, const number_array *array,
                              evoke_error *error)
{
    size_t sizes[MOST_DIMENSIONS + 2], rank = array->rank < 2 ? 2 : array->rank;
    for (size_t axis = 0; axis < rank; axis++)
        sizes[axis] = array_size(array, axis);
    while (rank > 2 && sizes[rank - 1] == 1)
        rank--;
    add_heading(out->bytes, name, MAT_C_DOUBLE, rank, sizes);
    const size_t start = out->bytes->length;
    add_element(out->bytes, MAT_T_DOUBLE, array->values, array->count * sizeof(double));
    if (array->count < LONG_ARRAY)
        return EVOKE_OK;
    out->long_bytes += out->bytes->length - start;
    APPEND(out->long_arrays, out->bytes->pool, (span){start, out->bytes->length});
    return EVOKE_OK;
}

static void add_scalar(text_buffer *bytes, const char *name, const node *at)
{
    double number = 0;
    const bool empty = !at || at->kind == NODE_NULL;
    if (empty || (!at->is_text && text_to_number(at->text, &number))) {
        add_heading(bytes, name, MAT_C_DOUBLE, 2, (size_t[]){!empty, !empty});
        add_element(bytes, MAT_T_DOUBLE, &number, empty ? 0 : sizeof number);
    } else {
        add_heading(bytes, name, MAT_C_CHAR, 2, (size_t[]){1, (size_t)g_utf8_strlen(at->text, -1)});
        add_element(bytes, MAT_T_UTF8, at->text, strlen(at->text));
    }
}

static evoke_status add_value(writer *out, const char *name, const node *at, evoke_error *error);

/* Maps with the keys of the first. */
static evoke_status add_structs(writer *out, const char *name, const node *const *maps,
                                const size_t sizes[2], evoke_error *error)
{
    const size_t fields = node_count(maps[0]);
    add_heading(out->bytes, name, MAT_C_STRUCT, 2, sizes);
    size_t width = 1; /* of each name, with its zero */
    for (size_t i = 0; i < fields; i++)
        width = larger(width, strnlen(node_at(maps[0], i)->key, LONGEST_NAME) + 1);
    while (fields * width % TAG_BYTES)
        width++;
    add_element(out->bytes, MAT_T_INT32, &(int32_t){(int32_t)width}, sizeof(int32_t));
    const size_t names = open_element(out->bytes, MAT_T_INT8);
    for (size_t i = 0; i < fields; i++) {
        const char *key = node_at(maps[0], i)->key;
        text_add_bytes(out->bytes, key, strnlen(key, LONGEST_NAME));
        add_zeros(out->bytes, width - strnlen(key, LONGEST_NAME));
    }
    close_element(out->bytes, names);
    for (size_t i = 0; i < sizes[0] * sizes[1] * fields; i++)
        TRY(add_value(out, "", node_get(maps[i / fields], node_at(maps[0], i % fields)->key),
                      error));
    return EVOKE_OK;
}

static evoke_status reserve(text_buffer *bytes, size_t more, evoke_error *error)
{
    char *room =
        pool_grow(bytes->pool, bytes->bytes, &bytes->capacity, bytes->length + more + 1, 1);
    if (!room)
        return OUT_OF_MEMORY(error);
    bytes->bytes = room;
    return EVOKE_OK;
}

/* What lies from `start` on comes so many times in all. */
static evoke_status repeat_from(text_buffer *bytes, size_t start, size_t times, evoke_error *error)
{
    const size_t end = start + times * (bytes->length - start);
    TRY(reserve(bytes, end - bytes->length, error));
    while (bytes->length < end)
        text_add_bytes(bytes, bytes->bytes + start,
                       smaller(bytes->length - start, end - bytes->length));
    return EVOKE_OK;
}

static evoke_status add_list(writer *out, const char *name, const node *list, evoke_error *error)
{
    const size_t rows = list->rows ? list->rows : 1, sizes[] = {rows, node_count(list) / rows};
    if (node_count(list) && node_at(list, 0)->kind == NODE_MAP)
        return add_structs(out, name, (const node *const *)list->children.items, sizes, error);
    add_heading(out->bytes, name, MAT_C_CELL, 2, sizes);
    for (size_t i = 0, run = 0; i < sizes[0] * sizes[1]; i += run) {
        const size_t start = out->bytes->length;
        const node *item = node_at(list, i);
        TRY(add_value(out, "", item, error));
        for (run = 1; i + run < sizes[0] * sizes[1] && node_at(list, i + run) == item;)
            run++;
        TRY(repeat_from(out->bytes, start, run, error));
    }
    return EVOKE_OK;
}

static evoke_status add_value(writer *out, const char *name, const node *at, evoke_error *error)
{
    const size_t start = open_element(out->bytes, MAT_T_MATRIX);
    if (!at || at->kind == NODE_NULL || at->kind == NODE_SCALAR)
        add_scalar(out->bytes, name, at);
    else if (at->kind == NODE_ARRAY)
        TRY(add_array(out, name, &at->array, error));
    else if (at->kind == NODE_MAP)
        TRY(add_structs(out, name, &at, (size_t[]){1, 1}, error));
    else
        TRY(add_list(out, name, at, error));
    close_element(out->bytes, start);
    return EVOKE_OK;
}

/* Compresses the input as far as `end`, at a level that then changes to `next`. */
static bool deflate_until(z_stream *stream, const char *end, int next)
{
    stream->avail_in = (unsigned)((const Bytef *)end - stream->next_in);
    const int state = deflate(stream, Z_BLOCK);
    return (state == Z_OK || state == Z_BUF_ERROR) && stream->avail_in == 0 &&
           deflateParams(stream, next, Z_DEFAULT_STRATEGY) == Z_OK;
}

/* Replaces the variable that starts at `start`. */
static evoke_status compress_variable(const writer *out, size_t start, evoke_error *error)
{
    text_buffer *bytes = out->bytes;
    memory_pool scratch = {0};
    const size_t room = compressBound(bytes->length - start) + 64 * out->long_arrays.count;
    Bytef *packed;
    ALLOCATE(packed, &scratch, room);
    z_stream stream = {
        .next_in = (Bytef *)bytes->bytes + start, .next_out = packed, .avail_out = (unsigned)room};
    bool done = deflateInit(&stream, Z_BEST_SPEED) == Z_OK;
    for (size_t i = 0; done && i < out->long_arrays.count; i++)
        done = deflate_until(&stream, bytes->bytes + out->long_arrays.items[i].start,
                             Z_NO_COMPRESSION) &&
               deflate_until(&stream, bytes->bytes + out->long_arrays.items[i].end, Z_BEST_SPEED);
    done = done && deflate_until(&stream, bytes->bytes + bytes->length, Z_BEST_SPEED) &&
           deflate(&stream, Z_FINISH) == Z_STREAM_END;
    deflateEnd(&stream);
    bytes->length = start;
    const size_t content = open_element(bytes, MAT_T_COMPRESSED);
    text_add_bytes(bytes, packed, stream.total_out);
    close_element(bytes, content);
    return pool_finish(&scratch, done ? EVOKE_OK : OUT_OF_MEMORY(error), error);
}

/* Roughly. Room that is never touched costs nothing, and growing into it would copy everything. */
static size_t bytes_for(const node *at)
{
    size_t bytes = 80 + (at->kind == NODE_ARRAY ? at->array.count * sizeof(double) : 0);
    for (size_t i = 0; i < node_count(at); i++)
        bytes += bytes_for(node_at(at, i));
    return bytes;
}

evoke_status mat_write(text_buffer *bytes, const node *root, evoke_error *error)
{
    enum { WORTH_SHRINKING = 1 << 24 }; /* a table's names take 64 bytes or more in each row */
    if (!root)
        return OUT_OF_MEMORY(error);
    TRY(reserve(bytes, bytes_for(root), error));
    if (bytes->length == 0) {
        text_add(bytes, "%-116s", "MATLAB 5.0 MAT-file, written by evoke");
        add_zeros(bytes, TAG_BYTES);
        text_add_bytes(bytes, (uint16_t[]){MAT_FT_MAT5, 'M' << 8 | 'I'}, 2 * sizeof(uint16_t));
    }
    for (size_t i = 0; i < node_count(root); i++) {
        const node *variable = node_at(root, i);
        const size_t start = bytes->length;
        writer out = {.bytes = bytes};
        TRY(add_value(&out, variable->key, variable, error));
        TRY(pool_check(bytes->pool, error));
        if (bytes->length - start > INT32_MAX)
            return REFUSE(
                error,
                "'%s' would take over 2 GB, which is the limit of a .mat file; use another format",
                variable->key);
        if (bytes->length - start - out.long_bytes > WORTH_SHRINKING)
            TRY(compress_variable(&out, start, error));
    }
    return pool_check(bytes->pool, error);
}
