/* A typical step of each side, event by event, for the outputs that draw it. */
#ifndef DIFF_COMPARE_TIMELINES_H
#define DIFF_COMPARE_TIMELINES_H

#include "diff/steps/digest.h"

typedef struct {
    char *label;
} Timelines;

extern const Layout timelines_layout;

#endif
