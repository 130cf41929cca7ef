#include "diff/read/nsys_report.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "diff/error.h"
#include "diff/read/nsys.h"

/* A newer nsys reads older reports, so each pattern's last match, the newest, is taken. */
static char *find_nsys(void)
{
    static const char *const usual_places[] = {
        "/opt/nvidia/nsight-systems*/*/bin/nsys",
        "/usr/local/cuda*/bin/nsys",
        "/opt/nvidia/hpc_sdk/*/*/compilers/bin/nsys",
        "/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys",
    };
    char *found = g_find_program_in_path("nsys");
    for (size_t i = 0; !found && i < G_N_ELEMENTS(usual_places); i++) {
        glob_t matches = {0};
        if (glob(usual_places[i], 0, NULL, &matches) == 0)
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

static bool run_export(const char *nsys, const char *report, const char *export, GError **error)
{
    const char *argv[] = {nsys, "export", "-t", "sqlite", "-f", "true", "-o", export, report, NULL};
    g_autofree char *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, NULL, &complaint, &status, &cause))
        return fail(error, "nsys could not be started to export it (%s). Check --nsys",
                    cause->message);
    if (status != 0 || !g_file_test(export, G_FILE_TEST_EXISTS))
        return fail(error,
                    "%s could not export it (%.400s). Use an nsys at least as new as the one "
                    "that recorded it, or copy the report again",
                    nsys, g_strstrip(complaint));
    return true;
}

/* nsys goes by the suffix, so it is shown a link that has the right one. */
static Profile *export_into(const char *folder, const char *path, const char *nsys, GError **error)
{
    const char *suffix = g_str_has_suffix(path, ".qdrep") ? ".qdrep" : ".nsys-rep";
    g_autofree char *target = g_canonicalize_filename(path, NULL);
    g_autofree char *report = g_strconcat(folder, "/capture", suffix, NULL);
    g_autofree char *export = g_build_filename(folder, "capture.sqlite", NULL);
    if (symlink(target, report) != 0) {
        fail(error, "cannot write in %s (%s). Set TMPDIR to another folder", folder,
             g_strerror(errno));
        return NULL;
    }
    return run_export(nsys, report, export, error) ? nsys_read_export(export, error) : NULL;
}

Profile *nsys_read_report(const char *path, const char *nsys, GError **error)
{
    g_autofree char *program = nsys ? g_strdup(nsys) : find_nsys();
    if (!program) {
        g_autofree char *quoted = g_shell_quote(path);
        fail(error,
             "it is an Nsight Systems report (.nsys-rep), and there is no nsys here to export it. "
             "Pass "
             "--nsys PATH, or run `nsys export -t sqlite -o capture.sqlite %s` where nsys is "
             "installed",
             quoted);
        return NULL;
    }
    g_autofree char *folder = g_dir_make_tmp("stepgate-XXXXXX", error);
    if (!folder)
        return NULL;
    Profile *profile = export_into(folder, path, program, error);
    remove_folder(folder);
    return profile;
}
