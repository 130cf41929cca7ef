/*
 * Digests for a comparison in which a pruned record takes part. Its steps cannot be cut again, so
 * the other captures are cut as it was.
 */
#ifndef BASELINE_RECUT_H
#define BASELINE_RECUT_H

#include "baseline/abstract.h"

/*
 * As digests_new(), where `abstracts` has a summary for each subject that has no profile, and NULL
 * for the others. `narrowing` is as in an Abstract. An option that a summary cannot honour is an
 * error.
 */
GPtrArray *recut_digests(const Subject *subjects, const GPtrArray *abstracts,
                         const StepOptions *options, const char *narrowing, GError **error);

#endif
