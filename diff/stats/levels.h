/* What the past runs of a job say of the next one: where it will land, and how far it may stray. */
#ifndef DIFF_STATS_LEVELS_H
#define DIFF_STATS_LEVELS_H

#include <stdbool.h>
#include <stddef.h>

/* Fewer runs cannot tell noise from change. */
#define LEVELS_MIN_RUNS 4

/* How far back a change that is too new or small to be a level is looked for. */
#define LEVELS_RECENT_RUNS 10

/* All figures are on the log scale. */
typedef struct {
    double value;      /* its typical step */
    size_t captures;   /* that it is the mean of */
    bool starts_level; /* a change is known to have come with it */
} PastRun;

typedef struct {
    double value;
    size_t runs; /* that it is the mean of; 0 for no level */
} Level;

typedef struct {
    Level present;   /* the faster one, where runs jump between two */
    Level slower;    /* the other of those two */
    double variance; /* of a run about its level */
    double df;
    double captures;    /* in a usual run */
    double band;        /* a run further than this from its level is not at it */
    double ordinary;    /* how far above its level an unchanged run may well be */
    bool is_drifting;   /* `present` is then where the drift has got to */
    size_t outliers;    /* lone runs that are at no level */
    size_t spikes;      /* those of them that are slow */
    double usual_spike; /* how far above the level those go, if they are usual; else 0 */
    bool last_is_outlier;
    double recent[LEVELS_RECENT_RUNS]; /* the runs at `present`, newest first, less any drift */
    size_t recent_count;
} Levels;

/* The variance of a level itself, as a share of a run's. */
double levels_unsureness(const Levels *levels, Level level);

/* `runs` are oldest first. False when they say nothing of the noise. */
bool levels_find(const PastRun *runs, size_t count, Levels *levels);

#endif
