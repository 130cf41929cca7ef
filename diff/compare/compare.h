/* Compares the digests of two sides: the verdict, and where the time went. */
#ifndef DIFF_COMPARE_COMPARE_H
#define DIFF_COMPARE_COMPARE_H

#include "diff/compare/comparison.h"

#define DEFAULT_THRESHOLD_PCT 5.0
#define DEFAULT_ROW_LIMIT 15

typedef enum {
    ON_NOISE_FOLLOW_ESTIMATE,
    ON_NOISE_PASS,
    ON_NOISE_FAIL
} OnNoise;
typedef enum {
    SORT_DELTA,
    SORT_PERCENT,
    SORT_TOTAL
} SortOrder;

typedef struct {
    double threshold_pct;
    bool enforced;
    OnNoise on_noise;
    SortOrder sort;
    size_t limit; /* rows in each list of kernels or regions */
} Policy;

/* Every capture of a comparison: the baselines, then the candidates. Each side has at least one. */
typedef struct {
    const Digest *const *digests;
    size_t baselines;
    size_t count;
} Sides;

/* The digests are of one unit, as digests_new() makes them. */
Comparison *compare(Sides sides, const Policy *policy);

#endif
