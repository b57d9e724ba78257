/* Colours for groups and for heat maps. */
#include "figure/page.h"

/* Okabe and Ito (2008). Yellow is last, as it is faint on white. */
static const uint32_t GROUPS[] = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                  0xE69F00, 0x56B4E9, 0x000000, 0xF0E442};

/* Even steps along viridis, and along ColorBrewer's red and blue, reversed. */
static const uint32_t SEQUENTIAL[] = {0x440154, 0x482475, 0x414487, 0x355F8D, 0x2A788E, 0x21918C,
                                      0x22A884, 0x44BF70, 0x7AD151, 0xBDDF26, 0xFDE725};
static const uint32_t DIVERGING[] = {0x2166AC, 0x4393C3, 0x92C5DE, 0xD1E5F0, 0xF7F7F7,
                                     0xFDDBC7, 0xF4A582, 0xD6604D, 0xB2182B};

uint32_t colour_mix(uint32_t from, uint32_t to, double share)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double a = from >> shift & 255, b = to >> shift & 255;
        mixed |= (uint32_t)lround(a + share * (b - a)) << shift;
    }
    return mixed;
}

uint32_t evoke_palette(size_t index)
{
    static const uint32_t towards[] = {0xFFFFFF, 0x303030};
    const uint32_t colour = GROUPS[index % COUNT_OF(GROUPS)];
    const size_t round = index / COUNT_OF(GROUPS);
    return round ? colour_mix(colour, towards[round % 2], 0.6 / sqrt(ceil((double)round / 2)))
                 : colour;
}

uint32_t colour_on_scale(double share, bool diverging)
{
    const uint32_t *steps = diverging ? DIVERGING : SEQUENTIAL;
    const double last = (double)(diverging ? COUNT_OF(DIVERGING) : COUNT_OF(SEQUENTIAL)) - 1;
    const double place = fmin(fmax(share, 0), 1) * last, below = fmin(floor(place), last - 1);
    return colour_mix(steps[(size_t)below], steps[(size_t)below + 1], place - below);
}

bool colour_is_dark(uint32_t colour)
{
    return 0.299 * (colour >> 16 & 255) + 0.587 * (colour >> 8 & 255) + 0.114 * (colour & 255) <
           128;
}
