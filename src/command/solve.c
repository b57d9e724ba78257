/* `evoke solve`: plays a model's trials and writes all that the engine computed. */
#include "base/numbers.h"
#include "io/job.h"
#include "io/model_file.h"

#include <string.h>

RELEASER(evoke_engine_free)
RELEASER(evoke_player_free)

/* A number takes some 60 bytes on its way to JSON, and 20 to a .mat file. */
static const double MOST_IN_JSON = 3e7, MOST_IN_MAT = 1e8;

typedef struct {
    command_job *job;
    bool as_struct;
    size_t trial_count;
    node *trials, *runs;
    name_list *unread;       /* the settings that were written where SPM does not look */
    node *lower_before;      /* the lower model as it stood before this trial */
    evoke_model previous[2]; /* each level's model, with the counts that it last ended on */
    struct {
        const evoke_model *model;
        const node *fields;
    } shared[2]; /* by a level's trials, for as long as its model stays */
} solver;

static evoke_status remember_counts(solver *solving, const evoke_event *event, evoke_error *error)
{
    evoke_model *previous = &solving->previous[event->level];
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&previous->shape, kind); part++) {
            const double *counts = evoke_agent_counts(event->agent, kind, part);
            const size_t size = evoke_shape_size(&previous->shape, kind, part);
            double *copy;
            if (!counts)
                continue;
            ALLOCATE(copy, solving->job->pool, size);
            numbers_copy(copy, counts, size);
            previous->counts[kind][part] = copy;
        }
    return EVOKE_OK;
}

static const node *model_fields(solver *solving, const evoke_event *event)
{
    const evoke_model *model = evoke_agent_model(event->agent);
    if (solving->as_struct && solving->shared[event->level].model != model) {
        solving->shared[event->level].model = model;
        solving->shared[event->level].fields = solved_model(solving->job->pool, model);
    }
    return solving->shared[event->level].fields;
}

static evoke_status watch(void *context, const evoke_event *event, evoke_error *error)
{
    solver *solving = context;
    memory_pool *pool = solving->job->pool;
    if (event->kind == EVOKE_STEPPED)
        evoke_agent_read_out(event->agent);
    if (event->kind != EVOKE_ENDED)
        return EVOKE_OK;
    evoke_model *previous = &solving->previous[event->level],
                before = *evoke_agent_model(event->agent);
    /* Written floors say which way omega runs, and where later trials' counts decay to. */
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&before.shape, kind); part++)
            if (!before.floors[kind][part])
                before.floors[kind][part] = before.counts[kind][part];
    if (previous->shape.factors)
        memcpy(before.counts, previous->counts, sizeof before.counts);
    *previous = before;
    node *fields = solved_trial(pool, event, &before, model_fields(solving, event));
    const node *own = spm_field(fields, "evoke");
    for (size_t i = 0; i < node_count(own); i++)
        if (text_find_name(node_at(own, i)->key, solving->unread->items, solving->unread->count) <
            0)
            APPEND(*solving->unread, pool, node_at(own, i)->key);
    if (event->level == 1) {
        if (event->epoch == 0)
            solving->runs = node_new(pool, NODE_LIST);
        if (event->epoch == 0 && solving->as_struct)
            solving->lower_before = solved_model(pool, &before);
        node_append(pool, solving->runs, fields);
    } else {
        node_put(pool, fields, "MDP", solving->lower_before);
        node_put(pool, fields, "mdp", solving->runs);
        node_append(pool, solving->trials, fields);
    }
    if (solving->as_struct)
        TRY(remember_counts(solving, event, error));
    TRY(pool_check(pool, error));
    return listener_progress(solving->job->listener,
                             (double)node_count(solving->trials) / (double)solving->trial_count,
                             error);
}

static double values_in_a_trial(const evoke_model *model, bool as_struct)
{
    const double epochs = (double)model->shape.epochs,
                 units = epochs * (double)evoke_shape_all_states(&model->shape);
    double own = (2 * EVOKE_ITERATIONS * epochs + (double)model->shape.policies) * (units + epochs);
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(&model->shape, kind); part++)
            own += (double)evoke_shape_size(&model->shape, kind, part) *
                   (model->counts[kind][part] ? 1 + 2 * as_struct : as_struct);
    return own + (model->lower ? epochs * values_in_a_trial(model->lower, as_struct) : 0);
}

static evoke_status solve_agent(solver *solving, const model_file *file, size_t agent,
                                uint64_t seed, section *changes, evoke_error *error)
{
    command_job *job = solving->job;
    const model_file own = {.trials = file->trials + agent * file->trial_count,
                            .agents = 1,
                            .trial_count = file->trial_count};
    const double values = values_in_a_trial(own.trials->model, solving->as_struct) *
                          (double)(solving->trial_count * file->agents);
    const double most = solving->as_struct ? MOST_IN_MAT : MOST_IN_JSON;
    if (values > most)
        return REFUSE(error,
                      "the solved trials would hold %.2g numbers and the limit is %.0g; lower "
                      "--trials, or use `evoke run`, which keeps only summaries",
                      values, most);
    evoke_trial *trials = NULL;
    TRY(model_file_trials(job->pool, &own, solving->trial_count, &trials, error));
    TRY(model_change_trials(job->pool, trials, solving->trial_count, model_amend_level, changes,
                            error));
    TRY(section_close(changes, error));
    TRY(error_place(evoke_model_check(trials->model, error), error, "%s", file->content.name));
    if (agent == 0)
        model_tell_scheme(job->pool, trials, job->listener);
    if (agent == 0 && trials->model->settings.solver == EVOKE_SOPHISTICATED)
        listener_notice(job->listener, "%s", DRAWN_UPDATES);

    const evoke_seat seat = {.watch = watch,
                             .context = solving,
                             .seed = seed,
                             .group = "",
                             .agent = agent,
                             .recording = EVOKE_RECORD_EVERYTHING,
                             .recorded_trials = SIZE_MAX};
    evoke_engine *engine;
    evoke_player *player;
    TRY(evoke_engine_new(job->isa, &engine, error));
    TRY(pool_adopt(job->pool, engine, evoke_engine_free_release, error));
    TRY(evoke_player_of_trials(&seat, trials, solving->trial_count, &player, error));
    TRY(pool_adopt(job->pool, player, evoke_player_free_release, error));
    return error_place(evoke_play(engine, &player, 1, error), error, "%s", file->content.name);
}

/* agents[agent][trial] as one variable MDP, or as JSON. */
static evoke_status write_solved(const command_job *job, node *agents, bool as_struct,
                                 evoke_error *error)
{
    node *root = node_new(job->pool, NODE_MAP), *all = node_new(job->pool, NODE_LIST);
    text_buffer text = {.pool = job->pool};
    TRY(pool_check(job->pool, error));
    const size_t count = node_count(agents);
    if (as_struct) {
        all->rows = count;
        for (size_t i = 0; i < count * node_count(node_at(agents, 0)); i++)
            node_append(job->pool, all, node_at(node_at(agents, i % count), i / count));
        node_put(job->pool, root, "MDP", all);
    } else
        for (size_t i = 0; i < count; i++)
            node_put(job->pool,
                     count == 1 ? root : node_append(job->pool, all, node_new(job->pool, NODE_MAP)),
                     "trials", node_at(agents, i));
    if (!as_struct && count > 1)
        node_put(job->pool, root, "agents", all);
    if (file_in_memory(job->request->output) && !as_struct) {
        evoke_value value;
        TRY(pool_check(job->pool, error));
        TRY(node_as_value(job->pool, root, &value, error));
        return file_hand_over(job->pool, &value, error);
    }
    TRY(as_struct ? mat_write(&text, root, error) : json_write(&text, root, false, error));
    return file_write(job->pool, job->request->output, text.bytes, text.length, error);
}

static evoke_status solve_work(command_job *job, evoke_error *error)
{
    const char *input = NULL, *variable = NULL, *output = job->request->output;
    file_content content;
    model_file file;
    section changes;
    size_t seed = 1;
    TRY(command_input(job, "a model", &input, error));
    TRY(section_text(&job->options, "variable", &variable, error));
    TRY(section_whole(&job->options, "seed", 0, UINT32_MAX, &seed, error));
    TRY(section_open(job->pool, NULL, &changes, error));
    TRY(command_apply_sets(job, changes.map, "agent.", error));
    TRY(command_apply_option(job, "scheme", false, changes.map, "scheme", error));
    TRY(command_apply_option(job, "solver", false, changes.map, "solver", error));
    TRY(file_read_or_shipped(job->pool, ".", input, &content, error));
    TRY(model_file_read(job->pool, content, variable, job->listener, &file, error));
    size_t trials = file.usual_trials;
    TRY(section_whole(&job->options, "trials", 1, MOST_TRIALS, &trials, error));
    TRY(section_close(&job->options, error));

    const bool as_struct = output && text_ends_with(output, ".mat");
    if (!as_struct)
        TRY(command_check_ending(job, "JSON, since it is not a .mat file", ".json", error));
    node *agents = node_new(job->pool, NODE_LIST);
    name_list unread = {0};
    for (size_t agent = 0; agent < file.agents; agent++) {
        solver solving = {.job = job,
                          .as_struct = as_struct,
                          .trial_count = trials,
                          .unread = &unread,
                          .trials = node_append(job->pool, agents, node_new(job->pool, NODE_LIST))};
        TRY(solve_agent(&solving, &file, agent, seed, &changes, error));
    }
    text_buffer list = {.pool = job->pool};
    for (size_t i = 0; i < unread.count; i++)
        text_add(&list, "%s%s", i ? ", " : "", unread.items[i]);
    if (unread.count)
        listener_notice(job->listener,
                        "The field MDP.evoke holds %s. evoke reads that field, and SPM does not.",
                        text_string(&list));
    return write_solved(job, agents, as_struct, error);
}

evoke_status evoke_command_solve(const evoke_request *request, evoke_error *error)
{
    return command_perform(solve_work, request, error);
}
