/* The one issue in which a repository's standing regressions are tracked. */
#ifndef CI_FORGE_ISSUE_H
#define CI_FORGE_ISSUE_H

#include "ci/forge/forge.h"

typedef struct {
    const char *title; /* for a new issue: people may rename it */
    const char *markdown;
    bool is_needed; /* else an open one is closed, and none is made */
} TrackingIssue;

/*
 * Creates, edits, reopens or closes it. It is found by its author and a hidden marker. *number is
 * the issue that was written to, or negative if there was nothing to write.
 */
bool forge_keep_issue(Forge *forge, const TrackingIssue *issue, int64_t *number, GError **error);

#endif
