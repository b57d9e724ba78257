#include "cli/cli.h"

const cli_command cli_locate = {
    .name = "locate",
    .inputs = "FRAME.png...",
    .summary = "find the monster in frames of the real game",
    .details = "Reads frames of 640 by 480 pixels, and writes file, x, bin3 and bin5: the\n"
               "monster's column, and its position among 3 or 5, from 0 at the left.",
    .example = "evoke locate frame.png --figure seen.png",
    .perform = evoke_command_locate,
    .options =
        {
            {"--output", "FILE", "write here (default: standard output)"},
            {"--figure", "FILE", "draw how one frame was read, as .png, .pdf or .svg"},
        },
};
