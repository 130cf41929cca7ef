#include "baseline/store/address.h"

#include <string.h>

static bool refuse(GError **error)
{
    return fail(error, "the store's URL is malformed. Write it as https://HOST/OWNER/REPO.git or "
                       "git@HOST:OWNER/REPO.git, and give a token in STEPGATE_TOKEN");
}

static bool is_loopback(const char *host)
{
    return g_regex_match_simple("^(localhost|127(\\.\\d+){3}|::1)$", host, 0, 0);
}

/* Forges take a token as the password, and GitHub also as the user's name with no password. */
static bool take_http(GUri *uri, Address *address, GError **error)
{
    bool is_secure = g_str_equal(g_uri_get_scheme(uri), "https");
    int usual_port = is_secure ? 443 : 80;
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    address->origin =
        g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, host,
                   g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : usual_port, "", NULL, NULL);
    address->is_exposed = !is_secure && !is_loopback(host);
    address->location = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    if (!g_uri_get_user(uri))
        return true;
    const char *password = g_uri_get_password(uri);
    address->user = g_uri_unescape_string(g_uri_get_user(uri), NULL);
    address->password = password ? g_uri_unescape_string(password, NULL) : NULL;
    return (address->user && (address->password || !password)) || refuse(error);
}

static bool parse_url(const char *text, Address *address, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL);
    /* A secret with a / ? or # in it would end up in the path, the query or the fragment. */
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_query(uri) ||
        g_uri_get_fragment(uri) || strchr(g_uri_get_path(uri), '@'))
        return refuse(error);
    const char *scheme = g_uri_get_scheme(uri);
    address->is_url = true;
    if (g_str_equal(scheme, "https") || g_str_equal(scheme, "http"))
        return take_http(uri, address, error);
    address->location = g_uri_to_string_partial(uri, G_URI_HIDE_PASSWORD);
    return g_str_equal(scheme, "ssh") || g_str_equal(scheme, "git") || refuse(error);
}

bool address_parse(const char *text, Address *address, GError **error)
{
    if (!*text)
        return fail(error, "the store's name is empty. Give a path or a git URL");
    /* libgit2 pushes to a path with no lock, so such a store is opened directly. */
    if (g_str_has_prefix(text, "file://")) {
        address->location = g_filename_from_uri(text, NULL, NULL);
        return address->location || refuse(error);
    }
    if (strstr(text, "://"))
        return parse_url(text, address, error);
    /* As in git, a colon before any slash makes it [USER@]HOST:PATH. */
    address->is_url = text[strcspn(text, ":/")] == ':';
    if (address->is_url && !g_regex_match_simple("^([\\w.-]+@)?[\\w.-]+:[^@]+$", text, 0, 0))
        return refuse(error);
    address->location = g_strdup(text);
    return true;
}

void address_clear(Address *address)
{
    g_free(address->location);
    g_free(address->origin);
    g_free(address->user);
    g_free(address->password);
}
