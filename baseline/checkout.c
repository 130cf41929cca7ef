#include "baseline/checkout.h"

#include <string.h>

#include "baseline/libgit.h"

/* Bounds the walk where merges make the history wide. */
#define MAX_WALKED_COMMITS 50000

struct Checkout {
    git_repository *repository;
};

Checkout *checkout_open(const char *folder)
{
    libgit_start();
    Checkout checkout = {0};
    if (libgit_open_checkout(&checkout.repository, folder) < 0)
        return NULL;
    return g_memdup2(&checkout, sizeof checkout);
}

void checkout_free(Checkout *checkout)
{
    if (checkout)
        git_repository_free(checkout->repository);
    g_free(checkout);
}

char *checkout_commit(const Checkout *checkout, const char *revision, GError **error)
{
    g_autoptr(git_object) named = NULL;
    g_autoptr(git_object) commit = NULL;
    if (checkout && git_revparse_single(&named, checkout->repository, revision) == 0 &&
        git_object_peel(&commit, named, GIT_OBJECT_COMMIT) == 0)
        return libgit_id_text(git_object_id(commit));
    g_autofree char *id = g_ascii_strdown(revision, -1);
    if (record_is_commit(id))
        return g_steal_pointer(&id);
    fail(error, "'%.200s' is not a commit%s. Give its id, of seven digits or more", revision,
         checkout ? " of this checkout" : ", and there is no git checkout here to look it up in");
    return NULL;
}

char *checkout_branch(const Checkout *checkout)
{
    g_autoptr(git_reference) head = NULL;
    if (!checkout || git_repository_head(&head, checkout->repository) < 0 ||
        !git_reference_is_branch(head))
        return NULL;
    return g_utf8_make_valid(git_reference_shorthand(head), -1);
}

/* The branch that a symbolic ref names, whether or not it has a commit yet. */
static char *branch_behind(const Checkout *checkout, const char *name, const char *prefix)
{
    g_autoptr(git_reference) link = NULL;
    if (git_reference_lookup(&link, checkout->repository, name) < 0)
        return NULL;
    const char *target = git_reference_symbolic_target(link);
    return target && g_str_has_prefix(target, prefix)
               ? g_utf8_make_valid(target + strlen(prefix), -1)
               : NULL;
}

char *checkout_default_branch(const Checkout *checkout)
{
    static const char *const usual[] = {"refs/remotes/origin/main", "refs/remotes/origin/master",
                                        "refs/heads/main", "refs/heads/master"};
    if (!checkout)
        return NULL;
    char *branch = branch_behind(checkout, "refs/remotes/origin/HEAD", "refs/remotes/origin/");
    git_oid id;
    for (size_t i = 0; !branch && i < G_N_ELEMENTS(usual); i++)
        if (git_reference_name_to_id(&id, checkout->repository, usual[i]) == 0)
            branch = g_path_get_basename(usual[i]);
    return branch ? branch : branch_behind(checkout, "HEAD", "refs/heads/");
}

char *checkout_user(const Checkout *checkout)
{
    g_autoptr(git_config) config = NULL;
    const char *name = NULL;
    if (!checkout || git_repository_config_snapshot(&config, checkout->repository) < 0 ||
        git_config_get_string(&name, config, "user.name") < 0)
        return NULL;
    return g_utf8_make_valid(name, -1);
}

const char *checkout_root(const Checkout *checkout)
{
    return checkout ? git_repository_workdir(checkout->repository) : NULL;
}

GPtrArray *checkout_files(const Checkout *checkout)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    git_index *index = NULL;
    if (checkout_root(checkout) && git_repository_index(&index, checkout->repository) == 0)
        for (size_t i = 0; i < git_index_entrycount(index); i++)
            g_ptr_array_add(paths, g_strdup(git_index_get_byindex(index, i)->path));
    git_index_free(index);
    return paths;
}

char *checkout_remote(const Checkout *checkout)
{
    g_autoptr(git_remote) origin = NULL;
    if (!checkout || git_remote_lookup(&origin, checkout->repository, "origin") < 0)
        return NULL;
    const char *url = git_remote_url(origin);
    bool is_path = url && !strchr(url, ':') && checkout_root(checkout);
    return is_path ? g_canonicalize_filename(url, checkout_root(checkout)) : g_strdup(url);
}

static git_commit *find_commit(const Checkout *checkout, const char *commit)
{
    git_oid id;
    git_commit *found = NULL;
    if (checkout && git_oid_fromstr(&id, commit) == 0)
        git_commit_lookup(&found, checkout->repository, &id);
    return found;
}

/* The raw header names the parents even at a shallow clone's edge, where libgit2 may hide them. */
GPtrArray *checkout_parents(const Checkout *checkout, const char *commit)
{
    g_autoptr(git_commit) found = find_commit(checkout, commit);
    if (!found)
        return NULL;
    GPtrArray *parents = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(git_commit_raw_header(found), "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "parent "))
            g_ptr_array_add(parents, g_strdup(*line + strlen("parent ")));
    return parents;
}

bool checkout_read_file(const Checkout *checkout, const char *commit, const char *path,
                        size_t limit, char **text)
{
    g_autoptr(git_commit) found = find_commit(checkout, commit);
    g_autoptr(git_tree) tree = NULL;
    git_tree_entry *entry = NULL;
    *text = NULL;
    if (!found || git_commit_tree(&tree, found) < 0)
        return false;
    int result = git_tree_entry_bypath(&entry, tree, path);
    if (result < 0)
        return result == GIT_ENOTFOUND && git_error_last()->klass == GIT_ERROR_TREE;
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, checkout->repository, git_tree_entry_id(entry)) == 0)
        *text = g_strndup(git_blob_rawcontent(blob), MIN((size_t)git_blob_rawsize(blob), limit));
    git_tree_entry_free(entry);
    return *text != NULL;
}

typedef struct {
    Ancestor ancestor;
    GPtrArray *parents; /* Node */
    guint children;     /* that are not yet listed */
} Node;

static void node_free(gpointer data)
{
    Node *node = data;
    g_ptr_array_unref(node->parents);
    g_free(node);
}

typedef struct {
    GPtrArray *nodes; /* in order of distance */
    GHashTable *by_commit;
} Graph;

static Node *node_of(Graph *graph, const char *commit, int64_t distance)
{
    Node *node = g_hash_table_lookup(graph->by_commit, commit);
    if (!node) {
        node = g_new0(Node, 1);
        g_strlcpy(node->ancestor.commit, commit, sizeof node->ancestor.commit);
        node->ancestor.distance = distance;
        node->parents = g_ptr_array_new();
        g_ptr_array_add(graph->nodes, node);
        g_hash_table_insert(graph->by_commit, node->ancestor.commit, node);
    }
    return node;
}

static void add_parents(Graph *graph, const Checkout *checkout, Node *node)
{
    g_autoptr(GPtrArray) parents = checkout_parents(checkout, node->ancestor.commit);
    for (guint i = 0; parents && i < parents->len; i++) {
        Node *parent = node_of(graph, g_ptr_array_index(parents, i), node->ancestor.distance + 1);
        parent->children++;
        g_ptr_array_add(node->parents, parent);
    }
}

/*
 * Distance alone would mislead. Here an old branch is merged, and A is as near to M as C is:
 *
 *     A - B - C - D - M
 *      \             /
 *       F -----------
 *
 * So no commit is listed before all of its descendants are: M D F C B A.
 */
static GArray *list_children_first(Node *start)
{
    GArray *ancestors = g_array_new(FALSE, FALSE, sizeof(Ancestor));
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    g_ptr_array_add(ready, start);
    for (guint i = 0; i < ready->len; i++) {
        const Node *node = g_ptr_array_index(ready, i);
        g_array_append_val(ancestors, node->ancestor);
        for (guint p = 0; p < node->parents->len; p++) {
            Node *parent = g_ptr_array_index(node->parents, p);
            if (--parent->children == 0)
                g_ptr_array_add(ready, parent);
        }
    }
    return ancestors;
}

GArray *checkout_ancestors(const void *folder, const char *revision, GError **error)
{
    g_autoptr(Checkout) checkout = checkout_open(folder);
    g_autofree char *commit = checkout_commit(checkout, revision, error);
    if (!commit)
        return NULL;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GHashTable) by_commit = g_hash_table_new(g_str_hash, g_str_equal);
    Graph graph = {nodes, by_commit};
    Node *start = node_of(&graph, commit, 0);
    for (guint i = 0; checkout && i < MIN(nodes->len, MAX_WALKED_COMMITS); i++) {
        Node *node = g_ptr_array_index(nodes, i);
        if (node->ancestor.distance < ANCESTRY_MAX_DISTANCE)
            add_parents(&graph, checkout, node);
    }
    return list_children_first(start);
}
