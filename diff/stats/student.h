/* Student's t distribution, computed. */
#ifndef DIFF_STATS_STUDENT_H
#define DIFF_STATS_STUDENT_H

/* The t with this much of the distribution below it. Needs 0.5 <= probability < 1 and df >= 1. */
double student_quantile(double probability, double df);

/* How much of the distribution lies above t, to within 1e-6. Needs t >= 0. */
double student_tail(double t, double df);

#endif
