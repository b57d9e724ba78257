/* The recorded signals: amplitudes beside the events, or series of scans in files of their own. */
#include "base/numbers.h"
#include "study/validate/validation.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PEOPLE = 8, MOST_SIGNALS = 4096, MOST_SCANS = 100000 };

#define SCAN_HEADINGS "scan volume frame"

static void leave_out(struct validation *all, const char *subject, const char *run,
                      const char *signal, size_t count, const char *what)
{
    const char *const cells[] = {subject, run, signal};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        text_cell(&all->left_out, cells[i]);
    text_count(&all->left_out, count);
    text_cell(&all->left_out, what);
    text_end_row(&all->left_out);
}

static bool is_bookkeeping(const data_table *table, int column)
{
    static const char *const kinds[] = {(ID_HEADINGS), VISIT_HEADINGS, SCAN_HEADINGS,
                                        "run",         "group",        "time"};
    bool found = !*table->header[column];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        found |= table_find(table, kinds[i]) == column;
    return found;
}

/* With no names, every column that does not say whose or when a row is. */
static evoke_status name_signals(struct validation *all, const data_table *table,
                                 const name_list *wanted, evoke_error *error)
{
    bool *taken;
    ALLOCATE(taken, table->pool, table->columns);
    for (size_t i = 0; i < larger(wanted->count, 1); i++) {
        const char *pattern = wanted->count ? wanted->items[i] : "*";
        const int named = table_find_named(table, pattern);
        bool any = false;
        for (int column = 0; column < (int)table->columns; column++) {
            if (named != NO_COLUMN ? column != named
                                   : is_bookkeeping(table, column) ||
                                         !layout_matches(pattern, table->header[column]))
                continue;
            if (!taken[column])
                APPEND(all->signals, table->pool, table->header[column]);
            any = taken[column] = true;
        }
        if (!any)
            return REFUSE(error, "%s:%zu: there is no column '%s' for --signal; the header has: %s",
                          table->name, table->header_line, pattern, table_headings(table));
    }
    return all->signals.count <= MOST_SIGNALS
               ? EVOKE_OK
               : REFUSE(error, "%s has %zu signals and the limit is %d; choose some with --signal",
                        table->name, all->signals.count, MOST_SIGNALS);
}

static evoke_status find_columns(const struct validation *all, const data_table *table,
                                 int **columns, evoke_error *error)
{
    ALLOCATE(*columns, table->pool, all->signals.count);
    for (size_t i = 0; i < all->signals.count; i++) {
        (*columns)[i] = table_find_named(table, all->signals.items[i]);
        if ((*columns)[i] == NO_COLUMN)
            return REFUSE(error, "%s:%zu: there is no column '%s', which the first file has",
                          table->name, table->header_line, all->signals.items[i]);
    }
    return EVOKE_OK;
}

static evoke_status give_rows(const struct validation *all, size_t rows, recorded_signals *own,
                              evoke_error *error)
{
    own->rows = rows;
    ALLOCATE(own->values, all->study->pool, rows * all->signals.count);
    numbers_fill(own->values, rows * all->signals.count, NAN);
    return EVOKE_OK;
}

static evoke_status read_row(const struct validation *all, const data_table *table,
                             const int *columns, size_t row, recorded_signals *own, size_t place,
                             evoke_error *error)
{
    for (size_t i = 0; i < all->signals.count; i++)
        if (!table_is_missing(table, row, columns[i]))
            TRY(table_number(table, row, columns[i], &own->values[i * own->rows + place], error));
    return EVOKE_OK;
}

static void note_gaps(struct validation *all, const validated_person *person, size_t run,
                      size_t expected)
{
    const recorded_signals *own = &person->runs[run];
    for (size_t i = 0, before = 0; i < all->signals.count; i++) {
        size_t missing = expected;
        for (size_t row = 0; row < own->rows; row++)
            missing -= !isnan(own->values[i * own->rows + row]);
        if (missing &&
            (missing != before || !strchr(all->signals.items[i], '@'))) /* once for a time course */
            leave_out(all, person->record->name, person->record->behaviour->runs[run].name,
                      all->signals.items[i], missing,
                      all->of_series ? "missing scans" : "missing amplitudes");
        before = missing;
    }
}

static size_t row_of_line(const data_table *table, size_t line)
{
    size_t low = 0;
    for (size_t high = table->rows; high - low > 1;)
        *(table->lines[(low + high) / 2] <= line ? &low : &high) = (low + high) / 2;
    return low;
}

/* A row that holds a whole trial gives its amplitude to one epoch. A missed response has none. */
static bool takes_amplitude(const struct validation *all, const validated_person *person,
                            const double *lines, size_t step)
{
    const evoke_behaviour *given = person->record->behaviour;
    const bool in_trials = person->group->chooser.kind == EVOKE_IN_TRIALS,
               last =
                   in_trials && given->epoch[step] + 1 == group_model(person->group)->shape.epochs,
               shared = step + 1 < given->steps && given->trial[step + 1] == given->trial[step] &&
                        lines[step + 1] == lines[step];
    for (size_t f = 0; !last && f < given->factors; f++)
        if (given->actions[step * given->factors + f] < 0)
            return false;
    return all->epoch && in_trials ? given->epoch[step] + 1 == all->epoch : !shared;
}

static evoke_status read_amplitudes(struct validation *all, validated_person *person,
                                    const name_list *wanted, evoke_error *error)
{
    const evoke_behaviour *given = person->record->behaviour;
    const double *lines = evoke_behaviour_extra(given, "line");
    for (size_t run = 0, first = 0, end = 0; lines && run < given->run_count; run++, first = end) {
        const log_file *file = person->record->source->runs.items[run].file;
        size_t expected = 0;
        int *columns = NULL;
        if (file->structs)
            return REFUSE(error,
                          "%s has no column for --signal; give tables of events, or --series",
                          file->path);
        if (all->signals.count == 0)
            TRY(name_signals(all, &file->table, wanted, error));
        while (end < given->steps && given->run[end] == run)
            end++;
        TRY(find_columns(all, &file->table, &columns, error));
        TRY(give_rows(all, end - first, &person->runs[run], error));
        for (size_t step = first; step < end; step++) {
            if (!takes_amplitude(all, person, lines, step))
                continue;
            TRY(read_row(all, &file->table, columns, row_of_line(&file->table, (size_t)lines[step]),
                         &person->runs[run], step - first, error));
            expected++;
        }
        note_gaps(all, person, run, expected);
    }
    return EVOKE_OK;
}

/* Rows of one file that follow each other, and are of one run. */
typedef struct {
    const data_table *table;
    const int *columns;
    const char *id, *visit, *run;
    int scan;
    size_t first, end;
    bool used;
} series_part;
typedef LIST(series_part) series_list;

static const char *own_or(const data_table *table, size_t row, int column, const char *otherwise)
{
    return column == NO_COLUMN ? otherwise : table_text(table, row, column);
}

static evoke_status split_series(struct validation *all, const char *path, const name_list *wanted,
                                 series_list *parts, uint64_t *identity, evoke_error *error)
{
    memory_pool *pool = all->study->pool;
    file_content file;
    data_table *table;
    int *columns = NULL;
    ALLOCATE(table, pool, 1);
    TRY(file_read(pool, path, &file, error));
    *identity = folder_identify_file(*identity, file);
    TRY(table_parse(pool, file, ID_HEADINGS " run " SCAN_HEADINGS " *", table, error));
    if (text_to_number(table->header[table->columns - 1], &(double){0}) &&
        strchr(table->header[table->columns - 1], '.'))
        return REFUSE(error, "%s has no header; name each region on its first line", table->name);
    if (table->rows == 0)
        return REFUSE(error, "%s has a header and no scans", table->name);
    if (all->signals.count == 0)
        TRY(name_signals(all, table, wanted, error));
    TRY(find_columns(all, table, &columns, error));
    const int id = table_find(table, ID_HEADINGS), visit = table_find(table, VISIT_HEADINGS),
              run = table_find(table, "run"), scan = table_find(table, SCAN_HEADINGS);
    const char *named = path_entity(pool, path, "sub"),
               *whose = named ? named : path_stem(pool, path),
               *own_visit = path_entity(pool, path, "ses"),
               *own_run = path_entity(pool, path, "run");
    /* An empty line would be passed over, and move every later scan. */
    for (size_t row = 1; scan == NO_COLUMN && row < table->rows; row++)
        if (table->lines[row] != table->lines[row - 1] + 1 &&
            strcmp(table_text(table, row, id), table_text(table, row - 1, id)) == 0 &&
            strcmp(table_text(table, row, run), table_text(table, row - 1, run)) == 0)
            return REFUSE_ROW(table, row, error,
                              "a line before this one holds no scan; write n/a for a missing scan, "
                              "or number the rows in a column 'scan'");
    for (size_t row = 0; row < table->rows; row++) {
        const series_part own = {table,
                                 columns,
                                 own_or(table, row, id, whose),
                                 own_or(table, row, visit, own_visit),
                                 own_or(table, row, run, own_run),
                                 scan,
                                 row,
                                 row + 1,
                                 false};
        series_part *last = row ? &parts->items[parts->count - 1] : NULL;
        if (last && !strcmp(last->id, own.id) && (!own.visit || !strcmp(last->visit, own.visit)) &&
            (!own.run || !strcmp(last->run, own.run)))
            last->end++;
        else
            APPEND(*parts, pool, own);
    }
    return EVOKE_OK;
}

static bool may_be(const char *ours, const char *theirs)
{
    return !ours || !theirs ||
           ids_match(strncmp(ours, "ses-", 4) ? ours : ours + 4,
                     strncmp(theirs, "ses-", 4) ? theirs : theirs + 4);
}

/* With no numbers of scans, a column of times is the only sign of one that was dropped. */
static evoke_status check_times(const series_part *part, double tr, evoke_error *error)
{
    const data_table *table = part->table;
    const int column = part->scan == NO_COLUMN ? table_find(table, "time") : NO_COLUMN;
    double before = 0, time = 0;
    evoke_error no_time;
    for (size_t row = part->first; column != NO_COLUMN && row < part->end; row++, before = time) {
        if (table_number(table, row, column, &time, &no_time) != EVOKE_OK)
            break;
        if (row > part->first && time != before && fabs(time - before - tr) > 0.1 * tr)
            return REFUSE_ROW(
                table, row, error,
                "time steps by %g here, and the TR is %g s; check --tr, write n/a for "
                "a missing scan, or number the rows in a column 'scan'",
                time - before, tr);
    }
    return EVOKE_OK;
}

static evoke_status read_scans(struct validation *all, const series_part *part, double origin,
                               recorded_signals *own, evoke_error *error)
{
    const data_table *table = part->table;
    size_t *places;
    TRY(check_times(part, all->study->scan.tr, error));
    ALLOCATE(places, table->pool, part->end - part->first);
    for (size_t row = part->first, *place = places; row < part->end; row++, place++) {
        double number = origin + (double)(row - part->first);
        if (part->scan != NO_COLUMN)
            TRY(table_number(table, row, part->scan, &number, error));
        number -= origin;
        if (number < 0 || number >= MOST_SCANS || number != floor(number) ||
            (place > places && number <= (double)place[-1]))
            return REFUSE_ROW(table, row, error,
                              "scans must be whole numbers that rise within a run, up to %d; if a "
                              "new run starts here, add a column 'run'",
                              MOST_SCANS);
        *place = (size_t)number;
    }
    TRY(give_rows(all, places[part->end - part->first - 1] + 1, own, error));
    for (size_t row = part->first; row < part->end; row++)
        TRY(read_row(all, table, part->columns, row, own, places[row - part->first], error));
    return EVOKE_OK;
}

static evoke_status check_length(struct validation *all, const validated_person *person, size_t run,
                                 const series_part *part, evoke_error *error)
{
    const evoke_behaviour *given = person->record->behaviour;
    const double seconds = (double)person->runs[run].rows * all->study->scan.tr;
    size_t events = 0, late = 0;
    for (size_t step = 0; step < given->steps; step++) {
        events += given->run[step] == run;
        late += given->run[step] == run && given->onset[step] >= seconds;
    }
    if (4 * late > events)
        return REFUSE_ROW(part->table, part->end - 1, error,
                          "the series of '%s' ends at %g s, before %zu of its %zu events; check "
                          "--tr, or leave those events out with --select",
                          person->record->name, seconds, late, events);
    if (late)
        leave_out(all, person->record->name, given->runs[run].name, NULL, late,
                  "events after the last scan");
    return EVOKE_OK;
}

static evoke_status match_series(struct validation *all, validated_person *person,
                                 const series_list *parts, double origin, evoke_error *error)
{
    const recording *who = person->record->source;
    if (!evoke_behaviour_is_timed(person->record->behaviour))
        return REFUSE(
            error, "%s has no onsets, which --series needs; name them with --columns onset=HEADING",
            who->runs.items->file->path);
    for (size_t run = 0; run < who->runs.count; run++) {
        const recorded_run *own = &who->runs.items[run];
        series_part *found = NULL;
        for (series_part *part = parts->items; part < parts->items + parts->count; part++) {
            if (!ids_match(part->id, who->id) || !may_be(part->run, own->number) ||
                !may_be(part->visit, own->about.visit))
                continue;
            if (found || part->used)
                return REFUSE_ROW(
                    part->table, part->first, error,
                    "it is not clear which run of '%s' these scans are of; keep a run's rows "
                    "together, and give series and events the same subject, visit and run",
                    who->id);
            found = part;
        }
        if (!found) {
            leave_out(all, person->record->name, own->about.name, NULL, 1, "run with no series");
            continue;
        }
        found->used = true;
        TRY(read_scans(all, found, origin, &person->runs[run], error));
        TRY(check_length(all, person, run, found, error));
        note_gaps(all, person, run, person->runs[run].rows);
    }
    return EVOKE_OK;
}

/* Scans count from 0 or from 1, as the lowest of all their numbers shows. */
static evoke_status find_origin(const struct validation *all, const series_list *parts,
                                double *origin, evoke_error *error)
{
    const series_part *lowest = NULL;
    for (const series_part *part = parts->items; part < parts->items + parts->count; part++) {
        double number = 0;
        if (part->scan == NO_COLUMN)
            continue;
        TRY(table_number(part->table, part->first, part->scan, &number, error));
        if (!lowest || number < *origin) {
            lowest = part;
            *origin = number;
        }
    }
    if (lowest && *origin != 0 && *origin != 1)
        return REFUSE_ROW(lowest->table, lowest->first, error,
                          "the first scan is %g, and scans must count from 0 or 1; give those that "
                          "were dropped as n/a",
                          *origin);
    if (lowest)
        listener_notice(all->study->job->listener, "Scan %g is taken to start at time 0.", *origin);
    return EVOKE_OK;
}

/* Whether --select left out this person, or this visit or run of theirs. */
static bool is_unselected(const recordings *events, const series_part *part)
{
    const char *const keys[] = {"run", "ses", "session", "visit"};
    bool left = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const node *wanted = node_find(events->layout.select, keys[i]);
        const char *own = i ? part->visit : part->run;
        if (wanted && own && !layout_selects(wanted, own))
            return true;
    }
    for (size_t i = 0; !left && i < events->unselected.count; i++)
        left = ids_match(events->unselected.items[i], part->id);
    for (size_t i = 0; left && i < events->people.count; i++)
        left = !ids_match(events->people.items[i].id, part->id);
    return left;
}

static evoke_status read_series(struct validation *all, const name_list *wanted,
                                const name_list *paths, uint64_t *identity, evoke_error *error)
{
    series_list parts = {0};
    double origin = 0;
    for (size_t i = 0; i < paths->count; i++)
        TRY(split_series(all, paths->items[i], wanted, &parts, identity, error));
    TRY(find_origin(all, &parts, &origin, error));
    for (size_t i = 0; i < all->study->agents; i++)
        TRY(match_series(all, &all->people[i], &parts, origin, error));
    for (const series_part *part = parts.items; part < parts.items + parts.count; part++) {
        bool stray = !part->used;
        for (size_t i = 0; stray && i < all->study->readings.count; i++)
            stray = !is_unselected(all->study->readings.items[i], part);
        if (stray)
            leave_out(all, part->id, part->run, NULL, 1, "series with no events");
    }
    return EVOKE_OK;
}

static size_t count_recorded_runs(const struct validation *all, const validated_person *person)
{
    size_t count = 0;
    for (const recorded_signals *own = person->runs;
         own < person->runs + person->record->behaviour->run_count; own++) {
        bool any = false;
        for (size_t i = 0; !any && i < own->rows * all->signals.count; i++)
            any = !isnan(own->values[i]);
        count += any;
    }
    return count;
}

/* A pipeline may play one person in several groups, who could then not be held out. */
static evoke_status check_once(const struct validation *all, const validated_person *person,
                               evoke_error *error)
{
    const recording *who = person->record->source;
    const recorded_run *run = who->runs.items;
    for (const validated_person *other = all->people; other->group != person->group; other++) {
        const recorded_run *theirs = other->record->source->runs.items;
        if (strcmp(who->id, other->record->source->id) == 0 &&
            strcmp(run->file->path, theirs->file->path) == 0 &&
            (!run->rows.count || run->rows.items[0] == theirs->rows.items[0]))
            return REFUSE(error,
                          "'%s' is in both %s and %s, and must count once; keep one group, as with "
                          "--set 'groups={all: {}}'",
                          who->id, other->group->name, person->group->name);
    }
    return EVOKE_OK;
}

evoke_status validation_load(struct validation *all, const name_list *wanted,
                             const name_list *series, uint64_t *identity, evoke_error *error)
{
    const struct study *study = all->study;
    size_t people = 0, runs = 0;
    for (size_t i = 0; i < study->readings.count; i++)
        TRY(participants_check_scores(&study->readings.items[i]->participants, error));
    ALLOCATE(all->people, study->pool, study->agents);
    validated_person *person = all->people;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++)
        for (size_t i = 0; i < group->agents; i++, person++) {
            if (group->people.count == 0)
                return REFUSE_AT(group->written, error,
                                 "this group is simulated, and so has no recording");
            *person = (validated_person){.group = group, .record = &group->people.items[i]};
            TRY(check_once(all, person, error));
            ALLOCATE(person->runs, study->pool, person->record->behaviour->run_count);
            if (!all->of_series)
                TRY(read_amplitudes(all, person, wanted, error));
        }
    if (all->of_series)
        TRY(read_series(all, wanted, series, identity, error));
    for (person = all->people; person < all->people + study->agents; person++) {
        const size_t own = count_recorded_runs(all, person);
        if (own == 0)
            leave_out(all, person->record->name, NULL, NULL, 1, "person with no recording");
        people += own > 0;
        runs += own;
    }
    if (runs < 2)
        return REFUSE(error,
                      "%zu of the events' runs have a recording, and holding one out needs two; "
                      "check that %s",
                      runs,
                      all->of_series ? "the ids and runs agree"
                                     : "--signal has values, at the --epoch");
    all->by_run = people < FEWEST_PEOPLE && runs > people;
    for (person = all->people; person < all->people + study->agents; person++) {
        person->units = all->by_run ? person->record->behaviour->run_count : 1;
        ALLOCATE(person->sums, study->pool, person->units * all->signals.count * SUMS_OF_SIGNAL);
    }
    return EVOKE_OK;
}
