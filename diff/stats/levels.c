/*
 *     100 101  80 100  99 | 110 111 110 109 125
 *
 * A first measure of the noise, which neither outliers nor changes move, gives a band around the
 * level: here about 3. One run outside it (80) is an outlier, and counts for nothing. Two in a row
 * on one side (110, 111) start a new level, as does a run that is known to, or a smaller shift that
 * lasts long enough to prove itself. The noise is then the spread of all runs about their own
 * levels, so it outlives a change. With that better measure the runs are sorted once more.
 *
 *     100 112 112 100 100 112 100 112
 *
 * A series that goes to another level, comes back and goes there again has both: code does not
 * change back and forth, but a job lands on one host or another.
 */
#include "diff/stats/levels.h"

#include <glib.h>
#include <math.h>

#include "diff/stats/sample.h"
#include "diff/stats/student.h"

#define BAND_DEVIATIONS 3.5
#define MIN_BAND 0.01 /* no gate cares for less */
#define PASSES 3

/* The chance that noise alone passes for a lasting shift, at one place in the series. */
#define SHIFT_CHANCE 0.001
#define MIN_SHIFT_RUNS 3

/* Two levels are this many deviations apart, and the series has crossed over this often. */
#define APART_DEVIATIONS 5.0
#define MIN_CROSSINGS 3

#define ORDINARY_DEVIATIONS 2.0

/* For normal noise, the deviation is these multiples of two quantiles of the gaps between runs. */
#define PER_MEDIAN_GAP 1.048
#define PER_QUARTILE_GAP 2.219

#define NO_GROUP (-1)

typedef struct {
    const PastRun *runs;
    size_t count;
    int *group; /* by run: the index of its level's first run, or NO_GROUP for an outlier */
    double band;
} Sorting;

/* Changes of level spoil the gaps between all runs, and jumping those between neighbours. */
static double first_deviation(const PastRun *runs, size_t count)
{
    g_autofree double *neighbours = g_new(double, count);
    g_autofree double *all = g_new(double, count *count);
    size_t pairs = 0;
    for (size_t i = 1; i < count; i++) {
        neighbours[i - 1] = fabs(runs[i].value - runs[i - 1].value);
        for (size_t earlier = 0; earlier < i; earlier++)
            all[pairs++] = fabs(runs[i].value - runs[earlier].value);
    }
    return fmin(PER_MEDIAN_GAP * sample_median(neighbours, count - 1),
                PER_QUARTILE_GAP * sample_quantile(all, pairs, 0.25));
}

/* Of the group's runs in [from, to). */
static Level level_of(const Sorting *sorting, int group, size_t from, size_t to)
{
    Level level = {0};
    for (size_t i = from; i < to; i++)
        if (sorting->group[i] == group)
            level.value += (sorting->runs[i].value - level.value) / (double)++level.runs;
    return level;
}

static Level whole_level(const Sorting *sorting, int group)
{
    return level_of(sorting, group, 0, sorting->count);
}

/* 1 above the band, -1 below it, 0 within. A level of few runs is itself unsure. */
static int side_of(const Sorting *sorting, size_t run, Level level)
{
    double gap = sorting->runs[run].value - level.value;
    double band = sorting->band * sqrt(1 + 1 / (double)level.runs);
    return (gap > band) - (gap < -band);
}

static void sort_into_levels(Sorting *sorting)
{
    int group = sorting->group[0] = 0;
    for (size_t i = 1; i < sorting->count; i++) {
        Level level = level_of(sorting, group, 0, i);
        int side = side_of(sorting, i, level);
        bool is_followed = side != 0 && i + 1 < sorting->count &&
                           !sorting->runs[i + 1].starts_level &&
                           side_of(sorting, i + 1, level) == side;
        bool starts_level = is_followed || sorting->runs[i].starts_level;
        group = starts_level ? (int)i : group;
        sorting->group[i] = starts_level || side == 0 ? group : NO_GROUP;
    }
}

static int present_group(const Sorting *sorting)
{
    size_t last = sorting->count - 1;
    while (sorting->group[last] == NO_GROUP)
        last--;
    return sorting->group[last];
}

static void measure_noise(const Sorting *sorting, Levels *levels)
{
    double squares = 0;
    levels->df = 0;
    for (size_t i = 0; i < sorting->count; i++) {
        if (sorting->group[i] == NO_GROUP)
            continue;
        squares += pow(sorting->runs[i].value - whole_level(sorting, sorting->group[i]).value, 2);
        levels->df += level_of(sorting, sorting->group[i], 0, i).runs > 0;
    }
    levels->variance = levels->df > 0 ? squares / levels->df : 0;
}

/* Splits the present level where its two parts differ most, if that is beyond chance. */
static bool split_at_shift(Sorting *sorting, Levels *levels)
{
    int group = present_group(sorting);
    size_t best = 0;
    double best_squares = 0;
    for (size_t i = (size_t)group + 1; i < sorting->count; i++) {
        Level early = level_of(sorting, group, 0, i);
        Level late = level_of(sorting, group, i, sorting->count);
        double gap = late.value - early.value;
        double squares =
            gap * gap * (double)(early.runs * late.runs) / (double)(early.runs + late.runs);
        if (sorting->group[i] == group && late.runs >= MIN_SHIFT_RUNS && fabs(gap) > MIN_BAND &&
            squares > best_squares) {
            best = i;
            best_squares = squares;
        }
    }
    double df = levels->df - 1;
    double left = (levels->variance * levels->df - best_squares) / fmax(df, 1);
    if (best == 0 || best_squares <= left * pow(student_quantile(1 - SHIFT_CHANCE / 2, df), 2))
        return false;
    for (size_t i = best; i < sorting->count; i++)
        sorting->group[i] = sorting->group[i] == group ? (int)best : sorting->group[i];
    measure_noise(sorting, levels);
    return true;
}

/* Since the last known change, how often the series goes from near one value to near the other. */
static size_t crossings(const Sorting *sorting, size_t since, double one, double other)
{
    size_t count = 0;
    int last = 0;
    for (size_t i = since; i < sorting->count; i++) {
        double value = sorting->runs[i].value;
        int near = (fabs(value - one) <= sorting->band) - (fabs(value - other) <= sorting->band);
        count += near != 0 && near == -last;
        last = near != 0 ? near : last;
    }
    return count;
}

/* Returns the group of a second level that the series keeps returning to, or NO_GROUP. */
static int gather_second_level(Sorting *sorting, int group, double deviation)
{
    size_t since = sorting->count - 1;
    while (since > 0 && !sorting->runs[since].starts_level)
        since--;
    double present = whole_level(sorting, group).value;
    double apart = fmax(APART_DEVIATIONS * deviation, sorting->band);
    for (size_t visit = sorting->count; visit-- > since;) {
        double other = sorting->runs[visit].value;
        if (fabs(other - present) <= apart ||
            crossings(sorting, since, present, other) < MIN_CROSSINGS)
            continue;
        int second = (int)sorting->count;
        for (size_t i = since; i < sorting->count; i++) {
            double value = sorting->runs[i].value;
            if (fmin(fabs(value - present), fabs(value - other)) <= sorting->band)
                sorting->group[i] = fabs(value - present) < fabs(value - other) ? group : second;
        }
        return second;
    }
    return NO_GROUP;
}

/* One slow outlier may be a fault that was undone. Two show what the machine does. */
static void measure_ordinary(const Sorting *sorting, Levels *levels)
{
    double slowest_outlier = 0;
    Level level = {0};
    levels->ordinary = ORDINARY_DEVIATIONS * sqrt(levels->variance);
    for (size_t i = 0; i < sorting->count; i++) {
        bool is_outlier = sorting->group[i] == NO_GROUP;
        level = is_outlier ? level : whole_level(sorting, sorting->group[i]);
        double excess = sorting->runs[i].value - level.value;
        levels->outliers += is_outlier;
        if (is_outlier && levels->slower.runs > 0)
            continue;
        levels->ordinary =
            fmax(levels->ordinary, is_outlier ? fmin(excess, slowest_outlier) : excess);
        slowest_outlier = is_outlier ? fmax(slowest_outlier, excess) : slowest_outlier;
    }
}

static double usual_captures(const PastRun *runs, size_t count)
{
    g_autofree double *captures = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        captures[i] = (double)runs[i].captures;
    return sample_median(captures, count);
}

static void name_levels(Sorting *sorting, Levels *levels)
{
    int group = present_group(sorting);
    int second = gather_second_level(sorting, group, sqrt(levels->variance));
    while (second == NO_GROUP && split_at_shift(sorting, levels))
        group = present_group(sorting);
    levels->present = whole_level(sorting, group);
    if (second == NO_GROUP)
        return;
    Level other = whole_level(sorting, second);
    levels->slower = other.value > levels->present.value ? other : levels->present;
    levels->present = other.value > levels->present.value ? levels->present : other;
    measure_noise(sorting, levels);
}

bool levels_find(const PastRun *runs, size_t count, Levels *levels)
{
    if (count < LEVELS_MIN_RUNS)
        return false;
    g_autofree int *groups = g_new0(int, count);
    Sorting sorting = {runs, count, groups, 0};
    *levels = (Levels){.variance = pow(first_deviation(runs, count), 2),
                       .captures = usual_captures(runs, count)};
    for (int pass = 0; pass < PASSES; pass++) {
        sorting.band = fmax(BAND_DEVIATIONS * sqrt(levels->variance), MIN_BAND);
        sort_into_levels(&sorting);
        measure_noise(&sorting, levels);
    }
    name_levels(&sorting, levels);
    measure_ordinary(&sorting, levels);
    levels->last_is_outlier = groups[count - 1] == NO_GROUP;
    return levels->df >= 2;
}
