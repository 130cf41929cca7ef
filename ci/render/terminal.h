/* A Document as text of at most 100 columns. */
#ifndef CI_RENDER_TERMINAL_H
#define CI_RENDER_TERMINAL_H

#include "ci/render/document.h"

char *terminal_render(const Document *document, bool colour);

#endif
