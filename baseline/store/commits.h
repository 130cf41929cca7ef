/* Writes a store's git objects. Nothing names them until a ref is moved. */
#ifndef BASELINE_STORE_COMMITS_H
#define BASELINE_STORE_COMMITS_H

#include "baseline/store/private.h"

/* Forges warn of files over 50 MB, and refuse those over 100. */
#define SNAPSHOT_PIECE_BYTES ((size_t)32 << 20)

/* A tree of one file. */
bool commits_write_file(Store *store, const char *name, const char *text, git_oid *tree,
                        GError **error);

/* A tree of the snapshot's pieces. */
bool commits_write_pieces(Store *store, GBytes *file, git_oid *tree, GError **error);

/* The same arguments give the same commit. `parent` may be NULL. */
bool commits_write(Store *store, const git_oid *tree, const git_oid *parent, const char *message,
                   int64_t time_s, git_oid *commit, GError **error);

#endif
