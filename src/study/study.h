/* A study: a pipeline file, read and checked. It does not change once agents start to play. */
#ifndef STUDY_STUDY_H
#define STUDY_STUDY_H

#include "people/recordings.h"
#include "study/circuit.h"
#include "study/distributions.h"
#include "study/population.h"

#include <evoke/noise.h>

enum { MOST_REGIONS = 64, MOST_CONDITIONS = 16, MOST_SUBSAMPLE = 1000, MOST_RUN_SCANS = 32767 };
#define USUAL_LAPSE 0.01 /* the share of a person's choices that are taken to be random */

#define STRIATUM_TSNR 133 /* an sd of 0.75% a scan, as measured beside its response to reward */

typedef struct study_group study_group;
struct participant;
struct power_play;
struct validation;

typedef evoke_status study_measure(struct participant *participant, evoke_error *error);

typedef struct {
    const char *name;
    const recording *source;
    const evoke_behaviour *behaviour;
    node *settings;       /* their own values of the agent's settings, and under "bold"; or null */
    name_list covariates; /* in the order of the study's */
    number_list run_seconds; /* by their own scans, or else as the study's */
} recorded_participant;

/* One type of task. All but the first two may be null. */
typedef struct {
    const char *name;
    /* Reads the task's own keys into the group's chooser and trials, before any override. */
    evoke_status (*read)(struct study *study, study_group *group, section *task, section *agent,
                         evoke_error *error);
    /* Gives a participant their values of the chooser's parameters. */
    evoke_status (*choose_point)(struct participant *participant, evoke_error *error);
    /* Fills in each step's "reward", where the world does not. */
    void (*pay)(const study_group *group, evoke_behaviour *played);
    /* Ends "Group x had 50 " in methods.md, in place of the model's settings. */
    void (*describe)(const study_group *group, text_buffer *text);
} task_type;

/* Epochs to average over. A mask that is null takes all. */
typedef struct {
    const bool *states[EVOKE_MAX_PARTS], *outcomes[EVOKE_MAX_PARTS], *actions[EVOKE_MAX_PARTS];
    double epochs[2], trials[2]; /* from 1, both ends included */
} epoch_filter;

struct study_group {
    const char *name, *slug; /* the slug is unique, and safe in a path */
    node *written;           /* its own keys */
    size_t agents;
    const task_type *task;
    evoke_chooser chooser;
    evoke_trial *trials;               /* the chooser's */
    bool infers;                       /* it runs the engine, and so can give a signal */
    node *layers[2];                   /* what the pipeline changes in the model, in order */
    LIST(recorded_participant) people; /* if there are any, they are its agents */
    bool own_models;                   /* their structs bring their own */

    const char *world;   /* the name of the caller's world, if it plays there */
    const double *truth; /* the world's [action][state][next state], NaN if hardly met; or null */
    model_file file;     /* a model task, before any override */
    const double
        *rewards[EVOKE_MAX_PARTS]; /* shaped like C, if own_rewards; else the file's C counts */
    bool own_rewards, rewarded;
    const void *own; /* whatever else the task type keeps */

    evoke_lfp_layout layout;
    epoch_filter conditions[MOST_CONDITIONS];
    evoke_haemodynamics bold;
    distribution_list distributions; /* the settings that each agent draws */
    group_population population;
};

typedef struct {
    evoke_electrode spectrum;
    double gain, snr;
    double noise_sd; /* set by study_tune_electrode */
} study_electrode;

/* Bits of `keep`. */
enum {
    KEEP_EPISODES = 1,
    KEEP_DECISIONS = 2,
    KEEP_EPOCHS = 4,
    KEEP_TRACES = 8,
    KEEP_UPDATES = 16,
    KEEP_PRECISION = 32,
    KEEP_COUNTS = 64
};

/* A file that the pipeline names. It is copied into the result, and run.json points at the copy. */
typedef struct {
    const char *written, *copy;
    model_file model;
} study_input;

/* A path in the pipeline, and what run.json must say in its place. */
typedef struct {
    node *written;
    const char *path;
} study_renaming;

/* A stretch of a course. Its mean, and that less the first period's, are measures. */
typedef struct {
    const char *name, *measure, *change;
    double range[2];
} study_period;

typedef struct {
    const node *written; /* its key names the course */
    study_period *periods;
    size_t count;
} course_periods;

struct study {
    memory_pool *pool;
    const command_job *job;
    node *root;                /* the settings, with defaults filled in as they are read */
    const char *name, *folder; /* paths in the pipeline are relative to the folder */
    uint64_t seed, identity;   /* the identity folds in every file that was read */
    LIST(study_group) groups;
    LIST(study_input) inputs;
    LIST(study_renaming) renamed;
    LIST(recordings *) readings;
    size_t agents;     /* in all */
    bool shares_world; /* agents take turns in the caller's world, on the calling thread */

    bool has_lfp, has_bold;
    evoke_lfp_settings lfp;
    size_t signal_trials; /* from the first; SIZE_MAX for all */
    double example_seconds, erp_seconds[2];
    name_list regions; /* the first is "", the main signal */
    study_circuit circuit;
    name_list conditions;
    name_list covariates;
    /* What a fit pulled people's parameters towards; or null. Any group or score may go with that,
     * so the people then make one group, and there are no covariates. */
    const char *shrunk_towards;
    const node *plain_groups; /* the pipeline's groups, if none has a setting of its own */
    bool for_fit;             /* it serves only to read people, and shows no signals */
    evoke_timing timing;
    evoke_scan scan;            /* its TR is 0 if there is none */
    number_list run_seconds;    /* by the scans in each run; the last serves further runs */
    const node *scans_column;   /* names the participants' column of those scans; or null */
    LIST(size_t) learned_after; /* episodes, from 1; none: the last */
    size_t permutations, example_agents;
    LIST(course_periods) periods;
    LIST(size_t) subsamples;
    bool constant_drive;
    study_measure *measure;              /* takes all that are wanted of a participant */
    const struct power_play *plan;       /* whose analyses those are; or null */
    const struct validation *validation; /* likewise */
    unsigned keep;

    bool has_scanner, has_electrode;
    evoke_scanner scanner;
    study_electrode electrode;
    bool shared_draws; /* agent i meets the same world and jitter in every group */
    bool paired;       /* and takes the first group's own random draws too */
    /* People come again: they keep their settings, or these correlate with the first visit's by
     * `stability`, and all else is drawn anew. */
    bool second_visit;
    double stability;
};

/* Of all that happens at a visit: the world, choices, jitter and noise. */
static inline uint64_t study_visit_seed(const struct study *study)
{
    return study->second_visit ? study->seed ^ 0x9e3779b97f4a7c15 : study->seed;
}

/* Whether a group's world and jitter are its own, rather than the first group's. */
static inline bool study_own_world(const struct study *study, const study_group *group)
{
    return !study->shared_draws && group != study->groups.items;
}

/* Whether two groups are tested as pairs. Recorded people take no draws, and so share none. */
static inline bool study_pairs(const struct study *study, size_t a, size_t b)
{
    return study->shared_draws && !study->groups.items[a].people.count &&
           !study->groups.items[b].people.count;
}

static inline const evoke_model *group_model(const study_group *group)
{
    return group->trials[0].model;
}

static inline bool study_reads_out(const struct study *study)
{
    return study->circuit.regions.count ||
           (study->has_lfp && ((study->keep & KEEP_EPOCHS) || study->scan.tr > 0));
}

/* A trial is then one decision, and an episode has many. */
static inline bool study_in_episodes(const struct study *study)
{
    return study->groups.items->chooser.kind == EVOKE_IN_EPISODES;
}

/* study.c. "rms" in the main signal, and "rms_REGION" in the others. */
const char *study_regional(memory_pool *pool, const struct study *study, const char *name,
                           size_t region);

/* Whether the pipeline, read or not, has this type of task. */
bool study_task_is(const struct study *study, const char *type);

/* Whether all its players are learning rules. These have no LFP, but drive the circuit on the clock
 * that one would have. */
bool study_of_rules(const struct study *study);

/* Whether this group or another has a value of its own for the key. A default that depends on that
 * key must then stay out of the shared section, where it would bind the other groups. */
bool study_any_group_gives(const study_group *group, const char *key);

/* A path to people's files. A result does not copy them; its run.json says where they were. */
EVOKE_CHECKED evoke_status study_resolve(struct study *study, node *written, const char **path,
                                         evoke_error *error);

/* Makes these settings of a chooser's model its parameters. */
EVOKE_CHECKED evoke_status study_open_parameters(memory_pool *pool, const evoke_choice_model *about,
                                                 evoke_chooser *chooser, evoke_error *error);

/* planned.c: whether a group has what the total reward, the LFP's steps or BOLD by blocks needs. */
bool study_can_measure(const struct study *study, const study_group *group, measure_kind kind);

/* Gives a group's chooser this many trials, to be filled in. */
EVOKE_CHECKED evoke_status study_give_trials(memory_pool *pool, study_group *group, size_t count,
                                             evoke_error *error);

/* load.c: the tree of a pipeline file, or of a run.json, with --set applied; and the same for
 * MODEL --events --participants, where MODEL may be a choice model, or a pipeline of one, if it
 * `takes_cards`. */
EVOKE_CHECKED evoke_status study_load(command_job *job, const char *input, struct study *loaded,
                                      evoke_error *error);
EVOKE_CHECKED evoke_status study_load_recorded(command_job *job, const char *input,
                                               bool takes_cards, struct study *loaded,
                                               evoke_error *error);

/* load_rule.c. If the input is a choice model's name, this makes the tree of a pipeline round it;
 * else it leaves the root null. */
EVOKE_CHECKED evoke_status study_wrap_rule(command_job *job, const char *input, struct study *study,
                                           evoke_error *error);

/* If the parameters lie in a fit's folder, takes that fit's payscale; and, for the files that were
 * fitted, whatever it was told of their layout. `people` is the section that names those files. */
EVOKE_CHECKED evoke_status study_follow_fit(struct study *study, node *people, evoke_error *error);

/* Applies --tr, --slice-time-ref and --sidecar. */
EVOKE_CHECKED evoke_status study_apply_scan(command_job *job, struct study *study,
                                            evoke_error *error);

/* read.c: reads the root. The pool, job, root, name and folder must be set, and the rest zero. */
EVOKE_CHECKED evoke_status study_read(struct study *study, evoke_error *error);

/* The keys of the "power" section, which every command checks. */
EVOKE_CHECKED evoke_status study_check_power_keys(const struct study *study, evoke_error *error);

/* idle.c: refuses what the command line gave that would change nothing. */
EVOKE_CHECKED evoke_status study_check_idle(const struct study *study, evoke_error *error);

/* groups.c, selections.c and statistics.c: the sections of those names; regions and conditions. */
EVOKE_CHECKED evoke_status study_read_groups(struct study *study, section *top, evoke_error *error);
EVOKE_CHECKED evoke_status study_read_selections(struct study *study, section *top, section *lfp,
                                                 evoke_error *error);
EVOKE_CHECKED evoke_status study_read_statistics(struct study *study, section *keys,
                                                 evoke_error *error);

/* enrol.c: a "recordings" key. */
typedef struct {
    recordings *files;
    double lapse;
    bool own_models;
} study_recordings;

EVOKE_CHECKED evoke_status study_read_recordings(struct study *study, node *written,
                                                 study_recordings *loaded, evoke_error *error);

/* Loads the path or paths of `written` into `all`, whose layout is set. */
EVOKE_CHECKED evoke_status study_load_files(struct study *study, node *written,
                                            const char *participants, const char *by,
                                            recordings *all, evoke_error *error);

/* Notes that a group's people take their parameters from this table. If that is of posterior
 * means, this group may become the only one. */
void study_note_shrinkage(struct study *study, study_group *group,
                          const participants_table *listed);
static inline bool study_joins_groups(const struct study *study)
{
    return study->shrunk_towards && study->plain_groups;
}

/* Whether a group takes the people whose own group has this name. */
bool study_group_takes(const struct study *study, const study_group *group, const char *name);

/* The name of the group that a person goes into. */
const char *study_group_of(const recordings *all, const recording *who);

/* Leaves in `groups` one entry for each group of the recordings, with any overrides that it had. */
EVOKE_CHECKED evoke_status study_name_groups(struct study *study, const recordings *all,
                                             node *groups, evoke_error *error);

/* Adds everybody to a group or, if `by_name`, those in the group of its name; or adds one. */
EVOKE_CHECKED evoke_status study_enrol(struct study *study, const study_recordings *loaded,
                                       bool by_name, study_group *group, evoke_error *error);
EVOKE_CHECKED evoke_status study_add_person(struct study *study, study_group *group,
                                            recordings *all, const recording *who, const char *name,
                                            evoke_error *error);

/* The group's chooser as it is for one person, with these settings of their own. */
EVOKE_CHECKED evoke_status study_chooser_for(memory_pool *pool, const study_group *group,
                                             const recorded_participant *record, node *settings,
                                             evoke_chooser *chooser, evoke_error *error);

/* defaults.c. Writes into the shared agent each numeric setting on which all the models agree. */
void study_record_settings(const struct study *study, node *agent);

/* For run.json's "record": each group's flags, preference floor and haemodynamic constants. These
 * follow from other keys, so as settings they would overrule a later change to those. */
node *study_groups_as_used(const struct study *study);

/* Whether it has an LFP, and some of its agents use sophisticated inference. */
bool study_draws_updates(const struct study *study);

/* instruments.c. A scanner gives the pipeline a scan, if it has none. */
EVOKE_CHECKED evoke_status study_read_scanner(struct study *study, section *keys,
                                              evoke_error *error);
EVOKE_CHECKED evoke_status study_read_electrode(struct study *study, section *keys,
                                                evoke_error *error);

/* Sets the electrode's noise from its SNR, by playing a few agents of the first group. */
EVOKE_CHECKED evoke_status study_tune_electrode(struct study *study, evoke_error *error);

#endif
