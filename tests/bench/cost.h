/* What a command costs, for the benchmarks. */
#ifndef TESTS_BENCH_COST_H
#define TESTS_BENCH_COST_H

#include <glib.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>

typedef struct {
    double cpu_s;
    double wall_s;
    double peak_mb;
} Cost;

#define COST_UNMEASURED ((Cost){INFINITY, INFINITY, INFINITY})

static inline Cost cost_of_child(pid_t child, gint64 began_us)
{
    int status = 0;
    struct rusage usage = {0};
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        g_error("a timed command failed");
    return (Cost){(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC,
                  (double)(g_get_monotonic_time() - began_us) / G_USEC_PER_SEC,
                  (double)usage.ru_maxrss * 1024 / 1e6};
}

/* The command must succeed. */
static inline Cost cost_of(char **argv)
{
    gint64 began_us = g_get_monotonic_time();
    GPid child = 0;
    if (!g_spawn_async(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, NULL))
        g_error("cannot run %s", argv[0]);
    return cost_of_child(child, began_us);
}

static inline Cost cost_least(Cost a, Cost b)
{
    return (Cost){MIN(a.cpu_s, b.cpu_s), MIN(a.wall_s, b.wall_s), MIN(a.peak_mb, b.peak_mb)};
}

#endif
