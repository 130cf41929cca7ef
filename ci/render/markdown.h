/* A Document as GitHub-flavoured markdown, in which users' text can mention or run nothing. */
#ifndef CI_RENDER_MARKDOWN_H
#define CI_RENDER_MARKDOWN_H

#include "ci/render/document.h"

/* Room for a report with no rows left. */
#define MARKDOWN_MIN_BYTES 8192

char *markdown_render(const Document *document);

/* Drops whole rows, from the end of the longest tables, and says so. */
char *markdown_render_within(const Document *document, size_t max_bytes);

#endif
