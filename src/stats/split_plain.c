/* The plain twin of split_lanes.c. The second group's sums are what the first leaves of the whole.
 */
#include "stats/split.h"

#include <math.h>

static double variance_of_mean(double sum, double squares, double n)
{
    return fmax((squares - sum * sum / n) / (n - 1), LEAST_VARIANCE) / n;
}

void split_plain(const split_data *data, const split_result *result)
{
    const double n_a = (double)data->chosen, n_b = (double)(data->agents - data->chosen);
    for (size_t i = 0; i < data->width; i++) {
        double sum = 0, squares = 0;
        for (size_t m = 0; m < data->chosen; m++) {
            const double score = data->scores[result->members[m] * data->width + i];
            sum += score;
            squares += score * score;
        }
        const double other_sum = data->sums[i] - sum, other_squares = data->squares[i] - squares;
        const double own = variance_of_mean(sum, squares, n_a);
        result->variance[i] = own + variance_of_mean(other_sum, other_squares, n_b);
        result->share[i] = own / result->variance[i];
        result->t[i] = (sum / n_a - other_sum / n_b) / sqrt(result->variance[i]);
    }
}
