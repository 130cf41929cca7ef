/* Whether to send a request again, and when. */
#ifndef CI_FORGE_RETRY_H
#define CI_FORGE_RETRY_H

#include "ci/forge/http.h"

#define RETRY_MAX_TRIES 4

/* GitHub says so with 403 as well as 429. */
bool retry_is_rate_limit(const HttpResponse *response);

/*
 * Seconds to wait after a request has failed `failures` times, the last with `response`. Negative
 * when another try would fare no better.
 */
double retry_wait_s(const HttpResponse *response, int failures);

#endif
