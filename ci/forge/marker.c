#include "ci/forge/marker.h"

#include <string.h>

#define MEMO_KEY " memo="

static char *opening_for(const char *workload)
{
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, workload ? workload : "", -1);
    return g_strdup_printf("<!-- stepgate workload=%.32s" MEMO_KEY, hash);
}

char *marker_new(const char *workload, const char *memo, GError **error)
{
    size_t size = memo ? strlen(memo) : 0;
    if (size > MARKER_MAX_MEMO_BYTES) {
        fail(error,
             "check.memo has %zu bytes, and a comment can carry %d. Use fewer rules, or "
             "shorter names and reasons",
             size, MARKER_MAX_MEMO_BYTES);
        return NULL;
    }
    g_autofree char *opening = opening_for(workload);
    g_autofree char *encoded = g_base64_encode((const guchar *)memo, size);
    return g_strconcat(opening, encoded, " -->\n\n", NULL);
}

bool marker_begins(const char *body, const char *workload)
{
    g_autofree char *opening = opening_for(workload);
    return body && g_str_has_prefix(body, opening);
}

char *marker_memo(const char *body)
{
    const char *start = strstr(body, MEMO_KEY) + strlen(MEMO_KEY);
    g_autofree char *encoded = g_strndup(start, strcspn(start, " \n"));
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);
    return size > 0 ? g_utf8_make_valid((const char *)bytes, (gssize)size) : NULL;
}
