/* Checks all that analysis takes for granted in a Profile: indices, kinds, times, order. */
#ifndef BASELINE_SNAPSHOT_SOUNDNESS_H
#define BASELINE_SNAPSHOT_SOUNDNESS_H

#include "diff/error.h"
#include "diff/profile.h"

/* The error names the first row at fault. */
bool soundness_check(const Profile *profile, GError **error);

#endif
