/* Finds a series' change points and drift, and decides whether a regression still stands. */
#ifndef DIFF_TREND_JUDGE_H
#define DIFF_TREND_JUDGE_H

#include "diff/trend/trend.h"

#define DEFAULT_MIN_CHANGE_PCT 2

typedef struct {
    double threshold_pct;
    double min_change_pct; /* a smaller change counts as drift */
    int64_t window;        /* the newest runs that count; 0 for all */
} TrendOptions;

/* Gives the change point at `index` its cause, or marks it CHANGE_REDEFINED. */
typedef void (*ChangeExplainer)(Trend *trend, size_t index, void *context);

/* The trend has its runs and its direction. `explain` may be NULL. */
void trend_judge(Trend *trend, const TrendOptions *options, ChangeExplainer explain, void *context);

#endif
