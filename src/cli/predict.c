#include "cli/cli.h"

const cli_command cli_predict = {
    .name = "predict",
    .inputs = "MODEL --events FILE...",
    .summary = "predict real people's LFP, EEG, BOLD and regressors from their trials",
    .details = "Leads an agent through each person's recorded outcomes and actions. MODEL is a\n"
               "YAML or SPM model, a pipeline, a folder with one SPM struct for each person, or a\n"
               "choice model such as rw, with the participants table of its fit.",
    .example = "evoke predict model.yaml --events sub-*/func/*_events.tsv --tr 2 --scans 300",
    .perform = evoke_command_predict,
    .options =
        {
            {"--events", "FILE...", "tables of epochs, trials or events, or folders of them"},
            {"--participants", "TABLE", "each person's group, covariates and own settings"},
            {"--by", "COLUMN", "its column of groups (default: group or diagnosis)"},
            OPTIONS_LAYOUT,
            OPTIONS_RULE,
            OPTION_DRY_RUN,
            {"--tr", "SECONDS", "the time between scans; with it come the regressors"},
            OPTION_SLICE_TIME,
            OPTION_SIDECAR,
            {"--scans", "N[,N]|COLUMN",
             "in each run, or by --participants (default: to 20 s after the end)"},
            {"--output", "DIR", "the result folder (default: outputs/NAME-predicted)"},
            {"--set", "KEY=VALUE", "change a setting of the pipeline; may be repeated"},
            {"--seed", "N", "for imagined outcomes (default: 1)"},
            OPTION_SCHEME,
            OPTION_SOLVER,
            OPTION_VARIABLE,
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
