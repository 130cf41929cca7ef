#include "tests/support/field.h"

#include <glib.h>
#include <string.h>

static const cJSON *select_element(const cJSON *array, const char *selector)
{
    g_auto(GStrv) parts = g_strsplit(selector, "=", 2);
    if (!parts[1])
        return cJSON_GetArrayItem(array, (int)g_ascii_strtoll(selector, NULL, 10));
    for (const cJSON *element = array->child; element; element = element->next) {
        const cJSON *member = cJSON_GetObjectItemCaseSensitive(element, parts[0]);
        if (cJSON_IsString(member) && strcmp(member->valuestring, parts[1]) == 0)
            return element;
    }
    return NULL;
}

const cJSON *field_find(const cJSON *root, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    const cJSON *field = root;
    for (char **key = keys; *key && field; key++) {
        field = cJSON_IsArray(field) ? select_element(field, *key)
                                     : cJSON_GetObjectItemCaseSensitive(field, *key);
    }
    return field;
}

/* `types` is a mask of cJSON's type flags. */
static const cJSON *require(const cJSON *root, const char *path, int types, const char *expected)
{
    const cJSON *field = field_find(root, path);
    if (!field)
        g_error("no field %s in %s", path, cJSON_PrintUnformatted(root));
    if (!(field->type & types))
        g_error("field %s is %s, not %s", path, cJSON_PrintUnformatted(field), expected);
    return field;
}

const cJSON *field_array(const cJSON *root, const char *path)
{
    return require(root, path, cJSON_Array, "an array");
}

int field_length(const cJSON *root, const char *path)
{
    return cJSON_GetArraySize(field_array(root, path));
}

const char *field_text(const cJSON *root, const char *path)
{
    return require(root, path, cJSON_String, "a string")->valuestring;
}

double field_number(const cJSON *root, const char *path)
{
    return require(root, path, cJSON_Number, "a number")->valuedouble;
}

bool field_is_true(const cJSON *root, const char *path)
{
    return cJSON_IsTrue(require(root, path, cJSON_True | cJSON_False, "a boolean"));
}

bool field_is_null(const cJSON *root, const char *path)
{
    return cJSON_IsNull(require(root, path, ~0, "anything"));
}
