/* What stays of a study's participants: their measures, time courses and summed signals. */
#ifndef STUDY_RESULTS_H
#define STUDY_RESULTS_H

#include "io/folder.h"
#include "study/study.h"

#include <evoke/stats.h>

typedef enum { SIGNAL_LFP, SIGNAL_RMS, SIGNAL_BOLD, SIGNAL_KINDS } signal_kind;
extern const char *const signal_names[SIGNAL_KINDS];

typedef struct {
    const char *name;
    double value;
} named_number;

/* A time course of one agent: the values lie at first, first + step... */
typedef struct {
    const char *name;
    double first, step;
    size_t count;
    double *values;
    bool tested;      /* for clusters of differences between groups */
    size_t stored_at; /* once it is kept, `values` is null: see time_course_fetch */
} time_course;

typedef LIST(time_course) time_course_list;

typedef struct {
    LIST(named_number) settings, measures;
    time_course_list courses;
    LIST(named_number) collinearity; /* two numbers for each run that has a design */
} participant_summary;

typedef LIST(evoke_tally) tally_list;
typedef struct result_store result_store;

/* What stays of a group: each agent's summary, and the sums of its signals. */
typedef struct {
    participant_summary *agents;
    result_store *store; /* one for all groups */
    tally_list tallies[SIGNAL_KINDS][MOST_REGIONS];
} group_results;

/* Without a folder, courses are not kept. */
EVOKE_CHECKED evoke_status results_new(const struct study *study, const result_folder *folder,
                                       group_results **results, evoke_error *error);
EVOKE_CHECKED evoke_status summary_keep(result_store *store, const participant_summary *summary,
                                        participant_summary *kept, evoke_error *error);
EVOKE_CHECKED evoke_status time_course_fetch(const result_store *store, const time_course *kept,
                                             size_t count, double *values, evoke_error *error);
EVOKE_CHECKED evoke_status tallies_lengthen(result_store *store, tally_list *tallies,
                                            size_t samples, evoke_error *error);
void tallies_free(result_store *store); /* of all groups, once nothing is to read them */

/* NaN if it has none. */
double summary_measure(const participant_summary *agent, const char *name);
double summary_setting(const participant_summary *agent, const char *name);

/* The names of the settings that any agent has, and of the measures that any group has. */
EVOKE_CHECKED evoke_status results_setting_names(const struct study *study,
                                                 const group_results *results, name_list *names,
                                                 evoke_error *error);
EVOKE_CHECKED evoke_status results_measure_names(const struct study *study,
                                                 const group_results *results, name_list *names,
                                                 evoke_error *error);

/* A measure's finite values over a group's agents. */
EVOKE_CHECKED evoke_status results_measure(memory_pool *pool, const group_results *results,
                                           size_t agents, const char *name, number_list *values,
                                           evoke_error *error);

/* One value of each of a group's agents, `stride` apart. */
typedef struct {
    double *values;
    size_t count, stride;
} agent_values;

/* If no value differs from its partner, or unpaired from the others, by more than the engine's
 * floors leave, makes them equal: a test sees only the values, and would find those remains
 * significant. */
void results_level(agent_values a, agent_values b, bool paired);

/* Two measures of two lists of agents, from the pairs that have both. */
EVOKE_CHECKED evoke_status results_pair_up(memory_pool *pool,
                                           const participant_summary *const agents[2],
                                           const char *const names[2], size_t count,
                                           number_list values[2], evoke_error *error);

/* The values of a measure in two groups: of whole pairs, in order, if the groups are paired. */
EVOKE_CHECKED evoke_status results_to_compare(const struct study *study,
                                              const group_results *results, size_t a, size_t b,
                                              const char *name, number_list values[2],
                                              evoke_error *error);

/* Its effect, by the test that suits the groups. A group with no values has an n of 0. */
EVOKE_CHECKED evoke_status results_effect(const struct study *study, const group_results *results,
                                          size_t a, size_t b, const char *name,
                                          evoke_effect *effect, evoke_error *error);

/* The courses that any of a group's agents has, without their values. */
EVOKE_CHECKED evoke_status results_courses(memory_pool *pool, const group_results *results,
                                           size_t agents, time_course_list *courses,
                                           evoke_error *error);

/* A course as [agent][point], as long as the longest. It is NaN where an agent has no value. */
EVOKE_CHECKED evoke_status results_course(memory_pool *pool, const group_results *results,
                                          size_t agents, const char *name, time_course *all,
                                          evoke_error *error);

#endif
