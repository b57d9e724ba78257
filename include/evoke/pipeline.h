/* What the commands do, as functions. They all take one kind of request, which mirrors the command
 * line; docs/commands.md lists each one's inputs and options. */
#ifndef EVOKE_PIPELINE_H
#define EVOKE_PIPELINE_H

#include <evoke/task.h>

typedef struct {
    const char *name;  /* as on the command line: "--gain", "--set" */
    const char *value; /* "true" for a flag */
} evoke_option;

typedef struct {
    const char *const *inputs; /* files, folders or shipped names; "-" is standard input */
    size_t input_count;
    const char *output; /* null: the command's default */
    const evoke_option *options;
    size_t option_count;
    const evoke_world *world; /* for a task that is played in the caller's own world */
    evoke_listener listener;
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
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_merge;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_predict;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_export;
EVOKE_API EVOKE_CHECKED evoke_command evoke_command_locate;

/* Before reading a result folder: refuses one that is not a result, or whose format is newer than
 * ours, and completes a replacement that was interrupted. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_result_check(const char *folder, evoke_error *error);

#endif
