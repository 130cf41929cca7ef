#include "ci/render/text.h"

#include <glib.h>

char *text_safe(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isspace(c))
            c = ' ';
        else if (g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT)
            c = '?';
        g_string_append_unichar(safe, c);
    }
    g_string_replace(safe, "##[", "## [", 0);
    g_string_replace(safe, "##vso[", "## vso[", 0);
    return g_string_free(safe, FALSE);
}

static size_t char_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += char_width(at);
    return width;
}

size_t text_fitting_bytes(const char *text, size_t width)
{
    const char *at = text;
    for (size_t used = 0; *at && used + char_width(at) <= width; at = g_utf8_next_char(at))
        used += char_width(at);
    return (size_t)(at - text);
}
