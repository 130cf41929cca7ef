#include "ci/render/trend/plot.h"

#include <math.h>
#include <string.h>

#include "ci/render/trend/phrases.h"

#define ROWS 11
#define COLUMNS 80
#define MAX_COLUMNS_A_RUN 4
#define LABEL_WIDTH 9
#define MIN_RANGE_SHARE 0.04

typedef struct {
    const Trend *trend;
    ValueRange range;
    int64_t runs;
    int64_t columns;
    char rows[ROWS][COLUMNS + 1];
    char axis[COLUMNS + 1];
} Canvas;

ValueRange trend_plot_range(const Trend *trend)
{
    ValueRange range = {INFINITY, 0};
    for (int64_t i = trend->window_start; i < trend->runs->len; i++) {
        const TrendRun *run = trend_run(trend, i);
        double value = run->kind == RUN_OUTLIER ? run->level : run->value;
        range = (ValueRange){MIN(range.low, MIN(value, run->level)),
                             MAX(range.high, MAX(value, run->level))};
    }
    double lacking = MAX(0, MIN_RANGE_SHARE * range.low - (range.high - range.low));
    return (ValueRange){range.low - lacking / 2, range.high + lacking / 2};
}

static int64_t column_of(const Canvas *canvas, int64_t index)
{
    return (index - canvas->trend->window_start) * canvas->columns / canvas->runs;
}

static char *cell_at(Canvas *canvas, int64_t column, double value)
{
    double height = (value - canvas->range.low) / (canvas->range.high - canvas->range.low);
    return &canvas->rows[lround((1 - fmin(fmax(height, 0), 1)) * (ROWS - 1))][column];
}

/* With more runs than columns they would hide the level, which is then drawn over them. */
static void paint(Canvas *canvas)
{
    const Trend *trend = canvas->trend;
    bool is_crowded = canvas->runs > canvas->columns;
    for (int64_t i = trend->window_start; i < trend->runs->len; i++) {
        const TrendRun *run = trend_run(trend, i);
        char mark = is_crowded ? '.' : '*';
        char *cell = cell_at(canvas, column_of(canvas, i), run->value);
        if (run->kind == RUN_OUTLIER)
            *cell = 'o';
        else if (*cell != 'o')
            *cell = mark;
    }
    for (int64_t column = 0; column < canvas->columns; column++) {
        int64_t index = ((column + 1) * canvas->runs - 1) / canvas->columns;
        char *cell = cell_at(canvas, column, trend_run(trend, trend->window_start + index)->level);
        if (*cell == ' ' || *cell == '.')
            *cell = '=';
    }
    for (guint i = 0; i < trend->change_points->len; i++)
        if (trend_change(trend, i)->index >= trend->window_start)
            canvas->axis[column_of(canvas, trend_change(trend, i)->index)] = '^';
}

void trend_plot_add(Document *document, const Trend *trend)
{
    Canvas canvas = {trend, trend_plot_range(trend),
                     .runs = trend->runs->len - trend->window_start};
    if (canvas.runs < MIN_FITTED_RUNS)
        return;
    canvas.columns = canvas.runs > COLUMNS
                         ? COLUMNS
                         : canvas.runs * MIN(COLUMNS / canvas.runs, MAX_COLUMNS_A_RUN);
    for (size_t row = 0; row < ROWS; row++)
        memset(canvas.rows[row], ' ', (size_t)canvas.columns);
    memset(canvas.axis, '-', (size_t)canvas.columns);
    paint(&canvas);

    Block *plot = document_plot(document);
    for (int row = 0; row < ROWS; row++) {
        double value =
            canvas.range.high - (canvas.range.high - canvas.range.low) * row / (ROWS - 1);
        block_printf(plot, "%*s |%s", LABEL_WIDTH,
                     row % (ROWS / 2) == 0 ? trend_phrase_value(trend, value).text : "",
                     canvas.rows[row]);
    }
    block_printf(plot, "%*s +%s", LABEL_WIDTH, "", canvas.axis);
    block_printf(plot, "%*s  runs %u to %u:  %c run  = level  o outlier  ^ change", LABEL_WIDTH, "",
                 (guint)trend->window_start, trend->runs->len - 1,
                 canvas.runs > canvas.columns ? '.' : '*');
}
