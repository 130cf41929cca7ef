#include "gate/export_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

/* zlib's modes: a fast level, since traces repeat themselves; and no compression at all. */
#define MODE_GZIP "w3"
#define MODE_PLAIN "wT"

struct ExportFile {
    const char *path;
    char *draft; /* beside the path, and renamed to it; NULL when writing in place */
    gzFile stream;
    int failure; /* the first errno */
    Sink sink;
};

static void take_piece(void *context, const GString *piece)
{
    ExportFile *file = context;
    if (file->failure == 0 && gzfwrite(piece->str, 1, piece->len, file->stream) != piece->len)
        file->failure = errno ? errno : EIO;
}

static bool fail_to_write(const ExportFile *file, int number, GError **error)
{
    return fail(error, "%s: cannot write the export (%s)%s",
                file->path ? file->path : "standard output", g_strerror(number),
                file->path ? ". Check its folder and the free space, or name another file" : "");
}

/* Renaming a draft into place would replace /dev/stdout, a pipe or a link with it. */
static int open_descriptor(ExportFile *file)
{
    GStatBuf status;
    if (!file->path)
        return dup(STDOUT_FILENO);
    if (g_lstat(file->path, &status) == 0 && !S_ISREG(status.st_mode))
        return open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    file->draft = g_strconcat(file->path, ".XXXXXX", NULL);
    return g_mkstemp_full(file->draft, O_WRONLY | O_CLOEXEC, 0666);
}

ExportFile *export_file_open(const char *path, GError **error)
{
    g_autoptr(ExportFile) file = g_new(ExportFile, 1);
    *file = (ExportFile){.path = path, .sink = {g_string_new(NULL), take_piece, file}};
    int descriptor = open_descriptor(file);
    if (descriptor >= 0)
        file->stream =
            gzdopen(descriptor, path && g_str_has_suffix(path, ".gz") ? MODE_GZIP : MODE_PLAIN);
    if (file->stream)
        return g_steal_pointer(&file);
    fail_to_write(file, errno, error);
    return NULL;
}

Sink *export_file_sink(ExportFile *file)
{
    return &file->sink;
}

bool export_file_finish(ExportFile *file, GError **error)
{
    take_piece(file, file->sink.text);
    if (gzclose(g_steal_pointer(&file->stream)) != Z_OK && file->failure == 0)
        file->failure = errno ? errno : EIO;
    if (file->failure == 0 && file->draft && g_rename(file->draft, file->path) != 0)
        file->failure = errno;
    if (file->failure != 0)
        return fail_to_write(file, file->failure, error);
    g_clear_pointer(&file->draft, g_free);
    return true;
}

void export_file_free(ExportFile *file)
{
    if (!file)
        return;
    g_clear_pointer(&file->stream, gzclose);
    if (file->draft)
        g_unlink(file->draft);
    g_free(file->draft);
    g_string_free(file->sink.text, TRUE);
    g_free(file);
}
