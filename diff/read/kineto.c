#include "diff/read/kineto.h"

bool kineto_is_trace(const char *path)
{
    return g_str_has_suffix(path, ".pt.trace.json");
}

Profile *kineto_read(const char *path, GError **error)
{
    fail(error, "%s: the reader is not built yet", path);
    return NULL;
}
