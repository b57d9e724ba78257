#include "base/numbers.h"
#include "export/export.h"
#include "io/npy.h"
#include "study/circuit.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

RELEASER(evoke_design_free)

static evoke_status read_table(const stored_result *stored, const char *name, data_table *table,
                               evoke_error *error)
{
    const char *path = path_join(stored->job->pool, stored->folder, name);
    if (!file_exists(path))
        return REFUSE(error,
                      "%s has no %s; run it again with an 'lfp' section, and with epochs and "
                      "traces in 'keep'",
                      stored->folder, name);
    return table_read(stored->job->pool, path, "group agent", table, error);
}

/* The named columns, in which only an onset may be negative. Those from `first_gappy` on may hold
 * n/a. */
static evoke_status read_columns(const data_table *table, const char *const *names, size_t count,
                                 size_t first_gappy, double **columns, evoke_error *error)
{
    for (size_t i = 0; i < count; i++) {
        int column = 0;
        TRY(table_require(table, names[i], &column, error));
        TRY(table_numbers(table, column, i >= first_gappy, &columns[i], error));
        for (size_t row = 0; i < first_gappy && row < table->rows; row++)
            if ((columns[i][row] < 0 && strcmp(names[i], "onset") != 0) ||
                fabs(columns[i][row]) > 1e9)
                return REFUSE_ROW(table, row, error, "%s is %g, which evoke did not write",
                                  names[i], columns[i][row]);
    }
    return EVOKE_OK;
}

static bool is_of(const data_table *table, size_t row, const int columns[3], const stored_run *run)
{
    return row < table->rows && !strcmp(table_text(table, row, columns[0]), run->group) &&
           !strcmp(table_text(table, row, columns[1]), run->agent) &&
           (columns[2] == NO_COLUMN || !strcmp(table_text(table, row, columns[2]), run->run));
}

/* Older results lack these columns, and their read-outs are then missing. */
static evoke_status read_readouts(memory_pool *pool, const data_table *table, evoke_epoch *epochs,
                                  evoke_error *error)
{
    double *readouts;
    ALLOCATE(readouts, pool, table->rows * EVOKE_READOUTS);
    for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++) {
        const int column = table_find(table, evoke_readout_name(kind));
        double *values = NULL;
        if (column != NO_COLUMN)
            TRY(table_numbers(table, column, true, &values, error));
        for (size_t row = 0; row < table->rows; row++)
            readouts[row * EVOKE_READOUTS + kind] = values ? values[row] : NAN;
    }
    for (size_t row = 0; row < table->rows; row++)
        epochs[row].readouts = &readouts[row * EVOKE_READOUTS];
    return EVOKE_OK;
}

/* The three tables are in the same order, so one pass joins them. */
static evoke_status read_runs(stored_result *stored, evoke_error *error)
{
    static const char *const run_names[] = {"first_sample", "samples"}, *const epoch_names[] = {
                                                                            "trial",     "epoch",
                                                                            "onset",     "duration",
                                                                            "precision", "rms"};
    memory_pool *pool = stored->job->pool;
    data_table runs, epochs;
    double *run_values[COUNT_OF(run_names)], *values[COUNT_OF(epoch_names)];
    evoke_epoch *all;
    TRY(read_table(stored, "runs.tsv", &runs, error));
    TRY(read_table(stored, "epochs.tsv", &epochs, error));
    TRY(read_columns(&runs, run_names, COUNT_OF(run_names), SIZE_MAX, run_values, error));
    TRY(read_columns(&epochs, epoch_names, COUNT_OF(epoch_names), 4, values, error));
    ALLOCATE(all, pool, epochs.rows);
    for (size_t i = 0; i < epochs.rows; i++) {
        all[i] = (evoke_epoch){.trial = (size_t)values[0][i] - 1,
                               .epoch = (size_t)values[1][i] - 1,
                               .onset = values[2][i],
                               .duration = values[3][i],
                               .precision = values[4][i],
                               .amplitudes = &values[5][i]};
    }
    TRY(read_readouts(pool, &epochs, all, error));
    const int in_runs[] = {table_find(&runs, "group"), table_find(&runs, "agent"),
                           table_find(&runs, "run"), table_find(&runs, "traces")};
    const int in_epochs[] = {table_find(&epochs, "group"), table_find(&epochs, "agent"),
                             table_find(&epochs, "run")};
    const int in_agents[] = {table_find(&stored->agents, "group"),
                             table_find(&stored->agents, "agent"), NO_COLUMN};
    for (size_t row = 0, epoch = 0, person = 0, place = 0; row < runs.rows; row++) {
        stored_run run = {table_text(&runs, row, in_runs[0]),
                          table_text(&runs, row, in_runs[1]),
                          table_text(&runs, row, in_runs[2]),
                          table_text(&runs, row, in_runs[3]),
                          (size_t)run_values[0][row],
                          (size_t)run_values[1][row],
                          .epochs = all + epoch};
        for (; person < stored->agents.rows && !is_of(&stored->agents, person, in_agents, &run);
             person++)
            place = 0;
        for (; is_of(&epochs, epoch, in_epochs, &run); epoch++)
            run.epoch_count++;
        if (person == stored->agents.rows || run.epoch_count == 0 || run.samples == 0)
            return REFUSE_ROW(&runs, row, error,
                              "this run does not line up with agents.tsv and epochs.tsv; they must "
                              "stay as evoke wrote them");
        run.person = person;
        run.place = ++place;
        stored->most_runs = larger(stored->most_runs, place);
        APPEND(stored->runs, pool, run);
    }
    return stored->runs.count ? EVOKE_OK : REFUSE(error, "%s has no runs", runs.name);
}

static const char *alphanumeric(memory_pool *pool, const char *text)
{
    char *kept = (char *)pool_format(pool, "%.40s", text), *end = kept;
    for (const char *letter = kept; *letter; letter++)
        if (isascii(*letter) && isalnum(*letter))
            *end++ = *letter;
    if (*end)
        *end = '\0';
    return kept;
}

static int compare_labels(const void *a, const void *b)
{
    const stored_person *first = *(stored_person *const *)a, *second = *(stored_person *const *)b;
    const int order = strcasecmp(first->label, second->label);
    return order ? order : strcasecmp(first->visit, second->visit);
}

/* Where learning starts afresh at each visit, each is an agent, named ID_ses-VISIT. */
static stored_person name_person(const stored_result *stored, size_t row)
{
    memory_pool *pool = stored->job->pool;
    const node *type = node_find(node_find(stored->settings, "task"), "type");
    const char *name = table_text(&stored->agents, row, table_find(&stored->agents, "agent")),
               *visit = node_is(type, NODE_SCALAR) &&
                                (!strcmp(type->text, "bandit") || !strcmp(type->text, "igt"))
                            ? strstr(name, "_ses-")
                            : NULL,
               *id = visit ? pool_copy(pool, name, (size_t)(visit - name)) : name;
    return (stored_person){
        .id = id,
        .group = table_text(&stored->agents, row, table_find(&stored->agents, "group")),
        .label = alphanumeric(pool, strncmp(id, "sub-", 4) == 0 ? id + 4 : id),
        .visit = alphanumeric(pool, visit ? visit + strlen("_ses-") : "")};
}

/* People keep their names where BIDS allows and no two would clash; otherwise all are numbered. */
static evoke_status label_people(stored_result *stored, evoke_error *error)
{
    memory_pool *pool = stored->job->pool;
    const size_t people = stored->agents.rows;
    stored_person **sorted;
    bool usable = table_find(&stored->agents, "loglik") != NO_COLUMN;
    ALLOCATE(stored->people, pool, people);
    ALLOCATE(sorted, pool, people);
    for (size_t i = 0; i < people; i++)
        *(sorted[i] = &stored->people[i]) = name_person(stored, i);
    qsort(sorted, people, sizeof(stored_person *), compare_labels);
    for (size_t i = 0; i < people; i++) {
        stored_person *own = sorted[i], *before = i ? sorted[i - 1] : NULL;
        own->returns = before && strcasecmp(before->label, own->label) == 0;
        usable &=
            *own->label &&
            (!own->returns || (!strcmp(before->id, own->id) && !strcmp(before->group, own->group) &&
                               *before->visit && strcasecmp(before->visit, own->visit) != 0));
        if (own->returns)
            before->next_visit = own;
    }
    const int digits = (int)larger(2, strlen(pool_format(pool, "%zu", people)));
    for (size_t i = 0; i < people; i++)
        if (usable)
            stored->people[i].label = pool_format(pool, "sub-%s", stored->people[i].label);
        else
            stored->people[i] = (stored_person){
                .label = pool_format(pool, "sub-%0*zu", digits, i + 1), .visit = ""};
    return pool_check(pool, error);
}

/* The entities of the recording's file or else, as in a table of many people, of the run's name.
 * A run that has no number of its own takes its place, and so does every run if `by_place`. */
static const char *run_entities(const stored_result *stored, const stored_run *run, bool by_place)
{
    static const char *const keys[] = {"ses", "task", "acq", "ce", "rec", "dir", "run"};
    memory_pool *pool = stored->job->pool;
    const node *scans = node_get(node_get(stored->settings, "record"), "scans"),
               *recorded = node_get(node_get(node_get(scans, run->group), run->agent), run->run);
    const char *source = node_is(recorded, NODE_SCALAR) ? recorded->text : run->run,
               *number = path_entity(pool, source, "run");
    const bool alone = stored->most_runs == 1 && strcmp(run->run, "1") == 0;
    if (!number && !recorded && !alone)
        number = run->run;
    /* A name with no task is no scan's, so there is nothing that its only run must match. */
    if (alone && !path_entity(pool, source, "task"))
        number = NULL;
    if (by_place ||
        (number && (!*number || number[strspn(number, "0123456789")] || strlen(number) > 9)))
        number = pool_format(pool, "%zu", run->place);
    text_buffer text = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value =
            strcmp(keys[i], "run") == 0 ? number : path_entity(pool, source, keys[i]);
        value = value ? alphanumeric(pool, value) : "";
        if (!*value && strcmp(keys[i], "task") == 0)
            value = stored->name;
        if (*stored->people[run->person].visit && strcmp(keys[i], "ses") == 0)
            value = stored->people[run->person].visit;
        if (*value)
            text_add(&text, "%s%s-%s", text.length ? "_" : "", keys[i], value);
    }
    return text_string(&text);
}

static bool same_entity(memory_pool *pool, const stored_run *a, const stored_run *b,
                        const char *key)
{
    const char *one = path_entity(pool, a->entities, key),
               *other = path_entity(pool, b->entities, key);
    return one && other ? strcasecmp(one, other) == 0 : one == other;
}

/* Session and run must tell a person's files apart; if they do not, that person's are numbered. */
static void label_runs(stored_result *stored)
{
    bool clash = false;
    for (stored_run *run = stored->runs.items; run < stored->runs.items + stored->runs.count;
         run++) {
        stored_run *first = run - (run->place - 1);
        memory_pool scratch = {0};
        clash &= run != first;
        run->entities = run_entities(stored, run, clash);
        for (const stored_run *earlier = first; !clash && earlier < run; earlier++) {
            clash = same_entity(&scratch, earlier, run, "ses") &&
                    same_entity(&scratch, earlier, run, "run");
            for (stored_run *own = first; clash && own <= run; own++)
                own->entities = run_entities(stored, own, true);
        }
        pool_free(&scratch);
    }
}

static evoke_status list_regions(stored_result *stored, const node *regions, evoke_error *error)
{
    memory_pool *pool = stored->job->pool;
    APPEND(stored->regions, pool, "");
    for (size_t i = 0; node_is(regions, NODE_MAP) && i < node_count(regions); i++) {
        const node *region = node_at(regions, i), *written = node_find(region, "bold_percent");
        const char *slug = text_slug(pool, region->key);
        double percent = 0;
        if (written)
            TRY(node_number(written, -100, 100, &percent, error));
        if (region_has_lfp(region))
            APPEND(stored->regions, pool, pool_format(pool, "_%s", slug));
        else if (percent != 0)
            APPEND(stored->balloons, pool, slug);
    }
    return EVOKE_OK;
}

evoke_status stored_open(const command_job *job, const char *folder, node *settings,
                         stored_result *stored, evoke_error *error)
{
    memory_pool *pool = job->pool;
    const node *name = node_find(settings, "name"), *regions = node_find(settings, "regions");
    const node *step = node_find(node_find(settings, "lfp"), "step_ms"),
               *tr = node_find(node_find(settings, "scan"), "tr"),
               *slice_time = node_find(node_find(settings, "scan"), "slice_time_ref");
    *stored = (stored_result){.job = job,
                              .folder = folder,
                              .settings = settings,
                              .scan.slice_time_ref = NAN,
                              .has_bold = node_find(settings, "bold"),
                              .name = alphanumeric(pool, name && name->text ? name->text : "")};
    if (!*stored->name)
        stored->name = "evoke";
    if (node_find(settings, "sweep"))
        return REFUSE(error,
                      "%s is a sweep, which keeps no signals; run one cell by itself, with --set",
                      folder);
    if (!step && file_exists(path_join(pool, folder, "fits.tsv")))
        return REFUSE(error,
                      "%s is a fit, which has no signals; first run its imaging.yaml, or give "
                      "its participants/ table to `evoke predict`",
                      folder);
    if (!step)
        return REFUSE(error, "%s has no signals; run it again with an 'lfp' section", folder);
    TRY(node_number(step, 1e-3, 1e4, &stored->step_seconds, error));
    stored->step_seconds /= 1000;
    if (tr)
        TRY(node_number(tr, 0.01, 60, &stored->scan.tr, error));
    if (node_is(slice_time, NODE_SCALAR))
        TRY(node_number(slice_time, 0, 1, &stored->scan.slice_time_ref, error));
    TRY(list_regions(stored, regions, error));
    TRY(read_table(stored, "agents.tsv", &stored->agents, error));
    TRY(read_runs(stored, error));
    /* A learning rule has no precision, and no LFP or BOLD of beliefs. */
    if (isnan(stored->runs.items->epochs->precision)) {
        stored->regions.count = 0;
        stored->has_bold = false;
    }
    TRY(label_people(stored, error));
    label_runs(stored);
    return pool_check(pool, error);
}

static evoke_status read_trace(memory_pool *pool, const stored_result *stored,
                               const stored_run *run, const char *signal, const char *ending,
                               evoke_trace *trace, evoke_error *error)
{
    const char *path =
        pool_format(pool, "%s/%s_%s%s.npy", stored->folder, run->traces, signal, ending);
    const double *values = NULL;
    size_t count = 0;
    if (!file_exists(path))
        return REFUSE(error, "%s is missing; run the pipeline again with traces in 'keep'", path);
    TRY(npy_read(pool, path, &values, &count, error));
    if (run->first_sample + run->samples > count)
        return REFUSE(error, "%s is shorter than runs.tsv says", path);
    *trace = (evoke_trace){values + run->first_sample, run->samples, stored->step_seconds};
    return EVOKE_OK;
}

evoke_status stored_trace(memory_pool *pool, const stored_result *stored, const stored_run *run,
                          const char *signal, size_t region, evoke_trace *trace, evoke_error *error)
{
    return read_trace(pool, stored, run, signal, stored->regions.items[region], trace, error);
}

evoke_status stored_balloon(memory_pool *pool, const stored_result *stored, const stored_run *run,
                            size_t balloon, evoke_trace *trace, evoke_error *error)
{
    return read_trace(pool, stored, run, "bold_", stored->balloons.items[balloon], trace, error);
}

evoke_status stored_scans(memory_pool *pool, const stored_result *stored, const stored_run *run,
                          const char *signal, size_t region, evoke_trace *scans, evoke_error *error)
{
    evoke_trace trace;
    double *values;
    const size_t count =
        evoke_scan_count(&stored->scan, (double)run->samples * stored->step_seconds);
    TRY(stored_trace(pool, stored, run, signal, region, &trace, error));
    ALLOCATE(values, pool, count);
    *scans = (evoke_trace){values, count, stored->scan.tr};
    return evoke_scan_trace(&stored->scan, &trace, count, values, error);
}

static evoke_status make_design(memory_pool *pool, const stored_result *stored,
                                const stored_run *run, bool of_readouts, double slice_time_ref,
                                const evoke_design **design, evoke_error *error)
{
    evoke_signals bold = {of_readouts ? stored->balloons.count : stored->regions.count,
                          run->samples, 1, .step_seconds = stored->step_seconds,
                          .run_ends = &(size_t){run->samples}};
    evoke_design *made = NULL;
    evoke_epoch *epochs;
    const char **names;
    double missing = NAN;
    ALLOCATE(names, pool, bold.channels);
    ALLOCATE(bold.values, pool, bold.channels);
    ALLOCATE(epochs, pool, run->epoch_count);
    for (size_t i = 0; i < bold.channels; i++) {
        evoke_trace trace;
        TRY(of_readouts ? stored_balloon(pool, stored, run, i, &trace, error)
                        : stored_trace(pool, stored, run, "bold", i, &trace, error));
        bold.values[i] = (double *)trace.values;
        names[i] = of_readouts ? stored->balloons.items[i] : stored->regions.items[i] + (i > 0);
    }
    bold.names = names;
    /* What is missing from every epoch gets no column. */
    for (size_t i = 0; i < run->epoch_count; i++) {
        epochs[i] = run->epochs[i];
        if (of_readouts) {
            epochs[i].amplitudes = &missing;
            epochs[i].precision = NAN;
        } else
            epochs[i].readouts = NULL;
    }
    TRY(evoke_design_new(&bold, 0, epochs, run->epoch_count,
                         &(evoke_scan){stored->scan.tr, slice_time_ref}, &made, error));
    *design = made;
    return pool_adopt(pool, made, evoke_design_free_release, error);
}

evoke_status stored_design(memory_pool *pool, const stored_result *stored, const stored_run *run,
                           double slice_time_ref, const evoke_design **design, evoke_error *error)
{
    return make_design(pool, stored, run, false, slice_time_ref, design, error);
}

evoke_status stored_readout_design(memory_pool *pool, const stored_result *stored,
                                   const stored_run *run, double slice_time_ref,
                                   const evoke_design **design, evoke_error *error)
{
    return make_design(pool, stored, run, true, slice_time_ref, design, error);
}

evoke_random stored_stream(memory_pool *pool, const stored_result *stored, const stored_run *run,
                           const char *purpose)
{
    const node *seed = node_find(stored->settings, "seed");
    return evoke_random_stream(node_is(seed, NODE_SCALAR) ? strtoull(seed->text, NULL, 10) : 0,
                               run->group, 0,
                               pool_format(pool, "%s/%s/%s", purpose, run->agent, run->run));
}

evoke_status stored_noisy(memory_pool *pool, const stored_result *stored, const stored_run *run,
                          bool scanner, size_t region, evoke_trace *trace, evoke_error *error)
{
    if (!scanner)
        return stored_trace(pool, stored, run, "electrode", region, trace, error);
    stored_run scans = {.traces = run->traces};
    for (const stored_run *own = run - (run->place - 1); own <= run; own++) {
        scans.first_sample += scans.samples;
        scans.samples =
            evoke_scan_count(&stored->scan, (double)own->samples * stored->step_seconds);
    }
    TRY(stored_trace(pool, stored, &scans, "scanner", region, trace, error));
    trace->step_seconds = stored->scan.tr;
    return EVOKE_OK;
}

const char *stored_run_label(memory_pool *pool, const stored_result *stored, const stored_run *run)
{
    return pool_format(pool, "%s_%s", stored->people[run->person].label, run->entities);
}

evoke_status stored_each_run(const stored_result *stored, stored_run_work *work, void *context,
                             evoke_error *error)
{
    for (size_t i = 0; i < stored->runs.count; i++) {
        memory_pool pool = {0};
        evoke_status status = work(&pool, stored, &stored->runs.items[i], context, error);
        if (pool.exhausted)
            status = OUT_OF_MEMORY(error);
        pool_free(&pool);
        TRY(status);
        TRY(listener_progress(stored->job->listener, (double)(i + 1) / (double)stored->runs.count,
                              error));
    }
    return EVOKE_OK;
}

/* BIDS has one row for a person, so what differs between their visits is missing from it. */
static const char *cell_of_person(const stored_result *stored, size_t row, int column)
{
    const data_table *agents = &stored->agents;
    const stored_person *own = &stored->people[row];
    const char *cell = table_text(agents, row, column);
    if (own->next_visit && column == table_find(agents, "agent"))
        return own->id;
    while ((own = own->next_visit))
        if (strcmp(cell, table_text(agents, (size_t)(own - stored->people), column)) != 0)
            return "n/a";
    return cell;
}

evoke_status stored_write_participants(const stored_result *stored, const result_folder *folder,
                                       evoke_error *error)
{
    const data_table *agents = &stored->agents;
    text_buffer text = {.pool = stored->job->pool};
    for (size_t run = 0; run <= stored->runs.count; run++) {
        const size_t row = run ? stored->runs.items[run - 1].person : 0;
        if (run > 0 && (stored->runs.items[run - 1].place > 1 || stored->people[row].returns))
            continue;
        text_cell(&text, run ? stored->people[row].label : "participant_id");
        for (size_t column = 0; column < agents->columns; column++) {
            /* BIDS readers do not all know quotes, so a cell cannot hold a tab or a line break. */
            char *cell = (char *)pool_format(text.pool, "%s",
                                             run ? cell_of_person(stored, row, (int)column)
                                                 : agents->header[column]);
            for (char *found = cell; (found = strpbrk(found, "\t\r\n"));)
                *found = ' ';
            text_cell(&text, cell);
        }
        text_end_row(&text);
    }
    return folder_add(folder, "participants.tsv", &text, error);
}
