#include "gate/efficiency_use.h"

void efficiency_use_add_options(EfficiencyUse *use, GOptionContext *context)
{
    (void)use, (void)context;
}

bool efficiency_use_resolve(EfficiencyUse *use, PolicyUse *policy_use, Policy *policy,
                            GError **error)
{
    (void)use, (void)policy_use, (void)policy, (void)error;
    return true;
}

bool efficiency_use_apply(const EfficiencyUse *use, const Captures *captures,
                          const GPtrArray *digests, Comparison *comparison, GError **error)
{
    (void)use, (void)captures, (void)digests, (void)comparison, (void)error;
    return true;
}

void efficiency_use_clear(EfficiencyUse *use)
{
    g_free(use->gate_sol);
}
