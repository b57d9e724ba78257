/* A participant: one member of a group, simulated or recorded, on the way from play to measures. It
 * lives for one batch; only its summary stays. */
#ifndef STUDY_PARTICIPANT_H
#define STUDY_PARTICIPANT_H

#include "base/progress.h"
#include "study/results.h"

enum { BATCH = 8 };
enum { FILTER_MARGIN = 512 }; /* samples kept past an excerpt, for the filter to reach into */

/* A few participants of one study, who play together to fill the vector lanes. */
typedef struct {
    memory_pool pool;
    const struct study *study;
    shared_progress *progress;
    evoke_engine **engine;   /* the thread's, made at its first use; or null, for one of its own */
    bool measured, reported; /* whether measures will be taken, and tables written */
    struct participant *participants;
    size_t count;
    struct batch_cache *cache; /* work that a measure can reuse for the next participant */
} participant_batch;

/* An agent's counts, as they were after an episode. */
typedef struct {
    size_t episode; /* from 1 */
    const evoke_model *model;
    const double *counts[EVOKE_KINDS][EVOKE_MAX_PARTS];
} learned_counts;

struct participant {
    participant_batch *batch;
    memory_pool *pool;
    const struct study *study;
    const study_group *group;
    size_t index;
    const recorded_participant *record; /* null if simulated */
    const char *name;

    /* The group's, with this participant's own settings. */
    evoke_chooser chooser;
    double point[EVOKE_MOST_PARAMETERS];
    evoke_haemodynamics bold;
    double electrode_gain, eeg_gain;

    evoke_session *session;
    evoke_behaviour *behaviour; /* as played, with each step's onset and "reward" */
    evoke_timeline *timeline;   /* with no epochs if there is no signal */
    /* A channel for each region, and the same with the rests taken out. Each may have none. */
    evoke_signals signals[SIGNAL_KINDS], packed[SIGNAL_KINDS];
    evoke_signals circuit_bold;     /* on the same clock, if there is one */
    size_t *circuit_leads;          /* as in a timeline */
    number_list learned;            /* by episode: how much of the true transitions */
    LIST(learned_counts) snapshots; /* of each group's first, at "learned_after" */

    struct measure_cache *cache; /* what planned measures share */
    participant_summary summary;
    void *report; /* its observer's own */
};

static inline const char *participant_stream_name(const struct participant *participant)
{
    return (participant->study->paired ? participant->study->groups.items : participant->group)
        ->name;
}

/* The participant's own random draws for a purpose. */
static inline evoke_random participant_stream(const struct participant *participant,
                                              const char *purpose)
{
    return evoke_random_stream(participant->study->seed, participant_stream_name(participant),
                               participant->index, purpose);
}

/* The same, for what is new at each visit. */
static inline evoke_random participant_visit_stream(const struct participant *participant,
                                                    const char *purpose)
{
    return evoke_random_stream(study_visit_seed(participant->study),
                               participant_stream_name(participant), participant->index, purpose);
}

/* Each group's first participant is kept in detail, for the pictures of single agents. */
static inline bool participant_is_example(const struct participant *participant)
{
    return participant->batch->reported && participant->index == 0;
}

/* Sweeps and plans keep only measures. */
static inline bool participant_has_circuit(const struct participant *participant)
{
    const struct study *study = participant->study;
    return study->circuit.regions.count && participant->batch->measured &&
           (participant->batch->reported || study->circuit.measures.count);
}

/* Their own bold.gain, as a share of their group's, scales the circuit's balloons too. */
static inline double participant_circuit_gain(const struct participant *participant)
{
    const double usual = participant->group->bold.gain;
    return usual == 0 ? 1 : participant->bold.gain / usual;
}

/* participant.c: seats them, ready for evoke_sessions_play; and takes what that left. */
EVOKE_CHECKED evoke_status participant_start(participant_batch *batch, const study_group *group,
                                             size_t index, struct participant *participant,
                                             evoke_error *error);
EVOKE_CHECKED evoke_status participant_finish(struct participant *participant, evoke_error *error);
EVOKE_CHECKED evoke_status participant_keep_counts(struct participant *participant,
                                                   const evoke_agent *agent, size_t episode,
                                                   evoke_error *error);

/* How they are played, but for the sink and the read-outs; and how that is laid out in time. */
evoke_session_plan participant_session_plan(const struct participant *participant);
evoke_timeline_plan participant_timeline_plan(const struct participant *participant);

/* Puts the group and the name before the message of a refusal. */
evoke_status participant_place(evoke_status status, const struct participant *participant,
                               evoke_error *error);

/* distributions.c: draws their own settings. A real person keeps the centres, since a draw would
 * pass for something that is known of them. */
EVOKE_CHECKED evoke_status distributions_draw(struct participant *participant, evoke_error *error);

/* imagine.c: averages a person's signal over imagined outcomes. */
EVOKE_CHECKED evoke_status participant_imagine(struct participant *participant,
                                               evoke_engine *engine, evoke_error *error);

/* activity.c: the drive of the circuit's balloons, with room for their BOLD beside it. */
EVOKE_CHECKED evoke_status participant_drive_circuit(struct participant *participant,
                                                     evoke_signals *drive, evoke_error *error);

/* batch.c: takes participants who have been started through play to their signals. */
EVOKE_CHECKED evoke_status batch_play(participant_batch *batch, bool with_bold, evoke_error *error);

/* Signals on the same clock, with room for values of their own. */
EVOKE_CHECKED evoke_status signals_like(memory_pool *pool, const evoke_signals *pattern,
                                        evoke_signals *made, evoke_error *error);

/* instruments.c: noise of sd 1 for each sample, and a scanner's volumes, which are clean if it
 * is null. Runs lie end to end. */
EVOKE_CHECKED evoke_status participant_electrode_noise(const struct participant *participant,
                                                       size_t region, double **noise,
                                                       evoke_error *error);
EVOKE_CHECKED evoke_status participant_scan(const struct participant *participant,
                                            const evoke_signals *bold, const evoke_scan *scan,
                                            const evoke_scanner *scanner, size_t region,
                                            number_list *volumes, evoke_error *error);

/* simulate.c. An observer writes a study's tables. */
typedef struct {
    const result_folder *folder;
    evoke_status (*write)(void *context, struct participant *participant, evoke_error *error);
    /* Unlike `write`, this is called for one participant at a time, in order. */
    evoke_status (*hand_in)(void *context, struct participant *participant, evoke_error *error);
    void *context;
} study_observer;

/* Plays and measures the participants from `first` up to `end`, counted through all the groups. The
 * observer may be null. results[group] comes from the study's pool. */
EVOKE_CHECKED evoke_status study_simulate(const struct study *study, size_t first, size_t end,
                                          const study_observer *observer, group_results **results,
                                          evoke_error *error);

#endif
