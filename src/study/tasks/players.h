/* What the gambling task and the bandit share: a choice model, each player's parameters, and the
 * people whose choices are replayed. */
#ifndef STUDY_TASKS_PLAYERS_H
#define STUDY_TASKS_PLAYERS_H

#include "study/tasks/tasks.h"

/* Starts the group's chooser. If there are people, it has the bandit that their files show. */
EVOKE_CHECKED evoke_status players_open(struct study *study, study_group *group, section *task,
                                        evoke_error *error);

/* Goes on, once the chooser has its bandit, or its schedule and usual payscale. */
EVOKE_CHECKED evoke_status players_read(struct study *study, study_group *group, section *task,
                                        section *agent, evoke_error *error);

evoke_status players_choose_point(struct participant *participant, evoke_error *error);

/* Ends a sentence that has said who played what. */
void players_describe(const study_group *group, text_buffer *text);

#endif
