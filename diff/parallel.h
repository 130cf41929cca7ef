/* Runs independent tasks on a few threads. */
#ifndef DIFF_PARALLEL_H
#define DIFF_PARALLEL_H

#include "diff/error.h"

typedef bool (*ParallelTask)(void *context, size_t index, GError **error);

/*
 * Runs the task for every index below `count`, and waits for them all. If several fail, the error
 * is that of the lowest index, whichever failed first.
 */
bool parallel_for(size_t count, ParallelTask task, void *context, GError **error);

#endif
