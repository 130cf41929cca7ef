#include "gate/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* As the kernel's own limit. */
#define MAX_LINKS 40

/* /dev/stdout and /dev/fd/N lead there. Such a link stands for an open file, not for its name. */
static bool is_in_proc(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

/* Where the links lead, which need not exist. NULL if that is no name. */
static char *follow_links(const char *path)
{
    g_autofree char *target = g_strdup(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *folder = g_path_get_dirname(target);
        g_autofree char *next = g_file_read_link(target, NULL);
        if (!next)
            return g_steal_pointer(&target);
        if (is_in_proc(folder))
            break;
        g_free(target);
        target = g_build_filename(g_path_is_absolute(next) ? "" : folder, next, NULL);
    }
    return NULL;
}

int draft_open(Draft *draft, const char *path)
{
    if (!path)
        return dup(STDOUT_FILENO);
    struct stat status;
    draft->target = follow_links(path);
    bool exists = stat(path, &status) == 0;
    if (!draft->target || (exists && !S_ISREG(status.st_mode)))
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

    g_autofree char *folder = g_path_get_dirname(draft->target);
    int descriptor = -1;
    draft->file = scratch_open_file(folder, &descriptor);
    if (draft->file && exists)
        fchmod(descriptor, status.st_mode & ACCESSPERMS);
    return descriptor;
}

bool draft_finish(Draft *draft)
{
    return !draft->file || scratch_keep(draft->file, draft->target);
}

bool draft_fail(const char *path, const char *what, int number, GError **error)
{
    return fail(error, "%s: cannot write the %s (%s)%s", path ? path : "standard output", what,
                g_strerror(number),
                path ? ". Check its folder and the free space, or name another file" : "");
}

void draft_clear(Draft *draft)
{
    scratch_free(draft->file);
    g_free(draft->target);
}
