#include "gate/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gate/options.h"

void output_add_options(Output *output, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        OPTION("format", 0, &output->format, "FORMAT", "terminal (the default), markdown or json"),
        OPTION("output", 'o', &output->path, "FILE", "Write the report to FILE"),
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool output_resolve(Output *output, char *const *inputs, GError **error)
{
    static const char *const formats[] = {"terminal", "markdown", "json", NULL};
    int format = FORMAT_TERMINAL;
    if (!option_choice("--format", output->format, formats, &format, error))
        return false;
    if (g_strcmp0(output->path, "-") == 0)
        g_clear_pointer(&output->path, g_free);
    for (; output->path && *inputs; inputs++)
        if (is_same_file(output->path, *inputs))
            return fail(error, "%s: -o would overwrite this input. Name another file",
                        output->path);

    const char *no_colour = g_getenv("NO_COLOR");
    output->style.format = (Format)format;
    output->style.colour = !output->path && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return true;
}

static bool write_stream(FILE *stream, const char *name, const char *what, GBytes *bytes,
                         GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!stream || fwrite(data, 1, size, stream) != size || fflush(stream) != 0)
        return fail(error, "%s: cannot write the %s (%s)", name, what, g_strerror(errno));
    return true;
}

bool output_write_bytes(const Output *output, const char *what, GBytes *bytes, GError **error)
{
    if (!output->path)
        return write_stream(stdout, "standard output", what, bytes, error);

    /* Renaming a new file into place would replace /dev/stdout, a pipe or a link with it. */
    struct stat status;
    if (lstat(output->path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *stream = fopen(output->path, "w");
        bool written = write_stream(stream, output->path, what, bytes, error);
        if (stream)
            fclose(stream);
        return written;
    }
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(output->path, g_bytes_get_data(bytes, NULL),
                               (gssize)g_bytes_get_size(bytes), &cause) ||
           fail(error, "%s: cannot write the %s (%s). Check its folder, or name another file",
                output->path, what, cause->message);
}

bool output_write(const Output *output, const char *report, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(report, strlen(report));
    return output_write_bytes(output, "report", bytes, error);
}

bool output_report(const Output *output, const cJSON *json, const Document *document,
                   GError **error)
{
    g_autofree char *report = output->style.format == FORMAT_JSON
                                  ? report_json(json)
                                  : report_document(document, output->style);
    return output_write(output, report, error);
}

void output_clear(Output *output)
{
    g_free(output->format);
    g_free(output->path);
}
