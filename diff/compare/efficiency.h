/* How much of the hardware a job uses: FLOP rates, and what its collectives achieve. */
#ifndef DIFF_COMPARE_EFFICIENCY_H
#define DIFF_COMPARE_EFFICIENCY_H

#include "diff/steps/digest.h"

typedef struct {
    char *label;
} Efficiency;

extern const Layout efficiency_layout;

#endif
