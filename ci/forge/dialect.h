/* Where the three forges' APIs differ only in their words. Keys are paths for json_at(). */
#ifndef CI_FORGE_DIALECT_H
#define CI_FORGE_DIALECT_H

#include "ci/forge/forge.h"

/* Routes are under the repository's URL. */
typedef struct {
    const char *name;
    const char *repositories; /* under the API's URL */
    const char *page_size;    /* a query that asks for the largest page */

    const char *pull_requests;
    const char *head_key;
    const char *head_branch_key;
    const char *base_branch_key;
    const char *label_key;
    const char *merged_by; /* the start and the end of the route to a commit's pull requests */
    const char *merged_by_end;

    const char *commit;  /* before a commit's id */
    const char *history; /* likewise */
    const char *brief;   /* a query that leaves out a commit's files */
    const char *commit_key;
    const char *parents_key;
    const char *parent_key;
    const char *files;

    const char *threads; /* before a pull request's number, for its comments */
    const char *comments;
    const char *comment_order;
    const char *edit_method;
    const char *login_key; /* of the token's user */
    const char *author_key;
    const char *job_author; /* who a CI job's own token comments as; NULL if it cannot */

    const char *open_issues;   /* a query */
    const char *closed_issues; /* likewise, and the most recent first */
    const char *issue_number_key;
    const char *issue_body_key;
    const char *state_key; /* of an edit, with one of the next two */
    const char *reopen;
    const char *close;

    const char *context_key;
    const char *failed_state;

    /* What to do about a refusal. */
    const char *to_read;
    const char *to_comment;
    const char *to_set_status;
    const char *to_keep_issue;
} Dialect;

/* Of any kind but FORGE_NONE. */
const Dialect *dialect_of(ForgeKind kind);

#endif
