/* A model's units, and their rates in an epoch (docs/signals.md, "LFP"). */
#include "base/numbers.h"
#include "choice/session.h"

size_t evoke_model_units(const evoke_model *model)
{
    const size_t states = evoke_shape_all_states(&model->shape);
    return model->lower ? states + evoke_shape_all_states(&model->lower->shape)
                        : states * model->shape.epochs;
}

evoke_unit evoke_model_unit(const evoke_model *model, size_t unit)
{
    const size_t states = evoke_shape_all_states(&model->shape);
    evoke_unit found = {.model = model, .time = unit / states, .state = unit % states};
    if (model->lower && unit >= states)
        found = (evoke_unit){.model = model->lower, .level = 1, .state = unit - states};
    while (found.state >= found.model->shape.states[found.factor])
        found.state -= found.model->shape.states[found.factor++];
    return found;
}

static const double *latest_updates(const evoke_inference *inferred, size_t stride)
{
    return inferred->xn + (inferred->epochs - 1) * EVOKE_ITERATIONS * stride;
}

/* Times that are not yet represented count as uniform, not as 0. */
static void copy_flat(const evoke_inference *inferred, const evoke_shape *shape, size_t units,
                      double *samples)
{
    const size_t states = units / shape->epochs;
    numbers_copy(samples, latest_updates(inferred, units), EVOKE_ITERATIONS * units);
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++)
        for (double *rate = samples + i * units + inferred->horizon * states;
             rate < samples + (i + 1) * units;)
            for (size_t f = 0; f < shape->factors; rate += shape->states[f++])
                numbers_fill(rate, shape->states[f], 1 / (double)shape->states[f]);
}

/* One level's beliefs about the first time, while the other level's units hold. */
static void copy_level(session_state *session, const evoke_event *event, size_t units,
                       double *samples)
{
    const evoke_inference *inferred = evoke_agent_inference(event->agent);
    const evoke_shape *shape = &evoke_agent_model(event->agent)->shape;
    const size_t states = evoke_shape_all_states(shape), stride = states * shape->epochs;
    const double *updates = latest_updates(inferred, stride);
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        numbers_copy(session->held.items + (event->level ? units - states : 0),
                     updates + i * stride, states);
        numbers_copy(samples + i * units, session->held.items, units);
    }
    /* As in SPM, upper units spend a trial's first lower run at the value that they start from. */
    for (size_t i = 0; event->level == 0 && event->epoch == 0 && i < session->samples; i++)
        numbers_copy(session->rates.items + i * units, updates, states);
}

evoke_status session_add_rates(session_state *session, const evoke_event *event, evoke_error *error)
{
    const evoke_model *model = session->result.model;
    const size_t units = evoke_model_units(model);
    const evoke_inference *inferred = evoke_agent_inference(event->agent);
    if (!model->lower && inferred->horizon == model->shape.epochs) {
        session->epoch_rates = latest_updates(inferred, units);
        return EVOKE_OK;
    }
    RESERVE(session->held, &session->pool, units);
    RESERVE(session->rates, &session->pool, (session->samples + EVOKE_ITERATIONS) * units);
    session->epoch_rates = session->rates.items;
    double *samples = session->rates.items + session->samples * units;
    if (model->lower)
        copy_level(session, event, units, samples);
    else
        copy_flat(inferred, &model->shape, units, samples);
    return EVOKE_OK;
}
