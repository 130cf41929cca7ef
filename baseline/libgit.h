/* libgit2, with automatic cleanup and stepgate's settings. Only baseline/ includes it. */
#ifndef BASELINE_LIBGIT_H
#define BASELINE_LIBGIT_H

#include <git2.h>

#include "diff/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_packbuilder, git_packbuilder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_strarray, git_strarray_dispose)

/* Comes before any other call. It is never undone: a transfer that timed out may still be waiting.
 */
void libgit_start(void);

/* Why this thread's last call failed. */
const char *libgit_message(void);

/* The id in hexadecimal, to free. */
char *libgit_id_text(const git_oid *id);

/* For hash tables whose keys are git_oid. */
guint libgit_id_hash(gconstpointer id);
gboolean libgit_id_equal(gconstpointer a, gconstpointer b);

#endif
