/* A small text plot of how step times are spread. */
#ifndef CI_RENDER_PLOT_H
#define CI_RENDER_PLOT_H

#include "ci/render/document.h"

typedef struct {
    const char *name;
    const GArray *times_ms; /* double; at least one */
} PlotSeries;

/* A line for each series, on one axis. */
void plot_add(Document *document, const PlotSeries *series, size_t count);

#endif
