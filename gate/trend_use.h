/* What `stepgate trend` and a nightly `check` share: the thresholds, and reading the store. */
#ifndef GATE_TREND_USE_H
#define GATE_TREND_USE_H

#include "baseline/trends.h"
#include "gate/policy_file.h"

/* What is not given is NAN, or 0 for the window. */
typedef struct {
    TrendOptions given;
    const PolicyFile *policy; /* may be NULL */
} TrendUse;

/* The workload's options: those given, else the policy's, else the defaults. */
TrendOptions trend_use_options(const TrendUse *use, const char *workload);

/* Adds the trends of the baselines in `names`, with commits ordered by the checkout here. */
bool trend_use_baselines(const TrendUse *use, Store *store, const GPtrArray *names,
                         GPtrArray *trends, GError **error);

#endif
