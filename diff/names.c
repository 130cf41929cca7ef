#include "diff/names.h"

#include <string.h>

struct Names {
    GPtrArray *texts;
    GHashTable *ids; /* borrowed text -> NameId */
};

Names *names_new(void)
{
    Names *names = g_new(Names, 1);
    names->texts = g_ptr_array_new_with_free_func(g_free);
    names->ids = g_hash_table_new(g_str_hash, g_str_equal);
    names_intern(names, "");
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->ids);
    g_ptr_array_unref(names->texts);
    g_free(names);
}

NameId names_intern(Names *names, const char *text)
{
    gpointer id = NULL;
    if (g_hash_table_lookup_extended(names->ids, text, NULL, &id))
        return GPOINTER_TO_UINT(id);

    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, NAME_MAX_BYTES));
    if (g_hash_table_lookup_extended(names->ids, valid, NULL, &id))
        return GPOINTER_TO_UINT(id);

    g_hash_table_insert(names->ids, valid, GUINT_TO_POINTER(names->texts->len));
    g_ptr_array_add(names->texts, g_steal_pointer(&valid));
    return names->texts->len - 1;
}

const char *names_text(const Names *names, NameId id)
{
    return g_ptr_array_index(names->texts, id);
}

uint32_t names_count(const Names *names)
{
    return names->texts->len;
}
