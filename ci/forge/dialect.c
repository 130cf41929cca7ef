#include "ci/forge/dialect.h"

static const Dialect github = {
    .name = "GitHub",
    .repositories = "repos",
    .page_size = "per_page=100",
    .pull_requests = "pulls",
    .head_key = "head.sha",
    .head_branch_key = "head.ref",
    .base_branch_key = "base.ref",
    .label_key = "name",
    .commit = "git/commits/",
    .history = "commits?sha=",
    .commit_key = "sha",
    .parents_key = "parents",
    .parent_key = "sha",
    .files = "contents",
    .threads = "issues",
    .comments = "comments",
    .edit_method = "PATCH",
    .login_key = "login",
    .author_key = "user.login",
    .job_author = "github-actions[bot]",
    .context_key = "context",
    .failed_state = "failure",
    .to_read = "Give the token `contents: read` and `pull-requests: read`",
    .to_comment = "Give the token `pull-requests: write`. A fork's token cannot have that: run "
                  "`stepgate comment` in a workflow_run workflow",
    .to_set_status = "Give the token `statuses: write`",
};

static const Dialect gitea = {
    .name = "Gitea",
    .repositories = "repos",
    .page_size = "limit=50",
    .pull_requests = "pulls",
    .head_key = "head.sha",
    .head_branch_key = "head.ref",
    .base_branch_key = "base.ref",
    .label_key = "name",
    .commit = "git/commits/",
    .history = "commits?sha=",
    .brief = "stat=false&verification=false&files=false",
    .commit_key = "sha",
    .parents_key = "parents",
    .parent_key = "sha",
    .files = "contents",
    .threads = "issues",
    .comments = "comments",
    .edit_method = "PATCH",
    .login_key = "login",
    .author_key = "user.login",
    .job_author = "gitea-actions",
    .context_key = "context",
    .failed_state = "failure",
    .to_read = "Give the token the scopes read:repository, read:issue and read:user",
    .to_comment = "Give the token the scope write:issue",
    .to_set_status = "Give the token the scope write:repository",
};

static const Dialect gitlab = {
    .name = "GitLab",
    .repositories = "projects",
    .page_size = "per_page=100",
    .pull_requests = "merge_requests",
    .head_key = "sha",
    .head_branch_key = "source_branch",
    .base_branch_key = "target_branch",
    .label_key = "",
    .commit = "repository/commits/",
    .history = "repository/commits?ref_name=",
    .commit_key = "id",
    .parents_key = "parent_ids",
    .parent_key = "",
    .files = "repository/files",
    .threads = "merge_requests",
    .comments = "notes",
    .comment_order = "sort=asc&order_by=created_at",
    .edit_method = "PUT",
    .login_key = "username",
    .author_key = "author.username",
    .context_key = "name",
    .failed_state = "failed",
    .to_read = "Set GITLAB_TOKEN to an access token with the scope api",
    .to_comment = "Set GITLAB_TOKEN to an access token with the scope api",
    .to_set_status = "Set GITLAB_TOKEN to a developer's access token with the scope api",
};

const Dialect *dialect_of(ForgeKind kind)
{
    static const Dialect *const dialects[] = {
        [FORGE_GITHUB] = &github, [FORGE_GITEA] = &gitea, [FORGE_GITLAB] = &gitlab};
    return dialects[kind];
}
