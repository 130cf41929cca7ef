#include "gate/options.h"

#include <inttypes.h>
#include <string.h>

#include "baseline/history.h"

/* No option has a use for more, and it keeps every product of one within range. */
#define MAX_OPTION_VALUE 1000000

GOptionContext *options_new(const char *command, const char *operands, const char *summary)
{
    g_autofree char *program = g_strconcat("stepgate ", command, NULL);
    g_set_prgname(program);
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    return context;
}

/* GLib's options take one value, so `--trim 1 2` becomes `--trim "1 2"`. */
static GStrv join_trim_values(char **arguments)
{
    g_autoptr(GStrvBuilder) joined = g_strv_builder_new();
    for (size_t i = 0; arguments[i]; i++) {
        g_strv_builder_add(joined, arguments[i]);
        if (g_str_equal(arguments[i], "--trim") && arguments[i + 1] && arguments[i + 2]) {
            g_autofree char *both = g_strjoin(" ", arguments[i + 1], arguments[i + 2], NULL);
            g_strv_builder_add(joined, both);
            i += 2;
        }
    }
    return g_strv_builder_end(joined);
}

GStrv options_parse(GOptionContext *context, char **arguments, GError **error)
{
    g_auto(GStrv) operands = NULL;
    const GOptionEntry remaining[] = {OPTION_REPEATABLE(G_OPTION_REMAINING, &operands, NULL, NULL),
                                      {0}};
    g_option_context_add_main_entries(context, remaining, NULL);
    g_auto(GStrv) words = join_trim_values(arguments);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        fail(error, "%s. `%s --help` lists the options", cause->message, g_get_prgname());
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

GStrv operands_join(char *const *first, char *const *second)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (; first && *first; first++)
        g_strv_builder_add(all, *first);
    for (; *second; second++)
        g_strv_builder_add(all, *second);
    return g_strv_builder_end(all);
}

bool option_integer(const char *option, const char *text, int64_t least, int64_t *result,
                    GError **error)
{
    gint64 value = 0;
    if (!text)
        return true;
    if (!g_ascii_string_to_signed(text, 10, least, MAX_OPTION_VALUE, &value, NULL))
        return fail(error, "%s takes a whole number from %" PRId64 " to %d, not '%s'", option,
                    least, MAX_OPTION_VALUE, text);
    *result = value;
    return true;
}

bool option_number(const char *option, const char *text, const char *unit, double *result,
                   GError **error)
{
    if (!text)
        return true;
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    if (end == text || (*rest && !g_str_equal(rest, unit)) ||
        !(value >= 0 && value <= MAX_OPTION_VALUE))
        return fail(error, "%s takes a number from 0 to %d, such as 2.5 or 2.5%s, not '%s'", option,
                    MAX_OPTION_VALUE, unit, text);
    *result = value;
    return true;
}

bool option_repeats(const char *option, const char *text, int64_t *repeats, GError **error)
{
    return (option_integer(option, text, 1, repeats, NULL) && *repeats <= RECORD_MAX_SNAPSHOTS) ||
           fail(error, "%s takes a whole number from 1 to %d, not '%s'", option,
                RECORD_MAX_SNAPSHOTS, text);
}

bool option_history(const char *option, const char *text, size_t *runs, GError **error)
{
    int64_t value = HISTORY_DEFAULT_RUNS;
    if (!option_integer(option, text, 0, &value, NULL) || value > HISTORY_MAX_RUNS ||
        (value > 0 && value < LEVELS_MIN_RUNS))
        return fail(error, "%s takes 0, or a number of records from %d to %d, not '%s'", option,
                    LEVELS_MIN_RUNS, HISTORY_MAX_RUNS, text);
    *runs = (size_t)value;
    return true;
}

bool option_choice(const char *option, const char *text, const char *const *choices, int *result,
                   GError **error)
{
    if (!text)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; choices[i]; i++) {
        if (*choices[i] && g_ascii_strcasecmp(choices[i], text) == 0) {
            *result = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", choices[i]);
    }
    return fail(error, "%s takes one of %s, not '%s'", option, list->str, text);
}
