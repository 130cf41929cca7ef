/* The lines of the job's source that launch each kernel, and the one that a slowdown comes from. */
#ifndef DIFF_COMPARE_ORIGINS_H
#define DIFF_COMPARE_ORIGINS_H

#include "diff/fields.h"
#include "diff/profile.h"

typedef struct {
    char *file; /* as the capture gives it; NULL when there is no line */
    int64_t line;
    char *function;
} SourceLine;

typedef struct {
    int64_t kernel; /* a hash of its full name, which can be 10 kB long */
    SourceLine source;
    double step_ns; /* of GPU time launched from there, in an average rank */
} KernelOrigin;

extern const Layout source_line_layout;
extern const Layout kernel_origin_layout;

/* Fills a list of KernelOrigin with the costliest ones. */
void origins_fill(const Profile *profile, int64_t steps, GArray *origins);

/*
 * Sets `source` to the line of `after` from which the kernel's time grew most, if it has a line.
 * `old_kernel` is the kernel's full name in `before`.
 */
void origins_choose(const GArray *before, const char *old_kernel, const GArray *after,
                    const char *kernel, SourceLine *source);

#endif
