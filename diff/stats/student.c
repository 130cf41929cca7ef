#include "diff/stats/student.h"

#include <glib.h>
#include <math.h>

/* Past this, t is within 1e-5 of the normal quantile. */
#define MAX_DF 1e6

#define SIMPSON_PANELS 512
#define MAX_ITERATIONS 50
#define TOLERANCE 1e-13

/*
 * Putting t = sqrt(df) * tan(angle) turns the density into a constant times cos(angle)^(df - 1):
 * smooth and on a finite range, so Simpson's rule gives the area between 0 and t.
 */
static double area_up_to(double angle, double df)
{
    double width = angle / SIMPSON_PANELS;
    double sum = 1 + pow(cos(angle), df - 1);
    for (int i = 1; i < SIMPSON_PANELS; i++)
        sum += (i % 2 ? 4 : 2) * pow(cos(i * width), df - 1);
    return sum * width / 3;
}

/* The area is concave in the angle, so Newton's method from 0 climbs to it and never overshoots. */
double student_quantile(double probability, double df)
{
    df = CLAMP(df, 1, MAX_DF);
    int sign = 0;
    double whole = sqrt(G_PI) * exp(lgamma_r(df / 2, &sign) - lgamma_r((df + 1) / 2, &sign));
    double angle = 0;
    double step = 1;
    for (int i = 0; i < MAX_ITERATIONS && step > TOLERANCE; i++) {
        step = ((probability - 0.5) * whole - area_up_to(angle, df)) / pow(cos(angle), df - 1);
        angle += step;
    }
    return sqrt(df) * tan(angle);
}
