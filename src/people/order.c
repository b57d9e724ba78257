/* The order of a participant's visits and runs: by acq_time, by their numbers, or as they were
 * given. The alphabet says nothing, since "post" comes before "pre". */
#include "io/folder.h"
#include "people/reading.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* BIDS has ISO 8601; a spreadsheet's 01/02/2024 has no order that can be told. */
static evoke_status read_time(const data_table *table, size_t row, int column, double *seconds,
                              evoke_error *error)
{
    const char *cell = table_text(table, row, column);
    GTimeZone *zone = g_time_zone_new_utc();
    GDateTime *time = g_date_time_new_from_iso8601(
        pool_format(table->pool, "%s%s", cell, strpbrk(cell, "T ") ? "" : "T00:00:00"), zone);
    g_time_zone_unref(zone);
    if (!time)
        return REFUSE_ROW(table, row, error,
                          "acq_time is '%s'; write it as BIDS does, as in 2024-01-31T13:45:00",
                          cell);
    *seconds = (double)g_date_time_to_unix(time) + 1e-6 * g_date_time_get_microsecond(time);
    g_date_time_unref(time);
    return EVOKE_OK;
}

/* The acq_time of the row of a BIDS table in which a column holds a file with these entities. */
static evoke_status find_time(recordings *all, const char *path, const char *key,
                              const char *wanted, double *time, evoke_error *error)
{
    static const char *const entities[] = {"ses", "task", "acq", "ce", "rec", "dir", "run"};
    memory_pool *pool = all->pool;
    file_content file;
    data_table table;
    if (!file_exists(path))
        return EVOKE_OK;
    TRY(file_read(pool, path, &file, error));
    all->identity = folder_identify(all->identity, file.bytes, file.size);
    TRY(table_parse_log(pool, file, key, &table, error));
    const int names = table_find(&table, key), times = table_find(&table, "acq_time");
    for (size_t row = 0; row < table.rows; row++) {
        bool matches = !table_is_missing(&table, row, times);
        for (size_t i = 0; matches && i < COUNT_OF(entities); i++)
            matches = same_text(path_entity(pool, table_text(&table, row, names), entities[i]),
                                path_entity(pool, wanted, entities[i]));
        if (matches)
            return read_time(&table, row, times, time, error);
    }
    return EVOKE_OK;
}

static evoke_status find_times(recordings *all, recorded_run *run, evoke_error *error)
{
    memory_pool *pool = all->pool;
    const char *path = run->file->path, *subject = path_entity(pool, path, "sub"),
               *session = path_entity(pool, path, "ses"),
               *folder = path_join(pool, path_folder(pool, path), "..");
    run->acquired = run->visit_acquired = NAN;
    if (!subject)
        return EVOKE_OK;
    TRY(find_time(all,
                  pool_format(pool, "%s/sub-%s%s%s_scans.tsv", folder, subject,
                              session ? "_ses-" : "", session ? session : ""),
                  "filename", path, &run->acquired, error));
    return session ? find_time(all, pool_format(pool, "%s/../sub-%s_sessions.tsv", folder, subject),
                               "session_id", pool_format(pool, "ses-%s", session),
                               &run->visit_acquired, error)
                   : EVOKE_OK;
}

/* The order of two labels that differ only in their numbers, such as day2 and day10; else 0. */
static int compare_numbers(const char *a, const char *b)
{
    int order = 0;
    while (a && b && (*a || *b)) {
        if (!strspn(a, DIGITS) || !strspn(b, DIGITS)) {
            if (*a++ != *b++)
                return 0;
            continue;
        }
        const unsigned long long x = strtoull(a, NULL, 10), y = strtoull(b, NULL, 10);
        order = order ? order : (x > y) - (x < y);
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
    }
    return order;
}

typedef enum { BY_SCAN_TIME, BY_VISIT_TIME, BY_NUMBER, AS_GIVEN, RULES } order_rule;

/* 0 if the rule cannot tell. */
static int compare_by(order_rule rule, const recorded_run *a, const recorded_run *b)
{
    const bool one_visit = same_text(a->about.visit, b->about.visit);
    if (rule == BY_SCAN_TIME)
        return (a->acquired > b->acquired) - (a->acquired < b->acquired);
    if (rule == BY_VISIT_TIME)
        return (a->visit_acquired > b->visit_acquired) - (a->visit_acquired < b->visit_acquired);
    if (rule == BY_NUMBER)
        return one_visit ? compare_numbers(a->number, b->number)
                         : compare_numbers(a->about.visit, b->about.visit);
    if (a->file != b->file && a->file->argument == b->file->argument)
        return 0;
    return (a->appearance > b->appearance) - (a->appearance < b->appearance);
}

/* The first rule that orders every pair of runs in the visit of `member`; or, if that is null,
 * every pair in different visits. */
static evoke_status choose_rule(const recording *who, const recorded_run *member, order_rule *rule,
                                evoke_error *error)
{
    const recorded_run *runs = who->runs.items, *stuck[2] = {runs, runs};
    for (*rule = 0; *rule < RULES; ++*rule) {
        bool tells = true;
        for (size_t i = 0; tells && i < who->runs.count; i++) {
            if (member && !same_text(member->about.visit, runs[i].about.visit))
                continue;
            for (size_t k = 0; tells && k < i; k++) {
                stuck[0] = &runs[k];
                stuck[1] = &runs[i];
                tells = same_text(runs[k].about.visit, runs[i].about.visit) != (member != NULL) ||
                        compare_by(*rule, stuck[0], stuck[1]) != 0;
            }
        }
        if (tells)
            return EVOKE_OK;
    }
    return REFUSE(error,
                  "nothing says whether %s or %s came first; name the files one by one in their "
                  "order, or give acq_time in the %s table",
                  stuck[0]->file->path, stuck[1]->file->path, member ? "scans" : "sessions");
}

static evoke_status sort_runs(recordings *all, recording *who, evoke_error *error)
{
    recorded_run *runs = who->runs.items;
    order_rule between, *within;
    ALLOCATE(within, all->pool, who->runs.count);
    for (size_t i = 0; i < who->runs.count; i++)
        TRY(find_times(all, &runs[i], error));
    TRY(choose_rule(who, NULL, &between, error));
    for (size_t i = 0; i < who->runs.count; i++) {
        size_t first = 0;
        while (!same_text(runs[first].about.visit, runs[i].about.visit))
            first++;
        within[i] = within[first];
        if (first == i)
            TRY(choose_rule(who, &runs[i], &within[i], error));
    }
    for (size_t i = 1; i < who->runs.count; i++) {
        const recorded_run moved = runs[i];
        size_t k = i;
        for (; k > 0; k--) {
            const bool together = same_text(moved.about.visit, runs[k - 1].about.visit);
            if (compare_by(together ? within[i] : between, &moved, &runs[k - 1]) >= 0)
                break;
            runs[k] = runs[k - 1];
        }
        runs[k] = moved;
    }
    return EVOKE_OK;
}

/* What an export takes its BIDS entities from. A column's run or visit goes before the file's. */
static const char *scan_name(memory_pool *pool, const recording *who, const recorded_run *run)
{
    const char *path = run->file->path, *name = path_name(path);
    size_t sharing = 0;
    if (!path_entity(pool, path, "ses") && !path_entity(pool, path, "task") &&
        !path_entity(pool, path, "run"))
        return NULL;
    for (size_t i = 0; i < who->runs.count; i++)
        sharing += who->runs.items[i].file == run->file;
    if (run->file->run != NO_COLUMN && (sharing > 1 || !path_entity(pool, path, "run")))
        name = pool_format(pool, "run-%s_%s", text_slug(pool, run->number), name);
    return run->about.visit && !path_entity(pool, path, "ses")
               ? pool_format(pool, "ses-%s_%s", text_slug(pool, run->about.visit), name)
               : name;
}

evoke_status runs_order(recordings *all, recording *who, evoke_error *error)
{
    memory_pool *pool = all->pool;
    recorded_run *runs = who->runs.items;
    bool one_visit = true, numbers_repeat = false;
    for (size_t i = 0; i < who->runs.count; i++)
        for (size_t k = 0; k < i; k++) {
            const bool together = same_text(runs[i].about.visit, runs[k].about.visit);
            one_visit &= together;
            numbers_repeat |= together && same_text(runs[i].number, runs[k].number);
        }
    if (who->runs.count > 1)
        TRY(sort_runs(all, who, error));
    for (recorded_run *run = runs; run < runs + who->runs.count; run++) {
        const char *number = run->number ? run->number : "1";
        if (one_visit && !path_entity(pool, run->file->path, "ses"))
            run->about.visit = NULL;
        const char *visit = run->about.visit ? pool_format(pool, "ses-%s_", run->about.visit) : "",
                   *others = numbers_repeat && run->entities ? run->entities : "";
        run->about.name =
            pool_format(pool, "%s%s%s%s", visit, others, *visit || *others ? "run-" : "", number);
        run->about.file = scan_name(pool, who, run);
    }
    return pool_check(pool, error);
}
