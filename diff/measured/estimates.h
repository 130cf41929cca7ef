/* The gated figure of each capture, and the change in each row, with their uncertainty. */
#ifndef DIFF_MEASURED_ESTIMATES_H
#define DIFF_MEASURED_ESTIMATES_H

#include "diff/compare/series.h"
#include "diff/measured/joint.h"

/* As series_estimate(), for digests of measurements. */
Series *measured_series(Sides sides);

/* Whether every capture has a value for the row that a geometric mean can take. */
bool joint_is_shared(const Joint *joint, const JointRow *row);

/* A row's time in one capture, as measured_as_ns() gives it and for all its launches; or NAN. */
double joint_row_ns(const Joint *joint, const JointRow *row, size_t capture);

/* Sets `worse_pct` and `interval_pct` in a RowChange for each of the joint's rows. */
void estimates_fill_rows(const Joint *joint, GArray *changes);

#endif
