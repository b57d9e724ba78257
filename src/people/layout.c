#include "people/layout.h"

#include "base/numbers.h"

#include <evoke/play.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* The first MAPS of them hold pairs, and the next two lists. */
enum { MAPS = 4 };
static const char *const layout_keys[] = {
    "columns", "values",   "labels",    "select",     "missing",     "options",
    "afresh",  "encoding", "time_unit", "first_deck", "trust_decks", "participants_encoding"};

evoke_status layout_apply_options(command_job *job, node *root, const char *prefix,
                                  evoke_error *error)
{
    static const char *const examples[MAPS] = {"choice=Response", "1=win,0=loss",
                                               "'feedback win=win'", "trial_type=choice"};
    memory_pool *pool = job->pool;
    for (size_t i = 0; i < COUNT_OF(layout_keys); i++) {
        const char *key = layout_keys[i], *path = pool_format(pool, "%s%s", prefix, key);
        TRY(i < MAPS ? command_apply_pairs(job, key, examples[i], root, path, error)
                     : command_apply_option(job, key, i <= MAPS + 1, root, path, error));
    }
    node *map = section_get(&job->options, "map");
    if (node_is(map, NODE_SCALAR))
        map->text = path_absolute(pool, map->text);
    return command_apply_option(job, "map", false, root, pool_format(pool, "%smap", prefix), error);
}

/* What is given outright wins over a file, entry by entry. */
static void inherit_key(memory_pool *pool, node *target, node *ours, node *theirs)
{
    if (theirs && !ours)
        node_borrow(pool, target, theirs);
    for (size_t k = 0;
         node_is(ours, NODE_MAP) && node_is(theirs, NODE_MAP) && k < node_count(theirs); k++)
        if (!node_find(ours, node_at(theirs, k)->key))
            node_borrow(pool, ours, node_at(theirs, k));
}

static evoke_status take_map_file(section *keys, node *written, const char *folder,
                                  evoke_error *error)
{
    memory_pool *pool = keys->pool;
    const char *path = NULL;
    file_content file;
    node *root = NULL;
    section stored;
    TRY(node_text(written, &path, error));
    TRY(file_read(pool, path_join(pool, folder, path), &file, error));
    TRY(yaml_read(pool, file, &root, error));
    TRY(section_open(pool, root, &stored, error));
    node *target = written->parent;
    node_remove(target, written->key);
    for (size_t i = 0; i < COUNT_OF(layout_keys); i++)
        inherit_key(pool, target, section_get(keys, layout_keys[i]),
                    section_get(&stored, layout_keys[i]));
    return section_close(&stored, error);
}

evoke_status layout_read(section *keys, const char *folder, file_layout *layout, evoke_error *error)
{
    static const char *const units[] = {"s", "ms"};
    size_t unit = 0, afresh = AFRESH_BLOCK;
    *layout = (file_layout){.first_deck = FIRST_DECK_UNKNOWN};
    if (section_get(keys, "map"))
        TRY(take_map_file(keys, section_get(keys, "map"), folder, error));
    for (size_t i = 0; i < MAPS; i++) {
        const node *map = section_get(keys, layout_keys[i]);
        if (map && map->kind != NODE_MAP)
            return REFUSE_AT(map, error, "expected pairs, as {name: value}");
    }
    TRY(section_open(keys->pool, section_get(keys, "columns"), &layout->columns, error));
    layout->values = section_get(keys, "values");
    layout->labels = section_get(keys, "labels");
    layout->select = section_get(keys, "select");
    layout->missing_stated = section_get(keys, "missing");
    if (layout->missing_stated)
        TRY(node_names(keys->pool, section_get(keys, "missing"), &layout->missing, error));
    TRY(section_text(keys, "encoding", &layout->encoding, error));
    TRY(section_text(keys, "participants_encoding", &layout->participants_encoding, error));
    if (section_get(keys, "time_unit"))
        TRY(section_choice(keys, "time_unit", units, COUNT_OF(units), &unit, error));
    if (section_get(keys, "options"))
        TRY(node_names(keys->pool, section_get(keys, "options"), &layout->options, error));
    if (section_get(keys, "afresh"))
        TRY(section_choice(keys, "afresh", (const char *[]){"block", "run", "visit"}, 3, &afresh,
                           error));
    layout->afresh = (int)afresh;
    layout->units_per_second = unit ? 1000 : 1;
    if (section_get(keys, "first_deck"))
        TRY(section_whole(keys, "first_deck", 0, 1, &layout->first_deck, error));
    return section_get(keys, "trust_decks")
               ? section_flag(keys, "trust_decks", &layout->trust_decks, error)
               : EVOKE_OK;
}

void layout_inherit(memory_pool *pool, node *map, const node *other)
{
    for (size_t i = 0; i < COUNT_OF(layout_keys); i++)
        inherit_key(pool, map, node_find(map, layout_keys[i]), node_find(other, layout_keys[i]));
}

/* If both are given and differ, the first stays, and is refused as unknown. */
static void rename_column(memory_pool *pool, node *columns, const char *from, const char *to)
{
    const node *given = node_find(columns, from), *other = node_find(columns, to);
    if (!node_is(given, NODE_SCALAR) ||
        (other && !(other->text && text_same_name(other->text, given->text))))
        return;
    node_put(pool, columns, to, node_copy(pool, given));
    node_remove(columns, from);
}

evoke_status layout_check_task(section *keys, bool gambling, bool bandit, evoke_error *error)
{
    static const char *const own[] = {"first_deck", "trust_decks", "options", "afresh"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (!(i < 2 ? gambling : bandit) && section_get(keys, own[i]) &&
            (i < 3 || !text_same_name(section_get(keys, own[i])->text, "visit")))
            return REFUSE_AT(section_get(keys, own[i]), error, "this is for %s; leave it out",
                             i < 2 ? "the gambling task's own models" : "the task 'bandit'");
    if (gambling || bandit)
        rename_column(keys->pool, section_get(keys, "columns"), "action", "choice");
    if (bandit)
        rename_column(keys->pool, section_get(keys, "columns"), "payoff", "reward");
    return pool_check(keys->pool, error);
}

evoke_status layout_refuse_absent(const data_table *table, const char *field, const char *purpose,
                                  evoke_error *error)
{
    return REFUSE(error,
                  "%s:%zu: there is no column '%s'%s; the header has: %s; name it with --columns "
                  "%s=HEADING",
                  table->name, table->header_line, field, purpose, table_headings(table), field);
}

evoke_status layout_column(file_layout *layout, const data_table *table, const char *field,
                           const char *usual, int *column, evoke_error *error)
{
    const char *heading = NULL;
    TRY(section_text(&layout->columns, field, &heading, error));
    *column = heading ? table_find_named(table, heading) : table_find(table, usual);
    if (heading && *column == NO_COLUMN && !text_same_name(heading, "none"))
        return REFUSE(error,
                      "%s:%zu: there is no column '%s'; the header has: %s; name it with --columns "
                      "%s=HEADING",
                      table->name, table->header_line, heading, table_headings(table), field);
    return table_check_unique(table, *column, error);
}

evoke_status layout_only_column(file_layout *layout, const data_table *table, const char *field,
                                const char *usual, int *column, evoke_error *error)
{
    TRY(layout_column(layout, table, field, usual, column, error));
    if (*column == NO_COLUMN || section_get(&layout->columns, field))
        return EVOKE_OK;
    for (const char *rest = usual; (rest = strchr(rest, ' '));) {
        const int rival = table_find(table, ++rest);
        for (size_t row = 0; rival != NO_COLUMN && rival != *column && row < table->rows; row++)
            if (!text_same_name(table_text(table, row, rival), table_text(table, row, *column)))
                return REFUSE_ROW(table, row, error,
                                  "'%s' and '%s' could each be the %s, and they differ here; say "
                                  "which with --columns %s=HEADING",
                                  table->header[*column], table->header[rival], field, field);
    }
    return EVOKE_OK;
}

static bool same_value(const char *a, const char *b)
{
    double x = 0, y = 0;
    return text_to_number(a, &x) && text_to_number(b, &y) ? x == y : text_same_name(a, b);
}

bool layout_matches(const char *pattern, const char *text)
{
    return same_value(pattern, text) ||
           (strchr(pattern, '*') && fnmatch(pattern, text, FNM_CASEFOLD | FNM_NOESCAPE) == 0);
}

void layout_blank_missing(const file_layout *layout, data_table *table)
{
    for (size_t k = 0; k < layout->missing.count; k++)
        for (size_t i = 0; i < table->rows * table->columns; i++)
            if (same_value(layout->missing.items[k],
                           table_text(table, i / table->columns, (int)(i % table->columns))))
                table->cells[i] = "";
}

static bool is_within(const char *cell, const char *least, const char *most)
{
    double value = 0, low = 0, high = 0;
    return text_to_number(cell, &value) && text_to_number(least, &low) &&
           text_to_number(most, &high) && value >= low && value <= high;
}

bool layout_selects(const node *wanted, const char *cell)
{
    char part[256];
    double number = 0;
    if (node_count(wanted) == 2 && node_at(wanted, 0)->text && node_at(wanted, 1)->text &&
        text_to_number(node_at(wanted, 0)->text, &number))
        return is_within(cell, node_at(wanted, 0)->text, node_at(wanted, 1)->text);
    for (size_t i = 0; i < node_count(wanted); i++)
        if (layout_selects(node_at(wanted, i), cell))
            return true;
    for (const char *rest = wanted->text; rest;
         rest = strchr(rest, '|') ? strchr(rest, '|') + 1 : NULL) {
        snprintf(part, smaller(strcspn(rest, "|") + 1, sizeof part), "%s", rest);
        char *colon = strchr(part, ':');
        if (layout_matches(part, cell) || (cell_is_missing(part) && cell_is_missing(cell)))
            return true;
        if (colon)
            *colon = '\0';
        if (colon && is_within(cell, part, colon + 1))
            return true;
    }
    return false;
}

/* By name alone: a number in a map is no place in a list. */
static int find_by_name(const char *name, const name_choice *choice)
{
    const int found = text_find_name(name, choice->names, choice->count);
    return found >= 0 && (size_t)found < choice->count && text_same_name(choice->names[found], name)
               ? found
               : -1;
}

/* An entry is "cell: name" for every field that has the name, or is under one field's key or has it
 * as a prefix. A null cell finds any entry that gives one of the names. */
static const char *find_entry(const node *values, const char *cell, const name_choice *choice,
                              bool nested)
{
    const size_t length = strlen(choice->field);
    const node *own = node_find(values, choice->field);
    const char *found = node_is(own, NODE_MAP) ? find_entry(own, cell, choice, true) : NULL;
    for (size_t i = 0; !found && i < node_count(values); i++) {
        const node *entry = node_at(values, i);
        const char *key = entry->key, *target = entry->text ? entry->text : "n/a";
        if (strncasecmp(key, choice->field, length) == 0 && key[length] == '.')
            key += length + 1;
        if (entry->kind == NODE_MAP || (cell && !layout_matches(key, cell) &&
                                        !(cell_is_missing(key) && cell_is_missing(cell))))
            continue;
        if (choice->suits ? nested || key != entry->key || choice->suits(target)
                          : find_by_name(target, choice) >= 0 || (cell && cell_is_missing(target)))
            found = target;
    }
    return found;
}

const char *layout_mapped(const file_layout *layout, const char *cell, const name_choice *choice)
{
    return layout->values ? find_entry(layout->values, cell, choice, false) : NULL;
}

/* A name wins over a mark of a missing value: an outcome may well be called "none". */
evoke_status layout_name(const file_layout *layout, const data_table *table, size_t row,
                         const char *cell, const name_choice *choice, int *index,
                         evoke_error *error)
{
    const char *mapped = layout_mapped(layout, cell, choice);
    if (mapped || layout_mapped(layout, NULL, choice))
        *index = find_by_name(mapped ? mapped : cell, choice);
    else
        *index = text_find_name(cell, choice->names, choice->count);
    if (*index >= 0)
        return EVOKE_OK;
    *index = EVOKE_MISSING;
    if (mapped || cell_is_missing(cell) || strcmp(cell, "None") == 0)
        return EVOKE_OK;
    return REFUSE_ROW(table, row, error,
                      "there is no %s '%s'%s; %s (or %s, or leave such rows out with --select)",
                      choice->what, cell, strcmp(cell, "0") == 0 ? " (numbers count from 1)" : "",
                      text_suggest(table->pool, cell, choice->names, choice->count),
                      strchr(cell, ',')
                          ? "map it under `values` in a --map file"
                          : pool_format(table->pool, "map it, as in --values '%s=NAME'", cell));
}

evoke_status layout_check_values(memory_pool *pool, const node *values, const name_choice *choices,
                                 size_t count, evoke_error *error)
{
    name_list names = {0}, fields = {0};
    for (const name_choice *choice = choices; values && choice < choices + count; choice++) {
        APPEND(fields, pool, choice->field);
        for (size_t i = 0; i < choice->count; i++)
            APPEND(names, pool, choice->names[i]);
    }
    for (size_t i = 0; i < node_count(values); i++) {
        const node *entry = node_at(values, i);
        const int field = text_find_name(entry->key, fields.items, fields.count);
        if (entry->kind == NODE_MAP && field < 0)
            return REFUSE_AT(entry, error, "there is no such column of names; %s",
                             text_suggest(pool, entry->key, fields.items, fields.count));
        if (entry->kind == NODE_MAP)
            TRY(layout_check_values(pool, entry, choices + field, 1, error));
        else if (entry->kind != NODE_NULL) {
            const char *target = entry->text ? entry->text : "?";
            if (!cell_is_missing(target) &&
                find_by_name(target, &(name_choice){.names = names.items, .count = names.count}) <
                    0)
                return REFUSE_AT(entry, error, "there is no outcome or action '%s'; %s", target,
                                 text_suggest(pool, target, names.items, names.count));
        }
    }
    return EVOKE_OK;
}
