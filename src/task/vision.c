/* The corner detector of Harris and Stephens (1988), on the green channel of the band. */
#include "base/numbers.h"

#include <evoke/vision.h>
#include <math.h>
#include <stdlib.h>

enum { COLUMNS = EVOKE_FRAME_COLUMNS, ROWS = EVOKE_BAND_ROWS };
static const double TRACE_WEIGHT = 0.04;

/* Products of the two gradients. They are whole numbers, so their sums are exact. Like each row
 * below, they start one column to the left of the frame, so that no loop has a special case. */
typedef struct {
    int xx[1 + COLUMNS], xy[1 + COLUMNS], yy[1 + COLUMNS];
} row_products;

/* Beyond its edge the band is mirrored, without repeating the edge. */
static int mirror(int index, int count)
{
    return index < count ? abs(index) : 2 * (count - 1) - index;
}

static const uint8_t *band_row(const uint8_t *green, int row)
{
    return green + (size_t)mirror(row, ROWS) * COLUMNS;
}

/* Gradients fit in 16 bits, at which their products are several times as fast. */
static void sobel_products(const uint8_t *green, int row, row_products *products)
{
    const uint8_t *above = band_row(green, row - 1), *here = band_row(green, row),
                  *below = band_row(green, row + 1);
    int16_t smoothed[1 + COLUMNS + 1], rise[1 + COLUMNS + 1];
#pragma omp simd
    for (size_t column = 0; column < COLUMNS; column++) {
        smoothed[1 + column] = (int16_t)(above[column] + 2 * here[column] + below[column]);
        rise[1 + column] = (int16_t)(below[column] - above[column]);
    }
    smoothed[0] = smoothed[2];
    rise[0] = rise[2];
    smoothed[COLUMNS + 1] = smoothed[COLUMNS - 1];
    rise[COLUMNS + 1] = rise[COLUMNS - 1];
#pragma omp simd
    for (size_t i = 1; i <= COLUMNS; i++) {
        const int16_t x = (int16_t)(smoothed[i + 1] - smoothed[i - 1]),
                      y = (int16_t)(rise[i - 1] + 2 * rise[i] + rise[i + 1]);
        products->xx[i] = x * x;
        products->xy[i] = x * y;
        products->yy[i] = y * y;
    }
    products->xx[0] = products->xx[2];
    products->xy[0] = products->xy[2];
    products->yy[0] = products->yy[2];
}

/* Over a pixel and its neighbours above and to the left. */
static double block_sum(const int *above, const int *here, int column)
{
    return above[column] + above[column + 1] + here[column] + here[column + 1];
}

/* R = det M - k (trace M)^2. Returns the greatest, or 0 if there is no corner. */
static double harris_response(const uint8_t *frame, double response[ROWS][COLUMNS])
{
    row_products rows[2];
    double strongest[COLUMNS] = {0};
    uint8_t green[ROWS * COLUMNS];
    for (size_t i = 0; i < sizeof green; i++)
        green[i] = frame[3 * ((size_t)EVOKE_BAND_TOP * COLUMNS + i) + 1];
    sobel_products(green, mirror(-1, ROWS), &rows[1]);
    for (int row = 0; row < ROWS; row++) {
        row_products *here = &rows[row % 2];
        const row_products *above = &rows[1 - row % 2];
        sobel_products(green, row, here);
#pragma omp simd
        for (int column = 0; column < COLUMNS; column++) {
            const double xx = block_sum(above->xx, here->xx, column),
                         xy = block_sum(above->xy, here->xy, column),
                         yy = block_sum(above->yy, here->yy, column);
            const double value = xx * yy - xy * xy - TRACE_WEIGHT * (xx + yy) * (xx + yy);
            response[row][column] = value;
            strongest[column] = value > strongest[column] ? value : strongest[column];
        }
    }
    return strongest[numbers_largest(strongest, COLUMNS)];
}

/* The mean column of the corners in the fullest window that is as wide as the monster. */
static double fullest_window(const double *corners)
{
    double counts[COLUMNS - EVOKE_MONSTER_COLUMNS + 1], moment = 0;
    for (size_t first = 0; first < sizeof counts / sizeof *counts; first++)
        counts[first] = numbers_sum(corners + first, EVOKE_MONSTER_COLUMNS);
    const size_t first = numbers_largest(counts, sizeof counts / sizeof *counts);
    for (size_t column = first; column < first + EVOKE_MONSTER_COLUMNS; column++)
        moment += (double)column * corners[column];
    return moment / counts[first];
}

void evoke_vision_locate(const uint8_t *frame, evoke_sighting *sighting)
{
    const double strongest = harris_response(frame, sighting->response);
    const double scale = strongest > 0 ? 1 / strongest : 0;
    numbers_fill(sighting->corners, COLUMNS, 0);
    for (size_t row = 0; row < ROWS; row++)
#pragma omp simd
        for (size_t column = 0; column < COLUMNS; column++) {
            sighting->response[row][column] *= scale;
            sighting->corners[column] +=
                sighting->response[row][column] > EVOKE_CORNER_SHARE ? 1.0 : 0.0;
        }
    /* A block lies half a pixel to the left of the pixel that it is filed under. */
    sighting->x = strongest > 0 ? fullest_window(sighting->corners) - 0.5 : NAN;
}

const double *evoke_vision_edges(size_t positions)
{
    /* A shot hits within 320 +- 25.83. The centre is narrower, so that a player who sees "centre"
     * is never left firing at a monster just out of reach. */
    static const double edges[] = {242.5, 295, 345, 397.5};
    return edges + (positions == 3);
}

int evoke_vision_position(size_t positions, double x)
{
    const double *edges = evoke_vision_edges(positions);
    int position = isnan(x) ? -1 : 0;
    /* An edge belongs to the position that is nearer the centre. */
    for (size_t i = 0; i + 1 < positions; i++)
        position += i < positions / 2 ? x >= edges[i] : x > edges[i];
    return position;
}
