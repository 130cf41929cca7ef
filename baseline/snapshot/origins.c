#include "baseline/snapshot/origins.h"

/* The table is the format and never changes. */
G_STATIC_ASSERT(sizeof(Origin) == 24);

static const Table origin_table = {
    sizeof(Origin),
    (const Column[]){
        {.offset = offsetof(Origin, kernel), .width = sizeof(NameId)},
        {.offset = offsetof(Origin, file), .width = sizeof(NameId)},
        {.offset = offsetof(Origin, function), .width = sizeof(NameId)},
        {.offset = offsetof(Origin, line), .width = sizeof(uint32_t)},
        {.offset = offsetof(Origin, total_ns), .width = sizeof(int64_t)},
        {0},
    },
};

bool origins_section_write(GString *body, const Profile *profile)
{
    if (profile->origins->len > 0)
        table_write(body, &origin_table, profile->origins->data, profile->origins->len);
    return profile->origins->len > 0;
}

static bool is_sound(const Origin *origin, uint32_t names)
{
    return origin->kernel < names && origin->function < names && origin->file < names &&
           origin->file != NAME_NONE && origin->line > 0 && origin->total_ns >= 0 &&
           origin->total_ns <= PROFILE_MAX_TIME_NS;
}

bool origins_section_read(Cursor *body, Profile *profile)
{
    table_read(body, &origin_table, profile->origins);
    for (guint i = 0; i < profile->origins->len; i++)
        if (!is_sound(&g_array_index(profile->origins, Origin, i), names_count(profile->names)))
            return false;
    return !body->is_broken && body->left == 0;
}
