/* Estimates of step time with their uncertainty, on the log scale: 0.05 is about 5%. */
#ifndef DIFF_STATS_ESTIMATE_H
#define DIFF_STATS_ESTIMATE_H

#include <stdbool.h>
#include <stddef.h>

#include "diff/stats/sample.h"

#define CONFIDENCE 0.99

typedef struct {
    double value;
    double variance; /* of the value, not of the steps */
    double df;       /* degrees of freedom of that variance */
} Estimate;

/*
 * The trimmed mean of the log times with Yuen's variance, and the log of the mean time. Both
 * take the steps as independent, and say in *correlation how far that is from true.
 */
Estimate estimate_typical(const double *times, size_t count, Trimming trimming,
                          double *correlation);
Estimate estimate_mean(const double *times, size_t count, double *correlation);

/* A flag for each time: whether TRIM_BURSTS_AND_ENDS keeps it. At least one is set. */
bool *estimate_typical_steps(const double *times, size_t count);

/* Widens an estimate from `count` steps by the correlation of each with the next. */
Estimate estimate_correlated(Estimate estimate, double correlation, size_t count);

/* The log of a weighted sum of times, from independent estimates of each. */
Estimate estimate_mixture(const Estimate *parts, const double *weights, size_t count);

/*
 * How far the after side is from the before side, given an estimate from each capture. With one
 * capture a side this is Welch's method; with more, the spread between captures sets the variance.
 */
Estimate estimate_change(const Estimate *before, size_t before_count, const Estimate *after,
                         size_t after_count);

/* One side's level from its captures, by the same rule. */
Estimate estimate_side(const Estimate *captures, size_t count);

/* These three are on the values' own scale, for quantities that can be zero. */
Estimate estimate_level(const double *values, size_t count); /* the mean, correlation allowed for */
Estimate estimate_quantile(const double *values, size_t count, double fraction);
Estimate estimate_sum(const Estimate *parts, const double *weights, size_t count);

/*
 * Widened so that, over this many looks at a growing sample, the chance that any of the intervals
 * misses is still 1 - CONFIDENCE. Each look gets an equal share of it.
 */
Estimate estimate_for_looks(Estimate estimate, size_t looks);

/* Half the width of the interval at CONFIDENCE. */
double estimate_margin(Estimate estimate);

#endif
