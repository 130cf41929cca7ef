#include "baseline/libgit.h"

#include <string.h>

void libgit_start(void)
{
    if (git_libgit2_init() > 1)
        return;
    /* Objects reach the disk before the ref that names them. */
    git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
    /*
     * A shared store, or a checkout in a container, belongs to another user. git distrusts those
     * for the programs that their configuration can name, and libgit2 runs none.
     */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    /* Sparse and partial clones have these, and neither bears on reading commits. */
    const char *extensions[] = {"worktreeconfig", "partialclone"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
}

const char *libgit_message(void)
{
    const git_error *last = git_error_last();
    return last && last->message ? last->message : "no reason given";
}

char *libgit_id_text(const git_oid *id)
{
    return g_strdup(git_oid_tostr_s(id));
}

guint libgit_id_hash(gconstpointer id)
{
    guint hash = 0;
    memcpy(&hash, ((const git_oid *)id)->id, sizeof hash);
    return hash;
}

gboolean libgit_id_equal(gconstpointer a, gconstpointer b)
{
    return git_oid_equal(a, b);
}
