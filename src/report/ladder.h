/* The tables of a validation. */
#ifndef REPORT_LADDER_H
#define REPORT_LADDER_H

#include "study/validate/validation.h"

static inline const char *base_name(size_t base)
{
    return (const char *[]){"onsets", "labels", "rivals"}[base];
}

static inline const char *source_name(size_t source)
{
    return source == SOURCE_OUTCOME ? "outcome"
           : source == SOURCE_RMS   ? "rms"
           : source == SOURCE_BOLD  ? "bold"
                                    : evoke_readout_name(source - SOURCE_READOUTS);
}

/* ladder.c: the tests, the rungs that they reach, and the averages behind them. */
EVOKE_CHECKED evoke_status ladder_report(const struct validation *all, const result_folder *folder,
                                         name_list *findings, evoke_error *error);

/* slopes.c: each person's slopes, between groups and against scores; what was left out; the
 * methods. */
EVOKE_CHECKED evoke_status slopes_report(const struct validation *all, const result_folder *folder,
                                         name_list *findings, evoke_error *error);
EVOKE_CHECKED evoke_status ladder_write_methods(const struct validation *all,
                                                const result_folder *folder, evoke_error *error);

/* "a rate of 0.15", or "each of the rates 0.1, 0.3 and 1". */
const char *rival_rates_text(const struct validation *all);

#endif
