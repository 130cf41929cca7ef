/* Steps that took far longer than the others. */
#ifndef DIFF_STATS_STALLS_H
#define DIFF_STATS_STALLS_H

#include <stddef.h>

typedef struct {
    double threshold; /* a time above this is a stall */
    size_t count;
    size_t lone;     /* index of the one stall that dwarfs the rest; the series' length if none */
    size_t interval; /* steps from one stall to the next, if they come regularly; else 0 */
} Stalls;

/* `times` are in order of running. */
Stalls stalls_find(const double *times, size_t count);

#endif
