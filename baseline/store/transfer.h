/* One fetch from a git server, or one push to it, within a time limit. */
#ifndef BASELINE_STORE_TRANSFER_H
#define BASELINE_STORE_TRANSFER_H

#include "baseline/store/refs.h"
#include "baseline/store/server.h"

typedef enum {
    TRANSFER_DONE,
    TRANSFER_FAILED,    /* trying again would not help */
    TRANSFER_DISTURBED, /* it might: a broken connection, a busy server, a ref that was refused */
    TRANSFER_ABANDONED, /* the time ran out, and it may yet write to the folder */
} Outcome;

/*
 * Fetches the refs that match `glob` into the repository in `folder`, and replaces *refs with a
 * table of all that the server has. A NULL `glob` fetches nothing.
 */
Outcome transfer_fetch(Server *server, const char *folder, const char *glob, GHashTable **refs,
                       GError **error);

/* Nothing is sent unless every ref is where its RefChange expects it. */
Outcome transfer_push(Server *server, const char *folder, const GArray *changes, GError **error);

#endif
