/* Users' text, made fit for a terminal or a CI log. */
#ifndef CI_RENDER_TEXT_H
#define CI_RENDER_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/*
 * One line of valid UTF-8 with no escape code, no change of writing direction, and nothing that a
 * CI runner obeys in mid-line. Runners also obey a line that begins with "::".
 */
char *text_safe(const char *text);

/* The same, for an element or a quoted attribute of HTML or XML. */
char *text_markup(const char *text);

/* A copy of at most `max_bytes`, which is at least 3, that ends in "..." where it was cut. */
char *text_clip(const char *text, size_t max_bytes);

/* An HTTP or HTTPS URL with nothing in it that could end a link. `text` may be NULL. */
bool text_is_web_url(const char *text);

/* In terminal columns. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of the text that fits. */
size_t text_fitting_bytes(const char *text, size_t width);

#endif
