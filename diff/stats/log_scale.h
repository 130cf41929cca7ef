/* Between the log of a ratio and a change in percent: 0.0953 is +10%. */
#ifndef DIFF_STATS_LOG_SCALE_H
#define DIFF_STATS_LOG_SCALE_H

#include <math.h>

static inline double log_to_pct(double log_ratio)
{
    return 100 * expm1(log_ratio);
}

static inline double log_from_pct(double pct)
{
    return log1p(pct / 100);
}

#endif
