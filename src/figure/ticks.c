#include "figure/ticks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MINUS "\u2212"

static const int ROUND_DIGITS[] = {1, 2, 5};
static const double SLACK = 1e-9; /* so that a tick on the end of a range is inside it */

/* digits * 10^exponent. Ticks are written from integers: no rounding, and no locale. */
typedef struct {
    long long digits;
    int exponent;
} decimal;

static double value_of(decimal number)
{
    const double power = pow(10, abs(number.exponent));
    return number.exponent < 0 ? (double)number.digits / power : (double)number.digits * power;
}

/* Rungs ..., -1, 0, 1, 2, 3, ... are ..., 0.5, 1, 2, 5, 10, ... */
static decimal rung_of_ladder(int rung)
{
    const int exponent = (int)floor(rung / 3.0);
    return (decimal){ROUND_DIGITS[(rung % 3 + 3) % 3], exponent};
}

double ticks_step(double least)
{
    int rung = 3 * (int)floor(log10(least));
    while (value_of(rung_of_ladder(rung)) < least)
        rung++;
    return value_of(rung_of_ladder(rung));
}

static void write_plain(tick *mark, decimal number)
{
    const char *sign = number.digits < 0 ? MINUS : "";
    const long long digits = llabs(number.digits), power = llround(pow(10, abs(number.exponent)));
    if (number.exponent >= 0 || digits == 0)
        snprintf(mark->text, sizeof mark->text, "%s%lld", sign, digits ? digits * power : 0);
    else
        snprintf(mark->text, sizeof mark->text, "%s%lld.%0*lld", sign, digits / power,
                 -number.exponent, digits % power);
}

static void append_power(tick *mark, int exponent)
{
    const size_t length = strlen(mark->text);
    const char *times = length ? " \u00d7 " : "";
    snprintf(mark->text + length, sizeof mark->text - length, "%s10%s%d", times,
             exponent < 0 ? MINUS : "", abs(exponent));
    mark->raised_from = length + strlen(times) + 2;
}

bool ticks_linear(double least, double most, bool whole, int fineness, tick_set *ticks)
{
    int rung = 3 * (int)ceil(log10(most - least));
    if (whole && rung < 0)
        rung = 0;
    const decimal step = rung_of_ladder(rung - fineness);
    const double slack = SLACK * (most - least);
    const double first = ceil((least - slack) / value_of(step)),
                 last = floor((most + slack) / value_of(step));
    if ((whole && step.exponent < 0) || last - first >= MOST_TICKS)
        return false;

    const double widest = fmax(fmax(fabs(first), fabs(last)) * (double)step.digits, 1);
    const int magnitude = (int)floor(log10(widest)) + step.exponent;
    const bool scientific = magnitude < -4 || (magnitude > 5 && step.exponent > 2);
    *ticks = (tick_set){0};
    for (long long i = (long long)first; i <= (long long)last; i++) {
        tick *mark = &ticks->items[ticks->count++];
        const decimal number = {i * step.digits, step.exponent};
        mark->value = value_of(number);
        write_plain(mark, (decimal){number.digits, number.exponent - (scientific ? magnitude : 0)});
        if (scientific && i != 0)
            append_power(mark, magnitude);
    }
    return true;
}

static void write_logarithmic(tick *mark, decimal number, bool plain)
{
    mark->value = value_of(number);
    if (plain)
        write_plain(mark, number);
    else if (number.digits != 1)
        write_plain(mark, (decimal){number.digits, 0});
    if (!plain)
        append_power(mark, number.exponent);
}

bool ticks_logarithmic(double least, double most, int fineness, tick_set *ticks)
{
    const double low = log10(least) - SLACK, high = log10(most) + SLACK;
    if (high - low < 0.95)
        return ticks_linear(least, most, false, fineness, ticks);

    /* Every so many decades; then every decade; then 1, 2 and 5 within each. */
    const int rung = 3 * (int)ceil(log10(high - low)) - fineness;
    if (rung < -1)
        return false;
    const int stride = rung < 0 ? 1 : 3 * (int)value_of(rung_of_ladder(rung));
    *ticks = (tick_set){0};
    for (int i = 3 * (int)floor(low); i <= 3 * (int)ceil(high); i++) {
        const decimal number = rung_of_ladder(i);
        const double place = log10((double)number.digits) + number.exponent;
        if (i % stride != 0 || place < low || place > high)
            continue;
        if (ticks->count == MOST_TICKS)
            return false;
        write_logarithmic(&ticks->items[ticks->count++], number, low > -4 && high < 5);
    }
    return true;
}
