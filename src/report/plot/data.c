/* From a folder's tables to series. */
#include "base/numbers.h"
#include "report/plot/plot.h"

#include <ctype.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <string.h>

/* An entry's "groups" hides the rows of all others. */
static bool is_shown(const node *groups, const data_table *table, size_t row, int column)
{
    if (!node_is(groups, NODE_LIST) || column == NO_COLUMN)
        return true;
    const char *own = table_text(table, row, column);
    for (size_t i = 0; i < node_count(groups); i++)
        if (node_is(node_at(groups, i), NODE_SCALAR) &&
            text_same_name(node_at(groups, i)->text, own))
            return true;
    return false;
}

evoke_status plot_rows(plotter *from, const char *file, row_set *all, evoke_error *error)
{
    const char *path = path_join(from->pool, from->folder, file);
    size_t found = 0, *rows;
    *all = (row_set){0};
    while (found < from->tables.count && strcmp(from->table_names.items[found], file) != 0)
        found++;
    if (found == from->tables.count) {
        if (!file_exists(path))
            return pool_check(from->pool, error);
        data_table *table;
        ALLOCATE(table, from->pool, 1);
        TRY(table_read(from->pool, path,
                       "group measure agent subject model signal simulated design", table, error));
        APPEND(from->tables, from->pool, table);
        APPEND(from->table_names, from->pool, file);
    }
    const data_table *table = from->tables.items[found];
    ALLOCATE(rows, from->pool, table->rows);
    const int group = table_find(table, "group group_b");
    const node *groups = node_find(from->entry, "groups");
    *all = (row_set){table, rows, 0};
    for (size_t i = 0; i < table->rows; i++)
        if (is_shown(groups, table, i, group))
            rows[all->count++] = i;
    return EVOKE_OK;
}

evoke_status plot_against_first(plotter *from, const char *file, const char *measure, row_set *rows,
                                evoke_error *error)
{
    TRY(plot_rows(from, file, rows, error));
    *rows = rows_where(rows_where(*rows, "measure", measure), "group_a",
                       from->groups.count ? from->groups.items[0] : "");
    return EVOKE_OK;
}

const char *rows_text(row_set rows, size_t index, const char *column)
{
    return table_text(rows.table, rows.rows[index], table_find_named(rows.table, column));
}

row_set rows_where(row_set rows, const char *column, const char *value)
{
    size_t *kept = rows.count ? pool_take(rows.table->pool, rows.count, sizeof *kept) : NULL,
           count = 0;
    const int index = kept ? table_find_named(rows.table, column) : NO_COLUMN;
    for (size_t i = 0; kept && i < rows.count; i++)
        if (strcmp(table_text(rows.table, rows.rows[i], index), value) == 0)
            kept[count++] = rows.rows[i];
    return (row_set){rows.table, kept, count};
}

double *rows_numbers(row_set rows, const char *column)
{
    if (!rows.table)
        return NULL;
    const int index = rows.count && column ? table_find_named(rows.table, column) : NO_COLUMN;
    double *numbers =
        index == NO_COLUMN ? NULL : pool_take(rows.table->pool, rows.count, sizeof *numbers);
    evoke_error unused;
    for (size_t i = 0; numbers && i < rows.count; i++)
        if (table_number_or_gap(rows.table, rows.rows[i], index, &numbers[i], &unused) != EVOKE_OK)
            numbers[i] = NAN;
    return numbers;
}

row_set rows_between(row_set rows, const char *column, double least, double most)
{
    const double *values = rows_numbers(rows, column);
    size_t *kept =
               values && rows.table ? pool_take(rows.table->pool, rows.count, sizeof *kept) : NULL,
           count = 0;
    for (size_t i = 0; kept && i < rows.count; i++)
        if (values[i] >= least && values[i] <= most)
            kept[count++] = rows.rows[i];
    return (row_set){rows.table, kept, count};
}

row_set rows_copy(memory_pool *pool, row_set rows)
{
    const size_t columns = rows.table ? rows.table->columns : 0;
    data_table *copy = pool_take(pool, 1, sizeof *copy);
    const char **cells = pool_take(pool, (1 + rows.count) * columns, sizeof *cells);
    size_t *places = pool_take(pool, 2 * rows.count, sizeof *places);
    if (!columns || !copy || !cells || !places)
        return (row_set){0};
    *copy = (data_table){.pool = pool,
                         .name = pool_format(pool, "%s", rows.table->name),
                         .rows = rows.count,
                         .columns = columns,
                         .header = cells,
                         .cells = cells + columns,
                         .lines = places + rows.count,
                         .decimal_mark = rows.table->decimal_mark,
                         .separator = rows.table->separator};
    text_buffer text = {.pool = pool};
    for (size_t i = 0; i < (1 + rows.count) * columns; i++) {
        const char *cell =
            i < columns ? rows.table->header[i]
                        : table_text(rows.table, rows.rows[i / columns - 1], (int)(i % columns));
        text_add_bytes(&text, cell, strlen(cell) + 1);
    }
    if (pool->exhausted)
        return (row_set){0};
    for (size_t i = 0; i < (1 + rows.count) * columns; i++)
        cells[i] = i ? cells[i - 1] + strlen(cells[i - 1]) + 1 : text.bytes;
    for (size_t i = 0; i < rows.count; i++) {
        places[i] = i;
        copy->lines[i] = rows.table->lines[rows.rows[i]];
    }
    return (row_set){copy, places, rows.count};
}

row_set rows_sorted(row_set rows, const char *column)
{
    const double *values = rows_numbers(rows, column);
    size_t *order = values ? pool_take(rows.table->pool, rows.count, sizeof *order) : NULL;
    if (!order)
        return rows;
    gsl_sort_index(order, values, 1, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        order[i] = rows.rows[order[i]];
    return (row_set){rows.table, order, rows.count};
}

name_list rows_distinct(row_set rows, const char *column)
{
    enum { MOST = 4096 }; /* more could not be told apart in a picture */
    name_list names = {
        .items = rows.count ? pool_take(rows.table->pool, smaller(rows.count, MOST), sizeof(char *))
                            : NULL};
    const int index = names.items ? table_find_named(rows.table, column) : NO_COLUMN;
    for (size_t i = 0; names.items && i < rows.count && names.count < MOST; i++) {
        const char *name = table_text(rows.table, rows.rows[i], index);
        size_t earlier = names.count;
        while (earlier > 0 && strcmp(names.items[earlier - 1], name) != 0)
            earlier--;
        if (earlier == 0)
            names.items[names.count++] = name;
    }
    return names;
}

/* A copy of `items` with one more at the end, or null. */
static void *extended(memory_pool *pool, const void *items, size_t count, const void *more,
                      size_t size)
{
    /* Room doubles, so there is some to spare unless the count is a power of two. */
    char *longer =
        count & (count - 1) ? (char *)items : pool_take(pool, count ? 2 * count : 1, size);
    if (!longer)
        return NULL;
    if (count && longer != items)
        memcpy(longer, items, count * size);
    memcpy(longer + count * size, more, size);
    return longer;
}

#define EXTEND(items, count, more)                                                                 \
    do {                                                                                           \
        void *longer = extended(from->pool, items, count, more, sizeof *(items));                  \
        if (longer) {                                                                              \
            (items) = longer;                                                                      \
            (count)++;                                                                             \
        }                                                                                          \
    } while (0)

void plot_add(plotter *from, evoke_plot *plot, evoke_series series)
{
    EXTEND(plot->series, plot->series_count, &series);
}

void plot_add_series(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns,
                     const char *label, uint32_t colour)
{
    evoke_series series = {columns->mark,
                           label ? plot_label(from, label) : NULL,
                           colour,
                           rows.count,
                           rows_numbers(rows, columns->x),
                           rows_numbers(rows, columns->y),
                           rows_numbers(rows, columns->low),
                           rows_numbers(rows, columns->high),
                           0};
    double *high = rows_numbers(rows, columns->spread),
           *low = high ? pool_take(from->pool, rows.count, sizeof *low) : NULL;
    if (!series.y)
        return;
    if (!series.x) { /* the rows are categories, in order */
        double *places = rows_numbers(rows, columns->y);
        for (size_t i = 0; places && i < rows.count; i++)
            places[i] = (double)i;
        series.x = places;
    }
    if (low && high) {
        for (size_t i = 0; i < rows.count; i++) {
            low[i] = series.y[i] - high[i];
            high[i] += series.y[i];
        }
        series.low = low;
        series.high = high;
    }
    if (rows.count == 1 && series.mark == EVOKE_LINE)
        series.mark = EVOKE_POINTS;
    plot_add(from, plot, series);
}

void plot_add_groups(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns)
{
    const name_list groups = rows_distinct(rows, "group");
    for (size_t i = 0; i < groups.count; i++)
        plot_add_series(from, plot, rows_where(rows, "group", groups.items[i]), columns,
                        from->groups.count > 1 ? groups.items[i] : NULL,
                        plot_group_colour(from, groups.items[i]));
}

void plot_add_others(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns)
{
    const name_list others = rows_distinct(rows, "group_b");
    const bool several = from->groups.count > 2;
    for (size_t i = 0; i < others.count; i++)
        plot_add_series(from, plot, rows_where(rows, "group_b", others.items[i]), columns,
                        several ? others.items[i] : NULL,
                        several ? plot_group_colour(from, others.items[i]) : PLOT_INK);
}

const char *plot_with_n(plotter *from, const char *text, row_set rows, const name_list *groups)
{
    row_set agents;
    evoke_error unused; /* plot_open has read the table */
    if (!rows_numbers(rows, "n") || plot_rows(from, "agents.tsv", &agents, &unused) != EVOKE_OK)
        return text;
    const name_list shown = groups ? *groups : rows_distinct(agents, "group");
    text_buffer counts = {.pool = from->pool};
    bool lost = false;
    for (size_t g = 0; g < shown.count; g++) {
        const row_set own = rows_where(rows, "group", shown.items[g]);
        const double *n = rows_numbers(own, "n");
        double most = 0;
        for (size_t i = 0; n && i < own.count; i++)
            most = fmax(most, n[i]);
        lost |= most < (double)rows_where(agents, "group", shown.items[g]).count;
        text_add(&counts, "%s%.0f", g == 0 ? "n = " : g + 1 < shown.count ? ", " : " and ", most);
    }
    if (!lost)
        return text;
    return text ? pool_format(from->pool, "%s (%s)", plot_label(from, text), text_string(&counts))
                : text_string(&counts);
}

evoke_status plot_add_spans(plotter *from, evoke_plot *plot, const char *measure,
                            evoke_error *error)
{
    row_set clusters;
    /* With more than two groups, each is shown against the first, in its own colour. */
    TRY(plot_against_first(from, "clusters.tsv", measure, &clusters, error));
    const bool corrected = clusters.table && table_find(clusters.table, "p_corrected") != NO_COLUMN;
    clusters = rows_between(clusters, corrected ? "p_corrected" : "p", 0, nextafter(0.05, 0));
    const double *starts = rows_numbers(clusters, "from"), *ends = rows_numbers(clusters, "to");
    for (size_t i = 0; starts && ends && i < clusters.count; i++) {
        const evoke_span span = {starts[i], ends[i],
                                 from->groups.count > 2
                                     ? plot_group_colour(from, rows_text(clusters, i, "group_b"))
                                     : PLOT_INK};
        EXTEND(plot->spans, plot->span_count, &span);
    }
    if (plot->span_count && plot->series_count)
        plot_add(from, plot,
                 (evoke_series){.label = plot_label(from, "groups differ (p < 0.05)"),
                                .colour = PLOT_INK,
                                .weight = 2.2});
    return EVOKE_OK;
}

void panel_add_plot(plotter *from, evoke_panel *panel, const evoke_plot *plot)
{
    if (plot->series_count || plot->node_count || plot->grid.rows)
        EXTEND(panel->plots, panel->plot_count, plot);
}

void panel_arrange(evoke_panel *panel, size_t most_columns)
{
    if (panel->plot_count == 0)
        return;
    const size_t rows = (panel->plot_count + most_columns - 1) / most_columns;
    panel->width = panel->plot_columns = (panel->plot_count + rows - 1) / rows;
    panel->height = (rows > 1 ? 0.85 * (double)rows : 1) * (panel->height > 0 ? panel->height : 1);
}

const char *plot_option(const plotter *from, const char *key, const char *usual)
{
    const node *given = node_find(from->entry, key);
    return node_is(given, NODE_SCALAR) ? given->text : usual;
}

row_set plot_chosen(const plotter *from, row_set rows, const char *column)
{
    const name_list names = rows_distinct(rows, column);
    const char *wanted = plot_option(from, "measure", NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!wanted || text_same_name(names.items[i], wanted))
            return rows_where(rows, column, names.items[i]);
    return (row_set){.table = rows.table};
}

static const char MINUS[] = " - ";

bool plot_is_difference(const char *name)
{
    return strstr(name, MINUS) != NULL;
}

const char *plot_name(const plotter *from, const char *name)
{
    const char *minus = strstr(name, MINUS), *own = plot_label(from, name);
    if (own != name)
        return own;
    if (minus)
        return pool_format(from->pool, "%s \u2212 %s",
                           plot_name(from, pool_copy(from->pool, name, (size_t)(minus - name))),
                           plot_name(from, minus + strlen(MINUS)));
    char *spaced = (char *)pool_copy(from->pool, name, strlen(name));
    for (char *mark = spaced; (mark = strchr(mark, '_'));)
        *mark = ' ';
    return spaced;
}

const char *plot_title(const plotter *from, const char *name)
{
    char *title = (char *)pool_format(from->pool, "%s", plot_name(from, name));
    if (*title && plot_label(from, name) == name)
        *title = (char)toupper((unsigned char)*title);
    return title;
}

const char *plot_measure_label(const plotter *from, const char *measure)
{
    const node *planned = node_find(node_find(from->settings, "measures"), measure);
    if (planned && plot_label(from, measure) == measure)
        return pool_format(from->pool, "%s%s", plot_name(from, measure),
                           node_find(planned, "eeg")    ? " (\u00b5V)"
                           : node_find(planned, "bold") ? " (%)"
                                                        : "");
    static const char *const known[][3] = {
        {"reward", "Reward", ""},        {"tics", "Length of episode", " (tics)"},
        {"lfp", "LFP", " (a.u.)"},       {"rms", "LFP amplitude", " (a.u.)"},
        {"bold", "BOLD", " (%)"},        {"learned", "Share of true B learned", ""},
        {"loglik", "Log likelihood", ""}};
    for (size_t i = 0; plot_label(from, measure) == measure && i < COUNT_OF(known); i++) {
        const size_t length = strlen(known[i][0]);
        if (strncmp(measure, known[i][0], length) != 0 ||
            (measure[length] && measure[length] != '_'))
            continue;
        char *part =
            (char *)pool_format(from->pool, "%s%s", measure[length] ? "," : "", measure + length);
        for (char *mark = part; (mark = strchr(mark, '_'));)
            *mark = ' ';
        return pool_format(from->pool, "%s%s%s", known[i][1], part, known[i][2]);
    }
    return plot_label(from, measure);
}

evoke_axis plot_course_axis(const plotter *from, const char *measure)
{
    if (strncmp(measure, "bold", 4) == 0)
        return (evoke_axis){.label = "Time (s)"};
    if (strncmp(measure, "erp", 3) == 0)
        return (evoke_axis){.label = "Time from onset (s)"};
    return (evoke_axis){.label = !plot_is_episodic(from)           ? "Trial"
                                 : strncmp(measure, "rms", 3) == 0 ? "Decision"
                                                                   : "Episode",
                        .whole = true};
}

const char *plot_label(const plotter *from, const char *text)
{
    const node *own = text ? node_get(from->look.labels, text) : NULL;
    return own ? own->text : text;
}

uint32_t plot_colour(const plotter *from, const char *name, size_t index)
{
    const node *colours = from->look.colours;
    uint32_t colour = 0;
    return figure_parse_colour(node_is(colours, NODE_LIST) && index < node_count(colours)
                                   ? node_at(colours, index)
                                   : node_get(colours, name),
                               &colour)
               ? colour
               : evoke_palette(index);
}

uint32_t plot_group_colour(const plotter *from, const char *group)
{
    size_t index = 0;
    while (index < from->groups.count && strcmp(from->groups.items[index], group) != 0)
        index++;
    return plot_colour(from, group, index);
}

bool plot_is_episodic(const plotter *from)
{
    const node *task = node_find(from->settings, "task");
    return node_find(task, "episodes") || node_find(task, "decisions");
}
