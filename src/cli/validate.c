#include "cli/cli.h"

const cli_command cli_validate = {
    .name = "validate",
    .inputs = "MODEL --events FILE...",
    .summary = "test a model's signals against people's recorded EEG or BOLD",
    .details = "Says what each of the model's signals adds, in people who are held out, to the\n"
               "events' onsets, to the outcomes' labels, and to simpler models.",
    .example = "evoke validate model.yaml --events trials.tsv --signal amplitude",
    .perform = evoke_command_validate,
    .options =
        {
            {"--events", "FILE...", "tables of epochs, trials or events, or folders of them"},
            {"--signal", "NAME,NAME",
             "their columns of amplitudes; or some of the series' regions"},
            {"--epoch", "N", "the epoch that amplitudes belong to (default: a row's last)"},
            {"--series", "FILE...", "regions' time series: a column each, and a row a scan"},
            {"--tr", "SECONDS", "the time between their scans"},
            OPTION_SLICE_TIME,
            OPTION_SIDECAR,
            {"--participants", "TABLE", "each person's group, scores and own settings"},
            {"--by", "COLUMN", "its column of groups (default: group or diagnosis)"},
            OPTIONS_LAYOUT,
            OPTIONS_RULE,
            OPTION_DRY_RUN,
            {"--rival-rate", "RATE,RATE",
             "of the rival models (default: 0.05,0.15,0.3,0.6,1 at once)"},
            {"--permutations", "N", "for each test (default: 9,999, or more for many tests)"},
            {"--output", "DIR", "the result folder (default: outputs/NAME-validated)"},
            {"--set", "KEY=VALUE", "change a setting of the pipeline; may be repeated"},
            {"--seed", "N", "for the permutations (default: 1)"},
            OPTION_SCHEME,
            OPTION_SOLVER,
            OPTION_VARIABLE,
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
