#include "diff/stats/student.h"

#include <glib.h>
#include <math.h>

/* Past this, t is within 1e-5 of the normal quantile, and the integrand is too narrow to gain. */
#define MAX_DF 1e6

#define SIMPSON_PANELS 512
#define BISECTIONS 48

/*
 * Putting t = sqrt(df) * tan(angle) turns the density into a constant times cos(angle)^(df - 1):
 * smooth and on a finite range, so Simpson's rule gives the probability between 0 and t.
 */
static double probability_up_to(double angle, double df)
{
    double width = angle / SIMPSON_PANELS;
    double sum = 1 + pow(cos(angle), df - 1);
    for (int i = 1; i < SIMPSON_PANELS; i++)
        sum += (i % 2 ? 4 : 2) * pow(cos(i * width), df - 1);
    int sign = 0;
    double scale = exp(lgamma_r((df + 1) / 2, &sign) - lgamma_r(df / 2, &sign)) / sqrt(G_PI);
    return scale * sum * width / 3;
}

double student_quantile(double probability, double df)
{
    df = CLAMP(df, 1, MAX_DF);
    double low = 0;
    /* No distribution here has a heavier tail than that of one degree of freedom. */
    double high = atan(tan(G_PI * (probability - 0.5)) / sqrt(df));
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (probability_up_to(middle, df) < probability - 0.5)
            low = middle;
        else
            high = middle;
    }
    return sqrt(df) * tan((low + high) / 2);
}
