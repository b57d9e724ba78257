/* Figures from a result folder. Panels are built from its tables alone, so `evoke run` and
 * `evoke plot` draw the same, and every number in a picture can be looked up. */
#ifndef REPORT_PLOT_PLOT_H
#define REPORT_PLOT_PLOT_H

#include "io/folder.h"
#include "io/job.h"
#include "io/table.h"

#include <evoke/figure.h>

typedef struct {
    evoke_figure page; /* without panels */
    unsigned formats;  /* a bit for each evoke_figure_format */
    bool alone;        /* also write each panel by itself */
    node *further;     /* panels that are only written by themselves; or null */
    node *panels, *labels, *colours;
} figure_settings;

/* panels.c: reads the "figures" of a result's settings, and checks the names of its panels. */
EVOKE_CHECKED evoke_status figure_settings_check(memory_pool *pool, node *root,
                                                 figure_settings *settings, evoke_error *error);

/* Puts a command's own panels, given as words, in place of the pipeline's. */
EVOKE_CHECKED evoke_status figure_choose_panels(memory_pool *pool, node *root, const char *names,
                                                evoke_error *error);

/* settings.c */
EVOKE_CHECKED evoke_status figure_settings_read(section *keys, figure_settings *settings,
                                                evoke_error *error);
EVOKE_CHECKED evoke_status figure_format_of(const char *path, evoke_figure_format *format,
                                            evoke_error *error);
bool figure_parse_colour(const node *written, uint32_t *colour);

/* An entry of "panels" is a name, or a map with the name under "panel" and changes to its look. */
EVOKE_CHECKED evoke_status panel_entry_read(memory_pool *pool, node *entry, const char **name,
                                            evoke_panel *panel, evoke_error *error);

typedef struct {
    const char *name; /* within the result folder */
    text_buffer bytes;
} figure_file;

typedef LIST(figure_file) figure_files;

EVOKE_CHECKED evoke_status figure_draw(const command_job *job, const evoke_figure *figure,
                                       evoke_figure_format format, const char *name,
                                       figure_files *files, evoke_error *error);

/* plot.c: draws all of a folder's figures, the main one first; or only that one, in `*format`. */
EVOKE_CHECKED evoke_status plot_folder(const command_job *job, const char *folder, node *settings,
                                       const evoke_figure_format *format, figure_files *files,
                                       evoke_error *error);

/* store.c: puts figures into a result that is being written, or into one that is published. */
EVOKE_CHECKED evoke_status figures_add(const result_folder *folder, const figure_files *figures,
                                       evoke_error *error);
EVOKE_CHECKED evoke_status figures_replace(const command_job *job, const char *folder,
                                           const figure_files *figures, evoke_error *error);

/* What a panel is built from. */
typedef struct {
    memory_pool *pool;
    const char *folder;
    node *settings; /* run.json */
    figure_settings look;
    const node *entry; /* of "panels", for the panel in hand */
    name_list groups;  /* in the order of their colours */
    LIST(const data_table *) tables;
    name_list table_names;
} plotter;

/* plot.c */
EVOKE_CHECKED evoke_status plot_open(memory_pool *pool, const char *folder, node *settings,
                                     plotter *from, evoke_error *error);
/* `name` is for the panel's own file. */
EVOKE_CHECKED evoke_status plot_build_panel(plotter *from, node *entry, const char **name,
                                            evoke_panel *panel, evoke_error *error);
evoke_figure figure_alone(evoke_figure figure, const evoke_panel *panel);

/* Fills a panel. It leaves plot_count at 0 if the folder has nothing for it. */
typedef evoke_status panel_builder(plotter *from, evoke_panel *panel, evoke_error *error);

typedef struct {
    const char *name;
    panel_builder *build;
} panel_kind;

extern const panel_kind panel_kinds[]; /* panels.c; ends with a null name */

/* data.c: picking rows and turning them into series. */
typedef struct {
    const data_table *table; /* null if the folder lacks it */
    const size_t *rows;
    size_t count;
} row_set;

EVOKE_CHECKED evoke_status plot_rows(plotter *from, const char *file, row_set *all,
                                     evoke_error *error);

/* The rows of a table of pairs of groups that set each group against the first. */
EVOKE_CHECKED evoke_status plot_against_first(plotter *from, const char *file, const char *measure,
                                              row_set *rows, evoke_error *error);

/* These give empty results when memory runs out or a column is missing; the pool remembers. */
row_set rows_where(row_set rows, const char *column, const char *value);
row_set rows_between(row_set rows, const char *column, double least, double most);
row_set rows_sorted(row_set rows, const char *column);     /* by rising number */
row_set rows_copy(memory_pool *pool, row_set rows);        /* which outlasts their table */
name_list rows_distinct(row_set rows, const char *column); /* in order of appearance */
const char *rows_text(row_set rows, size_t index, const char *column);
double *rows_numbers(row_set rows, const char *column); /* NaN for what is not a number */

/* Columns of a series. The band is y +- spread, or from low to high. */
typedef struct {
    const char *x, *y, *spread, *low, *high;
    evoke_mark mark;
} series_columns;

/* Adds a series to a plot, if there are any rows. */
void plot_add_series(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns,
                     const char *label, uint32_t colour);

/* Adds a series that is not from a table. */
void plot_add(plotter *from, evoke_plot *plot, evoke_series series);

/* One series for each group. */
void plot_add_groups(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns);

/* One series for each group that is set against the first. */
void plot_add_others(plotter *from, evoke_plot *plot, row_set rows, const series_columns *columns);

/* people_panel.c: series[2], of a column's values as dots at an x, and of their mean. */
EVOKE_CHECKED evoke_status plot_cloud(plotter *from, row_set rows, const char *column, size_t place,
                                      uint32_t colour, evoke_series *series, evoke_error *error);

/* A title or label, with each group's n in the column "n" of these rows if any group has lost
 * members. `groups` may be null, for all; so may `text`. */
const char *plot_with_n(plotter *from, const char *text, row_set rows, const name_list *groups);

/* Marks the clusters of a measure with p < 0.05, and adds their key as the last series. */
EVOKE_CHECKED evoke_status plot_add_spans(plotter *from, evoke_plot *plot, const char *measure,
                                          evoke_error *error);

/* Adds a plot to a panel, if it has anything in it. */
void panel_add_plot(plotter *from, evoke_panel *panel, const evoke_plot *plot);

/* Sets the plots in even rows of at most so many, and the panel's size to suit. */
void panel_arrange(evoke_panel *panel, size_t most_columns);

/* A key of the panel's entry, such as "measure"; `usual` if it has none. */
const char *plot_option(const plotter *from, const char *key, const char *usual);
/* The rows whose `column` is the entry's "measure", or else the same as in the first row. */
row_set plot_chosen(const plotter *from, row_set rows, const char *column);
bool plot_is_difference(const char *name); /* as "win - loss" */
/* The user's text for a name, or for each side of a difference, with spaces for underscores. */
const char *plot_name(const plotter *from, const char *name);
const char *plot_title(const plotter *from, const char *name); /* plot_name, with a capital */
const char *plot_measure_label(const plotter *from, const char *measure); /* with its unit */
evoke_axis plot_course_axis(const plotter *from,
                            const char *measure); /* what its course runs along */

enum { PLOT_INK = 0x333333 }; /* for what belongs to no one group */

const char *plot_label(const plotter *from,
                       const char *text); /* the user's text for it, or itself */
uint32_t plot_colour(const plotter *from, const char *name,
                     size_t index); /* the user's, or the palette's */
uint32_t plot_group_colour(const plotter *from, const char *group);
bool plot_is_episodic(const plotter *from); /* its trials are decisions within episodes */

panel_builder panel_preferences, panel_reward, panel_tics, panel_lfp, panel_amplitude, panel_bold,
    panel_bold_difference, panel_region_lfp, panel_region_bold, panel_erp, panel_erp_difference;
panel_builder panel_evoked, panel_evoked_contrast, panel_topography, panel_brain, panel_people;
panel_builder panel_sweep, panel_sweep_effect;
panel_builder panel_power, panel_needed, panel_reliability, panel_search, panel_gain;
panel_builder panel_beliefs, panel_units, panel_spectrum, panel_dopamine;
panel_builder panel_learned, panel_transitions, panel_state_space, panel_frame, panel_vision;
panel_builder panel_course, panel_one_agent, panel_significance, panel_periods, panel_subsamples,
    panel_bold_control, panel_pairs;

panel_builder panel_design, panel_collinearity;
panel_builder panel_ladder, panel_recorded;

/* Those of a fit. */
panel_builder panel_net_score, panel_learning, panel_predicted;
panel_builder panel_scores, panel_frequencies, panel_left_out;
panel_builder panel_effects, panel_parameters, panel_estimates, panel_correlations;
panel_builder panel_choices, panel_wins, panel_staying;
panel_builder panel_recovery, panel_tradeoffs, panel_confusion;

/* fit_page.c: unless the settings name panels, names those that suit the tables of a fit. */
EVOKE_CHECKED evoke_status fit_choose_panels(memory_pool *pool, const char *folder, node *settings,
                                             evoke_error *error);

/* table.c: any table's columns against its first. */
EVOKE_CHECKED evoke_status plot_table(plotter *from, const data_table *table, evoke_figure *figure,
                                      evoke_error *error);

#endif
