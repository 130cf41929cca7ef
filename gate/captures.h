/* The captures that a command was given, and the options that say how to read and cut them. */
#ifndef GATE_CAPTURES_H
#define GATE_CAPTURES_H

#include "diff/read/capture.h"
#include "diff/steps/unit.h"

typedef struct {
    /* As typed. */
    char *gpu;
    char *trim;
    char *iteration;
    char *marker;
    char *baseline_marker; /* only commands that compare offer it */
    char *measure;
    char *region;
    char *nsys;

    /* Once resolved. */
    int64_t gpu_ordinal; /* negative: all */
    double trim_s[2];
    StepOptions steps;

    /* Once loaded. */
    GPtrArray *profiles;
    Subject *subjects; /* one for each profile */
} Captures;

void captures_add_options(Captures *captures, GOptionContext *context);
bool captures_resolve(Captures *captures, GError **error);

/* Reads `paths`, which it borrows, side by side. The first `baselines` of them are baselines. */
bool captures_load(Captures *captures, char *const *paths, size_t baselines, GError **error);

void captures_clear(Captures *captures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Captures, captures_clear)

#endif
