#include "ci/render/text.h"

#include <glib.h>
#include <string.h>

#define MAX_URL_BYTES 1000

/* XML has no way to write U+FFFE or U+FFFF. */
static bool is_unprintable(gunichar c)
{
    return g_unichar_iscntrl(c) || g_unichar_type(c) == G_UNICODE_FORMAT || c == 0xFFFE ||
           c == 0xFFFF;
}

char *text_safe(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isspace(c))
            c = ' ';
        else if (is_unprintable(c))
            c = '?';
        if (at - valid >= 2 && at[-1] == '#' && at[-2] == '#' &&
            (c == '[' || strncmp(at, "vso[", strlen("vso[")) == 0))
            g_string_append_c(safe, ' ');
        g_string_append_unichar(safe, c);
    }
    return g_string_free(safe, FALSE);
}

char *text_markup(const char *text)
{
    g_autofree char *safe = text_safe(text);
    return g_markup_escape_text(safe, -1);
}

char *text_clip(const char *text, size_t max_bytes)
{
    if (strlen(text) <= max_bytes)
        return g_strdup(text);
    size_t length = max_bytes - strlen("...");
    while (length > 0 && ((guchar)text[length] & 0xC0) == 0x80)
        length--;
    return g_strdup_printf("%.*s...", (int)length, text);
}

bool text_is_web_url(const char *text)
{
    return text && strlen(text) <= MAX_URL_BYTES &&
           g_regex_match_simple("\\Ahttps?://[A-Za-z0-9][-A-Za-z0-9._~:/?&=%+]*\\z", text,
                                G_REGEX_RAW, 0);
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
