#include "io/roster.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct roster_entry {
    const char *key; /* first, for text_compare */
    size_t row;
} roster_entry;

const char *roster_bare_name(const char *name)
{
    static const char *const prefixes[] = {"sub-", "subj_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            name += strlen(prefixes[i]);
    while (name[0] == '0' && name[1] && !name[strspn(name, "0123456789")])
        name++;
    return name;
}

/* Returns the second of two entries that have the same key; or null. */
static const roster_entry *index_rows(roster *people, int group_column)
{
    const data_table *table = &people->table;
    for (size_t row = 0; row < table->rows; row++) {
        const char *name = table_text(table, row, people->id_column);
        if (group_column != NO_COLUMN)
            name = pool_format(table->pool, "%s:%s", table_text(table, row, group_column), name);
        people->exact[row] = (roster_entry){name, row};
        people->loose[row] = (roster_entry){roster_bare_name(name), row};
    }
    qsort(people->exact, table->rows, sizeof(roster_entry), text_compare);
    qsort(people->loose, table->rows, sizeof(roster_entry), text_compare);
    for (size_t i = 1; i < table->rows; i++)
        if (strcmp(people->exact[i].key, people->exact[i - 1].key) == 0)
            return &people->exact[i];
    return NULL;
}

evoke_status roster_parse(memory_pool *pool, file_content file, const char *expected,
                          roster *people, evoke_error *error)
{
    const data_table *table = &people->table;
    TRY(table_parse(pool, file, pool_format(pool, PERSON_COLUMNS " %s", expected), &people->table,
                    error));
    people->id_column = table_find(table, PERSON_COLUMNS);
    if (table->rows == 0)
        return REFUSE(error, "%s has a header and no rows", table->name);
    if (table->rows == 1 && people->id_column == NO_COLUMN)
        return EVOKE_OK;
    TRY(table_require(table, PERSON_COLUMNS, &people->id_column, error));
    ALLOCATE(people->exact, pool, table->rows);
    ALLOCATE(people->loose, pool, table->rows);
    const int group_column = table_find(table, "group");
    const roster_entry *repeat = index_rows(people, NO_COLUMN);
    if (repeat && group_column != NO_COLUMN)
        repeat = index_rows(people, group_column);
    return repeat ? REFUSE_ROW(table, larger(repeat->row, repeat[-1].row), error,
                               "'%s' is listed twice; keep one row a person", repeat->key)
                  : EVOKE_OK;
}

static const roster_entry *find_only(const roster_entry *entries, size_t count, const char *key)
{
    const roster_entry *found = bsearch(&key, entries, count, sizeof *entries, text_compare);
    if (!found || (found > entries && strcmp(found[-1].key, key) == 0) ||
        (found + 1 < entries + count && strcmp(found[1].key, key) == 0))
        return NULL;
    return found;
}

bool roster_find(const roster *people, const char *name, size_t *row)
{
    *row = 0;
    if (people->id_column == NO_COLUMN)
        return true;
    const roster_entry *found = find_only(people->exact, people->table.rows, name);
    if (!found)
        found = find_only(people->loose, people->table.rows, roster_bare_name(name));
    if (found)
        *row = found->row;
    return found;
}

evoke_status roster_number(const roster *people, size_t row, const char *column, double least,
                           double most, double *number, evoke_error *error)
{
    const data_table *table = &people->table;
    int found = table_find_named(table, column);
    if (found == NO_COLUMN)
        TRY(table_require(table, column, &found, error));
    TRY(table_number(table, row, found, number, error));
    if (*number < least || *number > most)
        return REFUSE_ROW(table, row, error, "%s is %g; give %g to %g", column, *number, least,
                          most);
    return EVOKE_OK;
}

const char *names_find_repeat(const char **names, size_t count)
{
    if (count)
        qsort(names, count, sizeof *names, text_compare);
    for (size_t i = 1; i < count; i++)
        if (strcmp(names[i], names[i - 1]) == 0)
            return names[i];
    return NULL;
}
