/* A text plot of a trend's runs, its level and its change points. */
#ifndef CI_RENDER_TREND_PLOT_H
#define CI_RENDER_TREND_PLOT_H

#include "ci/render/document.h"
#include "diff/trend/trend.h"

typedef struct {
    double low;
    double high;
} ValueRange;

/* For a chart's axis: the window's runs but for far outliers, and never so narrow as to alarm. */
ValueRange trend_plot_range(const Trend *trend);

void trend_plot_add(Document *document, const Trend *trend);

#endif
