#include "diff/read/exporter.h"

#include <glib/gstdio.h>
#include <glob.h>

#include "diff/error.h"

/* A newer program reads older reports, so each pattern's last match, the newest, is taken. */
char *exporter_find(const char *name, const char *const *places)
{
    char *found = g_find_program_in_path(name);
    for (; !found && *places; places++) {
        glob_t matches = {0};
        if (glob(*places, 0, NULL, &matches) == 0)
            found = g_strdup(matches.gl_pathv[matches.gl_pathc - 1]);
        globfree(&matches);
    }
    return found;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

Profile *exporter_read(ExportInto read, const char *report, const char *program, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("stepgate-XXXXXX", error);
    if (!folder)
        return NULL;
    Profile *profile = read(folder, report, program, error);
    remove_folder(folder);
    return profile;
}

bool exporter_run(ExporterRun *run, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)run->argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &run->printed, &run->complaint, &status, &cause))
        return fail(error, "%s could not be started to export it (%s). Check --%s", run->name,
                    cause->message, run->name);
    run->succeeded = status == 0;
    g_strstrip(run->complaint);
    return true;
}

void exporter_run_clear(ExporterRun *run)
{
    g_free(run->printed);
    g_free(run->complaint);
}
