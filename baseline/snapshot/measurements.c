#include "baseline/snapshot/measurements.h"

bool measurements_section_write(GString *body, const Profile *profile)
{
    if (!profile_is_measured(profile))
        return false;
    g_autoptr(cJSON) json = fields_to_json(&measurements_layout, &profile->measurements);
    char *text = cJSON_PrintUnformatted(json);
    g_string_append(body, text);
    cJSON_free(text);
    return true;
}

bool measurements_section_read(const Cursor *body, Profile *profile)
{
    if (profile_is_measured(profile))
        return false;
    g_autoptr(cJSON) json = cJSON_ParseWithLength((const char *)body->at, body->left);
    return fields_from_json(&measurements_layout, json, &profile->measurements, NULL) &&
           profile_is_measured(profile);
}
