/* Wording that the reports of a comparison and of an inspection share. */
#ifndef CI_RENDER_PHRASES_H
#define CI_RENDER_PHRASES_H

#include "diff/compare/comparison.h"

/* "marked by train_step *", "inferred from ...", with --measure and --region. */
char *phrase_step_definition(const StepDefinition *definition);

/* "38 of 40 steps; start-up 50.0 ms, warm-up 2 steps in 153 ms" */
char *phrase_step_counts(const StepCounts *counts);

/* "2 ranks on NVIDIA H100" */
char *phrase_hardware(const CaptureFacts *capture);

const char *phrase_category(const char *category_name);

#endif
