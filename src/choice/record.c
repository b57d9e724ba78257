/* From a player's events to a session's behaviour, log-likelihood and sink. */
#include "choice/session.h"

#include <math.h>
#include <string.h>

static evoke_status send_update(session_state *session, const evoke_event *event, bool rated,
                                evoke_error *error)
{
    const bool in_episodes = session->chooser->kind == EVOKE_IN_EPISODES;
    evoke_update update = {.episode = event->episode,
                           .trial = event->trial,
                           .epoch = event->epoch,
                           .imagined = in_episodes && event->epoch > 0,
                           .onset = NAN,
                           .samples = session->samples};
    session->samples = 0;
    if (session->timed) {
        update.run = session->timed->run[session->stepped - update.imagined];
        update.onset = update.imagined ? NAN : session->timed->onset[session->stepped];
    }
    if (rated) {
        const evoke_inference *inferred = evoke_agent_inference(event->agent);
        update.rates = session->epoch_rates;
        update.precisions = inferred->wn + (inferred->epochs - 1) * EVOKE_ITERATIONS;
        update.precision = inferred->w[inferred->epochs - 1];
    } else if (in_episodes) /* imagined epochs take their time, though they are not computed */
        update.samples *= session->result.model->shape.epochs;
    return session->plan.sink.update(session->plan.sink.context, &update, error);
}

static evoke_status note_inference(session_state *session, const evoke_event *event,
                                   evoke_error *error)
{
    const bool rated = event->agent && event->trial < session->plan.rated_trials;
    if (rated)
        TRY(session_add_rates(session, event, error));
    session->samples += EVOKE_ITERATIONS;
    return event->level == 0 ? send_update(session, event, rated, error) : EVOKE_OK;
}

static evoke_status add_played_step(session_state *session, const evoke_event *event,
                                    evoke_error *error)
{
    evoke_behaviour *played = session->result.behaviour;
    const size_t step = session->stepped, factors = played->factors;
    TRY(session_add_step(session, session->timed, step, event, error));
    if (!session->plan.given) /* nobody knows a person's hidden states */
        memcpy(played->states + step * factors, event->states, factors * sizeof(int));
    memcpy(played->outcomes + step * played->modalities, event->outcomes,
           played->modalities * sizeof(int));
    if (event->actions)
        memcpy(played->actions + step * factors, event->actions, factors * sizeof(int));
    if (session->chooser->kind != EVOKE_IN_EPISODES)
        return EVOKE_OK;
    played->extras[REWARD][step] = event->transition.reward;
    played->extras[TICS][step] = event->transition.tics;
    played->extras[NEXT_STATE][step] =
        event->transition.state < 0 ? NAN : (double)event->transition.state;
    return EVOKE_OK;
}

/* Cards are laid out before the engine meets them, and only their first epoch is a choice. */
static evoke_status note_step(session_state *session, const evoke_event *event, evoke_error *error)
{
    const bool laid_out = session->chooser->kind == EVOKE_AT_DECKS;
    if (!laid_out)
        TRY(add_played_step(session, event, error));
    const size_t step = session->stepped++;
    if (session->chooser->link && !session->plan.given) { /* it is paid in a trial's last epoch */
        const evoke_choices dealt = evoke_behaviour_choices(session->dealt);
        session->result.behaviour->extras[REWARD][step] =
            event->epoch + 1 < session->result.model->shape.epochs
                ? 0
                : dealt.wins[event->trial] - dealt.losses[event->trial];
    }
    if (session->plan.reads_out && event->agent)
        TRY(session_read_out(session, event, step, error));
    if (!event->actions || (laid_out && event->epoch > 0))
        return EVOKE_OK;
    const evoke_chooser *chooser = session->chooser;
    if (chooser->link && !session->plan.given && event->epoch == 0)
        link_note_choice(session, event);
    /* The engine does not know what was withheld from a choice in a bandit. */
    const size_t options =
        chooser->bandit && event->epoch == 0 ? session->options[event->trial] : event->options;
    const double probability = exp(event->log_probability);
    /* A model with a lapse of its own has allowed for every action that a policy holds. */
    const bool lapses = event->agent && evoke_agent_model(event->agent)->settings.lapse > 0;
    const double lapse = lapses && probability > 0 ? 0 : chooser->lapse;
    session->result.behaviour->extras[PROBABILITY][step] = probability;
    if (session->plan.given && options > 1) {
        session->result.loglik += log((1 - lapse) * probability + lapse / (double)options);
        session->result.scored++;
    }
    return EVOKE_OK;
}

evoke_status session_watch(void *context, const evoke_event *event, evoke_error *error)
{
    session_state *session = context;
    const evoke_sink *sink = &session->plan.sink;
    if (sink->update && event->kind == (event->agent ? EVOKE_INFERRED : EVOKE_STEPPED))
        TRY(note_inference(session, event, error));
    if (event->level > 0 || event->kind == EVOKE_INFERRED)
        return EVOKE_OK;
    if (event->kind == EVOKE_STEPPED)
        return note_step(session, event, error);
    session->result.agent = event->agent;
    return sink->episode_ended
               ? sink->episode_ended(sink->context, event->episode, event->agent, error)
               : EVOKE_OK;
}

evoke_seat session_seat(session_state *session)
{
    const evoke_session_plan *plan = &session->plan;
    return (evoke_seat){.watch = session_watch,
                        .context = session,
                        .seed = plan->seed,
                        .group = plan->group,
                        .agent = plan->participant,
                        .own_world = plan->own_world,
                        .recording = EVOKE_RECORD_UPDATES,
                        .recorded_trials = plan->rated_trials};
}
