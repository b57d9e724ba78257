/* An agent read from a model file and stepped by hand, behind one handle that is easy to bind.
 * Trials begin, end and are learned from by themselves. */
#ifndef EVOKE_STEPPER_H
#define EVOKE_STEPPER_H

#include <evoke/pipeline.h>

typedef struct evoke_stepper evoke_stepper;

/* The request is that of `evoke solve`: one model, and any --set. So are the draws of a seed. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_new(const evoke_request *request, uint64_t seed,
                                                       evoke_stepper **stepper, evoke_error *error);
EVOKE_API void evoke_stepper_free(evoke_stepper *stepper);

/* Infers from one outcome for each modality; -1 where nothing was seen. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_observe(evoke_stepper *stepper,
                                                           const int *outcomes, evoke_error *error);

/* Takes one action for each factor. Each that is -1 is chosen by the agent, and filled in. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_act(evoke_stepper *stepper, int *actions,
                                                       evoke_error *error);

typedef enum {
    EVOKE_READ_DONE,     /* 1 if the last observation ended a trial, or else 0 */
    EVOKE_READ_BELIEFS,  /* [factor][state] */
    EVOKE_READ_W,        /* the precision of policies */
    EVOKE_READ_R,        /* [policy] */
    EVOKE_READ_P,        /* [joint action]; NaN once the trial is over */
    EVOKE_READ_READOUTS, /* [evoke_readout] */
    EVOKE_READ_UPDATES,  /* [iteration][time][factor][state] */
    EVOKE_READ_COUNTS,   /* each part of a to e that is learned, in turn */
    EVOKE_READINGS
} evoke_stepper_reading;

/* Copies the numbers of the latest epoch. How many there are is the same in every epoch. */
EVOKE_API size_t evoke_stepper_size(const evoke_stepper *stepper, evoke_stepper_reading what);
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_read(const evoke_stepper *stepper,
                                                        evoke_stepper_reading what, double *values,
                                                        evoke_error *error);

typedef enum {
    EVOKE_TELL_NAMES, /* factors with their states and actions, and modalities with outcomes */
    EVOKE_TELL_EPOCH, /* done, beliefs, and this epoch's P, R, w and updates */
    EVOKE_TELL_COUNTS /* a to e: a list of arrays each, with null for what is not learned */
} evoke_telling;

/* As JSON; or, but for the epoch, as a value. Each is valid until either is called again. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_tell(evoke_stepper *stepper, evoke_telling what,
                                                        const char **json, evoke_error *error);
EVOKE_API EVOKE_CHECKED evoke_status evoke_stepper_value(evoke_stepper *stepper, evoke_telling what,
                                                         evoke_value *value, evoke_error *error);

/* For bindings: checks a request as evoke_stepper_new does, and makes no agent. With an output in
 * memory, it gives `receive` the first trial's model as an SPM struct, with the utilities as C. */
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_model;

#endif
