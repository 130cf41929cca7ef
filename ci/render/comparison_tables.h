/* The tables of a comparison. They leave out rows too small to matter, which JSON keeps. */
#ifndef CI_RENDER_COMPARISON_TABLES_H
#define CI_RENDER_COMPARISON_TABLES_H

#include "ci/render/document.h"
#include "diff/compare/comparison.h"

void comparison_tables_add(Document *document, const Comparison *comparison);

#endif
