/* The settings of the LFP and BOLD stages. */
#include "pipeline/command.h"

#include <math.h>

evoke_status lfp_settings_read(section *keys, evoke_lfp_settings *settings, evoke_error *error)
{
    static const char *const filters[] = {
        [EVOKE_FILTER_BAND_PASS] = "band-pass", [EVOKE_FILTER_SPM] = "spm"};
    size_t filter = settings->filter;
    double step_ms = 1000 * settings->step_seconds, band[] = {settings->low_hz, settings->high_hz};
    TRY(section_choice(keys, "filter", filters, COUNT_OF(filters), &filter, error));
    const bool step_given = section_get(keys, "step_ms");
    TRY(section_number(keys, "step_ms", 1e-3, 1e4, &step_ms, error));
    TRY(section_range(keys, "band_hz", 0, 1e6, band, error));
    *settings = (evoke_lfp_settings){step_given ? step_ms / 1000 : settings->step_seconds, band[0],
                                     band[1], (evoke_filter)filter};
    return node_place(evoke_lfp_check(settings, error), section_get(keys, "band_hz"), error);
}

evoke_status bold_settings_amend(section *keys, bold_settings *settings, evoke_error *error)
{
    if (section_get(keys, "gain"))
        TRY(section_number(keys, "gain", -1e6, 1e6, &settings->gain, error));
    const evoke_balloon_field *field;
    for (size_t i = 0; (field = evoke_balloon_field_at(i)); i++) {
        const node *value = section_get(keys, field->name);
        if (value)
            TRY(node_number(value, field->least, field->most,
                            evoke_balloon_value(&settings->constants, field), error));
    }
    return node_place(evoke_balloon_check(&settings->constants, error), keys->map, error);
}

evoke_status bold_settings_read(section *keys, bold_settings *settings, evoke_error *error)
{
    const char *set = evoke_balloon_set_name(0);
    settings->gain = 0.5;
    TRY(section_text(keys, "constants", &set, error));
    TRY(node_place(evoke_balloon_named(set, &settings->constants, error),
                   section_get(keys, "constants"), error));
    TRY(section_number(keys, "gain", -1e6, 1e6, &settings->gain, error));
    return bold_settings_amend(keys, settings, error);
}

size_t scans_within(double seconds, double tr)
{
    return (size_t)fmax(1, seconds / tr + 1e-6);
}
