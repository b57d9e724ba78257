/* Welch's t for one split of the agents, with a point in each lane. */
#include "base/lanes.h"
#include "stats/split.h"

enum { VECTORS = 4 }; /* enough independent sums to hide the latency of adding */

INLINE lanes variance_of_mean(lanes sum, lanes squares, double n)
{
    const lanes variance = (squares - sum * sum * (1 / n)) * (1 / (n - 1));
    return lanes_max(variance, lanes_all(LEAST_VARIANCE)) * (1 / n);
}

INLINE void compare(const split_data *data, const split_result *result, size_t i, lanes sum,
                    lanes squares)
{
    const double n_a = (double)data->chosen, n_b = (double)(data->agents - data->chosen);
    const lanes other_sum = lanes_load(data->sums + i) - sum;
    const lanes other_squares = lanes_load(data->squares + i) - squares;
    const lanes own = variance_of_mean(sum, squares, n_a);
    const lanes variance = own + variance_of_mean(other_sum, other_squares, n_b);
    lanes_store(result->variance + i, variance);
    lanes_store(result->share + i, own / variance);
    lanes_store(result->t + i, (sum * (1 / n_a) - other_sum * (1 / n_b)) / lanes_sqrt(variance));
}

void KERNEL(split)(const split_data *data, const split_result *result)
{
    for (size_t start = 0; start < data->width; start += VECTORS * LANES) {
        lanes sums[VECTORS] = {0}, squares[VECTORS] = {0};
        for (size_t m = 0; m < data->chosen; m++) {
            const double *scores = data->scores + result->members[m] * data->width + start;
            for (size_t v = 0; v < VECTORS; v++) {
                const lanes score = lanes_load(scores + v * LANES);
                sums[v] += score;
                squares[v] += score * score;
            }
        }
        for (size_t v = 0; v < VECTORS; v++)
            compare(data, result, start + v * LANES, sums[v], squares[v]);
    }
}
