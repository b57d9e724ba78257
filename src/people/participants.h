/* A table with a row for each participant: their group, scores and own settings. */
#ifndef PEOPLE_PARTICIPANTS_H
#define PEOPLE_PARTICIPANTS_H

#include "people/layout.h"

#include <evoke/fit.h>

enum { MOST_GROUPS = 64 };
#define NOT_LISTED SIZE_MAX

/* The column in which a fit says what its posterior means were pulled towards, and what it holds
 * if that was no group or score. */
#define SHRUNK_TOWARDS "shrunk_towards"
#define COMMON_MEAN "the common mean"

typedef struct {
    data_table table; /* no rows if there is none */
    int id_column;    /* NO_COLUMN: its one row serves everybody */
    int group_column;
    const char **groups; /* [row], each group in one spelling; null where there is none */
    bool by_group;       /* ids count within each group */
    struct listed_id *sorted;
    double **scores;                  /* [column][row]; null for a column that is not of numbers */
    const evoke_choice_model *player; /* whose parameters it holds; or null */
} participants_table;

/* `by` names the column of groups, or is null. `expected` names further columns, as for
 * table_parse. The file is folded into `identity`. */
EVOKE_CHECKED evoke_status participants_read(memory_pool *pool, const char *path,
                                             const file_layout *layout, const char *by,
                                             const char *expected, uint64_t *identity,
                                             participants_table *listed, evoke_error *error);

/* The row of an id, or NOT_LISTED. "sub-007", "Subj_7" and "7" find each other, unless the table
 * has the very name. `group` is the one that the data give, or null. */
EVOKE_CHECKED evoke_status participants_find(const participants_table *listed, const char *id,
                                             const char *group, size_t *row, evoke_error *error);

/* Where scores are tested, a stray word among numbers is a mistake to report, not a gap. */
EVOKE_CHECKED evoke_status participants_check_scores(const participants_table *listed,
                                                     evoke_error *error);

EVOKE_CHECKED evoke_status participants_number(const participants_table *listed, size_t row,
                                               const evoke_parameter *parameter, double *number,
                                               evoke_error *error);

/* The groups and scores that its parameters were pulled towards, in words; or null. */
const char *participants_shrunk_towards(const participants_table *listed);

/* Whether a column is one of the player's parameters, or their payscale. */
bool participants_is_parameter(const participants_table *listed, int column);

/* Whether a column gives a setting of the model or of "bold", and a row's values of those. */
bool participants_is_setting(const participants_table *listed, int column);
EVOKE_CHECKED evoke_status participants_settings(const participants_table *listed, size_t row,
                                                 node **settings, evoke_error *error);

/* Gives a group's name as it was first spelled among `known`, adding it if it is new. "Control" is
 * "control"; other spellings that are nearly alike are refused, at this row. */
EVOKE_CHECKED evoke_status group_spell(name_list *known, const data_table *table, size_t row,
                                       const char **group, evoke_error *error);

/* Whether two ids are one, as sub-07, 07, 7 and 7.0 are. */
bool ids_match(const char *a, const char *b);

#endif
