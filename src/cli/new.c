#include "cli/cli.h"

const cli_command cli_new = {
    .name = "new",
    .inputs = "[NAME]",
    .summary = "print a shipped pipeline or model to edit, or list them",
    .details = "Prints a shipped pipeline or model, with its comments. With no name, lists them.",
    .example = "evoke new anhedonia > mine.yaml",
    .perform = evoke_command_new,
    .options =
        {
            {"--output", "FILE", "write here (default: standard output)"},
            {"--overwrite", NULL, "replace that file if it exists"},
        },
};
