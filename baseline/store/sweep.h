/* Frees the space of the objects that no ref leads to, which libgit2 has no call for. */
#ifndef BASELINE_STORE_SWEEP_H
#define BASELINE_STORE_SWEEP_H

#include "baseline/store/private.h"

/*
 * For a store at a path, open to write. A repository that holds refs other than stepgate's has
 * writers that take no lock, so it is left to `git gc`, and *freed_bytes is left as it is.
 */
bool sweep_store(Store *store, int64_t *freed_bytes, GError **error);

#endif
