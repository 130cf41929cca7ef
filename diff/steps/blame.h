/* Draws up the Ledger of some of a capture's steps. */
#ifndef DIFF_STEPS_BLAME_H
#define DIFF_STEPS_BLAME_H

#include "diff/steps/ledger.h"
#include "diff/steps/regions.h"

/* `steps` holds at least one uint32_t index into the table. The ledger starts empty. */
void blame_steps(const StepTable *table, Regions *regions, const GArray *steps, GArray *ledger);

#endif
