#include "gate/output.h"

#include <errno.h>
#include <stdio.h>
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

static bool write_stream(FILE *stream, const char *name, const char *report, GError **error)
{
    if (!stream || fputs(report, stream) == EOF || fflush(stream) != 0)
        return fail(error, "%s: cannot write the report (%s)", name, g_strerror(errno));
    return true;
}

bool output_write(const Output *output, const char *report, GError **error)
{
    if (!output->path)
        return write_stream(stdout, "standard output", report, error);

    /* Renaming a new file into place would replace /dev/stdout, a pipe or a link with it. */
    struct stat status;
    if (lstat(output->path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *stream = fopen(output->path, "w");
        bool written = write_stream(stream, output->path, report, error);
        if (stream)
            fclose(stream);
        return written;
    }
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(output->path, report, -1, &cause) ||
           fail(error, "%s: cannot write the report (%s). Check its folder, or name another file",
                output->path, cause->message);
}

void output_clear(Output *output)
{
    g_free(output->format);
    g_free(output->path);
}
