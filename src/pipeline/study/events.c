/* Rows of events as a person's trials, or as decisions in a world of episodes. */
#include "base/numbers.h"
#include "pipeline/study/outside.h"
#include "pipeline/study/recordings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    const study *whole;
    memory_pool *pool;
    const evoke_model *model;
    const data_table *table; /* of the run in hand */
    size_t run;
    bool first_person;
    int onset_column;
    double last_onset;
    number_list onsets;
    LIST(size_t) run_of_trial;
    LIST(evoke_decision) decisions;
    LIST(bool) cut_off;
    LIST(evoke_trial) trials;
} event_reader;

static evoke_status find_named(const event_reader *events, size_t row, const char *cell,
                               const char *what, const char *const *names, size_t count, int *index,
                               evoke_error *error)
{
    *index = text_find_name(cell, names, count);
    if (*index >= 0)
        return EVOKE_OK;
    return REFUSE_ROW(events->table, row, error, "there is no %s '%s'; %s%s", what, cell,
                      text_suggest(events->pool, cell, names, count),
                      strcmp(cell, "0") == 0 ? " (numbers count from 1)" : "");
}

/* A name wins over a mark of a missing value: an outcome may well be called "null". */
static evoke_status read_named(const event_reader *events, size_t row, int column, const char *what,
                               const char *const *names, size_t count, int *index,
                               evoke_error *error)
{
    const char *cell = table_text(events->table, row, column);
    *index = EVOKE_MISSING;
    if (table_is_missing(events->table, row, column) && text_find_name(cell, names, count) < 0)
        return EVOKE_OK;
    return find_named(events, row, cell, what, names, count, index, error);
}

static double scan_seconds(const study *whole, size_t run)
{
    return whole->scans.count
               ? whole->tr * (double)whole->scans.items[smaller(run, whole->scans.count - 1)]
               : INFINITY;
}

/* The message has no place yet. */
static evoke_status check_onset(const study *whole, size_t run, double onset, double previous,
                                evoke_error *error)
{
    if (onset < 0)
        return REFUSE(
            error,
            "onset %.10g is before the first scan; onsets are seconds from the start of the run",
            onset);
    if (onset > 24 * 3600)
        return REFUSE(error,
                      "onset %.10g s is over a day, like a clock's time; onsets are seconds from "
                      "the start of the run",
                      onset);
    if (onset < previous)
        return REFUSE(error,
                      "onsets go backwards, from %.10g to %.10g; put the rows in order, and give "
                      "each run its number",
                      previous, onset);
    if (onset >= scan_seconds(whole, run) - whole->lfp.step_seconds)
        return REFUSE(error,
                      "onset %.10g s is past the last scan, which ends at %.10g s; check the TR "
                      "and the number of scans",
                      onset, scan_seconds(whole, run));
    return EVOKE_OK;
}

evoke_status events_check_onsets(const study *whole, const study_group *group, const char *file,
                                 const person *made, evoke_error *error)
{
    const size_t epochs = group_model(group)->shape.epochs;
    double previous = 0;
    for (size_t i = 0; made->onsets && i < made->trial_count * epochs; i++) {
        if (isnan(made->onsets[i]))
            continue;
        TRY(error_place(check_onset(whole, 0, made->onsets[i], previous, error), error,
                        "%s, trial %zu", file, i / epochs + 1));
        previous = made->onsets[i];
    }
    return EVOKE_OK;
}

/* Events of a task come seconds apart. If nearly all gaps are over 100, they are not seconds. */
static evoke_status check_unit(const event_reader *events, const recorded_run *run,
                               evoke_error *error)
{
    size_t gaps = 0, long_gaps = 0, first_long = 0;
    double previous = NAN, onset = 0;
    for (size_t i = 0; i < run->rows.count; i++) {
        if (table_is_missing(run->table, run->rows.items[i], events->onset_column))
            continue;
        TRY(table_number(run->table, run->rows.items[i], events->onset_column, &onset, error));
        gaps += onset > previous;
        if (onset > previous + 100 && long_gaps++ == 0)
            first_long = run->rows.items[i];
        previous = onset;
    }
    if (2 * long_gaps <= gaps)
        return EVOKE_OK;
    return REFUSE_ROW(
        run->table, first_long, error,
        "onset %s looks like milliseconds, since events are over 100 apart; onsets are in seconds",
        table_text(run->table, first_long, events->onset_column));
}

static evoke_status start_trial(event_reader *events, evoke_error *error)
{
    if (events->run_of_trial.count == MOST_TRIALS)
        return REFUSE(error, "%s: a person has more than the limit of %d trials",
                      events->table->name, MOST_TRIALS);
    APPEND(events->run_of_trial, events->pool, events->run);
    for (size_t t = 0; t < events->model->shape.epochs; t++)
        APPEND(events->onsets, events->pool, NAN);
    return EVOKE_OK;
}

/* An epoch after a trial's first may go without an onset, and then follows on at once. */
static evoke_status read_onset(event_reader *events, size_t row, size_t epoch, evoke_error *error)
{
    if (events->onset_column == NO_COLUMN ||
        (epoch > 0 && table_is_missing(events->table, row, events->onset_column)))
        return EVOKE_OK;
    double *onset =
        &events->onsets.items[events->onsets.count - events->model->shape.epochs + epoch];
    TRY(table_number(events->table, row, events->onset_column, onset, error));
    TRY(error_place(check_onset(events->whole, events->run, *onset, events->last_onset, error),
                    error, "%s:%zu", events->table->name, events->table->lines[row]));
    events->last_onset = *onset;
    return EVOKE_OK;
}

static evoke_status read_optional(const data_table *table, size_t row, int column, double *number,
                                  evoke_error *error)
{
    *number = 0;
    return table_is_missing(table, row, column) ? EVOKE_OK
                                                : table_number(table, row, column, number, error);
}

static bool kills(const study_group *group, const evoke_decision *made)
{
    return group->positions && made->action == EVOKE_FIRE &&
           made->state / 2 == (int)group->positions / 2;
}

/* What the table leaves out follows from the next row, or from the rules of the game. */
static void complete_decisions(const study_group *group, evoke_decision *decisions, size_t count)
{
    for (evoke_decision *now = decisions; now < decisions + count; now++) {
        now->result.done |= now + 1 == decisions + count;
        if (now->result.state == EVOKE_MISSING && !now->result.done)
            now->result.state = now[1].state;
        if (now->result.state == EVOKE_MISSING && kills(group, now))
            now->result.state = now->state | 1;
    }
}

/* Whether a run's last DOOM episode stops with no kill and time in hand, as when a person quits. */
static bool is_cut_off(const evoke_decision *decisions, size_t count)
{
    double tics = 0;
    for (size_t i = count; i-- > 0 && (i + 1 == count || !decisions[i].result.done);) {
        if (decisions[i].result.tics == 0)
            return false; /* the table does not say */
        tics += decisions[i].result.tics;
    }
    return decisions[count - 1].result.reward < 0 && tics < EVOKE_DOOM_MOST_TICS;
}

static evoke_status read_decisions(event_reader *events, study_group *group,
                                   const recorded_run *run, evoke_error *error)
{
    const data_table *table = run->table;
    const evoke_labels *labels = &events->model->labels;
    /* A recording of five positions also serves an agent that tells three apart. */
    double positions = 0;
    TRY(read_optional(table, run->rows.items[0], table_find(table, "positions"), &positions,
                      error));
    const bool merges = group->positions == 3 && positions == 5;
    const char *const *names = merges ? doom_states : labels->state[0];
    const size_t states = merges ? COUNT_OF(doom_states) : events->model->shape.states[0],
                 first = events->decisions.count;
    const int episode = table_find(table, "episode"), next = table_find(table, "next_state"),
              reward = table_find(table, "reward"), tics = table_find(table, "tics");
    const int epoch = table_find(table, "epoch");
    int state = 0, action = 0;
    TRY(table_require(table, "state outcome", &state, error));
    TRY(table_require(table, "action", &action, error));
    group->rewarded &= reward != NO_COLUMN && episode != NO_COLUMN;
    for (size_t i = 0; i < run->rows.count; i++) {
        const size_t row = run->rows.items[i];
        evoke_decision made = {0};
        double length = 0;
        if (epoch != NO_COLUMN && strcmp(table_text(table, row, epoch), "1") != 0)
            return REFUSE_ROW(
                table, row, error,
                "this agent imagines its later epochs, so each row is one decision, with epoch 1");
        TRY(start_trial(events, error));
        TRY(read_onset(events, row, 0, error));
        TRY(find_named(events, row, table_text(table, row, state), "state", names, states,
                       &made.state, error));
        TRY(read_named(events, row, action, "action", labels->action[0],
                       events->model->shape.actions[0], &made.action, error));
        TRY(read_named(events, row, next, "state", names, states, &made.result.state, error));
        if (merges)
            made.state = doom_merge_positions(made.state);
        if (merges && made.result.state != EVOKE_MISSING)
            made.result.state = doom_merge_positions(made.result.state);
        TRY(read_optional(table, row, reward, &made.result.reward, error));
        TRY(read_optional(table, row, tics, &length, error));
        if (length < 0 || length > 1e9)
            return REFUSE_ROW(table, row, error, "tics is %g; it must be from 0 to 1e9", length);
        made.result.tics = (int)length;
        if (episode == NO_COLUMN)
            made.result.done = kills(group, &made);
        else
            made.result.done = i + 1 < run->rows.count &&
                               strcmp(table_text(table, row, episode),
                                      table_text(table, run->rows.items[i + 1], episode)) != 0;
        APPEND(events->decisions, events->pool, made);
        APPEND(events->cut_off, events->pool, false);
    }
    complete_decisions(group, events->decisions.items + first, run->rows.count);
    events->cut_off.items[events->cut_off.count - 1] =
        group->positions && is_cut_off(events->decisions.items + first, run->rows.count);
    return EVOKE_OK;
}

typedef struct {
    int trial, epoch, joint_action;
    int outcomes[EVOKE_MAX_PARTS], actions[EVOKE_MAX_PARTS];
} trial_columns;

static evoke_status find_columns(const event_reader *events, trial_columns *columns,
                                 evoke_error *error)
{
    const data_table *table = events->table;
    const evoke_model *model = events->model;
    *columns = (trial_columns){table_find(table, "trial episode"),
                               table_find(table, "epoch decision"),
                               table_find(table, "action response choice"),
                               {0},
                               {0}};
    if (columns->epoch == NO_COLUMN)
        TRY(table_require(table, "trial episode", &columns->trial, error));
    for (size_t g = 0; g < model->shape.modalities; g++) {
        const char *name = model->labels.modality[g];
        const char *const spellings[] = {pool_format(events->pool, "outcome_%s", name), name,
                                         pool_format(events->pool, "outcome_%zu", g + 1),
                                         pool_format(events->pool, "o%zu", g + 1),
                                         model->shape.modalities == 1 ? "outcome" : name};
        columns->outcomes[g] = NO_COLUMN;
        for (size_t i = 0; columns->outcomes[g] == NO_COLUMN && i < COUNT_OF(spellings); i++)
            columns->outcomes[g] = table_find_named(table, spellings[i]);
        if (columns->outcomes[g] == NO_COLUMN)
            return REFUSE(error,
                          "%s:%zu: there is no column '%s' for the outcomes of that modality",
                          table->name, table->header_line, name);
    }
    for (size_t f = 0; f < model->shape.factors; f++) {
        columns->actions[f] = table_find_named(
            table, pool_format(events->pool, "action_%s", model->labels.factor[f]));
        if (columns->actions[f] == NO_COLUMN)
            columns->actions[f] =
                table_find(table, pool_format(events->pool, "action_%zu u%zu", f + 1, f + 1));
        if (model->shape.actions[f] > 1 && columns->actions[f] == NO_COLUMN)
            TRY(table_require(table, "action response choice", &columns->joint_action, error));
    }
    return EVOKE_OK;
}

/* Each factor that has a choice has a column of its own, or its part of "a + b" in the one column.
 */
static evoke_status read_actions(const event_reader *events, const trial_columns *columns,
                                 size_t row, int *actions, evoke_error *error)
{
    const evoke_model *model = events->model;
    const char *rest = table_text(events->table, row, columns->joint_action);
    size_t controlled = 0;
    for (size_t f = 0; f < model->shape.factors; f++)
        controlled += model->shape.actions[f] > 1;
    for (size_t f = 0; f < model->shape.factors; f++) {
        const size_t count = model->shape.actions[f];
        if (count == 1)
            continue;
        if (columns->actions[f] != NO_COLUMN || controlled == 1 ||
            table_is_missing(events->table, row, columns->joint_action)) {
            TRY(read_named(events, row,
                           columns->actions[f] != NO_COLUMN ? columns->actions[f]
                                                            : columns->joint_action,
                           "action", model->labels.action[f], count, &actions[f], error));
            continue;
        }
        const char *plus = strstr(rest, " + ");
        const size_t length = plus ? (size_t)(plus - rest) : strlen(rest);
        TRY(find_named(events, row, pool_copy(events->pool, rest, length), "action",
                       model->labels.action[f], count, &actions[f], error));
        rest += length + (plus ? 3 : 0);
    }
    return EVOKE_OK;
}

static evoke_status add_trial(event_reader *events, evoke_error *error)
{
    const evoke_shape *shape = &events->model->shape;
    int *outcomes, *actions;
    TRY(start_trial(events, error));
    ALLOCATE(outcomes, events->pool, shape->epochs * shape->modalities);
    ALLOCATE(actions, events->pool, shape->epochs * shape->factors);
    for (size_t i = 0; i < shape->epochs * shape->modalities; i++)
        outcomes[i] = EVOKE_MISSING;
    for (size_t i = 0; i < shape->epochs * shape->factors; i++)
        actions[i] = shape->actions[i % shape->factors] > 1 ? EVOKE_MISSING : 0;
    APPEND(events->trials, events->pool, (evoke_trial){.outcomes = outcomes, .actions = actions});
    return EVOKE_OK;
}

/* A lab's own codes need not follow the model's order, so say what numbers were taken to mean. */
static void tell_codes(const event_reader *events, const recorded_run *run, int column,
                       const char *const *names, size_t count)
{
    text_buffer codes = {.pool = events->pool};
    bool coded = false;
    for (size_t i = 0; !coded && i < run->rows.count; i++) {
        const char *cell = table_text(run->table, run->rows.items[i], column);
        const int found = text_find_name(cell, names, count);
        coded = found >= 0 && isdigit((unsigned char)*cell) && !strstr(names[found], cell);
    }
    for (size_t i = 0; coded && i < count; i++)
        text_add(&codes, "%s%zu = %s", i ? ", " : "", i + 1, names[i]);
    if (coded)
        listener_notice(events->whole->job->listener, "Column '%s' is read as %s.",
                        run->table->header[column], text_string(&codes));
}

static void tell_all_codes(const event_reader *events, const recorded_run *run,
                           const trial_columns *columns)
{
    const evoke_model *model = events->model;
    for (size_t g = 0; g < model->shape.modalities; g++)
        tell_codes(events, run, columns->outcomes[g], model->labels.outcome[g],
                   model->shape.outcomes[g]);
    for (size_t f = 0; f < model->shape.factors; f++)
        if (model->shape.actions[f] > 1)
            tell_codes(events, run,
                       columns->actions[f] != NO_COLUMN ? columns->actions[f]
                                                        : columns->joint_action,
                       model->labels.action[f], model->shape.actions[f]);
}

/* An action beside its outcome, and none before it, is one row late and would go unscored. */
static evoke_status check_last_action(const event_reader *events, const evoke_trial *trial,
                                      size_t row, evoke_error *error)
{
    const size_t epochs = events->model->shape.epochs, factors = events->model->shape.factors;
    for (size_t f = 0; epochs > 1 && f < factors; f++)
        if (trial->actions[(epochs - 2) * factors + f] == EVOKE_MISSING &&
            trial->actions[(epochs - 1) * factors + f] != EVOKE_MISSING)
            return REFUSE_ROW(events->table, row, error,
                              "the last epoch has no action; put each action on the row of the "
                              "epoch in which it was chosen");
    return EVOKE_OK;
}

/* Many labs write one row a trial, which would be read as trials that all stop in epoch 1. */
static evoke_status check_rows_are_epochs(const event_reader *events, evoke_error *error)
{
    const size_t epochs = events->model->shape.epochs;
    if (events->trials.count < 2 || epochs == 1 ||
        table_find(events->table, "epoch decision") != NO_COLUMN)
        return EVOKE_OK;
    for (size_t i = 0; i < events->trials.count; i++)
        if (events->trials.items[i].epochs > 1)
            return EVOKE_OK;
    return REFUSE(error,
                  "%s: every trial has one row, but the model has %zu epochs; give each epoch a "
                  "row, with what was seen in it and the action chosen next",
                  events->table->name, epochs);
}

static evoke_status read_trials(event_reader *events, const recorded_run *run, evoke_error *error)
{
    const data_table *table = run->table;
    const evoke_model *model = events->model;
    trial_columns columns;
    const char *current = NULL;
    size_t done = 0; /* epochs of the trial in hand */
    TRY(find_columns(events, &columns, error));
    if (events->first_person && events->run == 0)
        tell_all_codes(events, run, &columns);
    for (size_t i = 0; i < run->rows.count; i++) {
        const size_t row = run->rows.items[i];
        const char *label = table_text(table, row, columns.trial);
        /* Other events, such as fixation, share the file and belong to no trial. */
        if ((columns.trial == NO_COLUMN || table_is_missing(table, row, columns.trial)) &&
            (columns.epoch == NO_COLUMN || table_is_missing(table, row, columns.epoch)))
            continue;
        bool fresh = !current || strcmp(label, current) != 0;
        double epoch = fresh ? 1 : (double)done + 1;
        if (columns.epoch != NO_COLUMN)
            TRY(table_number(table, row, columns.epoch, &epoch, error));
        fresh = fresh || (columns.trial == NO_COLUMN && epoch == 1);
        if (epoch < 1 || epoch > (double)model->shape.epochs || epoch != floor(epoch))
            return REFUSE_ROW(table, row, error,
                              "this is epoch %g, but the model's epochs count from 1 to %zu", epoch,
                              model->shape.epochs);
        if (fresh ? epoch != 1 : epoch <= (double)done)
            return REFUSE_ROW(
                table, row, error,
                "epoch %g is out of order; a trial starts with epoch 1, and each comes once",
                epoch);
        if (fresh || !events->trials.items)
            TRY(add_trial(events, error));
        evoke_trial *trial = &events->trials.items[events->trials.count - 1];
        current = label;
        trial->epochs = done = (size_t)epoch;
        TRY(read_onset(events, row, done - 1, error));
        for (size_t g = 0; g < model->shape.modalities; g++)
            TRY(read_named(events, row, columns.outcomes[g],
                           pool_format(events->pool, "%s outcome", model->labels.modality[g]),
                           model->labels.outcome[g], model->shape.outcomes[g],
                           (int *)trial->outcomes + (done - 1) * model->shape.modalities + g,
                           error));
        TRY(read_actions(events, &columns, row,
                         (int *)trial->actions + (done - 1) * model->shape.factors, error));
        TRY(check_last_action(events, trial, row, error));
    }
    return current ? EVOKE_OK
                   : REFUSE_ROW(table, run->rows.items[0], error,
                                "run %s has no row that belongs to a trial", run->name);
}

evoke_status events_read(const study *whole, study_group *group, const recorded_person *source,
                         person *made, evoke_error *error)
{
    event_reader events = {.whole = whole,
                           .pool = whole->pool,
                           .model = group_model(group),
                           .first_person = whole->groups.count + group->people.count == 0};
    const bool timed = whole->tr > 0 || table_find(source->runs.items->table, "onset") != NO_COLUMN;
    for (; events.run < source->runs.count; events.run++) {
        const recorded_run *run = &source->runs.items[events.run];
        events.table = run->table;
        events.last_onset = 0;
        events.onset_column = NO_COLUMN;
        if (timed)
            TRY(table_require(run->table, "onset", &events.onset_column, error));
        TRY(check_unit(&events, run, error));
        TRY(group->task->episodic ? read_decisions(&events, group, run, error)
                                  : read_trials(&events, run, error));
        APPEND(made->runs, whole->pool, run->name);
    }
    TRY(check_rows_are_epochs(&events, error));
    made->trial_count = events.run_of_trial.count;
    made->decisions = events.decisions.items;
    made->cut_off = events.cut_off.items;
    made->trials = events.trials.items;
    made->onsets = timed ? events.onsets.items : NULL;
    made->run_of_trial = events.run_of_trial.items;
    return EVOKE_OK;
}
