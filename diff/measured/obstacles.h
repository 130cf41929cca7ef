/* Why captures with measurements cannot be compared. */
#ifndef DIFF_MEASURED_OBSTACLES_H
#define DIFF_MEASURED_OBSTACLES_H

#include "diff/compare/compare.h"

/* With the fix; NULL if they can be, or if all have timelines. No digest has a defect. */
char *measured_obstacle(Sides sides, double threshold_pct);

#endif
