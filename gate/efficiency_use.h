/* --gate-sol and the options that go with it. */
#ifndef GATE_EFFICIENCY_USE_H
#define GATE_EFFICIENCY_USE_H

#include "diff/compare/compare.h"
#include "gate/captures.h"
#include "gate/policy_use.h"

typedef struct {
    char *gate_sol;
} EfficiencyUse;

void efficiency_use_add_options(EfficiencyUse *use, GOptionContext *context);

/* A target of efficiency makes the policy enforced. */
bool efficiency_use_resolve(EfficiencyUse *use, PolicyUse *policy_use, Policy *policy,
                            GError **error);

/* `digests` follow the captures' subjects. */
bool efficiency_use_apply(const EfficiencyUse *use, const Captures *captures,
                          const GPtrArray *digests, Comparison *comparison, GError **error);

void efficiency_use_clear(EfficiencyUse *use);

#endif
