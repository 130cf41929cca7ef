/* A comparison as one web page. */
#ifndef CI_RENDER_HTML_COMPARISON_H
#define CI_RENDER_HTML_COMPARISON_H

#include "diff/compare/comparison.h"

char *html_comparison(const Comparison *comparison);

#endif
