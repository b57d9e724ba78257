/* task: {type: igt}. task_igt.c reads it, and igt_play.c plays it. */
#ifndef PIPELINE_IGT_H
#define PIPELINE_IGT_H

#include "io/choice_file.h"
#include "pipeline/study/subject.h"

#include <evoke/fit.h>

enum { AIF_SENS, AIF_RETAIN, AIF_PREC, AIF_STICK, AIF_TRACE };
enum { CARD_EPOCHS = 3 }; /* choose, wait, outcome */

/* A group's own part of the task. */
typedef struct {
    const evoke_choice_model *player;
    bool is_aif;
    evoke_schedule schedule;
    double payscale;
    size_t trials;
    const evoke_model *model; /* before any override */

    /* Parameters are drawn between `low` and `high`, unless a table gave `rows`, [row][parameter].
     */
    double low[EVOKE_MOST_PARAMETERS], high[EVOKE_MOST_PARAMETERS];
    number_list rows;

    const char *choices_path;
    const choice_data *choices;
    LIST(const gambler *) gamblers; /* the group's people, each with a row of parameters */
} igt_group;

/* The generative model of a card, at one set of aif's parameters but for the habit. */
EVOKE_CHECKED evoke_status igt_model(memory_pool *pool, double sens, const evoke_model **model,
                                     evoke_error *error);
EVOKE_CHECKED evoke_status igt_start(subject *who, const evoke_seat *seat, evoke_player **player,
                                     evoke_error *error);

#endif
