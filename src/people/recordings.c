/* Sorting the files' rows into participants and runs. */
#include "people/reading.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_PEOPLE = 100000, MOST_RUNS = 1000 };

/* Rows of one file that follow each other, and belong to one run of one participant. */
typedef struct {
    const char *id, *group, *visit, *number, *entities;
    const char *apart; /* the file or visit that makes them somebody else; or null */
    size_t visit_length;
    log_file *file;
    size_t first, end, appearance;
} segment;
typedef LIST(segment) segment_list;

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_owners(const segment *a, const segment *b)
{
    int order = compare_texts(a->group, b->group);
    order = order ? order : strcasecmp(a->id, b->id);
    order = order ? order : strcmp(a->id, b->id);
    return order ? order : compare_texts(a->apart, b->apart);
}

static int compare_runs(const segment *a, const segment *b)
{
    int order = compare_owners(a, b);
    order = order ? order : compare_texts(a->visit, b->visit);
    order = order ? order : compare_texts(a->number, b->number);
    return order ? order : compare_texts(a->entities, b->entities);
}

static int compare_segments(const void *a, const void *b)
{
    const size_t first = ((const segment *)a)->appearance,
                 second = ((const segment *)b)->appearance;
    const int order = compare_runs(a, b);
    return order ? order : (first > second) - (first < second);
}

/* What a file's name says of all its rows. */
static segment segment_of_file(memory_pool *pool, log_file *file)
{
    static const char *const keys[] = {"task", "acq", "ce", "rec", "dir"};
    const char *path = file->path, *subject = path_entity(pool, path, "sub");
    text_buffer entities = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (path_entity(pool, path, keys[i]))
            text_add(&entities, "%s-%s_", keys[i], path_entity(pool, path, keys[i]));
    return (segment){.id = subject ? pool_format(pool, "sub-%s", subject)
                           : strcmp(path_name(path), "decisions.tsv") == 0
                               ? path_name(path_folder(pool, path))
                               : path_stem(pool, path),
                     .visit = path_entity(pool, path, "ses"),
                     .number = path_entity(pool, path, "run"),
                     .entities = entities.bytes,
                     .file = file};
}

static bool is_selected(recordings *all, const data_table *table, size_t row, const int *columns)
{
    bool selected = true;
    for (size_t i = 0; i < node_count(all->layout.select); i++)
        selected &= columns[i] == NO_COLUMN || layout_selects(node_at(all->layout.select, i),
                                                              table_text(table, row, columns[i]));
    return selected;
}

/* A spreadsheet's totals, or a remark alone, such as Gorilla's END OF FILE. */
static bool is_footer(const data_table *table, size_t row)
{
    static const char *const summaries[] = {"total", "totals", "sum", "mean", "average"};
    const char *first = table_text(table, row, 0);
    if (row + 1 < table->rows || row == 0 || strcmp(first, table_text(table, row - 1, 0)) == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(summaries); i++)
        if (text_same_name(first, summaries[i]))
            return true;
    bool alone = table->columns > 1 && strchr(first, ' ');
    for (int column = 1; alone && column < (int)table->columns; column++)
        alone = !*table_text(table, row, column);
    return alone;
}

/* NA may be somebody's initials, but not beside numbers. */
static bool lacks_id(const data_table *table, size_t row, int column)
{
    const char *id = table_text(table, row, column);
    if (column == NO_COLUMN || !cell_is_missing(id))
        return false;
    return !*id || strchr(id, '/') || strpbrk(table_text(table, 0, column), "0123456789") ||
           strpbrk(table_text(table, table->rows - 1, column), "0123456789");
}

/* Takes the row's own subject, run and so on. A row that lacks them may be a footer or a break. */
static evoke_status own_row(recordings *all, name_list *groups, size_t row, segment *own,
                            bool *owned, evoke_error *error)
{
    const log_file *file = own->file;
    const data_table *table = &file->table;
    const bool nameless = lacks_id(table, row, file->subject);
    *owned = !nameless && (file->run == NO_COLUMN || !table_is_missing(table, row, file->run));
    if (!*owned) {
        int action = NO_COLUMN;
        TRY(layout_column(&all->layout, table, all->cards ? "choice" : "action",
                          all->of_bandit ? BANDIT_HEADINGS
                          : all->cards   ? DECK_HEADINGS
                                         : "action response choice",
                          &action, error));
        if (table_is_missing(table, row, action) && table_is_missing(table, row, file->trial))
            return EVOKE_OK;
        const int empty = nameless ? file->subject : file->run;
        const char *cell = table_text(table, row, empty);
        return REFUSE_ROW(table, row, error, "%s is %s; say %s trial this is, on every row",
                          table->header[empty], *cell ? cell : "empty",
                          nameless ? "whose" : "which run's");
    }
    if (file->subject != NO_COLUMN)
        own->id = table_text(table, row, file->subject);
    if (file->run != NO_COLUMN)
        own->number = table_text(table, row, file->run);
    if (!own->visit && !table_is_missing(table, row, file->visit))
        own->visit = table_text(table, row, file->visit);
    if (own->visit && strncmp(own->visit, "ses-", 4) == 0)
        own->visit += 4;
    if (table_is_missing(table, row, file->group))
        return EVOKE_OK;
    own->group = table_text(table, row, file->group);
    return group_spell(groups, table, row, &own->group, error);
}

static evoke_status split_file(recordings *all, log_file *file, name_list *groups,
                               segment_list *segments, evoke_error *error)
{
    const segment whole = segment_of_file(all->pool, file);
    const data_table *table = &file->table;
    int *selecting;
    if (file->structs) {
        file->run = NO_COLUMN;
        APPEND(*segments, all->pool, (segment){.id = whole.id, .file = file});
        return EVOKE_OK;
    }
    TRY(file_find_columns(all, file, error));
    ALLOCATE(selecting, all->pool, node_count(all->layout.select));
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        selecting[i] = table_find_named(table, node_at(all->layout.select, i)->key);
        all->selects_rows[i] |= selecting[i] != NO_COLUMN;
    }
    for (size_t row = 0; row < table->rows; row++) {
        segment own = whole, *last = segments->count ? &segments->items[segments->count - 1] : NULL;
        const bool selected = is_selected(all, table, row, selecting);
        bool owned = false;
        if (!selected)
            TRY(selection_note_left_out(
                all, file->subject == NO_COLUMN ? whole.id : table_text(table, row, file->subject),
                error));
        if (selected && !is_footer(table, row))
            TRY(own_row(all, groups, row, &own, &owned, error));
        own.first = row;
        own.end = row + 1;
        if (!owned)
            TRY(note_row(all, file, row, NULL, NULL, selected ? READ_NO_TRIAL : READ_UNSELECTED,
                         error));
        else if (last && last->file == file && last->end == row && compare_runs(last, &own) == 0)
            last->end++;
        else
            APPEND(*segments, all->pool, own);
    }
    return EVOKE_OK;
}

static const char *place_of(memory_pool *pool, const log_file *file, size_t row)
{
    return file->structs ? file->path
                         : pool_format(pool, "%s:%zu", file->path, file->table.lines[row]);
}

/* The same run of one id in two files is two people if the files each hold a sample, as two
 * studies' do. Otherwise it may as well be one person twice. The segments are sorted. */
static evoke_status find_namesakes(const recordings *all, const segment_list *segments,
                                   const char **repeated, evoke_error *error)
{
    for (const segment *own = segments->items + 1; own < segments->items + segments->count; own++) {
        const char *place = place_of(all->pool, own->file, own->first);
        const bool same_group = compare_texts(own->group, own[-1].group) == 0;
        if (same_group && strcasecmp(own->id, own[-1].id) == 0 && strcmp(own->id, own[-1].id) != 0)
            return REFUSE(
                error,
                "%s: '%s' stands beside '%s'; spell them alike if they are one person, and "
                "rename one if not",
                place, own->id, own[-1].id);
        if (own->file == own[-1].file || compare_owners(own, own - 1) != 0)
            continue;
        if (own->file->structs || own[-1].file->structs)
            return REFUSE(error,
                          "%s is a second file for %s; put all of a person's trials in one struct "
                          "array",
                          own->file->path, own->id);
        if (compare_runs(own, own - 1) != 0)
            continue;
        if (strcmp(path_stem(all->pool, own->file->path),
                   path_stem(all->pool, own[-1].file->path)) == 0 ||
            !(own->file->several_people || own[-1].file->several_people))
            return REFUSE(
                error,
                "%s: '%s' comes twice: run %s of %s is also in %s; give each file once, "
                "choose with --select, or tell the runs apart by a 'run' or 'session' column",
                place, own->id, own->number ? own->number : "1", own->id, own[-1].file->path);
        *repeated = own->id;
    }
    return EVOKE_OK;
}

/* At the decks each visit starts afresh. Only those who came more than once are parted. */
static void part_visits(memory_pool *pool, segment_list *segments)
{
    for (segment *first = segments->items, *end = first; first < segments->items + segments->count;
         first = end) {
        while (end < segments->items + segments->count && compare_owners(first, end) == 0)
            end++;
        const bool several = compare_texts(first->visit, end[-1].visit) != 0;
        for (segment *own = first; several && own < end; own++) {
            const char *ending = pool_format(pool, "_ses-%s", own->visit ? own->visit : "");
            own->apart = pool_format(pool, "%s%s", own->apart ? own->apart : own->id, ending);
            own->visit_length = strlen(ending);
        }
    }
}

static evoke_status add_segment(recordings *all, const segment *own, bool new_person, bool new_run,
                                evoke_error *error)
{
    if (new_person && all->people.count == MOST_PEOPLE)
        return REFUSE(error, "the recordings hold more than the limit of %d people", MOST_PEOPLE);
    if (new_person)
        APPEND(all->people, all->pool,
               (recording){.id = own->id,
                           .label = own->apart ? own->apart : own->id,
                           .group = own->group,
                           .visit = own->visit,
                           .visit_length = own->visit_length,
                           .row = NOT_LISTED});
    recording *who = &all->people.items[all->people.count - 1];
    if (new_run && who->runs.count == MOST_RUNS)
        return REFUSE(error, "%s: %s has more than the limit of %d runs",
                      place_of(all->pool, own->file, own->first), who->id, MOST_RUNS);
    if (new_run)
        APPEND(who->runs, all->pool,
               (recorded_run){.about.visit = own->visit,
                              .number = own->number,
                              .entities = own->entities,
                              .file = own->file,
                              .appearance = own->appearance});
    for (size_t row = own->first; row < own->end; row++)
        APPEND(who->runs.items[who->runs.count - 1].rows, all->pool, row);
    return EVOKE_OK;
}

static size_t appearance_of(const recording *who)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < who->runs.count; i++)
        first = who->runs.items[i].appearance < first ? who->runs.items[i].appearance : first;
    return first;
}

static int compare_appearances(const void *a, const void *b)
{
    return (appearance_of(a) > appearance_of(b)) - (appearance_of(a) < appearance_of(b));
}

/* In a simulated result, each group numbers its own agents. */
static evoke_status name_people(recordings *all, evoke_error *error)
{
    const char **labels;
    bool repeated = false;
    ALLOCATE(labels, all->pool, all->people.count);
    for (size_t i = 0; i < all->people.count; i++)
        labels[i] = all->people.items[i].label;
    qsort(labels, all->people.count, sizeof *labels, text_compare);
    for (size_t i = 1; i < all->people.count; i++)
        repeated |= strcmp(labels[i], labels[i - 1]) == 0;
    for (recording *who = all->people.items; who < all->people.items + all->people.count; who++) {
        who->name = repeated ? pool_format(all->pool, "%s:%s",
                                           who->group ? who->group : "participants", who->label)
                             : who->label;
        TRY(runs_order(all, who, error));
    }
    return EVOKE_OK;
}

static evoke_status gather_people(recordings *all, segment_list *segments, evoke_error *error)
{
    const char *repeated = NULL;
    for (size_t i = 0; i < segments->count; i++)
        segments->items[i].appearance = i;
    qsort(segments->items, segments->count, sizeof *segments->items, compare_segments);
    TRY(find_namesakes(all, segments, &repeated, error));
    for (segment *own = segments->items; repeated && own < segments->items + segments->count; own++)
        own->apart =
            pool_format(all->pool, "%s:%s", path_stem(all->pool, own->file->path), own->id);
    if (repeated) {
        qsort(segments->items, segments->count, sizeof *segments->items, compare_segments);
        listener_notice(
            all->listener,
            "'%s' is in more than one file. Each is taken to be a different person, and "
            "all are named like '%s'.",
            repeated, segments->items->apart);
    }
    if (all->cards || all->layout.afresh == AFRESH_VISIT)
        part_visits(all->pool, segments);
    for (const segment *own = segments->items; own < segments->items + segments->count; own++)
        TRY(add_segment(all, own, own == segments->items || compare_owners(own, own - 1) != 0,
                        own == segments->items || compare_runs(own, own - 1) != 0, error));
    qsort(all->people.items, all->people.count, sizeof *all->people.items, compare_appearances);
    return name_people(all, error);
}

const char *recording_group(const recordings *all, const recording *who)
{
    const participants_table *listed = &all->participants;
    if (listed->table.rows == 0 || listed->group_column == NO_COLUMN)
        return who->group;
    return who->row == NOT_LISTED ? NULL : listed->groups[who->row];
}

const char *recording_place(const recordings *all, const recording *who)
{
    const recorded_run *run = who->runs.items;
    return place_of(all->pool, run->file, run->rows.count ? run->rows.items[0] : 0);
}

evoke_status recordings_load(recordings *all, const name_list *paths, const char *participants,
                             const char *by, evoke_error *error)
{
    segment_list segments = {0};
    name_list groups = {0};
    ALLOCATE(all->selects_rows, all->pool, node_count(all->layout.select));
    for (size_t i = 0; i < paths->count; i++)
        if (!all->cards || !wide_is_companion(all->pool, paths->items[i], paths))
            TRY(files_open(all, paths->items[i], i, error));
    const char *beside =
        path_join(all->pool, paths->count ? paths->items[0] : "", "participants.tsv");
    if (!participants && paths->count && file_exists(beside))
        listener_notice(all->listener,
                        "For the groups and scores in %s, name it with --participants.", beside);
    TRY(files_check_tasks(all, error));
    for (size_t i = 0; i < all->files.count; i++)
        TRY(split_file(all, all->files.items[i], &groups, &segments, error));
    if (participants)
        TRY(participants_read(all->pool, participants, &all->layout, by, "group diagnosis",
                              &all->identity, &all->participants, error));
    TRY(selection_check(all, error));
    if (segments.count)
        TRY(gather_people(all, &segments, error));
    if (participants)
        TRY(selection_match(all, error));
    if (all->people.count)
        return all->of_bandit ? bandit_survey(all, error) : EVOKE_OK;
    return all->layout.select
               ? selection_refuse(all, error)
               : REFUSE(error, "%s has no row that belongs to a trial", paths->items[0]);
}
