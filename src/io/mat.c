/* MATLAB files into the tree, through matio. */
#include "io/document.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { HEADER_BYTES = 128, TAG_BYTES = 8 };
static const double MOST_VALUES = 0x1p28;

bool mat_recognise(file_content file)
{
    return text_ends_with(file.name, ".mat") || strncmp(file.bytes, "MATLAB ", 7) == 0;
}

static void stay_silent(int level, const char *message)
{
    (void)level;
    (void)message;
}

/* matio's own logger would print, or abort. Every result is checked instead. The cast is there
 * because its versions disagree on whether the message is const. */
static void silence_matio(void)
{
    Mat_LogInitFunc("evoke", (void *)stay_silent);
}

static bool inflates(const char *bytes, size_t size)
{
    unsigned char sink[1 << 14];
    z_stream stream = {.next_in = (unsigned char *)bytes, .avail_in = (unsigned)size};
    int state = inflateInit(&stream);
    while (state == Z_OK && (double)stream.total_out < 8 * MOST_VALUES) {
        stream.next_out = sink;
        stream.avail_out = sizeof sink;
        state = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return state == Z_STREAM_END;
}

static size_t word_at(const char *bytes, bool swapped)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return swapped ? __builtin_bswap32(word) : word;
}

/* An array opens with its flags and its sizes. Unless it is sparse, a value takes a byte or more.
 */
static bool has_room_for_values(const char *array, size_t size, bool swapped)
{
    enum { SIZES_TAG = 16, SIZES = SIZES_TAG + TAG_BYTES };
    if (size < SIZES)
        return size == 0;
    const size_t class = word_at(array + TAG_BYTES, swapped) & 0xFF,
                 end = SIZES + word_at(array + SIZES_TAG + 4, swapped);
    if (class == MAT_C_SPARSE || class == MAT_C_OPAQUE)
        return true;
    double count = 1;
    for (size_t place = SIZES; end <= size && place + 4 <= end; place += 4)
        count *= (double)word_at(array + place, swapped);
    return end <= size && count <= (double)size;
}

/* Whether the elements fill their container. Those inside an array are padded to eight bytes. */
static bool elements_fit(const char *bytes, size_t size, bool swapped, size_t depth)
{
    size_t place = 0;
    while (place + TAG_BYTES <= size) {
        const size_t type = word_at(bytes + place, swapped);
        const bool within_tag = type >> 16;
        const size_t length = within_tag ? 0 : word_at(bytes + place + 4, swapped);
        const char *content = bytes + place + TAG_BYTES;
        place += TAG_BYTES + length;
        if (place > size || type >> 16 > 4 || depth > MOST_DEPTH ||
            (type == MAT_T_COMPRESSED && !inflates(content, length)) ||
            (type == MAT_T_MATRIX && !(has_room_for_values(content, length, swapped) &&
                                       elements_fit(content, length, swapped, depth + 1))))
            return false;
        if (depth > 0)
            place += -length % TAG_BYTES;
    }
    return place >= size;
}

static bool is_hdf5(file_content file)
{
    return file.size >= HEADER_BYTES &&
           (file.bytes[HEADER_BYTES - 3] == 2 || file.bytes[HEADER_BYTES - 4] == 2);
}

/* matio reads a cut or damaged version 6 or 7 file without complaint, and takes as much memory as
 * its sizes ask for, so walk its elements first. Version 7.3 is HDF5, which checks itself. */
static bool is_whole(file_content file)
{
    if (file.size < HEADER_BYTES)
        return false;
    const bool swapped = (file.bytes[HEADER_BYTES - 2] == 'M') == (G_BYTE_ORDER == G_LITTLE_ENDIAN);
    return is_hdf5(file) ||
           elements_fit(file.bytes + HEADER_BYTES, file.size - HEADER_BYTES, swapped, 0);
}

static double value_at(const void *data, enum matio_types type, size_t i)
{
    switch (type) {
    case MAT_T_DOUBLE:
        return ((const double *)data)[i];
    case MAT_T_SINGLE:
        return ((const float *)data)[i];
    case MAT_T_INT8:
        return ((const int8_t *)data)[i];
    case MAT_T_INT16:
        return ((const int16_t *)data)[i];
    case MAT_T_UINT16:
    case MAT_T_UTF16:
        return ((const uint16_t *)data)[i];
    case MAT_T_INT32:
        return ((const int32_t *)data)[i];
    case MAT_T_UINT32:
    case MAT_T_UTF32:
        return ((const uint32_t *)data)[i];
    case MAT_T_INT64:
        return (double)((const int64_t *)data)[i];
    case MAT_T_UINT64:
        return (double)((const uint64_t *)data)[i];
    default:
        return ((const uint8_t *)data)[i];
    }
}

typedef struct {
    memory_pool *pool;
    double values; /* so far */
} importer;

/* The functions below give null for a damaged variable. */
static node *import(importer *in, matvar_t *variable, size_t depth);

static node *import_text(importer *in, const matvar_t *variable, size_t count)
{
    const size_t width = Mat_SizeOf(variable->data_type);
    text_buffer text = {.pool = in->pool};
    if (count && (!variable->data || count * width > variable->nbytes))
        return NULL;
    if (count && width <= 1)
        text_add_bytes(&text, variable->data, variable->nbytes);
    for (size_t i = 0; width > 1 && i < count; i++) {
        char letter[8];
        text_add_bytes(
            &text, letter,
            (size_t)g_unichar_to_utf8(
                (gunichar)fmax(0, fmin(value_at(variable->data, variable->data_type, i), 0xFFFF)),
                letter));
    }
    /* A name that is not Unicode is dropped, and the state goes by its number. */
    return node_of_text(in->pool,
                        g_utf8_validate(text_string(&text), -1, NULL) ? text_string(&text) : "");
}

static bool fill_sparse(const matvar_t *variable, const number_array *array)
{
    const mat_sparse_t *sparse = variable->data;
    if (array->rank != 2 || !sparse->jc || sparse->njc != array->sizes[1] + 1)
        return false;
    for (size_t column = 0; column < array->sizes[1]; column++)
        for (size_t i = sparse->jc[column]; i < sparse->jc[column + 1]; i++) {
            if (i >= sparse->nir || i >= sparse->ndata || !sparse->ir || !sparse->data ||
                sparse->ir[i] >= array->sizes[0])
                return false;
            array->values[column * array->sizes[0] + sparse->ir[i]] =
                variable->isLogical ? 1 : value_at(sparse->data, variable->data_type, i);
        }
    return true;
}

static node *import_numbers(importer *in, const matvar_t *variable, size_t count)
{
    node *made = node_of_array(in->pool, (size_t)variable->rank, variable->dims);
    if (!made || count == 0)
        return made;
    if (!variable->data)
        return NULL;
    if (variable->class_type == MAT_C_SPARSE)
        return fill_sparse(variable, &made->array) ? made : NULL;
    if (count * Mat_SizeOf(variable->data_type) > variable->nbytes ||
        !Mat_SizeOf(variable->data_type))
        return NULL;
    for (size_t i = 0; i < count; i++)
        made->array.values[i] = value_at(variable->data, variable->data_type, i);
    return made;
}

static node *import_struct(importer *in, matvar_t *variable, size_t index, size_t depth)
{
    node *map = node_new(in->pool, NODE_MAP);
    char *const *names = Mat_VarGetStructFieldnames(variable);
    for (size_t field = 0; field < Mat_VarGetNumberOfFields(variable); field++) {
        if (!names || !names[field] || !variable->data)
            return NULL;
        node *child = node_append(
            in->pool, map,
            import(in, Mat_VarGetStructFieldByIndex(variable, field, index), depth + 1));
        if (!child)
            return NULL;
        child->key = pool_format(in->pool, "%s", names[field]);
    }
    return map;
}

static node *import(importer *in, matvar_t *variable, size_t depth)
{
    if (!variable || depth > MOST_DEPTH || variable->rank > MOST_DIMENSIONS)
        return NULL;
    const enum matio_classes class = variable->class_type;
    /* Functions, objects and complex numbers are of no use to a model. */
    if (!variable->dims || variable->rank < 1 || variable->isComplex || class == MAT_C_EMPTY ||
        class == MAT_C_OBJECT || class > MAT_C_UINT64)
        return node_new(in->pool, NODE_NULL);
    double size = 1;
    for (int axis = 0; axis < variable->rank; axis++)
        size *= (double)variable->dims[axis];
    in->values += size * (class == MAT_C_CELL || class == MAT_C_STRUCT ? 32 : 1);
    if (!(in->values <= MOST_VALUES))
        return NULL;
    const size_t count = (size_t)size;
    if (class == MAT_C_CHAR)
        return import_text(in, variable, count);
    if (class != MAT_C_CELL && class != MAT_C_STRUCT)
        return import_numbers(in, variable, count);
    if (class == MAT_C_STRUCT && count == 1 &&
        Mat_VarGetStructFieldByName(variable, "function_handle", 0) &&
        Mat_VarGetStructFieldByName(variable, "matlabroot", 0))
        return node_new(in->pool, NODE_NULL); /* see relabel_handles */
    if (class == MAT_C_STRUCT && count == 1)
        return import_struct(in, variable, 0, depth);
    node *list = node_new(in->pool, NODE_LIST);
    if (!list || (count && !variable->data))
        return NULL;
    list->rows = variable->dims[0];
    for (size_t i = 0; i < count; i++)
        if (!node_append(in->pool, list,
                         class == MAT_C_CELL
                             ? import(in, Mat_VarGetCell(variable, (int)i), depth + 1)
                             : import_struct(in, variable, i, depth)))
            return NULL;
    return list;
}

static node *import_file(importer *in, const char *path)
{
    silence_matio();
    mat_t *file = Mat_Open(path, MAT_ACC_RDONLY);
    if (!file)
        return NULL;
    node *root = node_new(in->pool, NODE_MAP);
    for (matvar_t *variable; root && (variable = Mat_VarReadNext(file)); Mat_VarFree(variable))
        if (variable->name && !node_put(in->pool, root, pool_format(in->pool, "%s", variable->name),
                                        import(in, variable, 0)))
            root = NULL;
    Mat_Close(file);
    return root;
}

static void remove_draft(void *path)
{
    unlink(path);
}

/* An empty file, for matio, that lasts as long as the pool. */
static evoke_status make_draft(memory_pool *pool, const char **path, evoke_error *error)
{
    char *draft = (char *)pool_format(pool, "%s/evoke-XXXXXX", g_get_tmp_dir());
    TRY(pool_check(pool, error));
    const int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return FAIL(error, "cannot write %s: %s", draft, strerror(errno));
    close(descriptor);
    *path = draft;
    return pool_adopt(pool, draft, remove_draft, error);
}

/* Version 7.3 stores a function handle as a struct with another class name, at which matio gives
 * up on the whole file. So it is given a copy in which they are called structs. An attribute's
 * value follows its name, type and shape, in a header that has no checksum. */
static evoke_status relabel_handles(memory_pool *scratch, file_content file, const char **path,
                                    evoke_error *error)
{
    enum { VALUE_OFFSET = 32 };
    static const char attribute[] = "MATLAB_class", handle[] = "function_handle",
                      relabelled[sizeof handle] = "struct";
    const char *end = file.bytes + file.size - VALUE_OFFSET - sizeof handle + sizeof attribute;
    char *copy = NULL;
    for (const char *found = file.bytes;
         (found = memmem(found, (size_t)(end - found), attribute, sizeof attribute)); found++) {
        if (memcmp(found + VALUE_OFFSET, handle, sizeof handle) != 0)
            continue;
        if (!copy)
            copy = (char *)pool_copy(scratch, file.bytes, file.size);
        TRY(pool_check(scratch, error));
        memcpy(copy + (found - file.bytes) + VALUE_OFFSET, relabelled, sizeof relabelled);
    }
    if (!copy)
        return EVOKE_OK;
    TRY(make_draft(scratch, path, error));
    return file_append(*path, copy, file.size)
               ? EVOKE_OK
               : FAIL(error, "cannot write %s: %s", *path, strerror(errno));
}

evoke_status mat_read(memory_pool *pool, file_content file, node **root, evoke_error *error)
{
    if (strncmp(file.bytes, "MATLAB ", 7) != 0)
        return REFUSE(error, "%s is not a MATLAB file; save it with save('-v7', ...)", file.name);
    if (!file_exists(file.name))
        return REFUSE(error, "a .mat file cannot come through a pipe; give its name");
    importer in = {.pool = pool};
    memory_pool scratch = {0};
    const char *path = file.name;
    const evoke_status status =
        is_hdf5(file) ? relabel_handles(&scratch, file, &path, error) : EVOKE_OK;
    *root = NULL;
    if (status == EVOKE_OK && is_whole(file)) {
#pragma omp critical(evoke_matio)
        *root = import_file(&in, path);
    }
    TRY(pool_finish(&scratch, status, error));
    TRY(pool_check(pool, error));
    if (in.values > MOST_VALUES)
        return REFUSE(error, "%s holds more than the limit of %.0f values; save the model alone",
                      file.name, MOST_VALUES);
    if (node_count(*root) == 0)
        return REFUSE(error, "%s is cut short or damaged; copy it again, or save it with -v7",
                      file.name);
    (*root)->file = file.name;
    return EVOKE_OK;
}
