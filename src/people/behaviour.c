/* One participant's runs as a behaviour, with its onsets checked. */
#include "base/numbers.h"
#include "people/reading.h"

#include <math.h>
#include <string.h>

RELEASER(evoke_behaviour_free)

/* Events of a task come seconds apart. If most gaps are longer than this, they are not seconds. */
enum { LONG_GAP_SECONDS = 100, DAY_SECONDS = 24 * 3600, PREVIEW_TRIALS = 5 };

static void copy_given(int *target, const int *source, size_t epoch, size_t parts)
{
    for (size_t i = 0; i < parts; i++)
        target[i] = source ? source[epoch * parts + i] : EVOKE_DRAW;
}

static evoke_status read_structs(const run_reader *reader, evoke_error *error)
{
    const model_file *file = reader->run->file->structs;
    const evoke_shape *shape = &reader->chooser->trials->model->shape;
    evoke_behaviour *made = reader->behaviour;
    evoke_trial *trials = NULL;
    TRY(model_file_trials(reader->all->pool, file, file->trial_count, &trials, error));
    if (reader->chooser->kind != EVOKE_IN_TRIALS ||
        !evoke_shape_equal(&trials->model->shape, shape))
        return REFUSE(
            error,
            "%s: its states, outcomes, actions, epochs or policies are not those of the model",
            file->content.name);
    for (size_t i = 0; i < file->trial_count; i++) {
        if (!trials[i].outcomes || (!trials[i].actions && shape->policies > 1))
            return REFUSE(error,
                          "%s: trial %zu lacks o or u; a person's struct needs both filled in",
                          file->content.name, i + 1);
        for (size_t epoch = 0; epoch < shape->epochs; epoch++) {
            TRY(reader_add_step(reader, 0, SIZE_MAX, epoch, error));
            const size_t step = made->steps - 1;
            made->onset[step] = file->onsets ? file->onsets[step] : NAN;
            copy_given(made->states + step * shape->factors, trials[i].states, epoch,
                       shape->factors);
            copy_given(made->outcomes + step * shape->modalities, trials[i].outcomes, epoch,
                       shape->modalities);
            if (epoch + 1 < shape->epochs)
                copy_given(made->actions + step * shape->factors, trials[i].actions, epoch,
                           shape->factors);
        }
    }
    return EVOKE_OK;
}

static evoke_status place_step(evoke_status status, const run_reader *reader, size_t step,
                               evoke_error *error)
{
    const evoke_behaviour *made = reader->behaviour;
    const char *path = reader->who->runs.items[made->run[step]].file->path;
    return isnan(made->extras[LINE][step])
               ? error_place(status, error, "%s, trial %zu", path, made->trial[step] + 1)
               : error_place(status, error, "%s:%zu", path, (size_t)made->extras[LINE][step]);
}

static evoke_status check_unit(const run_reader *reader, size_t first, evoke_error *error)
{
    const evoke_behaviour *made = reader->behaviour;
    size_t gaps = 0, long_gaps = 0, example = first;
    double previous = NAN;
    for (size_t step = first; step < made->steps; step++) {
        gaps += made->onset[step] > previous;
        if (made->onset[step] > previous + LONG_GAP_SECONDS && long_gaps++ == 0)
            example = step;
        previous = isnan(made->onset[step]) ? previous : made->onset[step];
    }
    if (2 * long_gaps <= gaps)
        return EVOKE_OK;
    return place_step(
        REFUSE(error,
               "onset %.10g looks like milliseconds, since events are over 100 apart; "
               "onsets are in seconds, unless you add --time-unit ms",
               made->onset[example]),
        reader, example, error);
}

/* The message has no place yet. */
static evoke_status check_onset(double onset, double *previous, double end, double step_seconds,
                                evoke_error *error)
{
    if (fabs(onset) > DAY_SECONDS)
        return REFUSE(
            error,
            "onset %.10g s is over a day, like a clock's time; onsets are seconds from the "
            "start of the run, or from the time in --columns run_onset=HEADING",
            onset);
    if (onset < *previous)
        return REFUSE(
            error,
            "onsets go backwards, from %.10g to %.10g; put the rows in order and give each "
            "run its number, or leave them unread with --columns onset=none",
            *previous, onset);
    if (onset >= end - step_seconds)
        return REFUSE(
            error,
            "onset %.10g s is past the last scan, which ends at %.10g s; check the TR and "
            "the number of scans",
            onset, end);
    *previous = fmax(onset, *previous);
    return EVOKE_OK;
}

static evoke_status check_onsets(const run_reader *reader, size_t first, const run_lengths *scans,
                                 evoke_error *error)
{
    const evoke_behaviour *made = reader->behaviour;
    const double *outcomes = evoke_behaviour_extra(made, "outcome_onset"),
                 end = scans->count ? scans->seconds[smaller(made->run_count, scans->count) - 1]
                                    : INFINITY;
    double previous = -INFINITY;
    TRY(check_unit(reader, first, error));
    for (size_t step = first; step < made->steps; step++)
        for (size_t k = 0; k < (outcomes ? 2 : 1); k++)
            TRY(place_step(check_onset(k ? outcomes[step] : made->onset[step], &previous, end,
                                       scans->step_seconds, error),
                           reader, step, error));
    return EVOKE_OK;
}

/* Only an epoch after a trial's first may follow on. A missed card is never played. */
static evoke_status check_timed(const run_reader *reader, evoke_error *error)
{
    const evoke_behaviour *made = reader->behaviour;
    const bool timed = evoke_behaviour_is_timed(made);
    for (size_t step = 0; timed && !reader->run->file->structs && step < made->steps; step++)
        if (made->epoch[step] == 0 && isnan(made->onset[step]) &&
            !(reader->all->cards && made->actions[step] == EVOKE_MISSED))
            return place_step(REFUSE(error,
                                     "onset is empty, though other trials have one; give each "
                                     "its onset, or add --columns onset=none"),
                              reader, step, error);
    return EVOKE_OK;
}

static const char *describe_step(const run_reader *reader, size_t step)
{
    const evoke_behaviour *made = reader->behaviour;
    const evoke_model *model = reader->all->cards ? NULL : reader->chooser->trials->model;
    memory_pool *pool = reader->all->pool;
    text_buffer line = {.pool = pool};
    text_add(&line, "  %s, run %s, trial %zu", reader->who->name, made->runs[made->run[step]].name,
             made->trial[step] + 1);
    if (reader->chooser->kind == EVOKE_IN_TRIALS)
        text_add(&line, ", epoch %zu", made->epoch[step] + 1);
    if (!isnan(made->onset[step]))
        text_add(&line, ", at %s s", format_number(pool, made->onset[step], 10));
    text_add(&line, ":");
    for (size_t g = 0; model && g < made->modalities; g++) {
        const int outcome = made->outcomes[step * made->modalities + g];
        text_add(&line, " %s %s;", model->labels.modality[g],
                 outcome < 0 ? "n/a" : model->labels.outcome[g][outcome]);
    }
    for (size_t f = 0; model && made->epoch[step] + 1 < model->shape.epochs && f < made->factors;
         f++) {
        const int action = made->actions[step * made->factors + f];
        if (model->shape.actions[f] > 1)
            text_add(&line, " action %s;", action < 0 ? "missed" : model->labels.action[f][action]);
    }
    if (!model && made->actions[step] == EVOKE_MISSED)
        text_add(&line, " missed;");
    else if (made->bandit)
        text_add(&line, " %s%schoice %s;",
                 made->bandit->stimulus_names
                     ? made->bandit
                           ->stimulus_names[(size_t)evoke_behaviour_extra(made, "stimulus")[step]]
                     : "",
                 made->bandit->stimulus_names ? ", " : "",
                 made->bandit->option_names[made->actions[step]]);
    else if (!model)
        text_add(&line, " deck %c;", 'A' + made->actions[step]);
    for (size_t i = LINE + 1; made->extra_names[i] && strcmp(made->extra_names[i], "stimulus") != 0;
         i++)
        if (!isnan(made->extras[i][step]) && strcmp(made->extra_names[i], "next_state") != 0)
            text_add(&line, " %s %s;", made->extra_names[i],
                     format_number(pool, made->extras[i][step], 10));
    return line.length ? pool_copy(pool, line.bytes, line.length - 1) : "";
}

static evoke_status read_run(run_reader *reader, const run_lengths *scans, evoke_error *error)
{
    recordings *all = reader->all;
    const recorded_run *run = reader->run;
    const evoke_chooser_kind kind = reader->chooser->kind;
    const size_t first = reader->behaviour->steps, *rows = run->rows.items;
    const size_t *lines = reader->table->lines;
    APPEND(all->notes, all->pool,
           (line_note){run->file, reader->who->name, run->about.name, rows ? lines[rows[0]] : 0,
                       rows ? lines[rows[run->rows.count - 1]] : 0, READ_TRIALS});
    TRY(evoke_behaviour_add_run(reader->behaviour, run->about, error));
    TRY(run->file->structs          ? read_structs(reader, error)
        : all->bandit               ? read_bandit(reader, error)
        : kind == EVOKE_AT_DECKS    ? read_cards(reader, error)
        : kind == EVOKE_IN_EPISODES ? read_decisions(reader, error)
                                    : read_trials(reader, error));
    if (reader->behaviour->steps == first)
        return REFUSE(error, "%s:%zu: run %s has no row that belongs to a trial, for '%s'; %s",
                      run->file->path, rows ? lines[rows[0]] : 0, run->about.name,
                      reader->who->name,
                      all->layout.labels ? "no row has a label that starts one, so check --labels"
                                         : "remove such rows, or check --columns and --select");
    run->file->checked = true;
    all->tally.runs++;
    return check_onsets(reader, first, scans, error);
}

evoke_status recording_read(recordings *all, const recording *who, const evoke_chooser *chooser,
                            const run_lengths *scans, const evoke_behaviour **behaviour,
                            evoke_error *error)
{
    static const char *const extras[][8] = {[EVOKE_IN_TRIALS] = {"line"},
                                            [EVOKE_IN_EPISODES] = {"line", "next_state", "reward",
                                                                   "tics", "unfinished"},
                                            [EVOKE_AT_DECKS] = {"line", "win", "loss",
                                                                "outcome_onset"}},
                             *const of_bandit[] = {"line",     "win",   "loss",    "outcome_onset",
                                                   "stimulus", "block", "offered", NULL};
    const evoke_shape *shape =
        all->cards ? &(evoke_shape){.factors = 1} : &chooser->trials->model->shape;
    run_reader reader = {.all = all, .who = who, .chooser = chooser, .run = who->runs.items};
    TRY(evoke_behaviour_new(shape->factors, shape->modalities,
                            all->bandit ? of_bandit : extras[chooser->kind], &reader.behaviour,
                            error));
    TRY(pool_adopt(all->pool, reader.behaviour, evoke_behaviour_free_release, error));
    reader.behaviour->bandit = all->bandit;
    for (size_t i = 0; i < who->runs.count; i++) {
        const recorded_run *run = reader.run = &who->runs.items[i];
        reader.table = &run->file->table;
        reader.time_zero = 0;
        TRY(read_run(&reader, scans, error));
        all->tally.visits +=
            i == 0 || (run->about.visit && (!run[-1].about.visit ||
                                            strcmp(run->about.visit, run[-1].about.visit) != 0));
    }
    TRY(check_timed(&reader, error));
    if (all->cards && !all->bandit)
        TRY(cards_check_labels(&reader, error));
    const evoke_behaviour *made = *behaviour = reader.behaviour;
    for (size_t step = 0;
         all->tally.people == 0 && step < made->steps && made->trial[step] < PREVIEW_TRIALS; step++)
        APPEND(all->preview, all->pool, describe_step(&reader, step));
    /* A person's further visits at the decks are people to the fit, but not in the account. */
    all->tally.people +=
        who == all->people.items || !who->visit_length || strcmp(who->id, who[-1].id) != 0;
    all->tally.trials += evoke_behaviour_trials(made);
    return EVOKE_OK;
}
