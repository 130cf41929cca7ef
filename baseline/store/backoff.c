#include "baseline/store/backoff.h"

#include <glib.h>

#define MAX_GROWTH 16

Backoff backoff_start(int64_t first_ms, int64_t limit_s)
{
    return (Backoff){g_get_monotonic_time() + limit_s * G_TIME_SPAN_SECOND,
                     first_ms * G_TIME_SPAN_MILLISECOND,
                     first_ms * G_TIME_SPAN_MILLISECOND * MAX_GROWTH};
}

bool backoff_pause(Backoff *backoff)
{
    if (g_get_monotonic_time() >= backoff->deadline_us)
        return false;
    g_usleep((gulong)(g_random_double_range(0.25, 1.75) * (double)backoff->pause_us));
    backoff->pause_us = MIN(2 * backoff->pause_us, backoff->longest_us);
    return true;
}
