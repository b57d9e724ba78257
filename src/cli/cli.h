/* A command is a description of its options; the library does the work. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <evoke/pipeline.h>

typedef struct {
    const char *name;  /* with its dashes */
    const char *value; /* what it takes, or null for a flag. Ending in "..." it takes several. */
    const char *help;
} cli_option;

enum { MOST_OPTIONS = 40 };

typedef struct {
    const char *name, *inputs, *summary, *details, *example;
    evoke_command *perform;
    cli_option options[MOST_OPTIONS];
} cli_command;

#define OPTION_DRY_RUN                                                                             \
    {                                                                                              \
        "--dry-run", NULL, "read and check everything, show the first trials, and stop"            \
    }
/* How people's files are laid out. */
#define OPTIONS_LAYOUT                                                                             \
    {"--columns", "OURS=YOURS", "headings, as in action=choice,payoff=outcome"},                   \
        {"--values", "YOURS=OURS", "what cells mean, as in 1=win,0=loss"},                         \
        {"--labels", "LABEL=NAME",                                                                 \
         "for a row an event: the outcome or action of each trial_type"},                          \
        {"--select", "COLUMN=VALUE",                                                               \
         "only these rows, files or people, as in task=rev or age=18:35"},                         \
        {"--map", "FILE", "a YAML file that holds any of these options"},                          \
        {"--missing", "CODE,CODE", "further marks of a missing value, such as -999"},              \
        {"--time-unit", "s|ms", "of the onsets (default: s)"},                                     \
        {"--encoding", "NAME", "of the logs, such as utf-16 (default: UTF-8)"},                    \
    {                                                                                              \
        "--participants-encoding", "NAME", "the same for the participants table"                   \
    }
/* The study that `power` and `design` plan. */
#define OPTIONS_PLAN                                                                               \
    {"--effect", "MEASURE=D", "set the gap between the groups to give a measure this d"},          \
        {"--behaviour-d", "D", "the same for the total reward, by sensitivity alone"},             \
        {"--reference-minutes", "M",                                                               \
         "where that d holds (default: power's one length, or the task's)"},                       \
        {"--people-from", "DIR", "draw people, and their groups, from a hierarchical fit"},        \
        {"--noise-from", "DIR", "take noise and spread from a result of `evoke validate`"},        \
        {"--noise-signal", "NAME", "which of its signals"},                                        \
        {"--ratio", "R", "the second group's size over the first's (default: 1)"},                 \
        {"--dropout", "SHARE", "of those enrolled, who give no data (default: 0)"},                \
        {"--within", NULL, "the groups are two visits of the same people"},                        \
        {"--score", "SETTING", "test a correlation with a score that follows this setting"},       \
        {"--score-r", "R", "how closely it follows (default: 0.5)"},                               \
        {"--pairs", "N", "the size of the simulated pool (default: 2000 to 4000)"},                \
        {"--seed", "N", "of the random numbers"},                                                  \
        {"--set", "KEY=VALUE", "change a setting; may be repeated"},                               \
    {                                                                                              \
        "--shard", "I/N", "do one of N parts, for `evoke merge`"                                   \
    }
/* For a choice model in place of a model file. */
#define OPTIONS_RULE                                                                               \
    {"--task", "igt|bandit", "whose aif is meant (default: as its parameters show)"},              \
        {"--parameters", "TABLE", "a choice model's, if --participants does not hold them"},       \
        {"--payscale", "N", "its divisor of payoffs (default: that of the fit)"},                  \
        {"--options", "NAME,NAME", "a bandit's options (default: those that anybody chose)"},      \
        {"--afresh", "block|run|visit",                                                            \
         "when learning starts again in a bandit (default: block)"},                               \
        {"--trust-decks", NULL, "take the labels as right, though C or D wins more than A or B"},  \
    {                                                                                              \
        "--first-deck", "0|1", "the number of deck A, if the data do not show it"                  \
    }
#define OPTION_THREADS                                                                             \
    {                                                                                              \
        "--threads", "N", "how many cores to use (default: all)"                                   \
    }
#define OPTION_OVERWRITE                                                                           \
    {                                                                                              \
        "--overwrite", NULL, "replace a different result in that folder"                           \
    }
#define OPTION_SCHEME                                                                              \
    {                                                                                              \
        "--scheme", "correct|spm", "spm reproduces stock SPM, defects included"                    \
    }
#define OPTION_SOLVER                                                                              \
    {                                                                                              \
        "--solver", "NAME", "standard, or sophisticated inference (spm_MDP_VB_XX)"                 \
    }
#define OPTION_SLICE_TIME                                                                          \
    {                                                                                              \
        "--slice-time-ref", "SHARE", "when in the TR a scan is sampled, from 0 to 1"               \
    }
#define OPTION_SIDECAR                                                                             \
    {                                                                                              \
        "--sidecar", "JSON", "take that and the TR from a preprocessed scan's sidecar"             \
    }
#define OPTION_VARIABLE                                                                            \
    {                                                                                              \
        "--variable", "NAME", "which variable of a .mat file to read"                              \
    }

extern const cli_command cli_run;
extern const cli_command cli_new;
extern const cli_command cli_solve;
extern const cli_command cli_lfp;
extern const cli_command cli_bold;
extern const cli_command cli_plot;
extern const cli_command cli_fit;
extern const cli_command cli_power;
extern const cli_command cli_design;
extern const cli_command cli_merge;
extern const cli_command cli_predict;
extern const cli_command cli_validate;
extern const cli_command cli_export;
extern const cli_command cli_locate;

/* terminal.c: notices and a progress bar on standard error, and Ctrl-C. */
evoke_listener terminal_open(void);
void terminal_close(void); /* if a signal stopped the work, this ends the process by that signal */

#endif
