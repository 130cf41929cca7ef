/* Why a row's time changed: the metrics that moved, what bounds it, and the advice that is new. */
#ifndef DIFF_MEASURED_MOVES_H
#define DIFF_MEASURED_MOVES_H

#include "diff/measured/joint.h"

/* `changes` has a RowChange for each of the joint's rows, in their order, with its status. */
void moves_fill(const Joint *joint, GArray *changes);

#endif
