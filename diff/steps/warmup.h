/* Finds the steps at the start of a run that do not show its steady speed. */
#ifndef DIFF_STEPS_WARMUP_H
#define DIFF_STEPS_WARMUP_H

#include "diff/steps/step_table.h"

/* Turns leading STEP_USED steps into STEP_WARMUP: at most half of them, and never the last. */
void warmup_flag(StepTable *table);

#endif
