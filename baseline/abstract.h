/*
 * The summary that a record keeps of each capture: its Digest, with the cheapest kernels and
 * regions folded into one row each. It outlives the snapshot, and is enough for a verdict.
 */
#ifndef BASELINE_ABSTRACT_H
#define BASELINE_ABSTRACT_H

#include "diff/steps/digest.h"

/* Of the kernels, of the regions, and of the places where the GPU idles. */
#define ABSTRACT_MAX_NAMES 40

/* Of all of a record's summaries, as JSON. A step takes about 12 bytes. */
#define ABSTRACTS_MAX_BYTES ((size_t)32 << 20)
#define ABSTRACTS_MAX_VALUES 8000000
#define ABSTRACTS_MAX_CONTAINERS 1000000

typedef struct {
    Digest digest;
    char *narrowing; /* the --gpu and --trim that it was made with; NULL for neither */
    GArray *folded;  /* double, rising: a 32-bit hash of each name that was folded */
} Abstract;

Abstract *abstract_new(const Digest *digest, const char *narrowing);
void abstract_free(Abstract *abstract);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Abstract, abstract_free)

/* A copy of its digest, under the name by which reports call it. */
Digest *abstract_digest(const Abstract *abstract, const char *path);

/* Folds in another digest the names that were folded in this one, lest they seem to be new. */
void abstract_fold(const Abstract *abstract, Digest *digest);

/* Arrays of Abstract pointers. What is read has been checked, and is safe to compare. */
char *abstracts_to_text(const GPtrArray *abstracts, GError **error);
GPtrArray *abstracts_from_text(const char *text, size_t size, GError **error);

#endif
