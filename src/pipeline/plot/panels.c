/* Every panel that a figure can ask for by name (docs/figures.md). */
#include "pipeline/plot/plot.h"

const panel_kind panel_kinds[] = {
    {"preferences", panel_preferences},
    {"reward", panel_reward},
    {"tics", panel_tics},
    {"lfp", panel_lfp},
    {"amplitude", panel_amplitude},
    {"bold", panel_bold},
    {"bold_difference", panel_bold_difference},
    {"region_lfp", panel_region_lfp},
    {"region_bold", panel_region_bold},
    {"erp", panel_erp},
    {"erp_difference", panel_erp_difference},
    {"beliefs", panel_beliefs},
    {"units", panel_units},
    {"spectrum", panel_spectrum},
    {"dopamine", panel_dopamine},
    {"learned", panel_learned},
    {"design", panel_design},
    {"collinearity", panel_collinearity},
    {"sweep", panel_sweep},
    {"sweep_effect", panel_sweep_effect},
    {NULL, NULL},
};
