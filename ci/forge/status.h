/* A workload's commit status, which a branch rule can require. */
#ifndef CI_FORGE_STATUS_H
#define CI_FORGE_STATUS_H

#include "ci/forge/api.h"

/* On `check.head`, under the name "stepgate/WORKLOAD". */
bool status_post(Forge *forge, const Comparison *comparison, GError **error);

#endif
