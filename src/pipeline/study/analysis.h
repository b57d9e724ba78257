/* The analyses that a pipeline may ask for beyond the usual comparisons (docs/statistics.md). */
#ifndef PIPELINE_ANALYSIS_H
#define PIPELINE_ANALYSIS_H

#include "pipeline/study/subject.h"

/* analysis.c: the keys of the "statistics" section, and the tables of all analyses. */
EVOKE_CHECKED evoke_status analysis_read(study *whole, section *statistics, evoke_error *error);
EVOKE_CHECKED evoke_status analysis_report(const study *whole, const group_results *results,
                                           const result_folder *folder, name_list *findings,
                                           evoke_error *error);

/* periods.c: a course's mean over named stretches, and the mixed ANOVA of those. */
EVOKE_CHECKED evoke_status periods_read(study *whole, node *written, evoke_error *error);
EVOKE_CHECKED evoke_status periods_summarise(subject *who, evoke_error *error);
EVOKE_CHECKED evoke_status periods_report(const study *whole, const group_results *results,
                                          const result_folder *folder, name_list *findings,
                                          evoke_error *error);

/* truth.c: the arena's true transitions, and how much of them an agent has learned. */
EVOKE_CHECKED evoke_status truth_read(study *whole, study_group *group, section *task,
                                      evoke_error *error);
EVOKE_CHECKED evoke_status truth_compare(subject *who, const evoke_agent *agent,
                                         evoke_error *error);
void truth_write(const study_group *group, text_buffer *text);

#endif
