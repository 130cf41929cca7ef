/* Reads a Probe off each used step of a capture. */
#ifndef DIFF_STEPS_READINGS_H
#define DIFF_STEPS_READINGS_H

#include "diff/steps/probe.h"
#include "diff/steps/regions.h"

/*
 * An array of double, with times in milliseconds; all NAN if the capture cannot tell. Work and
 * calls are counted on the rank that has the most of them; other times are those of the rank that
 * set the pace.
 */
GArray *readings_take(const StepTable *table, Regions *regions, const Probe *probe);

#endif
