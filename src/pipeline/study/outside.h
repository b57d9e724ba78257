/* Worlds that the caller supplies through its request: the real game, or any environment. */
#ifndef PIPELINE_STUDY_OUTSIDE_H
#define PIPELINE_STUDY_OUTSIDE_H

#include "pipeline/study/subject.h"

/* Has the group play in the caller's world, which must have this name. */
EVOKE_CHECKED evoke_status outside_join(study *whole, study_group *group, const char *name,
                                        const node *written, evoke_error *error);

/* A state of five positions as one of three: far left joins left, and far right joins right. */
int doom_merge_positions(int state);

/* The real game as a player of so many positions sees it. The caller's world tells five apart. */
evoke_world outside_game(const subject *who);

extern const char *const doom_states[10]; /* task_doom.c: the names, with five positions */

/* task_doom.c: what every task of episodes shares. The first reads episodes, decisions and depth,
 * and makes the group's model, which the caller then names. */
EVOKE_CHECKED evoke_status episodes_read(study_group *group, section *task, section *agent,
                                         size_t states, size_t actions, evoke_model **model,
                                         evoke_error *error);
EVOKE_CHECKED evoke_status episodes_start(subject *who, const evoke_seat *seat, evoke_world world,
                                          evoke_player **player, evoke_error *error);

#endif
