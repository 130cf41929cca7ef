#include "diff/stats/stalls.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "diff/stats/sample.h"

/* A stall is this far past the median, both in proportion and in robust deviations. */
#define STALL_RATIO 1.25
#define STALL_DEVIATIONS 5.0

/* Among fewer steps, none can be told from the rest. */
#define MIN_STEPS 3

/* Two stalls are always evenly spaced; three seldom are by chance. */
#define MIN_REGULAR_STALLS 3

/* The longest stall is lone when it loses this many times as much as the runner-up. */
#define LONE_RATIO 2.0

static size_t lone_stall(const double *times, size_t count, double median, double threshold)
{
    size_t longest = 0;
    for (size_t i = 1; i < count; i++)
        if (times[i] > times[longest])
            longest = i;
    for (size_t i = 0; i < count; i++)
        if (i != longest && times[i] > threshold &&
            (times[i] - median) * LONE_RATIO > times[longest] - median)
            return count;
    return times[longest] > threshold ? longest : count;
}

/*
 * Stalls are regular when three quarters of the gaps between them are about equal, and they go on
 * through the series: a burst of slow steps, or three that stop, is an accident.
 */
static size_t regular_interval(const double *positions, size_t stalls, size_t steps)
{
    if (stalls < MIN_REGULAR_STALLS)
        return 0;
    g_autofree double *gaps = g_new(double, stalls - 1);
    for (size_t i = 1; i < stalls; i++)
        gaps[i - 1] = positions[i] - positions[i - 1];
    double gap = sample_median(gaps, stalls - 1);
    size_t even = 0;
    for (size_t i = 0; i + 1 < stalls; i++)
        even += fabs(gaps[i] - gap) <= gap / 10;
    bool throughout = gap * (double)(even + 3) >= (double)steps;
    return gap >= 2 && even * 4 >= (stalls - 1) * 3 && throughout ? (size_t)lround(gap) : 0;
}

Stalls stalls_find(const double *times, size_t count)
{
    if (count < MIN_STEPS)
        return (Stalls){.threshold = INFINITY, .lone = count};
    double median = sample_median(times, count);
    Stalls stalls = {.threshold =
                         MAX(median * STALL_RATIO,
                             median + STALL_DEVIATIONS * sample_robust_deviation(times, count))};
    g_autofree double *positions = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        if (times[i] > stalls.threshold)
            positions[stalls.count++] = (double)i;
    stalls.lone = lone_stall(times, count, median, stalls.threshold);
    stalls.interval = regular_interval(positions, stalls.count, count);
    return stalls;
}
