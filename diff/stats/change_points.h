/* Where a series of runs changes its level. All is on the log scale: 0.05 is about 5%. */
#ifndef DIFF_STATS_CHANGE_POINTS_H
#define DIFF_STATS_CHANGE_POINTS_H

#include <glib.h>
#include <stdbool.h>

/* Fewer runs in a row are outliers, and no level. */
#define MIN_LEVEL_RUNS 3

/* Fewer runs cannot tell noise from change. Each is then its own level, with an infinite error. */
#define MIN_FITTED_RUNS 5

typedef enum {
    RUN_ORDINARY,
    RUN_OUTLIER,
    RUN_OTHER_LEVEL, /* at the less usual of two levels that the series jumps between */
} RunKind;

typedef struct {
    double level;
    double error; /* the standard error of that */
    RunKind kind;
    size_t stretch; /* how many runs share its level, or its slope */
} FittedRun;

typedef struct {
    size_t index;    /* of the first run at the new level */
    size_t earliest; /* it is one from here to `latest`, with 95% confidence */
    size_t latest;
    double before;
    double after;
} Shift;

typedef struct {
    FittedRun *runs;
    GArray *shifts; /* Shift, in order */
    double noise;   /* the standard deviation of a run; NAN with too few */
    double gap;     /* from the usual level to the other; 0 if there is one level */
} LevelFit;

/* Needs at least one run. A shift below `least_shift` moves the level, but is not listed. */
LevelFit *change_points_find(const double *logs, size_t count, double least_shift);
void level_fit_free(LevelFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LevelFit, level_fit_free)

#endif
