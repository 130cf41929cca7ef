/* What a person reads of a Comparison: the verdict and its cause first, then the evidence. */
#ifndef CI_RENDER_COMPARISON_DOCUMENT_H
#define CI_RENDER_COMPARISON_DOCUMENT_H

#include "ci/render/document.h"
#include "diff/compare/comparison.h"

Document *comparison_document(const Comparison *comparison);

#endif
