/* Who our comments come from. Anyone can post the marker, so the author has to match too. */
#ifndef CI_FORGE_IDENTITY_H
#define CI_FORGE_IDENTITY_H

#include "ci/forge/api.h"

/* Asks the forge only once. The login is empty where the token cannot have written anything. */
const char *identity_login(Forge *forge, GError **error);

#endif
