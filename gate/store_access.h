/* Which store is used, and how to get in: --store, --store-timeout and the environment. */
#ifndef GATE_STORE_ACCESS_H
#define GATE_STORE_ACCESS_H

#include "baseline/store/store.h"

/* As typed. */
typedef struct {
    char *location;
    char *timeout;
} StoreAccess;

void store_access_add_options(StoreAccess *access, GOptionContext *context);
Store *store_access_open(const StoreAccess *access, StoreMode mode, GError **error);
/* Where the store is, with no secret in it; NULL if that cannot be made out. */
char *store_access_location(const StoreAccess *access);

/* Whether the store is a path, and exists. */
bool store_access_is_folder(const StoreAccess *access);

void store_access_clear(StoreAccess *access);

#endif
