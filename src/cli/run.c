#include "cli/cli.h"

const cli_command cli_run = {
    .name = "run",
    .inputs = "PIPELINE",
    .summary = "simulate groups, through to LFP, EEG, BOLD, statistics and figures",
    .details = "Runs a pipeline: a YAML file, the run.json of an earlier result, or a name\n"
               "that `evoke new` lists.",
    .example = "evoke run anhedonia --set agents=20 --set groups.anhedonic.sensitivity=0.5",
    .perform = evoke_command_run,
    .options =
        {
            {"--output", "DIR", "the result folder (default: outputs/NAME)"},
            {"--set", "KEY=VALUE", "change a setting; may be repeated"},
            {"--seed", "N", "another sample of agents (default: the pipeline's)"},
            {"--shard", "I/N", "play only part I of N, for `evoke merge`"},
            OPTION_DRY_RUN,
            OPTION_SCHEME,
            OPTION_SOLVER,
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
