#include "base/numbers.h"
#include "io/job.h"
#include "io/model_file.h"

#include <evoke/stepper.h>
#include <math.h>

RELEASER(evoke_agent_free)
RELEASER(evoke_engine_free)

struct evoke_stepper {
    memory_pool pool, told;
    model_file file;
    evoke_agent *agent;
    evoke_engine *engine;
    evoke_random action_draws;
    size_t trials; /* begun so far */
    bool in_trial, must_act;
};

static evoke_status read_model(const command_job *job, model_file *file, evoke_error *error)
{
    memory_pool *pool = job->pool;
    const char *input = NULL;
    file_content content;
    section changes;
    TRY(command_input(job, "a model", &input, error));
    TRY(section_open(pool, NULL, &changes, error));
    TRY(command_apply_sets(job, changes.map, "agent.", error));
    TRY(file_read_or_shipped(pool, ".", input, &content, error));
    TRY(model_file_read(pool, content, NULL, &job->request->listener, file, error));
    if (file->trials->model->lower)
        return REFUSE(error, "%s has two levels, and only one can be stepped; solve it instead",
                      input);
    TRY(model_change_trials(pool, file->trials, file->trial_count, model_amend_level, &changes,
                            error));
    return section_close(&changes, error);
}

static evoke_status load(evoke_stepper *stepper, const evoke_request *request, evoke_error *error)
{
    memory_pool *pool = &stepper->pool;
    model_file *file = &stepper->file;
    evoke_isa isa;
    TRY(read_model(&(command_job){.pool = pool, .request = request}, file, error));
    TRY(evoke_isa_choose(&isa, error));
    TRY(evoke_engine_new(isa, &stepper->engine, error));
    TRY(pool_adopt(pool, stepper->engine, evoke_engine_free_release, error));
    TRY(evoke_agent_new(file->trials->model, EVOKE_RECORD_UPDATES, &stepper->agent, error));
    return pool_adopt(pool, stepper->agent, evoke_agent_free_release, error);
}

evoke_status evoke_stepper_new(const evoke_request *request, uint64_t seed, evoke_stepper **stepper,
                               evoke_error *error)
{
    memory_pool pool = {0};
    evoke_stepper *made;
    *stepper = NULL;
    ALLOCATE(made, &pool, 1);
    made->pool = pool;
    made->pool.memory = &request->memory;
    made->action_draws = evoke_random_stream(seed, "", 0, "action");
    const evoke_status status = load(made, request, error);
    made->pool.memory = NULL;
    if (status == EVOKE_OK)
        *stepper = made;
    else
        evoke_stepper_free(made);
    return status;
}

void evoke_stepper_free(evoke_stepper *stepper)
{
    if (!stepper)
        return;
    pool_free(&stepper->told);
    pool_free(&stepper->pool);
}

static evoke_status begin_trial(evoke_stepper *stepper, evoke_error *error)
{
    const model_file *file = &stepper->file;
    const evoke_model *model = file->trials[smaller(stepper->trials, file->trial_count - 1)].model;
    if (model != evoke_agent_model(stepper->agent))
        TRY(evoke_agent_set_model(stepper->agent, model, error));
    TRY(evoke_agent_begin(stepper->agent, EVOKE_RECORD_UPDATES, error));
    stepper->trials++;
    stepper->in_trial = true;
    return EVOKE_OK;
}

evoke_status evoke_stepper_observe(evoke_stepper *stepper, const int *outcomes, evoke_error *error)
{
    evoke_agent *agent = stepper->agent;
    if (stepper->must_act)
        return REFUSE(error, "the agent must act before it observes again");
    if (!stepper->in_trial)
        TRY(begin_trial(stepper, error));
    TRY(evoke_agent_observe(agent, outcomes, error));
    TRY(evoke_engine_infer(stepper->engine, &agent, 1, error));
    evoke_agent_read_out(agent);
    stepper->in_trial = stepper->must_act =
        evoke_agent_inference(agent)->epochs < evoke_agent_model(agent)->shape.epochs;
    return stepper->in_trial ? EVOKE_OK : evoke_agent_end(agent, error);
}

evoke_status evoke_stepper_act(evoke_stepper *stepper, int *actions, evoke_error *error)
{
    const evoke_shape *shape = &evoke_agent_model(stepper->agent)->shape;
    const evoke_inference *trace = evoke_agent_inference(stepper->agent);
    const size_t choices = evoke_shape_joint_actions(shape);
    if (!stepper->must_act)
        return REFUSE(error, "the agent must observe before it acts%s",
                      stepper->trials && !stepper->in_trial ? ": its trial is over" : "");
    size_t drawn = evoke_pick(trace->P + (trace->epochs - 1) * choices, choices,
                              evoke_random_uniform(&stepper->action_draws));
    for (size_t f = 0; f < shape->factors; drawn /= shape->actions[f++])
        if (actions[f] == -1)
            actions[f] = (int)(drawn % shape->actions[f]);
    TRY(evoke_agent_act(stepper->agent, actions, error));
    evoke_agent_read_out(stepper->agent);
    stepper->must_act = false;
    return EVOKE_OK;
}

/* Copies them unless `values` is null, and gives their number. */
static size_t read_counts(const evoke_agent *agent, double *values)
{
    const evoke_shape *shape = &evoke_agent_model(agent)->shape;
    size_t count = 0;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(shape, kind); part++) {
            const double *counts = evoke_agent_counts(agent, kind, part);
            const size_t size = counts ? evoke_shape_size(shape, kind, part) : 0;
            if (values && counts)
                numbers_copy(values + count, counts, size);
            count += size;
        }
    return count;
}

size_t evoke_stepper_size(const evoke_stepper *stepper, evoke_stepper_reading what)
{
    const evoke_shape *shape = &evoke_agent_model(stepper->agent)->shape;
    switch (what) {
    case EVOKE_READ_BELIEFS:
        return evoke_shape_all_states(shape);
    case EVOKE_READ_R:
        return shape->policies;
    case EVOKE_READ_P:
        return evoke_shape_joint_actions(shape);
    case EVOKE_READ_READOUTS:
        return EVOKE_READOUTS;
    case EVOKE_READ_UPDATES:
        return EVOKE_ITERATIONS * shape->epochs * evoke_shape_all_states(shape);
    case EVOKE_READ_COUNTS:
        return read_counts(stepper->agent, NULL);
    default:
        return what == EVOKE_READ_DONE || what == EVOKE_READ_W;
    }
}

/* A time that is not yet represented is flat, as in an LFP. */
static void read_updates(const evoke_shape *shape, const double *xn, size_t size, double *values)
{
    numbers_copy(values, xn, size);
    for (const double *end = values + size; values < end;)
        for (size_t f = 0; f < shape->factors; values += shape->states[f++])
            if (numbers_sum(values, shape->states[f]) == 0)
                numbers_fill(values, shape->states[f], 1 / (double)shape->states[f]);
}

evoke_status evoke_stepper_read(const evoke_stepper *stepper, evoke_stepper_reading what,
                                double *values, evoke_error *error)
{
    const evoke_inference *trace = evoke_agent_inference(stepper->agent);
    const size_t t = trace->epochs - 1, size = evoke_stepper_size(stepper, what);
    if (trace->epochs == 0 && what != EVOKE_READ_COUNTS)
        return REFUSE(error, "the agent has not observed anything yet");
    switch (what) {
    case EVOKE_READ_DONE:
        *values = !stepper->in_trial;
        break;
    case EVOKE_READ_BELIEFS:
        evoke_agent_belief(stepper->agent, t, values);
        break;
    case EVOKE_READ_W:
        *values = trace->w[t];
        break;
    case EVOKE_READ_R:
        numbers_copy(values, trace->R + t * size, size);
        break;
    case EVOKE_READ_P:
        for (size_t i = 0; i < size; i++)
            values[i] = stepper->in_trial ? trace->P[t * size + i] : NAN;
        break;
    case EVOKE_READ_READOUTS:
        for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++)
            values[kind] = trace->readouts[kind][t];
        break;
    case EVOKE_READ_UPDATES:
        read_updates(&evoke_agent_model(stepper->agent)->shape, trace->xn + t * size, size, values);
        break;
    case EVOKE_READ_COUNTS:
        read_counts(stepper->agent, values);
        break;
    default:
        return REFUSE(error, "there is no reading %d; see evoke/stepper.h", (int)what);
    }
    return EVOKE_OK;
}

static node *names_node(memory_pool *pool, const char *const *names, size_t count)
{
    node *list = node_new(pool, NODE_LIST);
    for (size_t i = 0; i < count; i++)
        node_append(pool, list, node_of_text(pool, names[i]));
    return list;
}

static node *array_node(memory_pool *pool, const double *values, size_t rank, const size_t *sizes)
{
    node *made = node_of_array(pool, rank, sizes);
    if (made)
        numbers_copy(made->array.values, values, made->array.count);
    return made;
}

static void tell_names(memory_pool *pool, const evoke_model *model, node *root)
{
    const evoke_shape *shape = &model->shape;
    const evoke_labels *labels = &model->labels;
    node *states = node_put(pool, root, "states", node_new(pool, NODE_MAP)),
         *actions = node_put(pool, root, "actions", node_new(pool, NODE_MAP)),
         *outcomes = node_put(pool, root, "outcomes", node_new(pool, NODE_MAP));
    for (size_t f = 0; f < shape->factors; f++) {
        node_put(pool, states, labels->factor[f],
                 names_node(pool, labels->state[f], shape->states[f]));
        node_put(pool, actions, labels->factor[f],
                 names_node(pool, labels->action[f], shape->actions[f]));
    }
    for (size_t g = 0; g < shape->modalities; g++)
        node_put(pool, outcomes, labels->modality[g],
                 names_node(pool, labels->outcome[g], shape->outcomes[g]));
}

static evoke_status tell_epoch(memory_pool *pool, const evoke_stepper *stepper, node *root,
                               evoke_error *error)
{
    static const char *const lists[EVOKE_READINGS] = {[EVOKE_READ_BELIEFS] = "beliefs",
                                                      [EVOKE_READ_R] = "R",
                                                      [EVOKE_READ_P] = "P",
                                                      [EVOKE_READ_UPDATES] = "updates"};
    double w = 0, readouts[EVOKE_READOUTS];
    TRY(evoke_stepper_read(stepper, EVOKE_READ_W, &w, error));
    TRY(evoke_stepper_read(stepper, EVOKE_READ_READOUTS, readouts, error));
    node_put(pool, root, "done", node_of_flag(pool, !stepper->in_trial));
    node_put(pool, root, "w", node_of_number(pool, w));
    for (evoke_readout kind = 0; kind < EVOKE_READOUTS; kind++)
        node_put(pool, root, evoke_readout_name(kind), array_node(pool, readouts + kind, 0, NULL));
    for (evoke_stepper_reading what = 0; what < EVOKE_READINGS; what++) {
        if (!lists[what] || (what == EVOKE_READ_P && !stepper->in_trial))
            continue;
        const size_t size = evoke_stepper_size(stepper, what);
        const node *list = node_put(pool, root, lists[what], node_of_array(pool, 1, &size));
        if (list)
            TRY(evoke_stepper_read(stepper, what, list->array.values, error));
    }
    return EVOKE_OK;
}

static void tell_counts(memory_pool *pool, const evoke_agent *agent, node *root)
{
    static const char *const names[EVOKE_KINDS] = {"a", "b", "c", "d", "e"};
    const evoke_shape *shape = &evoke_agent_model(agent)->shape;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++) {
        node *parts = node_put(pool, root, names[kind], node_new(pool, NODE_LIST));
        for (size_t part = 0; part < evoke_shape_parts(shape, kind); part++) {
            const double *counts = evoke_agent_counts(agent, kind, part);
            size_t sizes[1 + EVOKE_MAX_PARTS];
            const size_t rank = evoke_shape_axes(shape, kind, part, sizes);
            node_append(pool, parts,
                        counts ? array_node(pool, counts, rank, sizes) : node_new(pool, NODE_NULL));
        }
    }
}

static evoke_status tell(evoke_stepper *stepper, evoke_telling what, node **told,
                         evoke_error *error)
{
    memory_pool *pool = &stepper->told;
    pool_free(pool);
    node *root = node_new(pool, NODE_MAP);
    if (what == EVOKE_TELL_NAMES)
        tell_names(pool, evoke_agent_model(stepper->agent), root);
    else if (what == EVOKE_TELL_COUNTS)
        tell_counts(pool, stepper->agent, root);
    else
        TRY(tell_epoch(pool, stepper, root, error));
    *told = root;
    return pool_check(pool, error);
}

evoke_status evoke_stepper_tell(evoke_stepper *stepper, evoke_telling what, const char **json,
                                evoke_error *error)
{
    text_buffer text = {.pool = &stepper->told};
    node *root = NULL;
    TRY(tell(stepper, what, &root, error));
    TRY(json_write(&text, root, false, error));
    *json = text_string(&text);
    return EVOKE_OK;
}

evoke_status evoke_stepper_value(evoke_stepper *stepper, evoke_telling what, evoke_value *value,
                                 evoke_error *error)
{
    node *root = NULL;
    if (what == EVOKE_TELL_EPOCH)
        return REFUSE(error, "for an epoch's numbers, call evoke_stepper_read");
    TRY(tell(stepper, what, &root, error));
    return node_as_value(&stepper->told, root, value, error);
}

static node *model_node(memory_pool *pool, const evoke_model *model)
{
    node *fields = solved_model(pool, model);
    const node *C = node_get(fields, "C");
    for (size_t g = 0; !pool->exhausted && g < model->shape.modalities; g++)
        for (size_t j = 0; j < model->shape.epochs; j++)
            evoke_model_utilities(model, g, j, model->counts[EVOKE_C][g],
                                  node_at(C, g)->array.values + j * model->shape.outcomes[g]);
    return fields;
}

static evoke_status model_work(command_job *job, evoke_error *error)
{
    model_file file;
    evoke_value value;
    TRY(section_close(&job->options, error));
    TRY(read_model(job, &file, error));
    TRY(evoke_model_check(file.trials->model, error));
    if (!job->request->output)
        return EVOKE_OK;
    const node *fields = model_node(job->pool, file.trials->model);
    TRY(pool_check(job->pool, error));
    TRY(node_as_value(job->pool, fields, &value, error));
    return file_hand_over(job->pool, &value, error);
}

evoke_status evoke_command_model(const evoke_request *request, evoke_error *error)
{
    return command_perform(model_work, request, error);
}
