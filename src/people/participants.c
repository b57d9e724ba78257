#include "people/participants.h"

#include "base/numbers.h"
#include "io/folder.h"
#include "io/model_file.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct listed_id {
    const char *bare, *exact;
    size_t row;
} listed_id;

evoke_status group_spell(name_list *known, const data_table *table, size_t row, const char **group,
                         evoke_error *error)
{
    const char *own = *group;
    for (size_t i = 0; i < known->count; i++) {
        *group = known->items[i];
        if (text_same_letters(own, *group))
            return EVOKE_OK;
        if (!text_same_name(own, *group))
            continue;
        /* A spreadsheet gives a typed word a capital. Other differences of case may be meant. */
        if (islower((unsigned char)own[1]) && strcmp(own + 1, *group + 1) == 0)
            return EVOKE_OK;
        return REFUSE_ROW(table, row, error,
                          "group '%s' stands beside '%s'; spell them alike if they are one group, "
                          "and rename one if not",
                          own, *group);
    }
    if (known->count == 16 * (size_t)MOST_GROUPS)
        return REFUSE_ROW(
            table, row, error,
            "there are over %d groups; name another column with --by or --columns group=none",
            MOST_GROUPS);
    *group = own;
    APPEND(*known, table->pool, own);
    return EVOKE_OK;
}

/* An id without the prefix that BIDS adds, or the zeros that a spreadsheet drops from a number. */
static const char *bare_id(const char *id)
{
    static const char *const prefixes[] = {"sub-", "subj_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(id, prefixes[i], strlen(prefixes[i])) == 0)
            id += strlen(prefixes[i]);
    while (id[0] == '0' && id[1] && !id[strspn(id, "0123456789")])
        id++;
    return id;
}

/* A column of whole numbers with a gap is saved by pandas as 7.0. */
static int compare_bare(const char *first, const char *second)
{
    const size_t lengths[] = {strlen(first) - 2 * (size_t)text_ends_with(first, ".0"),
                              strlen(second) - 2 * (size_t)text_ends_with(second, ".0")};
    const int order = strncasecmp(first, second, smaller(lengths[0], lengths[1]));
    return order ? order : (lengths[0] > lengths[1]) - (lengths[0] < lengths[1]);
}

bool ids_match(const char *a, const char *b)
{
    return compare_bare(bare_id(a), bare_id(b)) == 0;
}

static int compare_ids(const void *a, const void *b)
{
    const listed_id *first = a, *second = b;
    int order = compare_bare(first->bare, second->bare);
    order = order ? order : strcmp(first->exact, second->exact);
    return order ? order : (first->row > second->row) - (first->row < second->row);
}

static evoke_status index_ids(participants_table *listed, evoke_error *error)
{
    const data_table *table = &listed->table;
    listed_id *sorted;
    ALLOCATE(sorted, table->pool, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        const char *id = table_text(table, row, listed->id_column);
        sorted[row] = (listed_id){bare_id(id), id, row};
    }
    qsort(sorted, table->rows, sizeof *sorted, compare_ids);
    listed->sorted = sorted;
    listed->by_group = listed->group_column != NO_COLUMN &&
                       text_same_name(table->header[listed->id_column], "agent");
    for (size_t i = 1; i < table->rows; i++)
        for (size_t k = i;
             k-- > 0 && *sorted[i].exact && !strcmp(sorted[k].exact, sorted[i].exact);) {
            if (listed->groups[sorted[i].row] == listed->groups[sorted[k].row])
                return REFUSE_ROW(table, sorted[i].row, error,
                                  "'%s' is listed twice; it is also on line %zu; keep one row a "
                                  "person",
                                  sorted[i].exact, table->lines[sorted[k].row]);
            listed->by_group = true;
        }
    return EVOKE_OK;
}

/* 999 among scores of 0 to 40 is a code for "missing", but it is an ordinary reaction time. */
static evoke_status check_codes(const data_table *table, int column, const double *values,
                                evoke_error *error)
{
    size_t coded = SIZE_MAX;
    double least = 0, most = 0;
    for (size_t row = table->rows; row-- > 0;)
        if (fabs(values[row]) == 999 || fabs(values[row]) == 9999 || values[row] == -99)
            coded = row;
        else {
            least = fmin(least, values[row]);
            most = fmax(most, values[row]);
        }
    if (coded == SIZE_MAX || (values[coded] >= 2 * least && values[coded] <= 2 * most))
        return EVOKE_OK;
    return REFUSE_ROW(table, coded, error,
                      "%s is %g, which looks like a code for a missing value; if it is, add "
                      "--missing=%g, and if it is a score, --missing=none",
                      table->header[column], values[coded], values[coded]);
}

static evoke_status read_scores(participants_table *listed, const file_layout *layout,
                                evoke_error *error)
{
    const data_table *table = &listed->table;
    ALLOCATE(listed->scores, table->pool, table->columns);
    for (int column = 0; column < (int)table->columns; column++) {
        size_t filled = 0, numbers = 0;
        double *values;
        evoke_error unused;
        if (column == listed->id_column || column == listed->group_column ||
            !*table->header[column])
            continue;
        ALLOCATE(values, table->pool, table->rows);
        for (size_t row = 0; row < table->rows; row++) {
            filled += !table_is_missing(table, row, column);
            if (table_number(table, row, column, values + row, &unused) == EVOKE_OK)
                numbers++;
            else
                values[row] = NAN;
        }
        if (2 * numbers <= filled)
            continue;
        listed->scores[column] = values;
        if (!layout->missing_stated)
            TRY(check_codes(table, column, values, error));
    }
    return EVOKE_OK;
}

evoke_status participants_read(memory_pool *pool, const char *path, const file_layout *layout,
                               const char *by, const char *expected, uint64_t *identity,
                               participants_table *listed, evoke_error *error)
{
    data_table *table = &listed->table;
    file_content file;
    name_list known = {0};
    *listed = (participants_table){0};
    TRY(file_read(pool, path, &file, error));
    *identity = folder_identify_file(*identity, file);
    TRY(file_decode(pool, &file, layout->participants_encoding, "--participants-encoding", error));
    TRY(table_parse(pool, file, pool_format(pool, ID_HEADINGS " %s", expected), table, error));
    if (table->rows == 0)
        return REFUSE(error, "%s has a header and no rows", table->name);
    layout_blank_missing(layout, table);
    listed->group_column = by ? table_find_named(table, by) : table_find(table, "group diagnosis");
    if (by && listed->group_column == NO_COLUMN)
        return REFUSE(error, "%s has no column '%s'; %s", table->name, by,
                      text_suggest(pool, by, table->header, table->columns));
    ALLOCATE(listed->groups, pool, table->rows);
    for (size_t row = 0; row < table->rows; row++)
        if (!table_is_missing(table, row, listed->group_column)) {
            listed->groups[row] = table_text(table, row, listed->group_column);
            TRY(group_spell(&known, table, row, &listed->groups[row], error));
        }
    listed->id_column = table_find(table, "participant_id " ID_HEADINGS);
    if (table->rows > 1 || listed->id_column != NO_COLUMN) {
        TRY(table_require(table, "participant_id " ID_HEADINGS, &listed->id_column, error));
        TRY(index_ids(listed, error));
    }
    return read_scores(listed, layout, error);
}

evoke_status participants_find(const participants_table *listed, const char *id, const char *group,
                               size_t *row, evoke_error *error)
{
    const data_table *table = &listed->table;
    const char *bare = bare_id(id), *colon = strchr(id, ':');
    size_t first = 0;
    *row = listed->id_column == NO_COLUMN ? 0 : NOT_LISTED;
    for (size_t end = listed->sorted ? table->rows : 0; first < end;) {
        const size_t middle = (first + end) / 2;
        if (compare_bare(listed->sorted[middle].bare, bare) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (int exactly = 1; exactly >= 0 && *row == NOT_LISTED; exactly--)
        for (const listed_id *own = listed->sorted + first;
             own < listed->sorted + table->rows && compare_bare(own->bare, bare) == 0; own++) {
            const char *theirs = listed->groups[own->row];
            if ((exactly && strcmp(own->exact, id) != 0) ||
                (listed->by_group && group && !text_same_name(group, theirs ? theirs : "")))
                continue;
            if (*row != NOT_LISTED)
                return REFUSE_ROW(table, own->row, error,
                                  "'%s' is listed twice; it is also on line %zu", id,
                                  table->lines[*row]);
            *row = own->row;
        }
    if (*row != NOT_LISTED || !listed->by_group || !colon)
        return EVOKE_OK;
    return participants_find(listed, colon + 1, pool_copy(table->pool, id, (size_t)(colon - id)),
                             row, error);
}

evoke_status participants_check_scores(const participants_table *listed, evoke_error *error)
{
    for (size_t column = 0; column < listed->table.columns; column++)
        if (listed->scores[column])
            TRY(table_numbers(&listed->table, (int)column, true, &(double *){NULL}, error));
    return EVOKE_OK;
}

evoke_status participants_number(const participants_table *listed, size_t row,
                                 const evoke_parameter *parameter, double *number,
                                 evoke_error *error)
{
    const data_table *table = &listed->table;
    int column = table_find_named(table, parameter->name);
    if (column == NO_COLUMN)
        TRY(table_require(table, parameter->name, &column, error));
    TRY(table_number(table, row, column, number, error));
    if (*number < parameter->lower || *number > parameter->upper)
        return REFUSE_ROW(table, row, error, "%s is %g; give %g to %g", parameter->name, *number,
                          parameter->lower, parameter->upper);
    return EVOKE_OK;
}

const char *participants_shrunk_towards(const participants_table *listed)
{
    const data_table *table = &listed->table;
    const int column = table->rows ? table_find_named(table, SHRUNK_TOWARDS) : NO_COLUMN;
    for (size_t row = 0; column != NO_COLUMN && row < table->rows; row++)
        if (!table_is_missing(table, row, column) &&
            !text_same_name(table_text(table, row, column), COMMON_MEAN))
            return table_text(table, row, column);
    return NULL;
}

bool participants_is_parameter(const participants_table *listed, int column)
{
    bool found = listed->player && column == table_find_named(&listed->table, "payscale");
    for (size_t k = 0; listed->player && k < listed->player->dimensions; k++)
        found |= column == table_find_named(&listed->table, listed->player->parameters[k].name);
    return found;
}

bool participants_is_setting(const participants_table *listed, int column)
{
    const char *name = listed->table.header[column];
    return !participants_is_parameter(listed, column) &&
           (model_has_key(listed->table.pool, name) || strncasecmp(name, "bold.", 5) == 0);
}

evoke_status participants_settings(const participants_table *listed, size_t row, node **settings,
                                   evoke_error *error)
{
    const data_table *table = &listed->table;
    memory_pool *pool = table->pool;
    *settings = node_new(pool, NODE_MAP);
    TRY(pool_check(pool, error));
    for (int column = 0; column < (int)table->columns; column++) {
        if (!participants_is_setting(listed, column))
            continue;
        const char *cell = table_text(table, row, column);
        if (table_is_missing(table, row, column))
            return REFUSE_ROW(
                table, row, error,
                "'%s' has no %s; fill in their value, or leave the column out to give "
                "everybody the model's",
                table_text(table, row, listed->id_column), table->header[column]);
        double number = 0;
        const bool numeric = !cell[strspn(cell, "0123456789+-.,eE\u2212")];
        if (numeric)
            TRY(table_number(table, row, column, &number, error));
        node *value = numeric ? node_of_number(pool, number) : node_of_text(pool, cell);
        if (value) {
            value->file = table->name;
            value->line = table->lines[row];
        }
        TRY(node_put_path(pool, *settings, table->header[column], value, error));
    }
    return EVOKE_OK;
}
