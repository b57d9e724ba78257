/* A few subjects of one study, who play together to fill the vector lanes. */
#ifndef PIPELINE_BATCH_H
#define PIPELINE_BATCH_H

#include "pipeline/study/subject.h"

enum { BATCH = 8 };

typedef struct {
    memory_pool pool;
    subject *subjects; /* from 1 to BATCH, with what is given before subject_start */
    size_t count;
} batch;

/* Takes them through play to their LFP. */
EVOKE_CHECKED evoke_status batch_play(batch *agents, evoke_error *error);

/* Gives each its BOLD, by the settings that it has now. */
EVOKE_CHECKED evoke_status batch_add_bold(batch *agents, evoke_error *error);

#endif
