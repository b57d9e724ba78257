/* What evoke writes, as matio reads it. */
#include "harness.h"
#include "io/document.h"

#include <glib.h>
#include <math.h>
#include <matio.h>
#include <unistd.h>

/* So many rows are compressed, apart from their long arrays. */
TEST_EACH(a_table_comes_back_whether_or_not_it_is_compressed, 2)
{
    const size_t rows = index ? 250000 : 3;
    memory_pool pool = {0};
    node *root = node_new(&pool, NODE_MAP),
         *table = node_put(&pool, root, "table", node_new(&pool, NODE_MAP));
    const node *numbers = node_put(&pool, table, "first", node_of_array(&pool, 1, &rows));
    node *names = node_put(&pool, table, "names", node_new(&pool, NODE_LIST)),
         *name = node_of_text(&pool, "Ångström's");
    node_put(&pool, table, "last", node_of_array(&pool, 1, &rows))->array = numbers->array;
    node_put(&pool, root, "after", node_of_number(&pool, 0.1));
    for (size_t row = 0; row < rows; row++) {
        numbers->array.values[row] = sin((double)row);
        node_append(&pool, names, name);
    }
    text_buffer bytes = {.pool = &pool};
    ASSERT_OK(mat_write(&bytes, root, error));
    ck_assert(bytes.length < 1000 + 18 * rows);

    char *path = NULL;
    const int descriptor = g_file_open_tmp(NULL, &path, NULL);
    ck_assert(write(descriptor, bytes.bytes, bytes.length) == (ssize_t)bytes.length);
    close(descriptor);
    mat_t *file = Mat_Open(path, MAT_ACC_RDONLY);
    matvar_t *read = Mat_VarReadNext(file), *after = Mat_VarReadNext(file);
    Mat_Close(file);
    unlink(path);
    g_free(path);
    ck_assert(*(const double *)after->data == 0.1);
    for (size_t field = 0; field <= 2; field += 2)
        ck_assert(harness_distance(Mat_VarGetStructFieldByIndex(read, field, 0)->data,
                                   numbers->array.values, rows) == 0);
    const matvar_t *cell =
        Mat_VarGetCell(Mat_VarGetStructFieldByName(read, "names", 0), (int)rows - 1);
    ck_assert_uint_eq(cell->dims[1], 10);
    ck_assert_mem_eq(cell->data, name->text, strlen(name->text));
    Mat_VarFree(read);
    Mat_VarFree(after);
    pool_free(&pool);
}
