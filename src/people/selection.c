/* Whom "select" and the participants table keep. */
#include "people/reading.h"

#include <string.h>

evoke_status selection_note_left_out(recordings *all, const char *id, evoke_error *error)
{
    const name_list *ids = &all->unselected;
    if (ids->count == 0 || strcmp(ids->items[ids->count - 1], id) != 0)
        APPEND(all->unselected, all->pool, id);
    return EVOKE_OK;
}

evoke_status recording_find(const participants_table *listed, const recording *who, size_t *row,
                            evoke_error *error)
{
    const char *const names[] = {who->name, who->label, who->id};
    *row = NOT_LISTED;
    for (size_t i = 0; *row == NOT_LISTED && i < COUNT_OF(names); i++)
        TRY(participants_find(listed, names[i], who->group, row, error));
    return EVOKE_OK;
}

evoke_status selection_check(const recordings *all, evoke_error *error)
{
    const data_table *listed = &all->participants.table,
                     *shown = listed->rows || all->files.count == 0 ? listed
                                                                    : &all->files.items[0]->table;
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        const node *wanted = node_at(all->layout.select, i);
        if (!all->selects_rows[i] && table_find_named(listed, wanted->key) == NO_COLUMN)
            return REFUSE_AT(
                wanted, error,
                "%s has no column '%s', nor has a file's name or any --participants; %s",
                shown->name ? shown->name : "the data", wanted->key,
                text_suggest(all->pool, wanted->key, shown->header, shown->columns));
    }
    return EVOKE_OK;
}

static evoke_status row_is_selected(const recordings *all, size_t row, bool *selected,
                                    evoke_error *error)
{
    const data_table *table = &all->participants.table;
    *selected = true;
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        const node *wanted = node_at(all->layout.select, i);
        const int column = table_find_named(table, wanted->key);
        if (column == NO_COLUMN)
            continue;
        double number = 0;
        const bool numeric =
            all->participants.scores[column] && !table_is_missing(table, row, column);
        if (numeric)
            TRY(table_number(table, row, column, &number, error));
        *selected &= layout_selects(wanted, numeric ? format_number(all->pool, number, 15)
                                                    : table_text(table, row, column));
    }
    return EVOKE_OK;
}

/* Whether "select" asks something of a person that only the participants table could say. */
static bool needs_row(const recordings *all, const recording *who)
{
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        const char *key = node_at(all->layout.select, i)->key;
        if (table_find_named(&all->participants.table, key) == NO_COLUMN)
            continue;
        for (const recorded_run *run = who->runs.items; run < who->runs.items + who->runs.count;
             run++)
            if (table_find_named(&run->file->table, key) == NO_COLUMN &&
                !path_entity(all->pool, run->file->path, key))
                return true;
    }
    return false;
}

void recordings_drop_unlisted(recordings *all, bool everybody)
{
    size_t kept = 0;
    const char *example = NULL;
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++)
        if (who->row != NOT_LISTED || !(everybody || needs_row(all, who)))
            all->people.items[kept++] = *who;
        else
            example = who->name;
    if (!example || (everybody && kept == 0))
        return;
    listener_notice(all->listener,
                    "%zu of the people, such as '%s', have no row in %s, and are left out.",
                    all->people.count - kept, example, all->participants.table.name);
    all->people.count = kept;
}

evoke_status selection_match(recordings *all, evoke_error *error)
{
    size_t kept = 0;
    for (recording *who = all->people.items; who < all->people.items + all->people.count; who++) {
        bool selected = true;
        TRY(recording_find(&all->participants, who, &who->row, error));
        if (who->row != NOT_LISTED)
            TRY(row_is_selected(all, who->row, &selected, error));
        if (selected)
            all->people.items[kept++] = *who;
        else
            TRY(selection_note_left_out(all, who->id, error));
    }
    all->people.count = kept;
    recordings_drop_unlisted(all, false);
    return EVOKE_OK;
}

/* A cell of the named column, if it has some and none is a number. */
static const char *wordy_cell(const data_table *table, const char *name)
{
    const int column = table->rows ? table_find_named(table, name) : NO_COLUMN;
    double number = 0;
    for (size_t row = 0; column != NO_COLUMN && row < table->rows; row++)
        if (text_to_number(table_text(table, row, column), &number))
            return NULL;
    return column == NO_COLUMN ? NULL : table_text(table, 0, column);
}

evoke_status selection_refuse(const recordings *all, evoke_error *error)
{
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        const node *wanted = node_at(all->layout.select, i);
        if (!wanted->text || !strchr(wanted->text, ':'))
            continue;
        const char *cell =
            wordy_cell(all->selects_rows[i] && all->files.count ? &all->files.items[0]->table
                                                                : &all->participants.table,
                       wanted->key);
        if (cell)
            return REFUSE_AT(
                wanted, error,
                "nobody is selected, since a range such as '%s' takes only numbers, and %s has "
                "names such as '%s'; list them as 'a|b', or give a pattern with *",
                wanted->text, wanted->key, cell);
    }
    return REFUSE_AT(all->layout.select, error, "nobody in the recordings is selected");
}
