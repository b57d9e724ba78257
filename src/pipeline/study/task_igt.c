/* task: {type: igt}, the Iowa Gambling Task, for simulated players or for people's own choices. */
#include "io/folder.h"
#include "pipeline/study/igt.h"

#include <math.h>
#include <string.h>

static evoke_status read_payoffs(section *deck, const char *key, const double **payoffs,
                                 size_t *count, evoke_error *error)
{
    node *written = NULL;
    number_array array;
    TRY(section_require(deck, key, &written, error));
    TRY(node_array(deck->pool, written, &array, error));
    *payoffs = array.values;
    *count = array.count;
    return EVOKE_OK;
}

static evoke_status read_schedule(section *task, evoke_schedule *schedule, evoke_error *error)
{
    node *written = section_get(task, "schedule");
    const char *name = "bechara";
    section decks, keys;
    if (!node_is(written, NODE_MAP)) {
        TRY(section_text(task, "schedule", &name, error));
        return node_place(evoke_schedule_named(name, schedule, error),
                          section_get(task, "schedule"), error);
    }
    TRY(section_open(task->pool, written, &decks, error));
    for (int i = 0; i < EVOKE_DECKS; i++) {
        evoke_deck *deck = &schedule->decks[i];
        node *own = NULL;
        TRY(section_require(&decks, pool_format(task->pool, "%c", 'A' + i), &own, error));
        TRY(section_open(task->pool, own, &keys, error));
        TRY(read_payoffs(&keys, "wins", &deck->wins, &deck->win_count, error));
        TRY(read_payoffs(&keys, "losses", &deck->losses, &deck->loss_count, error));
        TRY(section_close(&keys, error));
    }
    TRY(section_close(&decks, error));
    return node_place(evoke_schedule_check(schedule, error), written, error);
}

/* A number, or a range to draw from. A group's own values go over the shared ones, unless it has a
 * player of its own. */
static evoke_status read_ranges(section *agent, const study_group *group, igt_group *task,
                                evoke_error *error)
{
    /* The medians of the 504 people of Steingroever et al. (2015), rounded. */
    static const double usual[] = {0.72, 0.6, 3.1, 1.4, 0.53};
    node *own = node_find(group->written, "parameters"),
         *shared = node_find(agent->map, "parameters");
    const bool apart = node_find(group->written, "player") || (shared && shared->kind != NODE_MAP);
    section keys, parent = {.pool = agent->pool, .map = apart ? group->written : agent->map};
    TRY(section_enter(&parent, "parameters", &keys, error));
    keys.over = apart ? NULL : own;
    for (size_t k = 0; k < task->player->dimensions; k++)
        section_get(&keys, task->player->parameters[k].name);
    TRY(section_close(&keys, error));
    if (keys.over)
        TRY(section_check_keys(agent->pool, own, &keys.asked, error));
    for (size_t k = 0; k < task->player->dimensions; k++) {
        const evoke_parameter *wanted = &task->player->parameters[k];
        node *given = section_get(&keys, wanted->name);
        double range[2] = {task->is_aif ? usual[k] : 0, -INFINITY};
        if (!task->is_aif)
            TRY(section_require(&keys, wanted->name, &given, error));
        TRY(node_is(given, NODE_LIST)
                ? section_range(&keys, wanted->name, wanted->lower, wanted->upper, range, error)
                : section_number(&keys, wanted->name, wanted->lower, wanted->upper, range, error));
        task->low[k] = range[0];
        task->high[k] = fmax(range[0], range[1]);
    }
    return EVOKE_OK;
}

/* The result does not copy people's files; its run.json says where they were. */
static evoke_status resolve(study *whole, node *written, const char **path, evoke_error *error)
{
    TRY(node_text(written, path, error));
    *path = path_join(whole->pool, whole->folder, *path);
    APPEND(whole->renamed, whole->pool,
           (study_renaming){written, path_absolute(whole->pool, *path)});
    return EVOKE_OK;
}

static evoke_status read_listed(study *whole, node *written, const igt_group *task, roster *listed,
                                evoke_error *error)
{
    const char *path = NULL;
    file_content file;
    TRY(resolve(whole, written, &path, error));
    TRY(node_place(file_read(whole->pool, path, &file, error), written, error));
    whole->identity = folder_identify(whole->identity, file.bytes, file.size);
    return roster_parse(whole->pool, file, task->player->parameters->name, listed, error);
}

static evoke_status add_row(memory_pool *pool, const roster *listed, size_t row, igt_group *task,
                            evoke_error *error)
{
    for (size_t k = 0; k < task->player->dimensions; k++) {
        const evoke_parameter *wanted = &task->player->parameters[k];
        double value = 0;
        TRY(roster_number(listed, row, wanted->name, wanted->lower, wanted->upper, &value, error));
        APPEND(task->rows, pool, value);
    }
    return EVOKE_OK;
}

static evoke_status check_onsets(const gambler *who, size_t t, bool timed, double *latest,
                                 evoke_error *error)
{
    enum { LONGEST_SECONDS = 6 * 3600 };
    const double onset = who->onsets[t], outcome = who->outcome_onsets[t];
    const char *fault = timed == isnan(onset) || (!timed && !isnan(outcome))
                            ? "only some cards have an onset; give one for each"
                        : onset < *latest || outcome < onset
                            ? "onsets go backwards; give each run its name in a 'run' column"
                        : onset > LONGEST_SECONDS
                            ? "the onset is over six hours; give seconds from the start of the run"
                            : NULL;
    *latest = fmax(onset, outcome);
    return fault ? REFUSE(error, "'%s', trial %zu: %s", who->name, t + 1, fault) : EVOKE_OK;
}

/* The engine meets only the cards that were picked. */
static evoke_status make_person(memory_pool *pool, const gambler *who, person *made,
                                evoke_error *error)
{
    double *onsets, latest = 0;
    size_t *runs;
    ALLOCATE(onsets, pool, who->choices.trials * CARD_EPOCHS);
    ALLOCATE(runs, pool, who->choices.trials);
    *made = (person){.name = who->name, .run_of_trial = runs};
    for (size_t t = 0; t < who->choices.trials; t++) {
        const char *run = *who->runs[t] ? who->runs[t] : "1";
        if (who->choices.decks[t] == EVOKE_MISSED)
            continue;
        if (made->trial_count == 0 && !isnan(who->onsets[t]))
            made->onsets = onsets;
        if (made->runs.count == 0 || strcmp(run, made->runs.items[made->runs.count - 1]) != 0) {
            APPEND(made->runs, pool, run);
            latest = 0;
        }
        TRY(check_onsets(who, t, made->onsets, &latest, error));
        memcpy(onsets + made->trial_count * CARD_EPOCHS,
               (double[]){who->onsets[t], NAN, who->outcome_onsets[t]},
               CARD_EPOCHS * sizeof(double));
        runs[made->trial_count++] = made->runs.count - 1;
    }
    return EVOKE_OK;
}

static evoke_status load_choices(study *whole, section *keys, igt_group *task, evoke_error *error)
{
    const igt_group *before =
        whole->groups.count ? whole->groups.items[whole->groups.count - 1].own : NULL;
    choice_data *read;
    TRY(resolve(whole, section_get(keys, "choices"), &task->choices_path, error));
    if (before && before->choices && strcmp(before->choices_path, task->choices_path) == 0) {
        task->choices = before->choices;
        return EVOKE_OK;
    }
    ALLOCATE(read, whole->pool, 1);
    task->choices = read;
    TRY(choice_files_read(&(name_list){&task->choices_path, 1, 1}, keys, whole->job->listener, read,
                          error));
    whole->identity = folder_identify(whole->identity, &read->identity, sizeof read->identity);
    return EVOKE_OK;
}

/* A group's people are those whom the table of parameters lists, under its name if it has groups.
 */
static evoke_status enrol(study *whole, study_group *group, const roster *listed, igt_group *task,
                          evoke_error *error)
{
    const int group_column = listed ? table_find(&listed->table, "group") : NO_COLUMN;
    size_t unlisted = 0;
    for (size_t i = 0, row = 0; i < task->choices->people.count; i++) {
        const gambler *who = &task->choices->people.items[i];
        person made;
        if (listed && !roster_find(listed, who->name, &row)) {
            unlisted++;
            continue;
        }
        if (group_column != NO_COLUMN &&
            strcmp(table_text(&listed->table, row, group_column), group->name) != 0)
            continue;
        TRY(error_place(make_person(whole->pool, who, &made, error), error, "%s",
                        task->choices_path));
        if (listed)
            TRY(add_row(whole->pool, listed, row, task, error));
        APPEND(group->people, whole->pool, made);
        APPEND(task->gamblers, whole->pool, who);
    }
    if (unlisted && whole->groups.count == 0)
        listener_notice(whole->job->listener,
                        "%zu of the people have no row in %s, and are left out.", unlisted,
                        listed->table.name);
    if (whole->groups.count == 0 && whole->has_lfp)
        listener_notice(whole->job->listener,
                        "These predictions have not been tested against recordings.");
    group->agents = group->people.count;
    return group->agents ? EVOKE_OK
                         : REFUSE_AT(group->written, error,
                                     "the table of parameters puts nobody from %s in this group",
                                     task->choices_path);
}

static evoke_status read_players(study *whole, study_group *group, section *keys, section *agent,
                                 igt_group *task, evoke_error *error)
{
    const char *name = "aif";
    roster listed;
    TRY(section_text(agent, "player", &name, error));
    TRY(node_place(evoke_choice_model_find(name, &task->player, error),
                   section_get(agent, "player"), error));
    if (task->player->lookahead)
        return REFUSE_AT(section_get(agent, "player"), error,
                         "%s must see a card before it picks one, so it cannot play", name);
    task->is_aif = strcmp(task->player->name, "aif") == 0;
    node *parameters = section_get(agent, "parameters");
    const bool from_table = node_is(parameters, NODE_SCALAR);
    TRY(from_table ? read_listed(whole, parameters, task, &listed, error)
                   : read_ranges(agent, group, task, error));
    section_get(keys, "columns");
    section_get(keys, "first_deck");
    if (section_get(keys, "choices")) {
        TRY(load_choices(whole, keys, task, error));
        return enrol(whole, group, from_table ? &listed : NULL, task, error);
    }
    for (size_t row = 0; from_table && row < listed.table.rows; row++)
        TRY(add_row(whole->pool, &listed, row, task, error));
    return EVOKE_OK;
}

/* For the group's picture of its preferences. */
static double mean_sens(const igt_group *task)
{
    const size_t dimensions = task->player->dimensions;
    double sum = 0;
    for (size_t i = AIF_SENS; i < task->rows.count; i += dimensions)
        sum += task->rows.items[i];
    return task->rows.count ? sum * (double)dimensions / (double)task->rows.count
                            : (task->low[AIF_SENS] + task->high[AIF_SENS]) / 2;
}

static evoke_status read_igt(study *whole, study_group *group, section *keys, section *agent,
                             evoke_error *error)
{
    static const double not_the_engine = 0;
    igt_group *task;
    if (node_find(whole->root, "recordings") || node_find(group->written, "recordings"))
        return REFUSE(error, "the igt task reads choices of decks, not events: run `evoke fit FILE "
                             "--model aif`, and then the imaging.yaml that it writes");
    ALLOCATE(task, whole->pool, 1);
    *task = (igt_group){.payscale = EVOKE_PAYSCALE, .trials = 100};
    TRY(section_whole(keys, "trials", 1, EVOKE_MOST_CHOICES, &task->trials, error));
    TRY(section_number(keys, "payscale", 1e-6, 1e12, &task->payscale, error));
    TRY(read_schedule(keys, &task->schedule, error));
    TRY(read_players(whole, group, keys, agent, task, error));
    TRY(igt_model(whole->pool, task->is_aif ? mean_sens(task) : 0, &task->model, error));
    ALLOCATE(group->trials, whole->pool, task->trials);
    for (size_t i = 0; i < task->trials; i++)
        group->trials[i].model = task->model;
    group->trial_count = task->trials;
    group->own = task;
    group->rewarded = true;
    group->script = task->is_aif ? NULL : &not_the_engine; /* and so gives no signal */
    return EVOKE_OK;
}

static void describe_igt(const study_group *group, text_buffer *text)
{
    const igt_group *task = group->own;
    if (group->people.count)
        text_add(text, "participants, whose own choices in the Iowa Gambling Task were replayed");
    else
        text_add(text, "players, who each picked %zu cards in the Iowa Gambling Task",
                 task->trials);
    text_add(text, " under the choice model `%s` (%s)", task->player->name, task->player->summary);
    if (task->is_aif)
        text_add(text,
                 ", with its preferences scaled by %s. Each card was one trial of three epochs "
                 "(choose, wait, outcome), whose hidden state was the card's class of payoff; the "
                 "signals that this predicts have not been tested against recordings",
                 text_figure(text->pool, group_model(group)->settings.sensitivity, 6));
    text_add(text, ". ");
}

const task_type task_igt = {
    .name = "igt", .pays = true, .read = read_igt, .start = igt_start, .describe = describe_igt};
