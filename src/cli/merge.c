#include "cli/cli.h"

const cli_command cli_merge = {
    .name = "merge",
    .inputs = "DIR...",
    .summary = "join the shards of a job that was split over machines",
    .details = "Joins all the folders that --shard I/N wrote for run, fit, power or design, given\n"
               "in any order. The tables are the same, byte for byte, as those of one job.",
    .example = "evoke merge outputs/anhedonia-shard-* -o outputs/anhedonia",
    .perform = evoke_command_merge,
    .options =
        {
            {"--output", "DIR", "the result folder (default: outputs/NAME)"},
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
