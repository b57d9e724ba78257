#include "cli/cli.h"

const cli_command cli_lfp = {
    .name = "lfp",
    .inputs = "UPDATES",
    .summary = "band-pass state updates into a local field potential",
    .details = "Reads a table (time, then a column of rates for each unit), a solved model or\n"
               "an xn array, and writes time, lfp and rms. '-' is standard input.",
    .example = "evoke solve tmaze-model | evoke lfp - -o lfp.tsv",
    .perform = evoke_command_lfp,
    .options =
        {
            {"--output", "FILE", "write here (default: standard output)"},
            {"--units", NULL, "add a column for each unit"},
            {"--band", "LOW,HIGH", "the pass band in Hz (default: 4,32)"},
            {"--step-ms", "MS", "the length of one update of a solved model (default: 15)"},
            {"--filter", "band-pass|spm", "spm gives SPM's own LFP, of factor 1"},
            {"--factor", "N", "use one factor's units (default: all)"},
            {"--level", "upper|lower", "use one level's units (default: both)"},
            OPTION_VARIABLE,
        },
};
