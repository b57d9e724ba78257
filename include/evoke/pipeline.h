/* What the commands do, as functions. They all take one kind of request, which mirrors the command
 * line; `evoke COMMAND --help` lists each one's inputs and options. */
#ifndef EVOKE_PIPELINE_H
#define EVOKE_PIPELINE_H

#include <evoke/task.h>

typedef struct {
    const char *name;  /* as on the command line: "--gain", "--set" */
    const char *value; /* "true" for a flag */
} evoke_option;

/* A path that starts so names a value in the caller's memory, and no file. */
#define EVOKE_MEMORY "/<memory>/"

typedef enum {
    EVOKE_NOTHING,
    EVOKE_BYTES,   /* what a file would hold, with a zero after it */
    EVOKE_NUMBERS, /* doubles; the first index runs fastest, and NaN is missing */
    EVOKE_TEXTS,   /* strings in UTF-8 */
    EVOKE_LIST,    /* values */
    EVOKE_MAP      /* values with names. A table is a map of columns, of numbers or of texts. */
} evoke_value_kind;

typedef struct evoke_value {
    evoke_value_kind kind;
    const char *name;
    const void *items;
    size_t count;
    const size_t *sizes; /* of numbers: [rank] */
    size_t rank;
} evoke_value;

/* Inputs are found in `held` by their paths. A model or a pipeline may be a map, in which arrays of
 * two or more axes are numbers, and any other part is its JSON, as bytes. Its path then ends in
 * .json for SPM's fields, and in .yaml otherwise.
 *
 * An output goes to `receive`, and lasts until that returns: a table from lfp and bold, SPM's
 * fields from solve, and bytes from the others. */
typedef struct evoke_memory {
    const evoke_value *held;
    size_t held_count;
    void (*receive)(void *context, const evoke_value *output);
    void *context;
} evoke_memory;

typedef struct {
    const char *const *inputs; /* files, folders or shipped names; "-" is standard input */
    size_t input_count;
    const char *output; /* null: the command's default */
    const evoke_option *options;
    size_t option_count;
    const evoke_world *world; /* for a task that is played in the caller's own world */
    evoke_listener listener;
    evoke_memory memory;
} evoke_request;

typedef evoke_status evoke_command(const evoke_request *request, evoke_error *error);

EVOKE_API EVOKE_CHECKED evoke_command evoke_command_run;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_new;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_solve;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_lfp;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_bold;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_plot;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_fit;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_power;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_design;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_merge;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_predict;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_validate;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_export;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_locate;

/* For bindings, with no command line: gives `receive` the columns of a table that evoke wrote. One
 * that is plainly of decimals, and is not among the names in --texts, comes as numbers. Another is
 * a list of its runs of equal cells: their texts as bytes, each ending in a zero, and their
 * lengths. With --log, the table is a user's, in any --encoding, and all its columns come as runs.
 */
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_table;

/* Before reading a result folder: refuses one that is not a result, or whose format is newer than
 * ours, and completes a replacement that was interrupted. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_result_check(const char *folder, evoke_error *error);

#endif
