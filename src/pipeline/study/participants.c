/* The participants table: each person's group, covariates, and own values of settings. */
#include "io/roster.h"
#include "pipeline/study/recordings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ID_COLUMNS "participant_id " SUBJECT_COLUMNS " id"

typedef struct {
    const char *bare;
    size_t row;
} listed_name;

static int compare_listed(const void *a, const void *b)
{
    const listed_name *first = a, *second = b;
    const int order = strcasecmp(first->bare, second->bare);
    return order ? order : (first->row > second->row) - (first->row < second->row);
}

/* The first of the sorted names that is not before this one. */
static size_t first_listed(const listed_name *sorted, size_t count, const char *bare)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (strcasecmp(sorted[middle].bare, bare) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static evoke_status find_row(const data_table *table, const listed_name *sorted, int id, int group,
                             recorded_person *who, evoke_error *error)
{
    const char *bare = roster_bare_name(who->name);
    const size_t first = first_listed(sorted, table->rows, bare);
    size_t matches = 0;
    for (int exactly = 1; exactly >= 0 && matches == 0; exactly--)
        for (size_t i = first; i < table->rows && strcasecmp(sorted[i].bare, bare) == 0; i++) {
            const size_t row = sorted[i].row;
            if (exactly && strcmp(table_text(table, row, id), who->name) != 0)
                continue;
            /* In a result's own agents.tsv, agents are numbered within each group. */
            if (who->group && group != NO_COLUMN && text_same_name(table->header[id], "agent") &&
                strcmp(table_text(table, row, group), who->group) != 0)
                continue;
            if (matches++)
                return REFUSE_ROW(table, row, error, "%s is listed twice; it is also on line %zu",
                                  who->name, table->lines[who->listed_row]);
            who->listed_row = row;
        }
    if (matches)
        return EVOKE_OK;
    if (who->structs)
        return REFUSE(error, "%s: subject '%s' is not in %s; add a row for them",
                      who->structs->content.name, who->name, table->name);
    return REFUSE_ROW(who->runs.items->table, who->runs.items->rows.items[0], error,
                      "subject '%s' is not in %s; add a row for them", who->name, table->name);
}

/* "alpha", "log_preferences.food.shock", "lower.eta" or "bold.gain". */
static bool is_setting(memory_pool *pool, const char *column)
{
    section keys = {.pool = pool};
    const char *first = pool_copy(pool, column, strcspn(column, "."));
    model_ask_keys(&keys);
    for (size_t i = 0; i < keys.asked.count; i++)
        if (text_same_name(first, keys.asked.items[i]))
            return true;
    return strchr(column, '.') && (text_same_name(first, "lower") || text_same_name(first, "bold"));
}

/* A misspelt setting is a covariate, so say how each column was taken. */
static void tell_columns(const study *whole, const data_table *table, int id, int group)
{
    text_buffer settings = {.pool = whole->pool}, covariates = {.pool = whole->pool};
    for (int column = 0; column < (int)table->columns; column++) {
        const char *name = table->header[column];
        text_buffer *kind = is_setting(whole->pool, name) ? &settings : &covariates;
        if (column != id && column != group && *name)
            text_add(kind, "%s%s", kind->length ? ", " : "", name);
    }
    if (settings.length)
        listener_notice(whole->job->listener, "Each person's own settings in %s: %s.", table->name,
                        text_string(&settings));
    if (covariates.length)
        listener_notice(whole->job->listener, "Covariates in %s, which the model does not use: %s.",
                        table->name, text_string(&covariates));
}

evoke_status participants_match(study *whole, recordings *loaded, evoke_error *error)
{
    const data_table *table = &loaded->participants;
    const int group = table_find(table, "group");
    int id = 0;
    TRY(table_require(table, ID_COLUMNS, &id, error));
    listed_name *sorted;
    ALLOCATE(sorted, whole->pool, table->rows);
    for (size_t row = 0; row < table->rows; row++)
        sorted[row] = (listed_name){roster_bare_name(table_text(table, row, id)), row};
    qsort(sorted, table->rows, sizeof *sorted, compare_listed);
    for (recorded_person *who = loaded->people.items;
         who < loaded->people.items + loaded->people.count; who++) {
        TRY(find_row(table, sorted, id, group, who, error));
        if (group == NO_COLUMN)
            continue;
        who->group = table_text(table, who->listed_row, group);
        if (table_is_missing(table, who->listed_row, group))
            return REFUSE_ROW(table, who->listed_row, error, "%s has no group", who->name);
    }
    tell_columns(whole, table, id, group);
    return EVOKE_OK;
}

static evoke_status add_setting(memory_pool *pool, const data_table *table, size_t row, int column,
                                node *settings, evoke_error *error)
{
    const char *cell = table_text(table, row, column);
    double number = 0;
    const bool numeric = !cell[strspn(cell, "0123456789+-.,eE\u2212")];
    if (numeric)
        TRY(table_number(table, row, column, &number, error));
    node *value = numeric ? node_of_number(pool, number) : node_of_text(pool, cell);
    if (value) {
        value->file = table->name;
        value->line = table->lines[row];
    }
    return node_put_path(pool, settings, table->header[column], value, error);
}

/* A covariate must not take the name of a column that evoke writes beside it. */
static const char *covariate_name(memory_pool *pool, const char *name)
{
    static const char *const ours[] = {"agent", "reward", "tics",      "rms",
                                       "bold",  "loglik", "imaginings"};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (text_same_name(pool_copy(pool, name, strcspn(name, "_ ")), ours[i]))
            return pool_format(pool, "listed_%s", name);
    return name;
}

static evoke_status add_covariate(study *whole, const char *name, const char *value, person *made,
                                  evoke_error *error)
{
    size_t place = 0;
    while (place < whole->covariates.count && !text_same_name(whole->covariates.items[place], name))
        place++;
    if (place == whole->covariates.count)
        APPEND(whole->covariates, whole->pool, name);
    while (made->covariates.count <= place)
        APPEND(made->covariates, whole->pool, NULL);
    made->covariates.items[place] = value;
    return EVOKE_OK;
}

evoke_status participants_describe(study *whole, const data_table *table, size_t row, person *made,
                                   evoke_error *error)
{
    memory_pool *pool = whole->pool;
    const int id = table_find(table, ID_COLUMNS), group = table_find(table, "group");
    section bold;
    bold_settings unused = {.constants = evoke_balloon_default()};
    made->settings = node_new(pool, NODE_MAP);
    TRY(pool_check(pool, error));
    for (int column = 0; column < (int)table->columns; column++) {
        const char *name = table->header[column], *cell = table_text(table, row, column);
        if (column == id || column == group || !*name)
            continue;
        if (is_setting(pool, name)) {
            if (!table_is_missing(table, row, column))
                TRY(add_setting(pool, table, row, column, made->settings, error));
            continue;
        }
        double number = 0;
        evoke_error not_a_number;
        if (strchr(cell, ',') &&
            table_number(table, row, column, &number, &not_a_number) == EVOKE_OK)
            cell = text_figure(pool, number, 15);
        TRY(add_covariate(whole, covariate_name(pool, name), *cell ? cell : NULL, made, error));
    }
    TRY(section_open(pool, node_find(made->settings, "bold"), &bold, error));
    TRY(bold_settings_amend(&bold, &unused, error));
    return section_close(&bold, error);
}

evoke_status participants_select(const recordings *loaded, size_t row, bool *selected,
                                 evoke_error *error)
{
    const data_table *table = &loaded->participants;
    for (size_t i = 0; i < node_count(loaded->select); i++) {
        node *wanted = node_at(loaded->select, i);
        const int column = table_find_named(table, wanted->key);
        if (column == NO_COLUMN)
            return REFUSE_AT(wanted, error, "%s has no column '%s'; %s", table->name, wanted->key,
                             text_suggest(table->pool, wanted->key, table->header, table->columns));
        section keys = {.pool = table->pool, .map = loaded->select};
        double range[2] = {0}, value = 0;
        const char *text = "";
        if (wanted->kind != NODE_LIST) {
            TRY(node_text(wanted, &text, error));
            *selected &= text_same_name(text, table_text(table, row, column));
        } else if (table_is_missing(table, row, column))
            *selected = false;
        else {
            TRY(section_range(&keys, wanted->key, -1e100, 1e100, range, error));
            TRY(table_number(table, row, column, &value, error));
            *selected &= value >= range[0] && value <= range[1];
        }
    }
    return EVOKE_OK;
}
