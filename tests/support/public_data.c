#include "tests/support/public_data.h"

#include <glib.h>
#include <glob.h>

void public_data_for_each_export(void (*check)(const char *path))
{
    glob_t found;
    g_assert_cmpint(glob(PUBLIC_EXPORTS "/*/*.sqlite", 0, NULL, &found), ==, 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (!g_str_has_suffix(found.gl_pathv[i], "/no_events.sqlite"))
            check(found.gl_pathv[i]);
    }
    globfree(&found);
}
