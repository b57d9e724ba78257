/* The inside of a session, for the kinds of chooser. */
#ifndef CHOICE_SESSION_H
#define CHOICE_SESSION_H

#include "base/pool.h"

#include <evoke/chooser.h>

/* The extras of a played behaviour. Those from TICS on are in a world of episodes only. */
enum { PROBABILITY, REWARD, TICS, NEXT_STATE };

typedef struct {
    evoke_session result; /* first, so that the two share an address */
    memory_pool pool;
    const evoke_chooser *chooser;
    evoke_session_plan plan;
    evoke_player *player; /* null if there is nothing to infer */
    evoke_arena arena;
    const evoke_behaviour *timed; /* gives each step its run and onset; or null */
    size_t stepped;
    size_t samples;            /* of the epoch in hand */
    const double *epoch_rates; /* the agent's own updates if they will serve, else `rates` */
    number_list rates, held;   /* as put together here; those that each level has come to */
    size_t first_readout;      /* among the extras */
    double *expected;          /* in episodes: [state], what the last action was to lead to */

    /* At the decks or in a bandit. */
    evoke_behaviour *dealt; /* the choices, if they are simulated */
    evoke_payoff *payoffs;  /* [trial][option] of a simulated bandit */
    size_t *games;          /* [trial] */
    size_t *options;        /* [card picked]: how many were on offer */
} session_state;

/* record.c: a seat whose watcher fills the session's behaviour and feeds its sink. */
evoke_seat session_seat(session_state *session);

/* steps.c */
EVOKE_CHECKED evoke_status session_new_behaviour(session_state *session, size_t factors,
                                                 size_t modalities, const char *const *extras,
                                                 evoke_behaviour **behaviour, evoke_error *error);

/* Adds a step to the session's behaviour, in the run of this step of `source`, which may be null.
 */
EVOKE_CHECKED evoke_status session_add_step(session_state *session, const evoke_behaviour *source,
                                            size_t source_step, const evoke_event *at,
                                            evoke_error *error);

/* Passes one event to the session, as its seat's watcher does. */
EVOKE_CHECKED evoke_status session_watch(void *session, const evoke_event *event,
                                         evoke_error *error);

/* rates.c: adds the updates of an inference, at either level, to the epoch in hand. */
EVOKE_CHECKED evoke_status session_add_rates(session_state *session, const evoke_event *event,
                                             evoke_error *error);

/* readouts.c: those of the step that has just been taken; and those of a card, by its rule. */
EVOKE_CHECKED evoke_status session_read_out(session_state *session, const evoke_event *event,
                                            size_t step, evoke_error *error);
void session_read_card(session_state *session, const evoke_choice_trial *view, size_t first_step,
                       size_t steps);

/* deal.c: makes `dealt`, with its choices yet to be made, and gives the stream for those; makes one
 * of them; has the chooser's rule make them all; and fills `games`. */
EVOKE_CHECKED evoke_status session_deal(session_state *session, evoke_random *random,
                                        evoke_error *error);
void session_pay_choice(session_state *session, size_t trial, size_t option);
EVOKE_CHECKED evoke_status session_play_rule(session_state *session, const double *point,
                                             evoke_error *error);
EVOKE_CHECKED evoke_status session_number_games(session_state *session, evoke_error *error);

/* link.c: gives a model's trials the session's choices in a bandit, leaving out the missed ones;
 * and notes a simulated trial's first action. */
EVOKE_CHECKED evoke_status link_lay_trials(session_state *session, evoke_trial *trials,
                                           size_t *count, evoke_error *error);
void link_note_choice(session_state *session, const evoke_event *event);

/* cards.c */
EVOKE_CHECKED evoke_status cards_start(session_state *session, evoke_error *error);

#endif
