/* Panels of the groups' means. */
#include "base/numbers.h"
#include "report/plot/plot.h"
#include "study/circuit.h"

#include <math.h>
#include <string.h>

static const series_columns course_columns = {.x = "x", .y = "mean", .spread = "sem"};
static const double zero = 0;

evoke_status panel_preferences(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    evoke_plot plot = {0};
    TRY(plot_rows(from, "preferences.tsv", &rows, error));
    if (rows.count == 0)
        return EVOKE_OK;
    rows = rows_where(rows, "modality", rows_text(rows, 0, "modality"));
    /* Groups may have different outcomes. The longest list sets the order. */
    name_list outcomes = rows_distinct(rows, "outcome");
    const name_list groups = rows_distinct(rows, "group");
    for (size_t i = 0; i < groups.count; i++) {
        const name_list own = rows_distinct(rows_where(rows, "group", groups.items[i]), "outcome");
        if (own.count == outcomes.count)
            outcomes = own;
    }
    plot_add_groups(from, &plot, rows, &(series_columns){.y = "preference", .mark = EVOKE_BARS});
    for (size_t i = 0; i < plot.series_count; i++) {
        const row_set own = rows_where(rows, "group", groups.items[i]);
        double *places = (double *)plot.series[i].x;
        for (size_t k = 0; places && k < own.count; k++)
            places[k] =
                text_find_name(rows_text(own, k, "outcome"), outcomes.items, outcomes.count);
    }
    *panel = (evoke_panel){.x = {.categories = outcomes.items, .category_count = outcomes.count},
                           .y.label = "Preference, C"};
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

static void clip_spans(evoke_plot *plot, double least, double most)
{
    evoke_span *spans = (evoke_span *)plot->spans;
    size_t kept = 0;
    for (size_t i = 0; i < plot->span_count; i++) {
        spans[kept] =
            (evoke_span){fmax(spans[i].from, least), fmin(spans[i].to, most), spans[i].colour};
        kept += spans[kept].from <= spans[kept].to;
    }
    if (plot->span_count && !kept && plot->series_count)
        plot->series_count--; /* their key */
    plot->span_count = kept;
}

/* `inner` leaves out the first trial, which has no earlier belief to step from. */
static evoke_status add_course(plotter *from, const char *measure, const char *title, bool inner,
                               evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "courses.tsv", &rows, error));
    rows = rows_where(rows, "measure", measure);
    evoke_plot plot = {.title = plot_with_n(from, title, rows, NULL)};
    const double *x = rows_numbers(rows, "x"), last = x ? x[rows.count - 1] : 0;
    const bool trimmed = inner && last >= 4;
    plot_add_groups(from, &plot, trimmed ? rows_between(rows, "x", 2, last) : rows,
                    &course_columns);
    TRY(plot_add_spans(from, &plot, measure, error));
    if (trimmed)
        clip_spans(&plot, 2, last);
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

static evoke_status course_panel(plotter *from, const char *measure, evoke_panel *panel,
                                 evoke_error *error)
{
    *panel = (evoke_panel){.x = plot_course_axis(from, measure),
                           .y.label = plot_measure_label(from, measure)};
    return add_course(from, measure, NULL, strncmp(measure, "rms", 3) == 0, panel, error);
}

evoke_status panel_course(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return course_panel(from, plot_option(from, "measure", "reward"), panel, error);
}

evoke_status panel_reward(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return course_panel(from, "reward", panel, error);
}

evoke_status panel_tics(plotter *from, evoke_panel *panel, evoke_error *error)
{
    return course_panel(from, "tics", panel, error);
}

evoke_status panel_amplitude(plotter *from, evoke_panel *panel, evoke_error *error)
{
    *panel = (evoke_panel){.x = plot_course_axis(from, "rms"),
                           .y.label = plot_measure_label(from, "rms")};
    for (size_t epoch = 1; epoch <= 8; epoch++)
        TRY(add_course(from, pool_format(from->pool, "rms_epoch_%zu", epoch),
                       pool_format(from->pool, "Epoch %zu", epoch), true, panel, error));
    panel_arrange(panel, 4);
    panel->width = SIZE_MAX;
    return EVOKE_OK;
}

/* Two trials near the end of what the groups share, with a rule at the start of each epoch. */
static evoke_status close_up(plotter *from, row_set means, const series_columns *columns,
                             evoke_panel *panel, evoke_plot *plot, evoke_error *error)
{
    row_set timeline;
    TRY(plot_rows(from, "examples/timeline.tsv", &timeline, error));
    if (timeline.count == 0 || means.count == 0)
        return EVOKE_OK;
    double shared = INFINITY;
    for (size_t i = 0; i < from->groups.count; i++) {
        const row_set own = rows_where(means, "group", from->groups.items[i]);
        const double *end =
            own.count ? rows_numbers((row_set){own.table, own.rows + own.count - 1, 1}, "time")
                      : NULL;
        if (end)
            shared = fmin(shared, *end);
    }
    timeline = rows_between(rows_where(timeline, "group", rows_text(timeline, 0, "group")), "onset",
                            0, shared);
    const double *trials = rows_numbers(timeline, "trial");
    if (!trials)
        return EVOKE_OK;
    if (panel->x.least == panel->x.most) {
        const double last =
            fmax(trials[timeline.count - 1] - 1, fmin(2, trials[timeline.count - 1]));
        row_set shown = rows_between(timeline, "trial", last - 1, last);
        const double *onsets = rows_numbers(shown, "onset"),
                     *durations = rows_numbers(shown, "duration");
        if (!onsets || !durations)
            return EVOKE_OK;
        panel->x.least = onsets[0];
        panel->x.most = fmin(onsets[shown.count - 1] + durations[shown.count - 1], shared);
    }
    const row_set starts = rows_between(rows_where(timeline, "epoch", "1"), "onset",
                                        panel->x.least + 1e-6, panel->x.most - 1e-6);
    plot->x_rules = rows_numbers(starts, "onset");
    plot->x_rule_count = plot->x_rules && starts.count <= 16 ? starts.count : 0;
    means = rows_between(means, "time", panel->x.least, panel->x.most);
    plot_add_groups(from, plot, rows_copy(from->pool, means), columns);
    panel_add_plot(from, panel, plot);
    return EVOKE_OK;
}

/* It shows seconds of a table that may hold hours, so the table is not kept. */
evoke_status panel_lfp(plotter *from, evoke_panel *panel, evoke_error *error)
{
    static const series_columns columns = {.x = "time", .y = "mean", .spread = "sem"};
    memory_pool scratch = {0};
    plotter reader = {.pool = &scratch, .folder = from->folder, .entry = from->entry};
    row_set rows;
    panel->x.label = "Time (s)";
    panel->y.label = "LFP (a.u.)";
    evoke_status status = plot_rows(&reader, "lfp.tsv", &rows, error);
    if (status == EVOKE_OK)
        status = close_up(from, rows, &columns, panel, &(evoke_plot){0}, error);
    from->pool->exhausted |= scratch.exhausted;
    return pool_finish(&scratch, status, error);
}

evoke_status panel_bold(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    evoke_plot plot = {0};
    TRY(plot_rows(from, "bold.tsv", &rows, error));
    *panel = (evoke_panel){.x.label = "Time (s)", .y.label = "BOLD (%)"};
    plot_add_groups(from, &plot, rows,
                    &(series_columns){.x = "time", .y = "mean", .spread = "sem"});
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

/* Each group less the first. The table has it the other way round. */
evoke_status panel_bold_difference(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    evoke_plot plot = {.y_rules = &zero, .y_rule_count = 1};
    if (from->groups.count < 2)
        return EVOKE_OK;
    TRY(plot_against_first(from, "differences.tsv", "bold", &rows, error));
    plot_add_others(from, &plot, rows,
                    &(series_columns){.x = "x", .y = "difference", .low = "high", .high = "low"});
    for (const evoke_series *series = plot.series; series < plot.series + plot.series_count;
         series++) {
        double *const turned[] = {(double *)series->y, (double *)series->low,
                                  (double *)series->high};
        for (size_t k = 0; k < COUNT_OF(turned) * series->count; k++)
            if (turned[k / series->count])
                turned[k / series->count][k % series->count] *= -1;
    }
    TRY(plot_add_spans(from, &plot, "bold", error));
    *panel = (evoke_panel){.x.label = "Time (s)", .y.label = "BOLD difference (%)"};
    panel->title = pool_format(from->pool, "%s \u2212 %s",
                               from->groups.count == 2 ? plot_label(from, from->groups.items[1])
                                                       : "Each group",
                               plot_label(from, from->groups.items[0]));
    panel_add_plot(from, panel, &plot);
    return EVOKE_OK;
}

evoke_status panel_region_lfp(plotter *from, evoke_panel *panel, evoke_error *error)
{
    row_set rows;
    TRY(plot_rows(from, "regions.tsv", &rows, error));
    const name_list regions = rows_distinct(rows, "region");
    panel->x.label = "Time (s)";
    panel->y.label = "LFP (a.u.)";
    for (size_t i = 0; i < regions.count; i++)
        TRY(close_up(from, rows_where(rows, "region", regions.items[i]),
                     &(series_columns){.x = "time", .y = "lfp_mean", .spread = "lfp_sem"}, panel,
                     &(evoke_plot){.title = regions.items[i]}, error));
    panel_arrange(panel, 3);
    return EVOKE_OK;
}

evoke_status panel_region_bold(plotter *from, evoke_panel *panel, evoke_error *error)
{
    const node *regions = node_find(from->settings, "regions");
    *panel = (evoke_panel){.x.label = "Time (s)", .y.label = "BOLD (%)"};
    for (size_t i = 0; node_is(regions, NODE_MAP) && i < node_count(regions); i++)
        TRY(add_course(from, pool_format(from->pool, "bold_%s", node_at(regions, i)->key),
                       node_at(regions, i)->key, false, panel, error));
    panel_arrange(panel, 3);
    return EVOKE_OK;
}

/* A plot for the main signal, or for each region if there are any. `add` draws one. */
static evoke_status each_region(plotter *from, evoke_panel *panel,
                                evoke_status (*add)(plotter *, row_set, const char *, evoke_plot *,
                                                    evoke_error *),
                                evoke_error *error)
{
    const node *regions = node_find(from->settings, "regions");
    name_list names = {0};
    for (size_t i = 0; node_is(regions, NODE_MAP) && i < node_count(regions); i++)
        if (region_has_lfp(node_at(regions, i)))
            APPEND(names, from->pool, node_at(regions, i)->key);
    const size_t count = names.count;
    row_set rows;
    TRY(plot_rows(from, "courses.tsv", &rows, error));
    for (size_t i = 0; i < larger(count, 1); i++) {
        evoke_plot plot = {
            .title = count ? names.items[i] : NULL, .y_rules = &zero, .y_rule_count = 1};
        TRY(add(from, rows, count ? pool_format(from->pool, "_%s", plot.title) : "", &plot, error));
        panel_add_plot(from, panel, &plot);
    }
    panel->x.label = "Time from onset (s)";
    panel->y.separate = panel->plot_count > 1; /* regions may differ tenfold */
    panel_arrange(panel, 3);
    return EVOKE_OK;
}

/* Colour is the group and the dash the condition; with one group, or many conditions, colour is the
 * condition. */
static evoke_status add_potentials(plotter *from, row_set rows, const char *region,
                                   evoke_plot *plot, evoke_error *error)
{
    const node *conditions = node_find(from->settings, "conditions");
    const size_t count = node_is(conditions, NODE_MAP) ? node_count(conditions) : 0;
    if (count == 0)
        plot_add_groups(from, plot,
                        rows_where(rows, "measure", pool_format(from->pool, "erp%s", region)),
                        &course_columns);
    for (size_t i = 0; i < count; i++) {
        const char *condition = node_at(conditions, i)->key,
                   *counted = plot_with_n(
                       from, condition,
                       rows_where(rows, "measure",
                                  pool_format(from->pool, "erp_%s%s", condition, region)),
                       NULL);
        if (counted != condition)
            plot->title = plot->title ? pool_format(from->pool, "%s\n%s",
                                                    plot_label(from, plot->title), counted)
                                      : counted;
    }
    for (size_t g = 0; g < from->groups.count; g++)
        for (size_t i = 0; i < count; i++) {
            const char *group = from->groups.items[g], *condition = node_at(conditions, i)->key;
            const bool by_group = from->groups.count > 1 && count <= 2;
            series_columns columns = course_columns;
            columns.mark = (by_group ? i : g) % 2 ? EVOKE_DASHED : EVOKE_LINE;
            plot_add_series(
                from, plot,
                rows_where(rows_where(rows, "measure",
                                      pool_format(from->pool, "erp_%s%s", condition, region)),
                           "group", group),
                &columns,
                by_group ? group
                : from->groups.count > 1
                    ? pool_format(from->pool, "%s, %s", plot_label(from, group),
                                  plot_label(from, condition))
                    : condition,
                by_group ? plot_group_colour(from, group)
                         : plot_colour(from, condition, from->groups.count + i));
        }
    return pool_check(from->pool, error);
}

evoke_status panel_erp(plotter *from, evoke_panel *panel, evoke_error *error)
{
    panel->y.label = "Mean LFP (a.u.)";
    const node *conditions = node_find(from->settings, "conditions");
    const size_t count = node_is(conditions, NODE_MAP) ? node_count(conditions) : 0;
    panel->own_legend = count > (from->groups.count > 1 ? 2 : 0);
    if (count && !panel->own_legend)
        panel->title = pool_format(from->pool, count == 1 ? "%s" : "%s (solid), %s (dashed)",
                                   plot_label(from, node_at(conditions, 0)->key),
                                   plot_label(from, node_at(conditions, count - 1)->key));
    return each_region(from, panel, add_potentials, error);
}

static evoke_status add_difference_wave(plotter *from, row_set rows, const char *region,
                                        evoke_plot *plot, evoke_error *error)
{
    const char *measure = pool_format(from->pool, "erp_difference%s", region);
    rows = rows_where(rows, "measure", measure);
    plot->title = plot_with_n(from, plot->title, rows, NULL);
    plot_add_groups(from, plot, rows, &course_columns);
    return plot_add_spans(from, plot, measure, error);
}

evoke_status panel_erp_difference(plotter *from, evoke_panel *panel, evoke_error *error)
{
    const node *conditions = node_find(from->settings, "conditions");
    if (!node_is(conditions, NODE_MAP) || node_count(conditions) < 2)
        return EVOKE_OK;
    panel->y.label = pool_format(from->pool, "%s \u2212 %s (a.u.)",
                                 plot_label(from, node_at(conditions, 0)->key),
                                 plot_label(from, node_at(conditions, 1)->key));
    return each_region(from, panel, add_difference_wave, error);
}
