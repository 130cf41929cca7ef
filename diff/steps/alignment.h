/* Lines up the steps of ranks whose captures began at different moments. */
#ifndef DIFF_STEPS_ALIGNMENT_H
#define DIFF_STEPS_ALIGNMENT_H

#include "diff/steps/rank_steps.h"

/* Drops the leading steps that some ranks have and others lack. `ranks` holds RankSteps. */
void alignment_apply(const GPtrArray *ranks);

#endif
