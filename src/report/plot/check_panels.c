/* Predictive checks: what people did, as points, against the band of what a model's players do. */
#include "base/numbers.h"
#include "report/plot/fit_models.h"

#include <math.h>
#include <string.h>

enum { MOST_GROUPS_APART = 4, MOST_PLOTS = 12, MOST_ACROSS = 6 };

typedef struct {
    row_set rows; /* of one model */
    const char *model;
    name_list groups; /* each gets a colour; or "everybody" alone */
} shown_checks;

/* More than a few bands hide each other, so many groups are pooled unless the entry picks some. */
static evoke_status open_checks(plotter *from, shown_checks *shown, evoke_error *error)
{
    TRY(fit_model_rows(from, "checks.tsv", &shown->rows, &shown->model, error));
    shown->groups = fit_groups_of(shown->rows);
    const name_list all = rows_distinct(shown->rows, "group");
    if (all.count > shown->groups.count &&
        (shown->groups.count < 2 || shown->groups.count > MOST_GROUPS_APART))
        shown->groups = (name_list){.items = all.items, .count = 1};
    return EVOKE_OK;
}

static bool is_pooled(const shown_checks *shown)
{
    return shown->groups.count == 1 && strcmp(shown->groups.items[0], "everybody") == 0;
}

static uint32_t band_colour(const plotter *from, const shown_checks *shown, size_t group)
{
    const char *name = shown->groups.items[group];
    return is_pooled(shown) ? plot_colour(from, name, 0) : plot_group_colour(from, name);
}

/* Series with no points, which say in the legend what the two marks are. */
static void add_key(plotter *from, evoke_plot *plot, const shown_checks *shown, bool coloured)
{
    const double *none = &FIT_ZERO;
    plot_add(from, plot,
             (evoke_series){
                 .mark = EVOKE_POINTS, .label = plot_label(from, "observed"), .colour = PLOT_INK});
    plot_add(from, plot,
             (evoke_series){
                 EVOKE_LINE, pool_format(from->pool, "%s, 95%%", plot_label(from, shown->model)),
                 coloured ? FIT_GREY : band_colour(from, shown, 0), 0, none, none, none, none, 0});
}

static void add_curve(plotter *from, evoke_plot *plot, row_set rows, const char *label,
                      uint32_t colour)
{
    const size_t before = plot->series_count;
    plot_add_series(
        from, plot, rows,
        &(series_columns){.x = "last_trial", .y = "predicted", .low = "low", .high = "high"}, label,
        colour);
    plot_add_series(from, plot, rows,
                    &(series_columns){.x = "last_trial", .y = "observed", .mark = EVOKE_POINTS},
                    NULL, label ? colour : PLOT_INK);
    for (size_t i = before; i < plot->series_count; i++)
        ((evoke_series *)plot->series)[i].weight = 0.8;
}

static void add_by_group(plotter *from, evoke_panel *panel, const shown_checks *shown, row_set rows,
                         const char *title)
{
    evoke_plot plot = {.title = title};
    if (rows.count == 0)
        return;
    add_key(from, &plot, shown, !is_pooled(shown));
    for (size_t g = 0; g < shown->groups.count; g++)
        add_curve(from, &plot, rows_where(rows, "group", shown->groups.items[g]),
                  is_pooled(shown) ? NULL : shown->groups.items[g], band_colour(from, shown, g));
    panel_add_plot(from, panel, &plot);
}

/* For the first group that has rows, which is everybody unless the entry picks groups. */
static void add_by_option(plotter *from, evoke_panel *panel, const shown_checks *shown,
                          row_set rows, const char *title)
{
    const name_list options = rows_distinct(shown->rows, "option");
    evoke_plot plot = {.title = title};
    rows = rows_where(rows, "group", rows_text(shown->rows, 0, "group"));
    add_key(from, &plot, shown, true);
    for (size_t i = 0; i < options.count; i++)
        add_curve(from, &plot, rows_where(rows, "option", options.items[i]), options.items[i],
                  plot_colour(from, options.items[i], i));
    panel_add_plot(from, panel, &plot);
}

/* Of two options, the first says all. */
static name_list telling_options(row_set rows)
{
    name_list options = rows_distinct(rows, "option");
    options.count -= options.count == 2;
    return options;
}

/* A bare number would not say what it is. */
static const char *name_stimulus(const plotter *from, const char *stimulus)
{
    const char *label = plot_label(from, stimulus);
    double number = 0;
    return text_to_number(label, &number) ? pool_format(from->pool, "Stimulus %s", label) : label;
}

/* A plot for each option of each stimulus; or, if those are too many, for each stimulus. */
evoke_status panel_choices(plotter *from, evoke_panel *panel, evoke_error *error)
{
    shown_checks shown;
    size_t plots = 0;
    TRY(open_checks(from, &shown, error));
    shown.rows = rows_where(shown.rows, "check", "choices");
    const name_list stimuli = rows_distinct(shown.rows, "stimulus");
    const size_t count = smaller(stimuli.count, MOST_PLOTS);
    for (size_t s = 0; s < count; s++)
        plots += telling_options(rows_where(shown.rows, "stimulus", stimuli.items[s])).count;
    *panel = (evoke_panel){
        .x = {.label = "Trial", .whole = true}, .y.label = "Share of choices", .own_legend = true};
    for (size_t s = 0; s < count; s++) {
        const row_set own = rows_where(shown.rows, "stimulus", stimuli.items[s]);
        const char *stimulus = stimuli.count > 1 ? name_stimulus(from, stimuli.items[s]) : NULL;
        const name_list options = telling_options(own);
        if (plots > MOST_PLOTS)
            add_by_option(from, panel, &shown, own, stimulus);
        for (size_t i = 0; plots <= MOST_PLOTS && i < options.count; i++)
            add_by_group(from, panel, &shown, rows_where(own, "option", options.items[i]),
                         pool_format(from->pool, "%s%s%s", stimulus ? stimulus : "",
                                     stimulus ? ": chose " : "",
                                     plot_label(from, options.items[i])));
    }
    if (count < stimuli.count)
        panel->title =
            pool_format(from->pool, "The first %zu of %zu stimuli", count, stimuli.count);
    panel_arrange(panel, MOST_ACROSS);
    panel->width = panel->plot_count > 1 ? SIZE_MAX : 1;
    panel->height = panel->plot_count > MOST_ACROSS ? 1.4 : 0.85;
    return EVOKE_OK;
}

evoke_status panel_wins(plotter *from, evoke_panel *panel, evoke_error *error)
{
    shown_checks shown;
    TRY(open_checks(from, &shown, error));
    *panel = (evoke_panel){.x = {.label = "Trial", .whole = true},
                           .y.label = "Share of wins",
                           .height = 0.85,
                           .own_legend = true};
    add_by_group(from, panel, &shown, rows_where(shown.rows, "check", "wins"), NULL);
    return EVOKE_OK;
}

/* Each group's band is a short level stretch, with its observed share in the middle. */
static evoke_status add_level(plotter *from, evoke_plot *plot, row_set row, size_t place,
                              const char *label, uint32_t colour, evoke_error *error)
{
    static const char *const columns[] = {"predicted", "low", "high", "observed"};
    double(*pairs)[2];
    ALLOCATE(pairs, from->pool, COUNT_OF(columns) + 2);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const double *value = rows_numbers(row, columns[i]);
        pairs[i][0] = pairs[i][1] = value ? *value : NAN;
    }
    double *ends = pairs[COUNT_OF(columns)];
    numbers_copy(ends, (double[]){(double)place - 0.3, (double)place + 0.3}, 2);
    double *middle = pairs[COUNT_OF(columns) + 1];
    *middle = (double)place;
    plot_add(from, plot,
             (evoke_series){EVOKE_LINE, label, colour, 2, ends, pairs[0], pairs[1], pairs[2], 0.8});
    plot_add(from, plot,
             (evoke_series){EVOKE_POINTS, NULL, label ? colour : PLOT_INK, 1, middle, pairs[3],
                            NULL, NULL, 0});
    return EVOKE_OK;
}

evoke_status panel_staying(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const char *const checks[][2] = {{"win-stay", "Win-stay"}, {"lose-shift", "Lose-shift"}};
    shown_checks shown;
    TRY(open_checks(from, &shown, error));
    const bool pooled = is_pooled(&shown);
    *panel = (evoke_panel){
        .x = {.least = -0.6, .most = (double)shown.groups.count - 0.4, .hidden = true},
        .y.label = "Share of choices",
        .height = 0.85,
        .own_legend = true};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        const row_set rows = rows_where(shown.rows, "check", checks[i][0]);
        evoke_plot plot = {.title = checks[i][1]};
        if (rows.count == 0)
            continue;
        add_key(from, &plot, &shown, !pooled);
        for (size_t g = 0; g < shown.groups.count; g++)
            TRY(add_level(from, &plot, rows_where(rows, "group", shown.groups.items[g]), g,
                          pooled ? NULL : plot_label(from, shown.groups.items[g]),
                          band_colour(from, &shown, g), error));
        panel_add_plot(from, panel, &plot);
    }
    return EVOKE_OK;
}
