/* Models from files: evoke's YAML, SPM's structs in .mat, and the same structs in JSON. */
#ifndef IO_MODEL_FILE_H
#define IO_MODEL_FILE_H

#include "io/section.h"
#include "play/trial_models.h"

#include <evoke/chooser.h>

enum { MOST_TRIALS = 1000000 };

typedef struct {
    file_content content;
    evoke_trial *trials; /* [agent][trial] */
    size_t agents, trial_count;
    size_t usual_trials; /* how many to run if nobody says */
    node *free;          /* the settings that a fit is to estimate; or null */
    const double
        *onsets; /* [trial][epoch] from the structs' own field, NaN where not given; or null */
    const char *remark; /* on how it was read, or null */
} model_file;

/* Every name in the models' labels is filled in. `variable` picks among a .mat file's structs. */
EVOKE_CHECKED evoke_status model_file_read(memory_pool *pool, file_content content,
                                           const char *variable, const evoke_listener *listener,
                                           model_file *file, evoke_error *error);

/* A copy of the first agent's trials, cut short or with the last one repeated. */
EVOKE_CHECKED evoke_status model_file_trials(memory_pool *pool, const model_file *file,
                                             size_t count, evoke_trial **trials,
                                             evoke_error *error);

/* Tells the listener, in a line, where this model would differ between evoke's scheme and SPM's. */
void model_tell_scheme(memory_pool *pool, const evoke_trial *trial, const evoke_listener *listener);

/* model_defaults.c: numbers in place of the names that a model lacks. */
EVOKE_CHECKED evoke_status model_name_the_rest(memory_pool *pool, evoke_model *model,
                                               evoke_error *error);

/* Lists every policy, for a model that names none. */
EVOKE_CHECKED evoke_status model_list_policies(memory_pool *pool, evoke_model *model,
                                               evoke_error *error);

/* model_amend.c: applies whichever arrays, counts and settings the section names. This is how a
 * YAML model gets its arrays, how it changes at a trial, and how a group or a person overrides it.
 */
EVOKE_CHECKED evoke_status model_amend(section *settings, evoke_model *model, evoke_error *error);

/* The same as a model_change whose context is the section, in which "lower" holds that level's. */
model_change model_amend_level;

/* model_solver.c: the key "solver", if it is there. */
EVOKE_CHECKED evoke_status model_read_solver(section *settings, evoke_solver *solver,
                                             evoke_error *error);

/* For a search, deep policies become their moves, if nothing is lost by that. */
EVOKE_CHECKED evoke_status model_use_solver(memory_pool *pool, evoke_model *model,
                                            evoke_solver solver, evoke_error *error);

/* The last step of model_amend. It refuses changes from `before` that the solver would not read. */
EVOKE_CHECKED evoke_status model_amend_options(section *settings, const evoke_settings *before,
                                               evoke_model *model, evoke_error *error);

/* A bit for each factor that is named. */
EVOKE_CHECKED evoke_status model_read_factors(memory_pool *pool, node *written,
                                              const evoke_model *model, uint32_t *factors,
                                              evoke_error *error);
void model_tell_solver(const evoke_model *model, const evoke_listener *listener);
extern const char DRAWN_UPDATES[]; /* to be said wherever the LFP of a search is shown */

/* Applies the keys of model_amend in `layer`, which may be null, to the trials' models. */
EVOKE_CHECKED evoke_status model_amend_trials(memory_pool *pool, node *layer, evoke_trial *trials,
                                              size_t count, evoke_error *error);

/* Whether a name such as "alpha", "log_preferences.food.shock" or "lower.eta" is such a key. */
bool model_has_key(memory_pool *pool, const char *path);

/* Counts the keys of model_amend as asked for, without reading them. */
void model_ask_keys(section *settings);

/* parameter.c: resolves names such as "log_preferences.payoff.win" to places[parameter] in a model.
 * Each bound must be a value that the model may take. */
EVOKE_CHECKED evoke_status parameters_resolve(memory_pool *pool, const evoke_model *model,
                                              const evoke_choice_model *about, evoke_place *places,
                                              evoke_error *error);

/* Adds to `settings` the values that ready a model for those places to be set. */
EVOKE_CHECKED evoke_status parameters_prepare(memory_pool *pool, const evoke_choice_model *about,
                                              const evoke_place *places, node *settings,
                                              evoke_error *error);

/* model_arrays.c: one array, in any of the ways that it can be written. */
typedef enum {
    ARRAY_PROBABILITIES, /* each column is replaced whole, and sums to 1 */
    ARRAY_VALUES,        /* log preferences: entries that are not named stay as they were */
    ARRAY_SHARES,        /* preferences from 0 to 1 */
    ARRAY_COUNTS         /* like values, but not negative */
} array_meaning;

EVOKE_CHECKED evoke_status model_read_array(memory_pool *pool, node *written,
                                            const evoke_model *model, evoke_kind kind, size_t part,
                                            array_meaning meaning, const double **array,
                                            evoke_error *error);

/* A map from the names of factors or modalities to arrays. With only one, it may go unnamed. */
EVOKE_CHECKED evoke_status model_read_parts(memory_pool *pool, node *written,
                                            const evoke_model *model, evoke_kind kind,
                                            array_meaning meaning, const double **parts,
                                            evoke_error *error);

/* model_yaml.c and model_spm.c */
EVOKE_CHECKED evoke_status model_from_yaml(memory_pool *pool, node *root, model_file *file,
                                           evoke_error *error);
EVOKE_CHECKED evoke_status model_from_spm(memory_pool *pool, node *structs, const node *options,
                                          model_file *file, evoke_error *error);
EVOKE_CHECKED evoke_status model_from_case(memory_pool *pool, node *root, model_file *file,
                                           evoke_error *error);

/* Picks a variable of a .mat file: the one named, or else the only one that `suits`, or "MDP". */
EVOKE_CHECKED evoke_status mat_pick(memory_pool *pool, node *root, const char *variable,
                                    bool (*suits)(const node *), const char *wanted,
                                    const evoke_listener *listener, node **picked,
                                    evoke_error *error);

/* model_spm_level.c: one SPM struct without its lower level. `first` is that level's first trial.
 */
EVOKE_CHECKED evoke_status spm_read_level(memory_pool *pool, node *fields, const evoke_model *first,
                                          evoke_model *model, evoke_error *error);

static inline node *spm_unless_empty(node *field)
{
    const bool empty = !field || field->kind == NODE_NULL ||
                       (field->kind == NODE_ARRAY && !field->array.count) ||
                       (field->kind == NODE_LIST && !node_count(field));
    return empty ? NULL : field;
}

/* A field that is there and not empty. */
static inline node *spm_field(const node *fields, const char *name)
{
    return spm_unless_empty(node_get(fields, name));
}

/* model_spm_extras.c: n, the fields of labs' own solvers, and the field `evoke`. */
EVOKE_CHECKED evoke_status spm_read_extras(memory_pool *pool, node *fields, evoke_model *model,
                                           evoke_error *error);
node *spm_own_settings(memory_pool *pool, const evoke_model *model); /* the field `evoke` */

/* The sensitivities are multiplied into C, but cannot be into counts: then they are own settings.
 */
bool spm_keeps_sensitivities(const evoke_model *model);
void spm_ignore_lab_fields(evoke_model *model);
void spm_tell_lab_fields(memory_pool *pool, const evoke_model *model,
                         const evoke_listener *listener);

/* The solver's second argument, OPTIONS, which may be null. */
EVOKE_CHECKED evoke_status spm_read_options(memory_pool *pool, const node *options,
                                            evoke_model *model, evoke_error *error);

/* model_solved.c: the trial that has just ended, as SPM's fields. If `model_fields` are given, from
 * solved_model, it shares them and adds SPM's scores, all in MATLAB's shapes. `before` holds the
 * counts before the trial. */
node *solved_trial(memory_pool *pool, const evoke_event *ended, const evoke_model *before,
                   const node *model_fields);
node *solved_model(memory_pool *pool, const evoke_model *model);

#endif
