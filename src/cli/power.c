#include "cli/cli.h"

const cli_command cli_power = {
    .name = "power",
    .inputs = "PIPELINE",
    .summary = "find how many people a study needs, and for how long",
    .details = "Simulates a pool of people from a pipeline's first two groups, records them with\n"
               "a noisy electrode and scanner, and gives the power of behaviour, LFP and BOLD.",
    .example = "evoke power study-plan --behaviour-d 0.35",
    .perform = evoke_command_power,
    .options =
        {
            {"--output", "DIR", "the result folder (default: outputs/NAME-power)"},
            {"--behaviour-d", "D", "set the gap between the groups to give this d in reward"},
            {"--minutes", "LIST", "lengths of the study (default: 5,10,20)"},
            {"--participants", "LIST", "people a group (default: from 2 to 70000)"},
            {"--pairs", "N", "the size of the simulated pool (default: 2000)"},
            {"--set", "KEY=VALUE", "change a setting; may be repeated"},
            OPTION_THREADS,
            OPTION_OVERWRITE,
        },
};
