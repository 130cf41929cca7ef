/* Runs that land at one of two levels by chance, as on a pool with two kinds of host. */
#ifndef DIFF_STATS_TWO_LEVELS_H
#define DIFF_STATS_TWO_LEVELS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * `logs` are in order of running. Returns how far the other level is from the usual one, and sets
 * `at_other` for the runs that landed there by chance. With one level it returns 0 and sets none.
 */
double two_levels_find(const double *logs, size_t count, bool *at_other);

/*
 * The standard deviation of a run, from the differences between neighbours, so that neither changes
 * of level nor outliers count. Needs two values, and is never 0.
 */
double neighbour_noise(const double *logs, size_t count);

#endif
