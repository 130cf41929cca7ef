/* What a token may do on a repository, as far as reading alone can tell. */
#ifndef CI_FORGE_RIGHTS_H
#define CI_FORGE_RIGHTS_H

#include "ci/forge/forge.h"

typedef enum {
    RIGHT_COMMENT,
    RIGHT_STATUS,
    RIGHT_ISSUES,
    RIGHT_COUNT
} RightKind;

typedef enum {
    RIGHT_UNKNOWN,
    RIGHT_GRANTED,
    RIGHT_DENIED
} RightAnswer;

/* The texts are static. */
typedef struct {
    RightAnswer answer;
    const char *reason;
    const char *fix; /* for one that is not granted */
} Right;

typedef struct {
    const char *forge_name;
    Right of[RIGHT_COUNT];
} Rights;

/* Sends only GETs. It fails when the repository cannot be read, or the forge does not answer. */
bool forge_rights(Forge *forge, Rights *rights, GError **error);

#endif
