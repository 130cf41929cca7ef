#include "gate/export_file.h"

#include <errno.h>
#include <zlib.h>

#include "gate/draft.h"

/* zlib's modes: a fast level, since traces repeat themselves; and no compression at all. */
#define MODE_GZIP "w3"
#define MODE_PLAIN "wT"

struct ExportFile {
    const char *path;
    Draft draft;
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

ExportFile *export_file_open(const char *path, GError **error)
{
    g_autoptr(ExportFile) file = g_new(ExportFile, 1);
    *file = (ExportFile){.path = path, .sink = {g_string_new(NULL), take_piece, file}};
    int descriptor = draft_open(&file->draft, path);
    if (descriptor >= 0)
        file->stream =
            gzdopen(descriptor, path && g_str_has_suffix(path, ".gz") ? MODE_GZIP : MODE_PLAIN);
    if (file->stream)
        return g_steal_pointer(&file);
    draft_fail(path, "export", errno, error);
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
    if (file->failure == 0 && !draft_finish(&file->draft))
        file->failure = errno;
    return file->failure == 0 || draft_fail(file->path, "export", file->failure, error);
}

void export_file_free(ExportFile *file)
{
    if (!file)
        return;
    g_clear_pointer(&file->stream, gzclose);
    draft_clear(&file->draft);
    g_string_free(file->sink.text, TRUE);
    g_free(file);
}
