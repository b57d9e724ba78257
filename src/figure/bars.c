/* Setting bars side by side. */
#include "base/numbers.h"
#include "figure/page.h"

#include <stdlib.h>

static const double FILLED_SHARE = 0.78; /* of the distance between neighbouring positions */

static int compare_bars(const void *first, const void *second)
{
    const bar *a = first, *b = second;
    if (a->centre != b->centre)
        return a->centre < b->centre ? -1 : 1;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static size_t count_sharing(const placed_plot *plot, size_t first)
{
    size_t end = first + 1;
    while (end < plot->bar_count && plot->bars[end].centre == plot->bars[first].centre)
        end++;
    return end - first;
}

static evoke_status collect(placed_plot *plot, bool logarithmic, memory_pool *pool,
                            evoke_error *error)
{
    LIST(bar) bars = {0};
    for (size_t s = 0; s < plot->source->series_count; s++) {
        const evoke_series *series = &plot->source->series[s];
        for (size_t i = 0; series->mark == EVOKE_BARS && i < series->count; i++) {
            const double centre = logarithmic ? log(series_x(series, i)) : series_x(series, i);
            if (isfinite(centre))
                APPEND(bars, pool, (bar){series, i, centre});
        }
    }
    plot->bars = bars.items;
    plot->bar_count = bars.count;
    return EVOKE_OK;
}

evoke_status bars_arrange(placed_plot *plot, bool logarithmic, memory_pool *pool,
                          evoke_error *error)
{
    TRY(collect(plot, logarithmic, pool, error));
    if (!plot->bars)
        return EVOKE_OK;
    qsort(plot->bars, plot->bar_count, sizeof *plot->bars, compare_bars);

    double spacing = INFINITY;
    size_t most_sharing = 1;
    for (size_t i = 0, sharing; i < plot->bar_count; i += sharing) {
        sharing = count_sharing(plot, i);
        most_sharing = larger(most_sharing, sharing);
        if (i)
            spacing = fmin(spacing, plot->bars[i].centre - plot->bars[i - 1].centre);
    }
    plot->bar_width = FILLED_SHARE * (isfinite(spacing) ? spacing : 1) / (double)most_sharing;
    for (size_t i = 0, sharing; i < plot->bar_count; i += sharing) {
        sharing = count_sharing(plot, i);
        for (size_t k = 0; k < sharing; k++)
            plot->bars[i + k].centre += ((double)k - (double)(sharing - 1) / 2) * plot->bar_width;
    }
    return EVOKE_OK;
}
