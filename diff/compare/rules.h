/* Rules watch one quantity each, beside the step time. docs/policy.md explains them. */
#ifndef DIFF_COMPARE_RULES_H
#define DIFF_COMPARE_RULES_H

#include "diff/compare/history.h"

typedef enum {
    QUANTITY_MS,
    QUANTITY_COUNT,
    QUANTITY_BYTES,
    QUANTITY_PERCENT
} QuantityKind;

QuantityKind metric_quantity(Metric metric);

/* Overlap is the one metric of which more is better. */
static inline bool metric_rises_when_worse(Metric metric)
{
    return metric != METRIC_OVERLAP;
}

/* Adds the step time's own rule, from the verdict that the comparison has. */
void rules_add_step_time(Comparison *comparison);

/*
 * Adds a result for each of the policy's rules, and fails the gate for those that must. With no
 * baseline among the sides, only budgets are judged.
 */
void rules_judge(Comparison *comparison, Sides sides, const Series *series,
                 const Expectation *expectation, const Policy *policy);

/* Fails the gate for something that has no figures. */
void rules_add_failure(Comparison *comparison, const char *name, const char *message);

#endif
