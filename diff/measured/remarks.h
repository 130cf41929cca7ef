/* The sentences of a comparison of measurements, whose rows are filled in and sorted. */
#ifndef DIFF_MEASURED_REMARKS_H
#define DIFF_MEASURED_REMARKS_H

#include "diff/measured/joint.h"

/* NULL when nothing moved. */
char *remarks_cause(const Comparison *comparison);

/* Of launches, clocks, renamed kernels, and rows that are unstable or on one side only. */
void remarks_warn(Comparison *comparison, const Joint *joint);

#endif
