/* Finding people's files, and opening each as a table or as structs. */
#include "io/folder.h"
#include "people/reading.h"

#include <string.h>
#include <strings.h>

static bool is_data(const char *name)
{
    static const char *const others[] = {"derivatives", "sourcedata", "code", "stimuli"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(name, others[i]) == 0)
            return false;
    return *name != '.' && strncasecmp(name, "participants.", 13) != 0 &&
           strncasecmp(name, "readme", 6) != 0;
}

/* A folder often holds one table in two forms. The earlier of `endings` is taken. */
static bool has_ending(memory_pool *pool, const char *path, const char *const *endings)
{
    size_t own = 0;
    while (endings[own] && !text_ends_with(path, endings[own]))
        own++;
    for (size_t i = 0; endings[own] && i < own; i++)
        if (file_exists(pool_format(pool, "%.*s%s", (int)(strlen(path) - strlen(endings[own])),
                                    path, endings[i])))
            return false;
    return endings[own];
}

static evoke_status list_matching(memory_pool *pool, const char *folder, const char *const *endings,
                                  size_t depth, name_list *paths, evoke_error *error)
{
    name_list names;
    TRY(file_list(pool, folder, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(pool, folder, names.items[i]);
        if (!is_data(names.items[i]))
            continue;
        if (!file_is_folder(path) && has_ending(pool, path, endings))
            APPEND(*paths, pool, path);
        else if (depth > 0 && file_is_folder(path))
            TRY(list_matching(pool, path, endings, depth - 1, paths, error));
    }
    return EVOKE_OK;
}

evoke_status recordings_list(memory_pool *pool, const char *path, bool cards, name_list *paths,
                             evoke_error *error)
{
    /* The first kind that the folder has: a result, BIDS, structs, or any tables. */
    const struct {
        const char *endings[5];
        size_t depth;
    } kinds[] = {{{cards ? "/choices.tsv" : "decisions.tsv"}, !cards},
                 {{"_events.tsv"}, 3},
                 {{"_beh.tsv"}, 3},
                 {{cards ? NULL : ".mat"}, 0},
                 {{".tsv", ".csv", ".iqdat", ".txt"}, 0}};
    *paths = (name_list){0};
    if (!file_is_folder(path))
        APPEND(*paths, pool, path);
    for (size_t i = cards && !file_exists(path_join(pool, path, "run.json"));
         paths->count == 0 && i < COUNT_OF(kinds); i++)
        TRY(list_matching(pool, path, kinds[i].endings, kinds[i].depth, paths, error));
    return paths->count ? EVOKE_OK
                        : REFUSE(error, "%s holds no recordings: no .csv, .tsv or .txt file%s",
                                 path, cards ? "" : ", and no .mat file");
}

static bool is_selected(recordings *all, const char *path)
{
    bool selected = true;
    for (size_t i = 0; i < node_count(all->layout.select); i++) {
        const node *wanted = node_at(all->layout.select, i);
        const char *value = text_same_name(wanted->key, "datatype")
                                ? path_name(path_folder(all->pool, path))
                                : path_entity(all->pool, path, wanted->key);
        all->selects_rows[i] |= value != NULL;
        selected &= !value || layout_selects(wanted, value);
    }
    return selected;
}

/* The headings by which the header is told from a title: ours, and those that the user named. */
static const char *expected_headings(const recordings *all)
{
    const node *named = all->layout.columns.map;
    text_buffer text = {.pool = all->pool};
    text_add(&text, "%s trial run " ID_HEADINGS,
             all->of_bandit ? BANDIT_HEADINGS " reward outcome gain loss"
             : all->cards
                 ? DECK_HEADINGS " win gain reward loss Choice_1"
                 : "onset action response choice state episode trial_type " EPOCH_HEADINGS);
    for (size_t i = 0; i < node_count(named); i++) {
        const size_t start = text.length + 1;
        text_add(&text, " %s", node_at(named, i)->text ? node_at(named, i)->text : "none");
        for (char *space; start < text.length && (space = strchr(text.bytes + start, ' '));)
            *space = '_'; /* a space would part two names */
    }
    return text_string(&text);
}

/* PsychoPy writes what may be several responses as a list, such as ['left'] or [0.53]. */
static void unwrap_lists(data_table *table)
{
    for (const char **cell = table->cells; cell < table->cells + table->rows * table->columns;
         cell++) {
        const size_t length = *cell && **cell == '[' ? strlen(*cell) : 0;
        if (length < 2 || (*cell)[length - 1] != ']' || strchr(*cell, ','))
            continue;
        const size_t margin = length >= 4 && (*cell)[1] == '\'' ? 2 : 1;
        *cell = pool_copy(table->pool, *cell + margin, length - 2 * margin);
    }
}

static evoke_status open_table(recordings *all, file_content content, data_table *table,
                               evoke_error *error)
{
    TRY(file_decode(all->pool, &content, all->layout.encoding, "--encoding", error));
    TRY(eprime_recognise(content)
            ? eprime_read(all->pool, content, table, error)
            : table_parse_log(all->pool, content, expected_headings(all), table, error));
    if (table->rows == 0)
        return REFUSE(error, "%s has no trials: it has no rows under its header", table->name);
    if (all->cards && table_find(table, "Choice_1") != NO_COLUMN &&
        table_find(table, DECK_HEADINGS) == NO_COLUMN &&
        !node_find(all->layout.columns.map, "choice"))
        TRY(wide_lengthen(all, table, error));
    unwrap_lists(table);
    layout_blank_missing(&all->layout, table);
    return pool_check(all->pool, error);
}

evoke_status files_open(recordings *all, const char *path, size_t argument, evoke_error *error)
{
    name_list paths;
    TRY(recordings_list(all->pool, path, all->cards, &paths, error));
    for (size_t i = 0; i < paths.count; i++) {
        file_content content;
        log_file *file;
        model_file *structs;
        if (all->cards && wide_is_companion(all->pool, paths.items[i], &paths))
            continue;
        if (!is_selected(all, paths.items[i])) {
            const char *id = path_entity(all->pool, paths.items[i], "sub");
            if (id)
                TRY(selection_note_left_out(all, id, error));
            all->tally.files_left_out++;
            continue;
        }
        TRY(file_read(all->pool, paths.items[i], &content, error));
        all->identity = folder_identify_file(all->identity, content);
        ALLOCATE(file, all->pool, 1);
        *file = (log_file){.path = content.name, .argument = argument, .loop = NO_COLUMN};
        APPEND(all->files, all->pool, file);
        if (all->cards || !mat_recognise(content)) {
            TRY(open_table(all, content, &file->table, error));
            continue;
        }
        ALLOCATE(structs, all->pool, 1);
        TRY(model_file_read(all->pool, content, all->variable, NULL, structs, error));
        file->structs = structs;
    }
    return EVOKE_OK;
}

evoke_status files_check_tasks(const recordings *all, evoke_error *error)
{
    name_list tasks = {0};
    text_buffer listed = {.pool = all->pool};
    for (size_t i = 0; i < all->files.count && tasks.count < 20; i++) {
        const char *task = path_entity(all->pool, all->files.items[i]->path, "task");
        size_t known = 0;
        while (task && known < tasks.count && strcmp(tasks.items[known], task) != 0)
            known++;
        if (!task || known < tasks.count)
            continue;
        text_add(&listed, "%s%s", tasks.count ? ", " : "", task);
        APPEND(tasks, all->pool, task);
    }
    if (tasks.count < 2 || node_find(all->layout.select, "task"))
        return EVOKE_OK;
    return REFUSE(error,
                  "the files are of several tasks (%s); choose one with --select task=NAME, or "
                  "join them with --select 'task=*'",
                  text_string(&listed));
}
