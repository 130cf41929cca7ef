/* A Document as GitHub-flavoured markdown, in which users' text can mention or run nothing. */
#ifndef CI_RENDER_MARKDOWN_H
#define CI_RENDER_MARKDOWN_H

#include "ci/render/document.h"

char *markdown_render(const Document *document);

#endif
