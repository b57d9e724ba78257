/* Read-outs as extras of a session's behaviour (docs/sources.md, "Read-outs"). */
#include "base/numbers.h"
#include "choice/session.h"

#include <math.h>

/* The outcome of a decision is the real next state, so values look one step ahead. */
static evoke_status read_decision(session_state *session, const evoke_event *event, size_t step,
                                  evoke_error *error)
{
    const evoke_behaviour *played = session->result.behaviour;
    double *const *readouts = played->extras + session->first_readout;
    const evoke_model *model = evoke_agent_model(event->agent);
    const size_t states = model->shape.states[0], actions = model->shape.actions[0],
                 state = (size_t)event->outcomes[0];
    const double *R = evoke_agent_inference(event->agent)->R,
                 *counts = evoke_agent_counts(event->agent, EVOKE_B, 0) + state * states;
    if (!session->expected)
        ALLOCATE(session->expected, &session->pool, 2 * states + actions);
    double *expected = session->expected, *utilities = expected + states,
           *worth = utilities + states, value = 0;
    evoke_model_utilities(model, 0, 1, evoke_agent_counts(event->agent, EVOKE_C, 0), utilities);
    const bool follows = step > 0 && played->episode[step] == played->episode[step - 1] &&
                         played->actions[step - 1] >= 0;
    readouts[EVOKE_REWARD_ERROR][step] =
        follows ? utilities[state] - readouts[EVOKE_CHOSEN_VALUE][step - 1] : 0;
    readouts[EVOKE_SURPRISE][step] = follows ? -log(expected[state] + 1e-16) : 0;
    for (size_t action = 0; action < actions; action++) {
        numbers_normalise(expected, counts + action * states * states, states, states);
        worth[action] = numbers_dot(expected, utilities, states);
    }
    for (size_t k = 0; k < model->shape.policies; k++)
        value += R[k] * worth[model->policies[k * evoke_shape_steps(&model->shape)]];
    readouts[EVOKE_VALUE][step] = value;
    readouts[EVOKE_PRECISION_CHANGE][step] =
        evoke_agent_inference(event->agent)->w[0] - evoke_agent_inference(event->agent)->prior_w;
    if (!event->actions)
        return EVOKE_OK;
    numbers_normalise(expected, counts + (size_t)event->actions[0] * states * states, states,
                      states);
    readouts[EVOKE_CHOSEN_VALUE][step] = worth[event->actions[0]];
    return EVOKE_OK;
}

evoke_status session_read_out(session_state *session, const evoke_event *event, size_t step,
                              evoke_error *error)
{
    const evoke_chooser_kind kind = session->chooser->kind;
    if (kind == EVOKE_IN_EPISODES)
        return read_decision(session, event, step, error);
    const evoke_inference *trace = evoke_agent_inference(event->agent);
    evoke_agent_read_out(event->agent);
    /* At the decks, the rule has given the values and the error. */
    for (evoke_readout own = kind == EVOKE_AT_DECKS ? EVOKE_SURPRISE : 0; own < EVOKE_READOUTS;
         own++)
        session->result.behaviour->extras[session->first_readout + own][step] =
            trace->readouts[own][trace->epochs - 1];
    return EVOKE_OK;
}

void session_read_card(session_state *session, const evoke_choice_trial *view, size_t first_step,
                       size_t steps)
{
    double *const *readouts = session->result.behaviour->extras + session->first_readout;
    for (evoke_readout own = 0; own < EVOKE_SURPRISE; own++)
        numbers_fill(readouts[own] + first_step, steps, 0);
    readouts[EVOKE_VALUE][first_step] =
        numbers_dot(view->probabilities, view->values, EVOKE_MOST_OPTIONS);
    readouts[EVOKE_CHOSEN_VALUE][first_step] = view->value;
    readouts[EVOKE_REWARD_ERROR][first_step + steps - 1] = view->prediction_error;
}
