/* `evoke export --to mat`: each run's signals, and the result's tables, for MATLAB. */
#include "base/numbers.h"
#include "export/export.h"

#include <string.h>

/* A field of [sample or scan][region], beside the clean signals. */
static evoke_status add_noisy(memory_pool *pool, const stored_result *stored, const stored_run *run,
                              bool scanner, node *root, evoke_error *error)
{
    const node *array = NULL;
    for (size_t region = 0; region < stored->regions.count; region++) {
        evoke_trace trace;
        TRY(stored_noisy(pool, stored, run, scanner, region, &trace, error));
        if (region == 0)
            array =
                node_put(pool, root, scanner ? "scanner" : "electrode",
                         node_of_array(pool, 2, (size_t[]){trace.samples, stored->regions.count}));
        if (array)
            numbers_copy(array->array.values + region * trace.samples, trace.values, trace.samples);
    }
    if (scanner)
        node_put(pool, root, "tr", node_of_number(pool, stored->scan.tr));
    return EVOKE_OK;
}

/* Fields of their own, so that the columns of `bold` stay those of `lfp`. */
static evoke_status add_circuit(memory_pool *pool, const stored_result *stored,
                                const stored_run *run, node *root, evoke_error *error)
{
    if (stored->balloons.count == 0)
        return EVOKE_OK;
    node *names = node_put(pool, root, "circuit_regions", node_new(pool, NODE_LIST));
    const node *array =
        node_put(pool, root, "circuit_bold",
                 node_of_array(pool, 2, (size_t[]){run->samples, stored->balloons.count}));
    for (size_t i = 0; array && i < stored->balloons.count; i++) {
        evoke_trace trace;
        TRY(stored_balloon(pool, stored, run, i, &trace, error));
        numbers_copy(array->array.values + i * run->samples, trace.values, run->samples);
        node_append(pool, names, node_of_text(pool, stored->balloons.items[i]));
    }
    return EVOKE_OK;
}

static void add_readouts(memory_pool *pool, const stored_run *run, node *epochs)
{
    for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++) {
        const node *array = node_put(pool, epochs, evoke_readout_name(kind),
                                     node_of_array(pool, 1, &run->epoch_count));
        for (size_t i = 0; array && i < run->epoch_count; i++)
            array->array.values[i] = run->epochs[i].readouts[kind];
    }
}

typedef struct {
    const exporter *job;
    text_buffer bytes; /* serves each file in turn, since fresh memory is slow */
} mat_export;

static evoke_status save(mat_export *out, const char *name, evoke_error *error)
{
    TRY(folder_add(out->job->folder, name, &out->bytes, error));
    out->bytes.length = 0;
    return EVOKE_OK;
}

static evoke_status export_run(memory_pool *pool, const stored_result *stored,
                               const stored_run *run, void *context, evoke_error *error)
{
    static const char *const signals[] = {"lfp", "rms", "bold"}, *const fields[] = {
                                                                     "trial",     "epoch",
                                                                     "onset",     "duration",
                                                                     "precision", "rms"};
    const char *const names[][2] = {
        {"group", run->group}, {"agent", run->agent}, {"run", run->run}};
    node *root = node_new(pool, NODE_MAP),
         *regions = node_put(pool, root, "regions", node_new(pool, NODE_LIST));
    node *time = node_put(pool, root, "time", node_of_array(pool, 1, &run->samples)),
         *epochs = node_put(pool, root, "epochs", node_new(pool, NODE_MAP));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        node_put(pool, root, names[i][0], node_of_text(pool, names[i][1]));
    for (size_t region = 0; region < stored->regions.count; region++)
        node_append(pool, regions,
                    node_of_text(pool, region ? stored->regions.items[region] + 1 : "all"));
    for (size_t i = 0; time && i < run->samples; i++)
        time->array.values[i] = (double)i * stored->step_seconds;
    for (size_t kind = 0; stored->regions.count && kind < (stored->has_bold ? 3 : 2); kind++) {
        const node *array =
            node_put(pool, root, signals[kind],
                     node_of_array(pool, 2, (size_t[]){run->samples, stored->regions.count}));
        for (size_t region = 0; array && region < stored->regions.count; region++) {
            evoke_trace trace;
            TRY(stored_trace(pool, stored, run, signals[kind], region, &trace, error));
            numbers_copy(array->array.values + region * run->samples, trace.values, run->samples);
        }
    }
    for (size_t field = 0; field < COUNT_OF(fields); field++) {
        const node *array =
            node_put(pool, epochs, fields[field], node_of_array(pool, 1, &run->epoch_count));
        for (size_t i = 0; array && i < run->epoch_count; i++) {
            const evoke_epoch *epoch = &run->epochs[i];
            array->array.values[i] = (double[]){
                (double)epoch->trial + 1, (double)epoch->epoch + 1, epoch->onset,
                epoch->duration,          epoch->precision,         epoch->amplitudes[0]}[field];
        }
    }
    add_readouts(pool, run, epochs);
    TRY(add_circuit(pool, stored, run, root, error));
    mat_export *out = context;
    if (out->job->electrode)
        TRY(add_noisy(pool, stored, run, false, root, error));
    if (out->job->scanner)
        TRY(add_noisy(pool, stored, run, true, root, error));
    const char *name = pool_format(pool, "%s.mat", stored_run_label(pool, stored, run));
    TRY(pool_check(pool, error));
    TRY(mat_write(&out->bytes, root, error));
    return save(out, name, error);
}

/* A field's name starts with a letter, and holds only letters, digits and '_'. */
static const char *field_name(memory_pool *pool, const node *fields, const char *column)
{
    char *name = (char *)pool_format(pool, "%s", text_slug(pool, column));
    for (char *letter = name; *letter; letter++)
        if (*letter == '-')
            *letter = '_';
    return *name < 'A' || node_get(fields, name)
               ? pool_format(pool, "column_%zu_%s", node_count(fields) + 1, name)
               : name;
}

/* Its numbers are still to be read. */
static node *number_column(memory_pool *pool, const data_table *table, int column)
{
    const bool is_name = column == table_find(table, "group") ||
                         column == table_find(table, "group_a") ||
                         column == table_find(table, "group_b");
    return is_name ? node_new(pool, NODE_LIST) : node_of_array(pool, 1, &table->rows);
}

static void spell_column(memory_pool *pool, const data_table *table, int column, node *values)
{
    node *last = NULL; /* one node serves a run of rows, such as a group's */
    values->kind = NODE_LIST;
    values->rows = table->rows;
    for (size_t row = 0; row < table->rows; row++) {
        const char *cell = table_text(table, row, column);
        last = node_append(pool, values,
                           last && strcmp(last->text, cell) == 0
                               ? last
                               : node_of_text(pool, pool_copy(pool, cell, strlen(cell))));
    }
}

/* A struct of columns, which struct2table turns into a table. It needs nothing of `scratch`. */
static evoke_status read_struct(memory_pool *pool, memory_pool *scratch, const char *path,
                                node *fields, evoke_error *error)
{
    data_table table;
    TRY(table_read(scratch, path, "group measure model", &table, error));
    for (int column = 0; column < (int)table.columns; column++)
        node_put(pool, fields, field_name(pool, fields, table.header[column]),
                 number_column(pool, &table, column));
    TRY(pool_check(pool, error));
    evoke_error no_number;
    for (size_t row = 0; row < table.rows; row++)
        for (int column = 0; column < (int)table.columns; column++) {
            node *values = node_at(fields, (size_t)column);
            if (values->kind == NODE_ARRAY &&
                table_number_or_gap(&table, row, column, values->array.values + row, &no_number) !=
                    EVOKE_OK)
                values->kind = NODE_LIST;
        }
    for (int column = 0; column < (int)table.columns; column++)
        if (node_at(fields, (size_t)column)->kind == NODE_LIST)
            spell_column(pool, &table, column, node_at(fields, (size_t)column));
    return pool_check(pool, error);
}

static evoke_status add_table(memory_pool *pool, const char *name, const char *path,
                              text_buffer *bytes, evoke_error *error)
{
    memory_pool scratch = {0};
    node *root = node_new(pool, NODE_MAP),
         *fields = node_put(pool, root, name, node_new(pool, NODE_MAP));
    TRY(pool_finish(&scratch, read_struct(pool, &scratch, path, fields, error), error));
    return mat_write(bytes, root, error);
}

evoke_status export_mat(const exporter *job, evoke_error *error)
{
    static const char *const tables[] = {
        "agents",    "episodes",         "comparison", "clusters",
        "contrasts", "courses",          "lfp",        "bold",
        "sweep",     "sweep_comparison", "fits",       "parameters",
        "ranking",   "correlations",     "power",      "needed"};
    memory_pool *pool = job->folder->pool;
    mat_export out = {job, {.pool = pool}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *path = pool_format(pool, "%s/%s.tsv", job->stored->folder, tables[i]);
        memory_pool own = {0};
        if (!file_exists(path))
            continue;
        TRY(file_protect(pool, path, error));
        TRY(pool_finish(&own, add_table(&own, tables[i], path, &out.bytes, error), error));
    }
    /* No table holds a model's arrays, such as its learning_rates; this text does. */
    const char *methods = pool_format(pool, "%s/methods.md", job->stored->folder);
    node *root = node_new(pool, NODE_MAP);
    file_content text;
    if (file_exists(methods)) {
        TRY(file_read(pool, methods, &text, error));
        node_put(pool, root, "methods",
                 node_of_text(pool, pool_copy(pool, (const char *)text.bytes, text.size)));
    }
    TRY(mat_write(&out.bytes, root, error));
    TRY(save(&out, "tables.mat", error));
    if (job->stored->runs.count == 0)
        return EVOKE_OK;
    TRY(stored_write_participants(job->stored, job->folder, error));
    return stored_each_run(job->stored, export_run, &out, error);
}
