/* Round numbers for axes, and how they are written. */
#ifndef FIGURE_TICKS_H
#define FIGURE_TICKS_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_TICKS = 12 };

typedef struct {
    double value;
    char text[48];
    size_t raised_from; /* the byte at which an exponent starts; 0: none */
} tick;

typedef struct {
    tick items[MOST_TICKS];
    size_t count;
} tick_set;

/* The smallest of 1, 2 and 5 times a power of ten that is no less than `least`. */
double ticks_step(double least);

/* Each gives the ticks from least to most at a fineness of 0, 1, 2, ..., where 0 has two at most.
 * They return false once there is no finer set.  */
bool ticks_linear(double least, double most, bool whole, int fineness, tick_set *ticks);
bool ticks_logarithmic(double least, double most, int fineness, tick_set *ticks);

#endif
