/* Streams an output of any size to a file, which appears whole or not at all. */
#ifndef GATE_EXPORT_FILE_H
#define GATE_EXPORT_FILE_H

#include "ci/render/sink.h"
#include "diff/error.h"

typedef struct ExportFile ExportFile;

/* Standard output if `path` is NULL. It is compressed if the path ends in .gz. */
ExportFile *export_file_open(const char *path, GError **error);
Sink *export_file_sink(ExportFile *file);

/* Reports any write that failed. A file that is freed without this leaves its path as it was. */
bool export_file_finish(ExportFile *file, GError **error);

void export_file_free(ExportFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportFile, export_file_free)

#endif
