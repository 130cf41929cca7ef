/* What the parts of `stepgate check` share. */
#ifndef GATE_CHECK_H
#define GATE_CHECK_H

#include "gate/comparing.h"
#include "gate/forge_access.h"
#include "gate/lineage.h"

#define DEFAULT_KEEP_SNAPSHOTS 50
#define DEFAULT_ACCEPT_LABEL "perf-accepted"

typedef struct {
    /* As typed. */
    Comparing comparing;
    ForgeAccess access;
    GStrv captures;
    GStrv against;
    char *base; /* once resolved, a commit's id; NULL if unknown */
    char *on_missing_baseline;
    char *keep_snapshots;
    char *accept_label;
    gboolean record; /* once resolved, whether this run records */
    gboolean no_record;
    gboolean no_comment;

    CiJob *job;
    Checkout *checkout;
    Forge *forge;
    Lineage lineage;
    int64_t keep;
} Check;

/* Makes the captures the workload's baseline at this commit, and prunes its older snapshots. */
bool check_record(Check *check, GError **error);

/*
 * Applies the pull request's label. False when the last run's memo could not be read: a comment
 * posted now would forget what was accepted.
 */
bool check_apply_label(Check *check, Comparison *comparison);

/* A failure to post is said on standard error, and changes no verdict. */
void check_post(Check *check, const Comparison *comparison);

/* A shell command that repeats the comparison. */
char *check_command(const Check *check, const Comparison *comparison);

/* To standard error. */
void check_warn(const char *what, const GError *cause);

#endif
