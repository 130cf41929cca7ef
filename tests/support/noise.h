/* Seeded noise for simulated runs. */
#ifndef TESTS_SUPPORT_NOISE_H
#define TESTS_SUPPORT_NOISE_H

#include <glib.h>
#include <math.h>

/* With mean 0 and deviation 1, by Box and Muller's transform. */
static inline double noise_normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

#endif
