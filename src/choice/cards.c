/* A learning rule at the decks, or in a bandit (docs/fitting.md, "LFP and BOLD").
 *
 * The rule picks the cards, or a person did. With a model, each card that was picked becomes a
 * trial of three epochs, and `aif` leads the engine through it. */
#include "base/numbers.h"
#include "choice/card_model.h"
#include "choice/games.h"
#include "choice/rules/aif.h"
#include "choice/session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

RELEASER(evoke_likelihood_free)

enum { EPOCHS = CARD_EPOCHS };

static evoke_status lay_card(session_state *session, size_t step, const evoke_choice_trial *view,
                             evoke_error *error)
{
    const evoke_behaviour *cards = session->result.choices;
    const evoke_choices choices = evoke_behaviour_choices(cards);
    if (!choices.wins || !choices.losses)
        return REFUSE(error, "cards need the extras 'win' and 'loss'");
    const double *outcome_onsets = evoke_behaviour_extra(cards, "outcome_onset"),
                 net = choices.wins[step] - choices.losses[step];
    const int state = 1 + card_class(session->chooser, net);
    evoke_behaviour *played = session->result.behaviour;
    const size_t first = played->steps;
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        const evoke_event at = {.episode = first / EPOCHS, .trial = first / EPOCHS, .epoch = epoch};
        TRY(session_add_step(session, cards, step, &at, error));
        played->outcomes[first + epoch] = (int[]){0, 1, 1 + state}[epoch];
        if (!session->plan.given)
            played->states[first + epoch] = epoch ? state : 0;
        played->extras[REWARD][first + epoch] = epoch == EPOCHS - 1 ? net : 0;
    }
    played->actions[first] = choices.decks[step];
    session->options[first / EPOCHS] = (size_t)__builtin_popcount(choices_offers(&choices, step));
    played->extras[PROBABILITY][first] = view->probability;
    if (session->plan.reads_out)
        session_read_card(session, view, first, EPOCHS);
    played->onset[first + 1] = NAN;
    played->onset[first + 2] = outcome_onsets ? outcome_onsets[step] : NAN;
    return EVOKE_OK;
}

/* A rule with no beta scales its payoffs instead, which choices cannot tell from it. This is the
 * mean of those factors, or else 1. Each is kept above 0, so that values can be divided by it. */
static double find_value_unit(const evoke_choice_model *rule, double *point)
{
    static const char *const factors[][2] = {
        {"go-nogo", "rho"}, {"gain-loss", "R"}, {"gain-loss", "P"}};
    double sum = 0, count = 0;
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        for (size_t k = 0; strcmp(rule->name, factors[i][0]) == 0 && k < rule->dimensions; k++)
            if (strcmp(rule->parameters[k].name, factors[i][1]) == 0) {
                point[k] = point[k] == 0 ? 1e-100 : point[k];
                sum += point[k];
                count++;
            }
    return count > 0 ? sum / count : 1;
}

static void divide_values(double unit, evoke_choice_trial *views, size_t count)
{
    for (evoke_choice_trial *view = views; view < views + count; view++) {
        view->value /= unit;
        view->prediction_error /= unit;
        for (size_t option = 0; option < EVOKE_MOST_OPTIONS; option++)
            view->values[option] /= unit;
    }
}

/* A rule with no engine takes each step as a script does. */
static evoke_status follow_rule(session_state *session, evoke_error *error)
{
    const evoke_behaviour *played = session->result.behaviour;
    for (size_t step = 0; step < played->steps; step++) {
        evoke_event event = {.kind = EVOKE_STEPPED,
                             .episode = step / EPOCHS,
                             .trial = step / EPOCHS,
                             .epoch = step % EPOCHS,
                             .actions = played->actions + step,
                             .log_probability = log(played->extras[PROBABILITY][step]),
                             .options = session->options[step / EPOCHS]};
        TRY(session_watch(session, &event, error));
        event.kind = EVOKE_ENDED;
        if (event.epoch == EPOCHS - 1)
            TRY(session_watch(session, &event, error));
    }
    return EVOKE_OK;
}

/* The group's model at the session's point, under the group's sensitivities. */
static evoke_status make_own_model(session_state *session, evoke_error *error)
{
    evoke_model *own = NULL;
    TRY(evoke_card_model(session->chooser, session->plan.point, &own, error));
    TRY(pool_adopt(&session->pool, own, free, error));
    const evoke_settings settings = own->settings;
    own->settings = session->result.model->settings;
    own->settings.omega = settings.omega;
    own->settings.beta = settings.beta;
    session->result.model = own;
    return EVOKE_OK;
}

/* A trial's habits hold the pull of its game's recent choices, and rule out what is not on offer.
 */
static evoke_status lead_engine(session_state *session, evoke_error *error)
{
    TRY(make_own_model(session, error));
    TRY(session_number_games(session, error));
    const evoke_choices choices = evoke_behaviour_choices(session->result.choices);
    const evoke_behaviour *played = session->result.behaviour;
    const double *point = session->plan.point,
                 stick = point[choices.bandit ? BANDIT_STICK : AIF_STICK],
                 trace = choices.bandit ? 0 : point[AIF_TRACE];
    const size_t count = played->steps / EPOCHS, options = session->result.model->shape.policies;
    const evoke_seat seat = session_seat(session);
    struct {
        int states[EPOCHS], actions[EPOCHS];
    } * cards;
    evoke_trial *trials;
    double *recents, *habits;
    ALLOCATE(cards, &session->pool, count);
    ALLOCATE(trials, &session->pool, count);
    ALLOCATE(habits, &session->pool, count * options);
    ALLOCATE(recents, &session->pool, choices.trials * options);
    for (size_t i = 0, step = 0; i < count; i++, step++, habits += options) {
        while (choices.decks[step] == EVOKE_MISSED)
            step++;
        const int *outcomes = played->outcomes + i * EPOCHS, deck = choices.decks[step];
        const uint32_t offers = choices_offers(&choices, step);
        double *recent = recents + session->games[step] * options;
        cards[i].states[1] = cards[i].states[2] = outcomes[2] - 1;
        cards[i].actions[0] = cards[i].actions[1] = deck;
        for (size_t j = 0; j < options; j++) {
            habits[j] = offers >> j & 1 ? stick * recent[j] : -INFINITY;
            recent[j] = trace * recent[j] + ((int)j == deck);
        }
        numbers_softmax(habits, options);
        trials[i] = (evoke_trial){.model = session->result.model,
                                  .states = cards[i].states,
                                  .outcomes = outcomes,
                                  .actions = cards[i].actions,
                                  .habits = habits,
                                  .context = session->games[step]};
    }
    return evoke_player_of_trials(&seat, trials, count, &session->player, error);
}

/* The gambling aif's values are log probabilities. As read-outs they are utilities, in which
 * nothing is 0. */
static void centre_values(double sens, evoke_choice_trial *views, size_t count)
{
    double total = 0;
    for (int k = 0; k < AIF_CLASSES; k++)
        total += exp(sens * aif_liking[k]);
    const double neutral = -log(total);
    for (evoke_choice_trial *view = views; view < views + count; view++) {
        view->value -= neutral;
        for (int j = 0; j < EVOKE_DECKS; j++)
            view->values[j] -= neutral;
    }
}

evoke_status cards_start(session_state *session, evoke_error *error)
{
    static const char *const extras[] = {"probability", "reward", NULL};
    const evoke_chooser *chooser = session->chooser;
    const evoke_model *model = chooser->trial_count ? chooser->trials->model : NULL;
    const bool infers = model && rule_is_aif(chooser->rule);
    double point[EVOKE_MOST_PARAMETERS];
    numbers_copy(point, session->plan.point, chooser->rule->dimensions);
    const double unit = find_value_unit(chooser->rule, point);
    if (infers)
        aif_scale_point(chooser, &model->settings, point);
    session->result.model = model;
    session->result.choices = session->plan.given;
    if (!session->plan.given)
        TRY(session_play_rule(session, point, error));
    if (session->plan.choices_only)
        return EVOKE_OK;

    const evoke_choices choices = evoke_behaviour_choices(session->result.choices);
    evoke_likelihood *likelihood = NULL;
    evoke_choice_trial *views;
    ALLOCATE(views, &session->pool, choices.trials);
    ALLOCATE(session->options, &session->pool, choices.trials);
    TRY(evoke_likelihood_new(chooser->rule, &choices, chooser->payscale, session->plan.isa,
                             &likelihood, error));
    TRY(pool_adopt(&session->pool, likelihood, evoke_likelihood_free_release, error));
    TRY(evoke_likelihood_trace(likelihood, point, views, error));
    TRY(session_new_behaviour(session, 1, 1, extras, &session->result.behaviour, error));
    divide_values(unit, views, choices.trials);
    if (rule_is_aif(chooser->rule) && !choices.bandit)
        centre_values(point[AIF_SENS], views, choices.trials);
    for (size_t step = 0; step < choices.trials; step++)
        if (choices.decks[step] != EVOKE_MISSED)
            TRY(lay_card(session, step, &views[step], error));
    session->timed = session->result.behaviour;
    return infers ? lead_engine(session, error) : follow_rule(session, error);
}
