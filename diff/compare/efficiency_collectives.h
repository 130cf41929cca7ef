/* Times each kind of collective across the ranks. */
#ifndef DIFF_COMPARE_EFFICIENCY_COLLECTIVES_H
#define DIFF_COMPARE_EFFICIENCY_COLLECTIVES_H

#include "diff/compare/efficiency.h"
#include "diff/steps/step_table.h"

/* The sums over one capture's used steps, for each kind of collective. It has at least one step. */
GArray *collective_sums_new(const StepTable *table);

/* Fills a list of CollectiveRow from each capture's sums. NULL stands for a capture without events.
 */
void collective_rows_fill(GArray *rows, GArray *const *sums, size_t baselines, size_t count);

#endif
