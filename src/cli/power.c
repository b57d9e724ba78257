#include "cli/cli.h"

const cli_command cli_power = {
    .name = "power",
    .inputs = "PIPELINE",
    .summary = "find how many people a study needs, and for how long",
    .details = "Simulates a pool of people from a pipeline's first two groups, records them with\n"
               "noise of a real size, and gives the power and reliability of its measures.",
    .example = "evoke power doors --measure reward_positivity --dropout 0.1",
    .perform = evoke_command_power,
    .options =
        {
            {"--output", "DIR", "the result folder (default: outputs/NAME-power)"},
            {"--measure", "LIST", "which of the pipeline's measures (default: all)"},
            {"--trials", "LIST", "lengths of the study (default: 1/4 to twice the task's own)"},
            {"--minutes", "LIST", "the same in minutes"},
            {"--participants", "LIST", "the first group's sizes (default: from 2 to 70000)"},
            OPTIONS_PLAN,
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
