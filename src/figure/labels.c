/* Placing text on the page. */
#include "figure/page.h"

text_block page_text(figure_page *page, const char *text, double wrap_pt, PangoAlignment align)
{
    return text_set(&page->setter, text,
                    (text_style){.size_pt = page->em, .wrap_pt = wrap_pt, .align = align});
}

label label_at(text_block text, double x, double y, double along, double down, double angle)
{
    const double u = along * text.width, v = down * text.height;
    return (label){.text = text,
                   .x = x - u * cos(angle) - v * sin(angle),
                   .y = y + u * sin(angle) - v * cos(angle),
                   .angle = angle};
}

static evoke_status append(figure_page *page, label placed, evoke_error *error)
{
    APPEND(page->labels, &page->pool, placed);
    return EVOKE_OK;
}

void page_add(figure_page *page, label placed)
{
    if (placed.text.layout && page->setter.status == EVOKE_OK)
        page->setter.status = append(page, placed, page->setter.error);
}

box page_bounds(const figure_page *page, size_t first_label, box least)
{
    for (size_t i = first_label; i < page->labels.count; i++) {
        const label *placed = &page->labels.items[i];
        for (int corner = 0; corner < 4; corner++) {
            const double u = corner & 1 ? placed->text.width : 0,
                         v = corner & 2 ? placed->text.height : 0;
            const double x = placed->x + u * cos(placed->angle) + v * sin(placed->angle),
                         y = placed->y - u * sin(placed->angle) + v * cos(placed->angle);
            least = box_union(least, (box){x, y, x, y});
        }
    }
    return least;
}
