#include "gate/lineage.h"

#include <stdlib.h>
#include <string.h>

#include "ci/environment.h"

static GPtrArray *parents_of(const Lineage *lineage, const char *commit, GError **error)
{
    GPtrArray *parents = checkout_parents(lineage->checkout, commit);
    if (parents)
        return parents;
    return lineage->forge ? forge_parents(lineage->forge, commit, error) : g_ptr_array_new();
}

bool lineage_parent(const Lineage *lineage, const char *commit, char **parent, GError **error)
{
    g_autoptr(GPtrArray) parents = parents_of(lineage, commit, error);
    *parent = parents && parents->len > 0 ? g_strdup(g_ptr_array_index(parents, 0)) : NULL;
    return parents != NULL;
}

/*
 * GitHub builds a merge of the head into the base branch, and the event's base can lag behind that
 * merge's first parent. A workflow may check out the head itself instead.
 */
static bool base_of_merge(const Lineage *lineage, char **base, GError **error)
{
    const CiJob *job = lineage->job;
    g_autofree char *here = checkout_commit(lineage->checkout, "HEAD", NULL);
    if (!job->commit || !job->head || g_str_equal(job->commit, job->head) ||
        g_strcmp0(here, job->head) == 0)
        return true;
    g_autoptr(GPtrArray) parents = parents_of(lineage, job->commit, error);
    if (parents && parents->len == 2)
        *base = g_strdup(g_ptr_array_index(parents, 0));
    return parents != NULL;
}

bool lineage_base(const Lineage *lineage, char **base, GError **error)
{
    const CiJob *job = lineage->job;
    *base = job->is_base_exact ? g_strdup(job->base) : NULL;
    if (!*base && job->trigger == TRIGGER_PULL_REQUEST && !base_of_merge(lineage, base, error))
        return false;
    if (*base)
        return true;
    g_autoptr(PullRequest) request = NULL;
    if (!job->base_branch && job->pull_request >= 0 && lineage->forge &&
        !(request = forge_pull_request(lineage->forge, job->pull_request, error)))
        return false;
    const char *target = request ? request->base_branch : job->base_branch;
    const char *branch = target ? target : job->default_branch;
    const char *head = job->head ? job->head : job->commit;
    if (!lineage->forge || !branch || !head) {
        *base = g_strdup(job->base);
        return true;
    }
    *base = forge_merge_base(lineage->forge, branch, head, error);
    return *base != NULL;
}

static bool is_recorded(const char *commit, void *recorded)
{
    return g_hash_table_contains(recorded, commit);
}

GArray *lineage_ancestors(const void *lineage, const char *commit, GHashTable *recorded,
                          GError **error)
{
    g_autoptr(GPtrArray) history =
        forge_history(((const Lineage *)lineage)->forge, commit, ANCESTRY_MAX_DISTANCE + 1,
                      is_recorded, recorded, error);
    if (!history)
        return NULL;
    GArray *ancestors = g_array_new(FALSE, TRUE, sizeof(Ancestor));
    for (guint i = 0; i < MAX(history->len, 1); i++) {
        Ancestor ancestor = {.distance = i};
        g_strlcpy(ancestor.commit, history->len ? g_ptr_array_index(history, i) : commit,
                  sizeof ancestor.commit);
        g_array_append_val(ancestors, ancestor);
    }
    return ancestors;
}

/* With links resolved and a slash at its end, so that one path can be found inside another. */
static char *real_folder(const char *folder)
{
    char *real = realpath(folder, NULL);
    char *path = g_build_path("/", real ? real : folder, "/", NULL);
    free(real);
    return path;
}

char *lineage_repository_path(const Lineage *lineage, const char *path)
{
    const char *root = checkout_root(lineage->checkout);
    if (!root)
        root = environment_first("GITHUB_WORKSPACE", "CI_PROJECT_DIR", NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *outer = real_folder(root ? root : ".");
    g_autofree char *inner = real_folder(folder);
    return g_str_has_prefix(inner, outer) ? g_strconcat(inner + strlen(outer), name, NULL) : NULL;
}

bool lineage_policy(const Lineage *lineage, const char *commit, const char *repository_path,
                    PolicyFile **policy, GError **error)
{
    g_autofree char *name = g_strdup_printf("%.*s:%s", SHORT_ID_DIGITS, commit, repository_path);
    g_autofree char *text = NULL;
    *policy = NULL;
    if (!checkout_read_file(lineage->checkout, commit, repository_path, INI_MAX_BYTES + 1, &text)) {
        if (!lineage->forge)
            return fail(error,
                        "%s: the base commit's policy cannot be read, since the checkout lacks the "
                        "commit. Fetch it, or name the forge with --forge",
                        name);
        if (!forge_read_file(lineage->forge, commit, repository_path, &text, error))
            return false;
    }
    if (text)
        *policy = policy_file_parse(name, text, strlen(text), error);
    return !text || *policy;
}
