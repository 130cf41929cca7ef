#include "diff/stats/student.h"

#include <glib.h>
#include <math.h>

/* Past this, t is within 1e-5 of the normal quantile. */
#define MAX_DF 1e6

#define SIMPSON_PANELS 128
#define MAX_ITERATIONS 50
#define TOLERANCE 1e-9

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

static double whole_area(double df)
{
    int sign = 0;
    return sqrt(G_PI) * exp(lgamma_r(df / 2, &sign) - lgamma_r((df + 1) / 2, &sign));
}

/*
 * The area is concave in the angle, so Newton's method from below climbs to it and never
 * overshoots. It starts from Polya's lower bound on the normal quantile.
 */
double student_quantile(double probability, double df)
{
    df = CLAMP(df, 1, MAX_DF);
    double area = (probability - 0.5) * whole_area(df);
    double angle = atan(sqrt(-G_PI_2 * log(4 * probability * (1 - probability)) / df));
    double step = 1;
    for (int i = 0; i < MAX_ITERATIONS && step > TOLERANCE; i++) {
        step = (area - area_up_to(angle, df)) / pow(cos(angle), df - 1);
        angle += step;
    }
    return sqrt(df) * tan(angle);
}

double student_tail(double t, double df)
{
    df = CLAMP(df, 1, MAX_DF);
    return fmax(0.5 - area_up_to(atan(t / sqrt(df)), df) / whole_area(df), 0);
}
