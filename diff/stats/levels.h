/* What the past runs of a job say of the next one: where it will land, and how far it may stray. */
#ifndef DIFF_STATS_LEVELS_H
#define DIFF_STATS_LEVELS_H

#include <stdbool.h>
#include <stddef.h>

/* Fewer runs cannot tell noise from change. */
#define LEVELS_MIN_RUNS 4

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
    double captures; /* in a usual run */
    double ordinary; /* how far above its level an unchanged run may well be */
    size_t outliers; /* lone runs that are at no level */
    bool last_is_outlier;
} Levels;

/* `runs` are oldest first. False when they say nothing of the noise. */
bool levels_find(const PastRun *runs, size_t count, Levels *levels);

#endif
