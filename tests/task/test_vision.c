#include "harness.h"

#include <evoke/vision.h>
#include <math.h>

static uint8_t frame[EVOKE_FRAME_ROWS][EVOKE_FRAME_COLUMNS][3];
static evoke_sighting seen;

static void square(int top, int left, int side, int channel, uint8_t value)
{
    for (int row = top; row < top + side; row++)
        for (int column = left; column < left + side; column++)
            frame[row][column][channel] = value;
}

static double locate(void)
{
    evoke_vision_locate(**frame, &seen);
    memset(frame, 0, sizeof frame);
    return seen.x;
}

TEST(a_square_is_found_at_its_middle)
{
    square(180, 411, 20, 1, 200);
    ck_assert_double_eq(locate(), (411 + 430) / 2.0);
}

TEST(only_the_green_of_the_band_counts)
{
    square(180, 100, 20, 0, 255);
    square(180, 200, 20, 2, 255);
    square(EVOKE_BAND_TOP - 20, 300, 20, 1, 255);
    square(EVOKE_BAND_TOP + EVOKE_BAND_ROWS, 400, 20, 1, 255);
    ck_assert(isnan(locate()));
}

TEST(the_fullest_window_wins_and_faint_corners_are_ignored)
{
    square(180, 50, 10, 1, 200);
    for (int top = 160; top < 240; top += 20)
        square(top, 300, 10, 1, 60);
    square(160, 500, 10, 1, 200);
    square(200, 500, 10, 1, 200);
    ck_assert_double_eq(locate(), 504.5);
}

TEST(an_edge_belongs_to_the_inner_position)
{
    const double x[] = {0, 242.4, 242.5, 294.9, 295, 345, 345.1, 397.5, 397.6, NAN};
    const int of_five[] = {0, 0, 1, 1, 2, 2, 3, 3, 4, -1},
              of_three[] = {0, 0, 0, 0, 1, 1, 2, 2, 2, -1};
    for (size_t i = 0; i < sizeof x / sizeof *x; i++) {
        ck_assert_int_eq(evoke_vision_position(5, x[i]), of_five[i]);
        ck_assert_int_eq(evoke_vision_position(3, x[i]), of_three[i]);
    }
}
