/* The panels of `evoke validate`: what each source adds, and the recording beside its prediction.
 */
#include "base/numbers.h"
#include "report/plot/plot.h"

#include <math.h>
#include <string.h>

enum { BASES = 3, MOST_SIGNALS = 6, MOST_COURSES = 3, MOST_PAIRS = 4 };

static const char *const bases[BASES] = {"onsets", "labels", "rivals"};
static const char *const beyond[BASES] = {"beyond onsets", "beyond labels", "beyond rivals"};
static const char GAIN[] = "gain_percent", GAIN_LABEL[] = "Held-out gain (% of variance)";
static const double zero = 0, ALPHA = 0.05;

/* The signals that a panel shows: all of them time courses, or none. */
typedef struct {
    row_set rows; /* of ladder.tsv, for every signal, where there is a gain */
    row_set rungs;
    name_list names, sources;
    bool courses;
} signal_choice;

/* The time in NAME@SECONDS, or NaN. */
static double time_in(const char *signal)
{
    const char *at = strrchr(signal, '@');
    double time = NAN;
    return at && text_to_number(at + 1, &time) ? time : NAN;
}

static double *times_of(row_set rows)
{
    double *times = rows_numbers(rows, "signal");
    for (size_t i = 0; times && i < rows.count; i++)
        times[i] = time_in(rows_text(rows, i, "signal"));
    return times;
}

/* A signal's rows, or those of all the points of a time course. */
static row_set rows_of(row_set rows, const char *name, bool course)
{
    if (!course || rows.count == 0)
        return rows_where(rows, "signal", name);
    const size_t length = strlen(name);
    size_t *kept = pool_take(rows.table->pool, rows.count, sizeof *kept), count = 0;
    for (size_t i = 0; kept && i < rows.count; i++) {
        const char *signal = rows_text(rows, i, "signal");
        if (strncmp(signal, name, length) == 0 && strrchr(signal, '@') == signal + length &&
            isfinite(time_in(signal)))
            kept[count++] = rows.rows[i];
    }
    return (row_set){rows.table, kept, count};
}

static size_t place_in(name_list names, const char *name)
{
    size_t place = 0;
    while (place < names.count && strcmp(names.items[place], name) != 0)
        place++;
    return place;
}

/* How many rungs a source reaches in a signal. */
static size_t rungs_reached(const signal_choice *choice, const char *name, const char *source)
{
    const row_set own = rows_where(rows_where(choice->rungs, "signal", name), "added", source);
    size_t reached = own.count ? BASES : 0;
    while (reached && strcmp(rows_text(own, 0, "rung"), bases[reached - 1]) != 0)
        reached--;
    return reached;
}

/* A higher rung outweighs any gain, which is in percent. */
static double merit(const signal_choice *choice, const char *name, const char *source, double gain)
{
    return 100 * (double)rungs_reached(choice, name, source) + gain;
}

/* Takes the signals of greatest merit, and leaves them in the table's order. */
static evoke_status choose_signals(plotter *from, signal_choice *choice, evoke_error *error)
{
    const char *wanted = plot_option(from, "measure", NULL);
    name_list names = {0};
    number_list peaks = {0};
    *choice = (signal_choice){0};
    TRY(plot_rows(from, "ladder.tsv", &choice->rows, error));
    TRY(plot_rows(from, "rungs.tsv", &choice->rungs, error));
    const row_set rows = choice->rows = rows_between(choice->rows, GAIN, -INFINITY, INFINITY);
    const double *gain = rows_numbers(rows, GAIN), *p = rows_numbers(rows, "p_holm");
    choice->sources = rows_distinct(rows, "added");
    for (size_t i = 0; gain && p && i < rows.count; i++) {
        const char *name = rows_text(rows, i, "signal");
        const bool course = isnan(p[i]) && isfinite(time_in(name));
        if (course)
            name = pool_copy(from->pool, name, (size_t)(strrchr(name, '@') - name));
        if ((wanted && !text_same_name(name, wanted)) || (names.count && course != choice->courses))
            continue;
        choice->courses = course;
        const size_t place = place_in(names, name);
        const double own = merit(choice, name, rows_text(rows, i, "added"), gain[i]);
        if (place < peaks.count) {
            peaks.items[place] = fmax(peaks.items[place], own);
        } else {
            APPEND(names, from->pool, name);
            APPEND(peaks, from->pool, own);
        }
    }
    for (size_t i = 0; i < peaks.count; i++) {
        size_t ahead = 0;
        for (size_t k = 0; k < peaks.count; k++)
            ahead += peaks.items[k] > peaks.items[i] || (peaks.items[k] == peaks.items[i] && k < i);
        if (ahead < (choice->courses ? MOST_COURSES : MOST_SIGNALS))
            APPEND(choice->names, from->pool, names.items[i]);
    }
    return EVOKE_OK;
}

static uint32_t source_colour(const plotter *from, const signal_choice *choice, const char *source)
{
    enum { PALE_INDEX = 7 }; /* lines skip the palette's yellow */
    const size_t place = place_in(choice->sources, source);
    return plot_colour(from, source, place + (place >= PALE_INDEX));
}

/* A bar for each source on each base, and a dot over those that pass the test. */
static evoke_status add_bars(plotter *from, const signal_choice *choice, const char *name,
                             evoke_plot *plot, evoke_error *error)
{
    const row_set rows = rows_of(choice->rows, name, false);
    const name_list sources = choice->sources;
    const double bar_width = 0.78 / BASES, *all = rows_numbers(choice->rows, GAIN);
    double least = 0, most = 0;
    number_list dot_x = {0}, dot_y = {0};
    for (size_t i = 0; all && i < choice->rows.count; i++) {
        if (place_in(choice->names, rows_text(choice->rows, i, "signal")) == choice->names.count)
            continue;
        least = fmin(least, all[i]);
        most = fmax(most, all[i]);
    }
    for (size_t b = 0; b < BASES; b++) {
        const row_set own = rows_where(rows, "base", bases[b]);
        const double *gain = rows_numbers(own, GAIN), *p = rows_numbers(own, "p_holm");
        double *heights;
        ALLOCATE(heights, from->pool, sources.count);
        for (size_t s = 0; s < sources.count; s++)
            heights[s] = NAN; /* a missing bar keeps its place */
        for (size_t i = 0; gain && p && i < own.count; i++) {
            const size_t s = place_in(sources, rows_text(own, i, "added"));
            if (s == sources.count)
                continue;
            heights[s] = gain[i];
            if (p[i] < ALPHA) {
                APPEND(dot_x, from->pool, (double)s + ((double)b - 1) * bar_width);
                APPEND(dot_y, from->pool, fmax(gain[i], 0) + 0.06 * (most - least));
            }
        }
        plot_add(from, plot,
                 (evoke_series){.mark = EVOKE_BARS,
                                .label = own.count ? plot_label(from, beyond[b]) : NULL,
                                .colour = plot_colour(from, bases[b], b),
                                .count = sources.count,
                                .y = heights});
    }
    plot_add(from, plot,
             (evoke_series){.mark = EVOKE_POINTS,
                            .label = plot_label(from, "p < 0.05, corrected"),
                            .count = dot_y.count,
                            .x = dot_x.items,
                            .y = dot_y.items});
    return EVOKE_OK;
}

/* A line for each source, and a span in its colour for each cluster that passes the test. */
static evoke_status add_gain_courses(plotter *from, const signal_choice *choice, const char *name,
                                     const char *base, evoke_plot *plot, evoke_error *error)
{
    row_set clusters;
    LIST(evoke_span) spans = {0};
    const row_set rows = rows_of(rows_where(choice->rows, "base", base), name, true);
    TRY(plot_rows(from, "clusters.tsv", &clusters, error));
    clusters = rows_between(rows_where(rows_where(clusters, "signal", name), "base", base),
                            "p_corrected", 0, nextafter(ALPHA, 0));
    for (size_t s = 0; s < choice->sources.count; s++) {
        const char *source = choice->sources.items[s];
        const uint32_t colour = source_colour(from, choice, source);
        const row_set own = rows_where(rows, "added", source),
                      passed = rows_where(clusters, "added", source);
        const double *starts = rows_numbers(passed, "from"), *ends = rows_numbers(passed, "to"),
                     *gain = rows_numbers(own, GAIN);
        plot_add(from, plot,
                 (evoke_series){.mark = own.count == 1 ? EVOKE_POINTS : EVOKE_LINE,
                                .label = gain ? plot_name(from, source) : NULL,
                                .colour = colour,
                                .count = gain ? own.count : 0,
                                .x = times_of(own),
                                .y = gain});
        for (size_t i = 0; starts && ends && i < passed.count; i++)
            APPEND(spans, from->pool, (evoke_span){starts[i], ends[i], colour});
    }
    plot->spans = spans.items;
    plot->span_count = spans.count;
    return EVOKE_OK;
}

static evoke_status ladder_in_time(plotter *from, const signal_choice *choice, evoke_panel *panel,
                                   evoke_error *error)
{
    *panel = (evoke_panel){.x.label = "Time from onset (s)",
                           .y.label = GAIN_LABEL,
                           .plot_columns = BASES,
                           .width = SIZE_MAX,
                           .height = 0.5 + 0.65 * (double)choice->names.count,
                           .own_legend = true};
    for (size_t i = 0; i < choice->names.count * BASES; i++) {
        const char *name = choice->names.items[i / BASES];
        evoke_plot plot = {.title = i < BASES ? beyond[i] : NULL,
                           .side_title = i % BASES == BASES - 1 ? plot_label(from, name) : NULL,
                           .x_rules = &zero,
                           .y_rules = &zero,
                           .x_rule_count = 1,
                           .y_rule_count = 1};
        TRY(add_gain_courses(from, choice, name, bases[i % BASES], &plot, error));
        panel_add_plot(from, panel, &plot);
    }
    return EVOKE_OK;
}

evoke_status panel_ladder(plotter *from, evoke_panel *panel, evoke_error *error)
{
    signal_choice choice;
    name_list labels = {0};
    TRY(choose_signals(from, &choice, error));
    if (choice.courses)
        return ladder_in_time(from, &choice, panel, error);
    const size_t count = choice.names.count;
    const bool narrow = from->look.page.width_mm < 130;
    const size_t across = narrow ? 2 : 3, lines = larger((count + across - 1) / across, 1);
    for (size_t s = 0; s < choice.sources.count; s++)
        APPEND(labels, from->pool, plot_name(from, choice.sources.items[s]));
    *panel = (evoke_panel){.x = {.categories = labels.items, .category_count = labels.count},
                           .y.label = GAIN_LABEL,
                           .plot_columns = (count + lines - 1) / lines,
                           .width = count > 1 ? SIZE_MAX : 1,
                           .height = 0.4 + 0.75 * (double)lines,
                           .own_legend = true};
    for (size_t i = 0; i < count; i++) {
        evoke_plot plot = {.title = choice.names.items[i], .y_rules = &zero, .y_rule_count = 1};
        TRY(add_bars(from, &choice, plot.title, &plot, error));
        panel_add_plot(from, panel, &plot);
    }
    return EVOKE_OK;
}

static evoke_plot pair_plot(const plotter *from, const char *signal, const char *source)
{
    return (evoke_plot){.title = pool_format(from->pool, "%s: %s", plot_label(from, signal),
                                             plot_name(from, source)),
                        .y_rules = &zero,
                        .y_rule_count = 1};
}

/* The top bin less the bottom one, at each time. */
static void add_difference(plotter *from, row_set rows, const char *column, const char *label,
                           uint32_t colour, evoke_plot *plot)
{
    rows = rows_between(rows, column, -INFINITY, INFINITY);
    const double *bins = rows_numbers(rows_sorted(rows, "bin"), "bin");
    if (!bins || !(bins[0] < bins[rows.count - 1]))
        return;
    const row_set bottom = rows_between(rows, "bin", bins[0], bins[0]),
                  top = rows_between(rows, "bin", bins[rows.count - 1], INFINITY);
    const double *low = rows_numbers(bottom, column), *low_times = times_of(bottom),
                 *times = times_of(top);
    double *y = rows_numbers(top, column);
    if (!low || !low_times || !times || !y)
        return;
    for (size_t i = 0; i < top.count; i++) {
        size_t k = 0;
        while (k < bottom.count && low_times[k] != times[i])
            k++;
        y[i] -= k < bottom.count ? low[k] : NAN;
    }
    plot_add(from, plot,
             (evoke_series){.mark = top.count == 1 ? EVOKE_POINTS : EVOKE_LINE,
                            .label = plot_label(from, label),
                            .colour = colour,
                            .count = top.count,
                            .x = times,
                            .y = y});
}

static void recorded_in_time(plotter *from, const signal_choice *choice, row_set ranked,
                             row_set averages, evoke_panel *panel)
{
    *panel = (evoke_panel){.x.label = "Time from onset (s)",
                           .y.label = "Top \u2212 bottom bin",
                           .width = choice->names.count > 1 ? SIZE_MAX : 1,
                           .own_legend = true};
    for (size_t i = 0; i < choice->names.count; i++) {
        const char *name = choice->names.items[i];
        const row_set own = rows_of(ranked, name, true);
        if (own.count == 0)
            continue;
        const char *source = rows_text(own, own.count - 1, "added");
        const row_set rows = rows_of(rows_where(averages, "added", source), name, true);
        evoke_plot plot = pair_plot(from, name, source);
        plot.x_rules = &zero;
        plot.x_rule_count = 1;
        add_difference(from, rows, "recorded", "recorded", PLOT_INK, &plot);
        add_difference(from, rows, "predicted",
                       pool_format(from->pool, "predicted by %s", plot_name(from, source)),
                       source_colour(from, choice, source), &plot);
        panel_add_plot(from, panel, &plot);
    }
}

/* The row of greatest merit that is not yet taken, of a signal that has had the fewest plots. */
static size_t next_pair(const signal_choice *choice, row_set rows, const bool *taken,
                        const size_t *plots)
{
    const double *gain = rows_numbers(rows, GAIN);
    size_t best = rows.count, fewest = SIZE_MAX;
    double most = -INFINITY;
    for (size_t i = 0; gain && i < rows.count; i++) {
        const char *name = rows_text(rows, i, "signal"), *source = rows_text(rows, i, "added");
        const size_t place = place_in(choice->names, name);
        if (taken[i] || place == choice->names.count)
            continue;
        /* Whatever reaches no rung waits for all that do. */
        const size_t turn = plots[place] + (rungs_reached(choice, name, source) ? 0 : MOST_PAIRS);
        const double own = merit(choice, name, source, gain[i]);
        if (turn < fewest || (turn == fewest && own > most)) {
            best = i;
            fewest = turn;
            most = own;
        }
    }
    return best;
}

evoke_status panel_recorded(plotter *from, evoke_panel *panel, evoke_error *error)
{
    signal_choice choice;
    row_set averages;
    TRY(choose_signals(from, &choice, error));
    TRY(plot_rows(from, "averages.tsv", &averages, error));
    const row_set ranked = rows_sorted(rows_where(choice.rows, "base", bases[0]), GAIN);
    if (choice.courses) {
        recorded_in_time(from, &choice, ranked, averages, panel);
        return EVOKE_OK;
    }
    const size_t most = choice.names.count > 1 && from->look.page.width_mm >= 130 ? MOST_PAIRS : 2;
    *panel = (evoke_panel){.x = {.label = "Source, less onsets", .separate = true},
                           .y = {.label = "Signal, less onsets", .separate = true},
                           .own_legend = true};
    size_t plots[MOST_SIGNALS] = {0};
    bool *taken;
    ALLOCATE(taken, from->pool, ranked.count);
    for (size_t i; panel->plot_count < most &&
                   (i = next_pair(&choice, ranked, taken, plots)) < ranked.count;) {
        const char *name = rows_text(ranked, i, "signal"), *source = rows_text(ranked, i, "added");
        const size_t reached = rungs_reached(&choice, name, source);
        taken[i] = true;
        plots[place_in(choice.names, name)]++;
        const row_set rows = rows_between(
            rows_where(rows_of(averages, name, false), "added", source), "x", -INFINITY, INFINITY);
        evoke_plot plot = pair_plot(from, name, source);
        if (choice.rungs.count)
            plot.title =
                pool_format(from->pool, "%s\n(%s)", plot.title,
                            reached ? pool_format(from->pool, "adds %s", beyond[reached - 1])
                                    : "not significant");
        plot_add_series(from, &plot, rows, &(series_columns){.x = "x", .y = "predicted"},
                        "predicted", plot_colour(from, bases[0], 0));
        plot_add_series(
            from, &plot, rows,
            &(series_columns){.x = "x", .y = "recorded", .spread = "sem", .mark = EVOKE_POINTS},
            "recorded \u00b1 SEM", PLOT_INK);
        panel_add_plot(from, panel, &plot);
    }
    panel->width = panel->plot_count > 2 ? SIZE_MAX : 1;
    return EVOKE_OK;
}
