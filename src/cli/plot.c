#include "cli/cli.h"

const cli_command cli_plot = {
    .name = "plot",
    .inputs = "DIR-or-TABLE",
    .summary = "draw a result's figures again, or draw a table",
    .details = "Draws a result folder's figures again without simulating, or a table's\n"
               "columns against its first.",
    .example = "evoke plot outputs/anhedonia --panels reward,bold --width 89 -o figure.pdf",
    .perform = evoke_command_plot,
    .options =
        {
            {"--output", "FILE", "one .png, .pdf or .svg (default: DIR/figures, or TABLE.png)"},
            {"--panels", "A,B", "which panels, or a table's columns, in order"},
            {"--columns", "N", "panels in a row"},
            {"--width", "MM", "the figure's width (default: 183)"},
            {"--height", "MM", "its height (default: as the panels need)"},
            {"--dpi", "N", "of a PNG (default: 300)"},
            {"--font", "NAME", "the font family (default: Arial)"},
            {"--font-pt", "PT", "its size (default: 7)"},
            {"--format", "png,pdf,svg", "the formats written to DIR/figures"},
            {"--set", "KEY=VALUE", "any key of figures, such as labels.anhedonic=Patients"},
            OPTION_THREADS,
            {"--overwrite", NULL, "replace figures that were changed by hand"},
        },
};
