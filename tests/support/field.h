/*
 * Reads JSON by dotted path, such as "top_regressions.0.name". In an array, `key=value` picks the
 * first object with that string member: "category_attribution.category=idle.delta_ms". A missing
 * field, or one of another type, fails the test. Results belong to `root`.
 */
#ifndef TESTS_SUPPORT_FIELD_H
#define TESTS_SUPPORT_FIELD_H

#include <cJSON.h>
#include <stdbool.h>

/* The one exception: NULL when there is no such field. */
const cJSON *field_find(const cJSON *root, const char *path);

const cJSON *field_array(const cJSON *root, const char *path);
int field_length(const cJSON *root, const char *path);
const char *field_text(const cJSON *root, const char *path);
double field_number(const cJSON *root, const char *path);
bool field_is_true(const cJSON *root, const char *path);
bool field_is_null(const cJSON *root, const char *path);

#endif
