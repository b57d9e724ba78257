/* Recorded people as the members of a study's groups. */
#include "base/numbers.h"
#include "io/folder.h"
#include "study/study.h"

#include <math.h>
#include <string.h>

void study_note_shrinkage(struct study *study, study_group *group, const participants_table *listed)
{
    if (!study->shrunk_towards && !study->for_fit)
        study->shrunk_towards = participants_shrunk_towards(listed);
    if (study_joins_groups(study))
        group->name = "participants";
}

bool study_group_takes(const struct study *study, const study_group *group, const char *name)
{
    return study_joins_groups(study) ? node_find(study->plain_groups, name) != NULL
                                     : text_same_name(name, group->name);
}

static bool is_setting(const participants_table *listed, int column)
{
    return participants_is_setting(listed, column) || participants_is_parameter(listed, column);
}

static bool is_covariate(const struct study *study, const participants_table *listed, int column)
{
    const char *name = listed->table.header[column];
    return *name && column != listed->id_column && column != listed->group_column &&
           !is_setting(listed, column) && !text_same_name(name, SHRUNK_TOWARDS) &&
           !(study->scans_column && text_same_name(name, study->scans_column->text));
}

/* A misspelt setting is a covariate, so say how each column was taken. */
static void tell_columns(const struct study *study, const participants_table *listed)
{
    const data_table *table = &listed->table;
    text_buffer settings = {.pool = study->pool}, covariates = {.pool = study->pool};
    for (int column = 0; column < (int)table->columns; column++) {
        text_buffer *kind = is_covariate(study, listed, column) ? &covariates
                            : is_setting(listed, column)        ? &settings
                                                                : NULL;
        if (kind)
            text_add(kind, "%s%s", kind->length ? ", " : "", table->header[column]);
    }
    if (settings.length)
        listener_notice(study->job->listener, "Each person's own settings in %s: %s.", table->name,
                        text_string(&settings));
    if (covariates.length && !study->shrunk_towards)
        listener_notice(study->job->listener, "Covariates in %s, which the model does not use: %s.",
                        table->name, text_string(&covariates));
}

static evoke_status check_listed(const recordings *all, evoke_error *error)
{
    const participants_table *listed = &all->participants;
    if (listed->id_column == NO_COLUMN)
        return table_require(&listed->table, "participant_id", &(int){0}, error);
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++) {
        if (who->row == NOT_LISTED)
            return REFUSE(error, "%s: subject '%s' is not in %s; add a row for them",
                          recording_place(all, who), who->label, listed->table.name);
        if (listed->group_column != NO_COLUMN && !listed->groups[who->row])
            return REFUSE_ROW(&listed->table, who->row, error, "%s has no group", who->label);
    }
    return EVOKE_OK;
}

evoke_status study_load_files(struct study *study, node *written, const char *participants,
                              const char *by, recordings *all, evoke_error *error)
{
    name_list paths = {0};
    all->pool = study->pool;
    all->listener = study->job->listener;
    for (size_t i = 0; i < larger(node_count(written), 1); i++) {
        const char *path = NULL;
        TRY(study_resolve(study,
                          node_is(written, NODE_LIST) && node_count(written) ? node_at(written, i)
                                                                             : written,
                          &path, error));
        APPEND(paths, study->pool, path);
    }
    TRY(recordings_load(all, &paths, participants, by, error));
    study->identity = folder_identify(study->identity, &all->identity, sizeof all->identity);
    APPEND(study->readings, study->pool, all);
    return EVOKE_OK;
}

evoke_status study_read_recordings(struct study *study, node *written, study_recordings *loaded,
                                   evoke_error *error)
{
    section keys;
    node *events = written;
    const char *participants = NULL, *by = NULL;
    const bool of_bandit = study_task_is(study, "bandit"),
               cards = of_bandit || study_task_is(study, "igt");
    *loaded = (study_recordings){.lapse = cards ? 0 : USUAL_LAPSE};
    ALLOCATE(loaded->files, study->pool, 1);
    *loaded->files = (recordings){.cards = cards, .of_bandit = of_bandit};
    TRY(section_open(study->pool, written->kind == NODE_MAP ? written : NULL, &keys, error));
    TRY(layout_read(&keys, study->folder, &loaded->files->layout, error));
    TRY(layout_check_task(&keys, cards && !of_bandit, of_bandit, error));
    section_get(&keys, "events");
    if (section_get(&keys, "participants"))
        TRY(study_resolve(study, section_get(&keys, "participants"), &participants, error));
    TRY(section_text(&keys, "by", &by, error));
    if (!cards)
        TRY(section_number(&keys, "lapse", 1e-300, 1, &loaded->lapse, error));
    if (!cards && section_get(&keys, "own_models"))
        TRY(section_flag(&keys, "own_models", &loaded->own_models, error));
    TRY(section_close(&keys, error));
    if (written->kind == NODE_MAP)
        TRY(section_require(&keys, "events", &events, error));
    if (by && !participants)
        return REFUSE(error, "--by names a column of --participants, so give that too");
    const node *variable = node_find(node_find(study->root, "task"), "variable");
    loaded->files->variable = loaded->own_models && variable ? variable->text : NULL;
    TRY(study_load_files(study, events, participants, by, loaded->files, error));
    if (!participants)
        return EVOKE_OK;
    if (cards) /* a fit lists only those whom it could fit */
        recordings_drop_unlisted(loaded->files, true);
    return check_listed(loaded->files, error);
}

const char *study_group_of(const recordings *all, const recording *who)
{
    return recording_group(all, who) ? recording_group(all, who) : "participants";
}

evoke_status study_name_groups(struct study *study, const recordings *all, node *groups,
                               evoke_error *error)
{
    const node written = *groups;
    memset(&groups->children, 0, sizeof groups->children);
    for (size_t i = 0; i < all->people.count; i++) {
        const char *name = study_group_of(all, &all->people.items[i]);
        if (node_find(groups, name))
            continue;
        node *own = node_find(&written, name);
        if (node_count(own))
            listener_notice(study->job->listener,
                            "People in group '%s' take the pipeline's settings for that group.",
                            own->key);
        node_put(study->pool, groups, own ? own->key : name,
                 own ? own : node_new(study->pool, NODE_MAP));
    }
    return pool_check(study->pool, error);
}

/* A covariate must not take the name of a column that evoke writes beside it. */
static const char *covariate_name(memory_pool *pool, const char *name)
{
    static const char *const ours[] = {"agent", "group", "reward", "tics",
                                       "rms",   "bold",  "loglik", "imaginings"};
    const char *first = pool_copy(pool, name, strcspn(name, "_ "));
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (text_same_name(i == 1 ? name : first, ours[i]))
            return pool_format(pool, "listed_%s", name);
    return name;
}

static evoke_status add_covariate(struct study *study, const data_table *table, size_t row,
                                  int column, recorded_participant *made, evoke_error *error)
{
    const char *name = covariate_name(study->pool, table->header[column]),
               *cell = table_text(table, row, column);
    double number = 0;
    evoke_error not_a_number;
    size_t place = 0;
    if (strchr(cell, ',') && table_number(table, row, column, &number, &not_a_number) == EVOKE_OK)
        cell = format_number(study->pool, number, 15);
    while (place < study->covariates.count && !text_same_name(study->covariates.items[place], name))
        place++;
    if (place == study->covariates.count)
        APPEND(study->covariates, study->pool, name);
    while (made->covariates.count <= place)
        APPEND(made->covariates, study->pool, NULL);
    made->covariates.items[place] = *cell ? cell : NULL;
    return EVOKE_OK;
}

static evoke_status describe(struct study *study, const participants_table *listed, size_t row,
                             recorded_participant *made, evoke_error *error)
{
    section bold;
    evoke_haemodynamics unused = {.constants = evoke_balloon_default()};
    TRY(participants_settings(listed, row, &made->settings, error));
    for (int column = 0; column < (int)listed->table.columns; column++)
        if (is_covariate(study, listed, column))
            TRY(add_covariate(study, &listed->table, row, column, made, error));
    TRY(section_open(study->pool, node_find(made->settings, "bold"), &bold, error));
    TRY(bold_settings_amend(&bold, &unused, error));
    return section_close(&bold, error);
}

/* A person's cell has a count of scans for each run; the last serves further runs. */
static evoke_status read_own_scans(const struct study *study, const participants_table *listed,
                                   const recording *who, number_list *seconds, evoke_error *error)
{
    const data_table *table = &listed->table;
    const char *name = study->scans_column->text;
    const int column = table->rows ? table_find_named(table, name) : NO_COLUMN;
    if (column == NO_COLUMN)
        return REFUSE_AT(study->scans_column, error,
                         "'%s' is neither a number nor a column of --participants", name);
    const char *cell = table_text(table, who->row, column), *rest = cell;
    *seconds = (number_list){0};
    do {
        const size_t length = strcspn(rest, ", ");
        double count = 0;
        if (!text_to_number(pool_copy(study->pool, rest, length), &count) || !(count >= 1) ||
            count > MOST_RUN_SCANS || count != floor(count))
            return REFUSE_ROW(table, who->row, error,
                              "%s is '%s'; give a whole number from 1 to %d, or one for each run, "
                              "as in 300,280",
                              name, cell, MOST_RUN_SCANS);
        APPEND(*seconds, study->pool, study->scan.tr * count);
        rest += length + strspn(rest + length, ", ");
    } while (*rest);
    return seconds->count <= who->runs.count
               ? EVOKE_OK
               : REFUSE_ROW(table, who->row, error,
                            "%s has %zu counts, and the runs of '%s' are only %zu; give one for "
                            "each run that is read",
                            name, seconds->count, who->label, who->runs.count);
}

evoke_status study_add_person(struct study *study, study_group *group, recordings *all,
                              const recording *who, const char *name, evoke_error *error)
{
    recorded_participant made = {.name = name, .source = who, .run_seconds = study->run_seconds};
    if (study->scans_column)
        TRY(read_own_scans(study, &all->participants, who, &made.run_seconds, error));
    const run_lengths scans = {made.run_seconds.items, made.run_seconds.count,
                               study->lfp.step_seconds};
    TRY(recording_read(all, who, &group->chooser, &scans, &made.behaviour, error));
    APPEND(group->people, study->pool, made);
    group->agents = group->people.count;
    return EVOKE_OK;
}

evoke_status study_enrol(struct study *study, const study_recordings *loaded, bool by_name,
                         study_group *group, evoke_error *error)
{
    recordings *all = loaded->files;
    const evoke_timing *timing = &study->timing;
    group->chooser.lapse = loaded->lapse;
    group->own_models = loaded->own_models;
    study_note_shrinkage(study, group, &all->participants);
    if (all->participants.table.rows && (!by_name || study->groups.count == 0))
        tell_columns(study, &all->participants);
    for (size_t i = 0; i < group->chooser.trial_count; i++)
        group->trials[i].runs =
            NULL; /* what a file's lower level met is not what these people met */
    for (const recording *who = all->people.items; who < all->people.items + all->people.count;
         who++) {
        if (by_name && !study_group_takes(study, group, study_group_of(all, who)))
            continue;
        TRY(study_add_person(study, group, all, who,
                             by_name && !study_joins_groups(study) ? who->label : who->name,
                             error));
        recorded_participant *made = &group->people.items[group->people.count - 1];
        if (study->scan.tr > 0 && !evoke_behaviour_is_timed(made->behaviour) &&
            timing->between_decisions.most + timing->between_episodes.most == 0)
            return REFUSE(
                error,
                "%s: there is no column 'onset'. The recordings give no onsets, so "
                "regressors would not line up with any scan; give each trial an onset, or "
                "the task's rests in 'timing'",
                who->runs.items->file->path);
        if (all->participants.table.rows)
            TRY(describe(study, &all->participants, who->row, made, error));
    }
    group->rewarded &= !all->unscored;
    return EVOKE_OK;
}

/* Structs bring their own lower runs, and perhaps their own models, under the group's changes. */
static evoke_status take_structs(memory_pool *pool, const study_group *group,
                                 const model_file *structs, evoke_trial *trials, evoke_error *error)
{
    for (size_t i = 0; i < structs->trial_count; i++) {
        trials[i].model = group->own_models
                              ? structs->trials[i].model
                              : group->file.trials[smaller(i, group->file.trial_count - 1)].model;
        trials[i].runs = structs->trials[i].runs;
    }
    for (size_t i = 0; i < COUNT_OF(group->layers); i++)
        TRY(model_amend_trials(pool, node_copy(pool, group->layers[i]), trials,
                               structs->trial_count, error));
    return EVOKE_OK;
}

evoke_status study_chooser_for(memory_pool *pool, const study_group *group,
                               const recorded_participant *record, node *settings,
                               evoke_chooser *chooser, evoke_error *error)
{
    const model_file *structs = record->source->runs.items->file->structs;
    evoke_trial *trials;
    *chooser = group->chooser;
    if (structs)
        chooser->trial_count = structs->trial_count;
    ALLOCATE(trials, pool, chooser->trial_count);
    for (size_t i = 0; i < chooser->trial_count; i++)
        trials[i] = group->trials[smaller(i, group->chooser.trial_count - 1)];
    chooser->trials = trials;
    if (structs)
        TRY(take_structs(pool, group, structs, trials, error));
    return model_amend_trials(pool, settings, trials, chooser->trial_count, error);
}
