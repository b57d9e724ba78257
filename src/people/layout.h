/* How a lab's files are laid out: which columns are ours, what their values mean, and which rows
 * count (docs/data.md). */
#ifndef PEOPLE_LAYOUT_H
#define PEOPLE_LAYOUT_H

#include "io/job.h"
#include "io/table.h"

#define ID_HEADINGS                                                                                \
    "subject subjID participant_id participant subNum subject_id participant_private_id subj sub " \
    "agent id"
#define VISIT_HEADINGS "visit session session_id ses"

enum { FIRST_DECK_UNKNOWN = 2 };

typedef struct {
    section columns;
    node *values, *labels, *select; /* maps, or null */
    name_list missing;              /* further marks of a missing value */
    bool missing_stated;
    const char *encoding, *participants_encoding; /* null is UTF-8 */
    double units_per_second;
    size_t first_deck;
    bool trust_decks;
    name_list options; /* of a bandit, if they are stated */
    enum { AFRESH_BLOCK, AFRESH_RUN, AFRESH_VISIT } afresh;
} file_layout;

/* Reads the layout's keys. A "map" names a file of more of them, relative to `folder`; the section
 * gets its contents in its place, so that a result records them. */
EVOKE_CHECKED evoke_status layout_read(section *keys, const char *folder, file_layout *layout,
                                       evoke_error *error);

/* Gives a section those of the layout's keys that another has and it lacks. */
void layout_inherit(memory_pool *pool, node *map, const node *other);

/* Refuses the keys that are for the gambling task alone, or for a bandit, unless it is that. In
 * those, the columns `action` and `payoff` of a model become `choice` and `reward`. */
EVOKE_CHECKED evoke_status layout_check_task(section *keys, bool gambling, bool bandit,
                                             evoke_error *error);

/* Copies the options of the same names into `root`, each with `prefix` before its key. */
EVOKE_CHECKED evoke_status layout_apply_options(command_job *job, node *root, const char *prefix,
                                                evoke_error *error);

/* The column of one of our fields: the one that the user named, or the first of the `usual`
 * headings, or NO_COLUMN. */
EVOKE_CHECKED evoke_status layout_column(file_layout *layout, const data_table *table,
                                         const char *field, const char *usual, int *column,
                                         evoke_error *error);

/* The same, refusing a table in which two of the usual headings disagree. */
EVOKE_CHECKED evoke_status layout_only_column(file_layout *layout, const data_table *table,
                                              const char *field, const char *usual, int *column,
                                              evoke_error *error);

/* Refuses a table for lack of a field's column. */
EVOKE_CHECKED evoke_status layout_refuse_absent(const data_table *table, const char *field,
                                                const char *purpose, evoke_error *error);

/* Blanks the cells that hold one of the user's marks of a missing value. */
void layout_blank_missing(const file_layout *layout, data_table *table);

/* The index of a cell among a field's names, after the map of values; or EVOKE_MISSING. */
typedef struct {
    const char *field, *what; /* as the map of values and a message call it */
    const char *const *names;
    size_t count;
    /* For a field with no fixed names: whether an entry that names no field is meant for it. */
    bool (*suits)(const char *target);
} name_choice;

EVOKE_CHECKED evoke_status layout_name(const file_layout *layout, const data_table *table,
                                       size_t row, const char *cell, const name_choice *choice,
                                       int *index, evoke_error *error);

/* What the map of values makes of a cell, if its entry suits these names; else null. */
const char *layout_mapped(const file_layout *layout, const char *cell, const name_choice *choice);

/* Refuses a map of values that gives a name which none of the choices has. */
EVOKE_CHECKED evoke_status layout_check_values(memory_pool *pool, const node *values,
                                               const name_choice *choices, size_t count,
                                               evoke_error *error);

/* Whether a cell is one that an entry of "select" asks for: a name or pattern, "a|b", "18:35", a
 * list of names, or a list of two numbers, which is a range. */
bool layout_selects(const node *wanted, const char *cell);

/* Whether a text is this name or number, or fits this pattern, in which * stands for anything. */
bool layout_matches(const char *pattern, const char *text);

#endif
