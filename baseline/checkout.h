/* What the user's git checkout knows. It is only ever read, and may be shallow or absent. */
#ifndef BASELINE_CHECKOUT_H
#define BASELINE_CHECKOUT_H

#include "baseline/choice.h"

typedef struct Checkout Checkout;

/* The one that holds `folder`. NULL if there is none, which every other function accepts. */
Checkout *checkout_open(const char *folder);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

/*
 * The id of a revision such as HEAD~2 or origin/main. An id that the checkout lacks stands for
 * itself.
 */
char *checkout_commit(const Checkout *checkout, const char *revision, GError **error);

/* NULL when there is none. */
char *checkout_branch(const Checkout *checkout);
char *checkout_user(const Checkout *checkout);

/* An AncestryFunction, whose context is the path of a folder in the checkout. */
GArray *checkout_ancestors(const void *folder, const char *revision, GError **error);

#endif
