/* Rows of events as the trials of a model, a row for each epoch. */
#include "pipeline/study/events.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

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
            TRY(events_read_named(events, row,
                                  columns->actions[f] != NO_COLUMN ? columns->actions[f]
                                                                   : columns->joint_action,
                                  "action", model->labels.action[f], count, &actions[f], error));
            continue;
        }
        const char *plus = strstr(rest, " + ");
        const size_t length = plus ? (size_t)(plus - rest) : strlen(rest);
        TRY(events_find_named(events, row, pool_copy(events->pool, rest, length), "action",
                              model->labels.action[f], count, &actions[f], error));
        rest += length + (plus ? 3 : 0);
    }
    return EVOKE_OK;
}

static evoke_status add_trial(event_reader *events, evoke_error *error)
{
    const evoke_shape *shape = &events->model->shape;
    int *outcomes, *actions;
    TRY(events_start_trial(events, error));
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
evoke_status events_check_rows_are_epochs(const event_reader *events, evoke_error *error)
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

evoke_status events_read_trials(event_reader *events, const recorded_run *run, evoke_error *error)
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
        TRY(events_read_onset(events, row, done - 1, error));
        for (size_t g = 0; g < model->shape.modalities; g++)
            TRY(events_read_named(
                events, row, columns.outcomes[g],
                pool_format(events->pool, "%s outcome", model->labels.modality[g]),
                model->labels.outcome[g], model->shape.outcomes[g],
                (int *)trial->outcomes + (done - 1) * model->shape.modalities + g, error));
        TRY(read_actions(events, &columns, row,
                         (int *)trial->actions + (done - 1) * model->shape.factors, error));
        TRY(check_last_action(events, trial, row, error));
    }
    return current ? EVOKE_OK
                   : REFUSE_ROW(table, run->rows.items[0], error,
                                "run %s has no row that belongs to a trial", run->name);
}
