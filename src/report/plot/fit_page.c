/* Which panels make a fit's figure. One page holds the ranking, the effects, the checks and the
 * recovery; the others get only files of their own. */
#include "report/plot/fit_models.h"

static const double PAGE_MM = 247; /* what journals allow a figure */

typedef struct {
    const char *name;
    node *entry;
    evoke_panel panel;
    bool on_page;
} candidate;

typedef struct {
    plotter from;
    bool measured; /* it is drawn across a page, at the height that it needs */
    LIST(candidate) candidates;
} panel_choice;

/* A panel is taken if the tables have data for it, and if its text fits: no fit should be lost
 * for the sake of a panel that nobody asked for. */
static evoke_status offer(panel_choice *choice, const char *name, const char *measure, bool on_page,
                          evoke_error *error)
{
    memory_pool *pool = choice->from.pool;
    candidate own = {.entry = measure ? node_new(pool, NODE_MAP) : node_of_text(pool, name),
                     .on_page = on_page};
    if (measure) {
        node_put(pool, own.entry, "panel", node_of_text(pool, name));
        node_put(pool, own.entry, "measure", node_of_text(pool, measure));
    }
    TRY(pool_check(pool, error));
    TRY(plot_build_panel(&choice->from, own.entry, &own.name, &own.panel, error));
    const evoke_figure alone = figure_alone(choice->from.look.page, &own.panel);
    if (own.panel.plot_count &&
        (!choice->measured || evoke_figure_height(&alone, &(double){0}, error) != EVOKE_BAD_INPUT))
        APPEND(choice->candidates, pool, own);
    return EVOKE_OK;
}

static candidate *find_placed(const panel_choice *choice, const char *name)
{
    for (size_t i = 0; i < choice->candidates.count; i++)
        if (choice->candidates.items[i].on_page &&
            text_same_name(choice->candidates.items[i].name, name))
            return &choice->candidates.items[i];
    return NULL;
}

static evoke_status offer_all(panel_choice *choice, evoke_error *error)
{
    row_set scores, recovery;
    TRY(plot_rows(&choice->from, "scores.tsv", &scores, error));
    TRY(plot_rows(&choice->from, "recovery.tsv", &recovery, error));
    const bool several = rows_distinct(scores, "model").count > 1;
    TRY(offer(choice, "left_out", NULL, true, error));
    TRY(offer(choice, "effects", NULL, true, error));
    const bool effects = find_placed(choice, "effects"), left_out = find_placed(choice, "left_out");
    TRY(offer(choice, "scores", NULL, !effects, error));
    if (several)
        TRY(offer(choice, "frequencies", NULL, !left_out, error));
    TRY(offer(choice, "choices", NULL, true, error));
    TRY(offer(choice, "predicted", NULL, !find_placed(choice, "choices"), error));
    TRY(offer(choice, "learning", NULL, true, error));
    TRY(offer(choice, "wins", NULL, true, error));
    TRY(offer(choice, "staying", NULL, true, error));
    TRY(offer(choice, "estimates", NULL, recovery.count == 0, error));
    TRY(offer(choice, "recovery", NULL, true, error));
    TRY(offer(choice, "tradeoffs", NULL, true, error));
    TRY(offer(choice, "confusion", NULL, true, error));
    TRY(offer(choice, "correlations", NULL, false, error));
    if (!several)
        return EVOKE_OK;
    TRY(offer(choice, "parameters", NULL, false, error));
    TRY(offer(choice, "effects", "all", false, error));
    return offer(choice, "recovery", "all", false, error);
}

static evoke_status fits_page(const panel_choice *choice, bool *fits, evoke_error *error)
{
    evoke_figure figure = choice->from.look.page;
    LIST(evoke_panel) panels = {0};
    double height_mm = 0;
    for (size_t i = 0; i < choice->candidates.count; i++)
        if (choice->candidates.items[i].on_page)
            APPEND(panels, choice->from.pool, choice->candidates.items[i].panel);
    figure.panels = panels.items;
    figure.panel_count = panels.count;
    *fits = panels.count < 2 ||
            (evoke_figure_height(&figure, &height_mm, error) == EVOKE_OK && height_mm <= PAGE_MM);
    return EVOKE_OK;
}

/* Many models, stimuli or long names push panels off the page, a row or so at a time. */
static evoke_status trim_page(panel_choice *choice, evoke_error *error)
{
    static const char *const spared[][3] = {{"wins", "staying", "learning"},
                                            {"tradeoffs", "confusion"},
                                            {"estimates", "recovery"},
                                            {"choices", "predicted"},
                                            {"frequencies", "effects"}};
    for (size_t i = 0; i < COUNT_OF(spared); i++) {
        bool fits = false;
        TRY(fits_page(choice, &fits, error));
        if (fits)
            break;
        for (size_t k = 0; k < COUNT_OF(*spared) && spared[i][k]; k++) {
            candidate *own = find_placed(choice, spared[i][k]);
            if (own)
                own->on_page = false;
        }
    }
    return EVOKE_OK;
}

evoke_status fit_choose_panels(memory_pool *pool, const char *folder, node *settings,
                               evoke_error *error)
{
    node *figures = node_find(settings, "figures"), *page = node_new(pool, NODE_LIST),
         *alone = node_new(pool, NODE_LIST);
    panel_choice choice = {0};
    figure_settings *look = &choice.from.look;
    if (node_find(figures, "panels"))
        return EVOKE_OK;
    TRY(plot_open(pool, folder, settings, &choice.from, error));
    const bool wide = look->page.width_mm >= 20 * look->page.font_pt;
    if (wide && !look->page.columns) {
        look->page.columns = 3;
        node_put(pool, figures, "columns", node_of_number(pool, 3));
    }
    choice.measured = wide && look->formats && look->page.height_mm == 0;
    TRY(offer_all(&choice, error));
    if (choice.measured)
        TRY(trim_page(&choice, error));
    for (size_t i = 0; i < choice.candidates.count; i++)
        node_append(pool, choice.candidates.items[i].on_page ? page : alone,
                    choice.candidates.items[i].entry);
    node_put(pool, figures, "panels", page);
    if (look->alone && !look->further)
        node_put(pool, figures, "alone", alone);
    return pool_check(pool, error);
}
