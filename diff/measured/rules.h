/* The policy's rules, on measurements. docs/policy.md explains them. */
#ifndef DIFF_MEASURED_RULES_H
#define DIFF_MEASURED_RULES_H

#include "diff/compare/rules.h"

/* The rule that no single configuration of a benchmark gets slower. */
#define EACH_CONFIGURATION_RULE "each_configuration"

/* As rules_judge(). It adds that rule too, where the geometric mean alone would pass. */
void measured_rules_judge(Comparison *comparison, Sides sides, const Series *series,
                          const Policy *policy);

#endif
