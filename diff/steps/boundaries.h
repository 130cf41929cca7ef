/* Where each step of a rank begins on the host, and so which work it owns. */
#ifndef DIFF_STEPS_BOUNDARIES_H
#define DIFF_STEPS_BOUNDARIES_H

#include "diff/steps/rank_steps.h"

/* Appends the rank's steps, with their marker and all of their period but its GPU times. */
void boundaries_find(const Cutter *cutter, RankSteps *rank);

#endif
