#include "diff/measured/findings.h"

#include "diff/measured/units.h"

static const char *const row_status_names[] = {"same", "slower",  "faster", "unclear",
                                               "new",  "removed", "failed", NULL};

/* clang-format off */
static const Layout metric_move_layout = LAYOUT(MetricMove,
    FIELD(MetricMove, name, TEXT),
    FIELD(MetricMove, label, TEXT),
    FIELD(MetricMove, unit, TEXT),
    FIELD_AMONG(MetricMove, topic, topic_names),
    FIELD(MetricMove, before, NUMBER),
    FIELD(MetricMove, after, NUMBER),
    FIELD(MetricMove, strength, NUMBER));

static const Layout row_side_layout = LAYOUT(RowSide,
    FIELD(RowSide, value, NUMBER),
    FIELD(RowSide, launches, NUMBER),
    FIELD(RowSide, spread_pct, NUMBER),
    FIELD_AMONG(RowSide, bound, bound_names));

const Layout row_change_layout = LAYOUT(RowChange,
    FIELD(RowChange, name, TEXT),
    FIELD(RowChange, label, TEXT),
    FIELD(RowChange, replaces, TEXT),
    FIELD_AMONG(RowChange, status, row_status_names),
    FIELD(RowChange, unstable, FLAG),
    FIELD(RowChange, delta_ms, NUMBER),
    FIELD(RowChange, worse_pct, NUMBER),
    FIELD(RowChange, interval_pct, INTERVAL),
    FIELD_OF(RowChange, before, OBJECT, row_side_layout),
    FIELD_OF(RowChange, after, OBJECT, row_side_layout),
    FIELD_OF(RowChange, metrics, LIST, metric_move_layout),
    FIELD_OF(RowChange, new_advice, LIST, advice_layout),
    FIELD_OF(RowChange, gone_advice, LIST, advice_layout));

const Layout findings_layout = LAYOUT(Findings,
    FIELD_AMONG(Findings, tool, tool_names),
    FIELD(Findings, metric, TEXT),
    FIELD(Findings, unit, TEXT),
    FIELD(Findings, more_is_better, FLAG),
    FIELD(Findings, before, NUMBER),
    FIELD(Findings, after, NUMBER),
    FIELD(Findings, at_equal_launches, FLAG),
    FIELD(Findings, limit, INTEGER),
    FIELD_OF(Findings, rows, LIST, row_change_layout));
/* clang-format on */

const char *gated_figure_name(Tool tool)
{
    static const char *const names[] = {[TOOL_NONE] = "step time",
                                        [TOOL_NSIGHT_COMPUTE] = "kernel time",
                                        [TOOL_NSIGHT_PYTHON] = "geometric mean"};
    return names[tool];
}

bool row_change_is_notable(const RowChange *row)
{
    return row->metrics->len > 0 &&
           g_array_index(row->metrics, MetricMove, 0).strength >= NOTABLE_STRENGTH;
}

const char *metric_move_unit(const MetricMove *move)
{
    bool is_scaled =
        move->unit && (g_str_has_prefix(move->unit, "byte") || unit_is(move->unit, UNIT_PERCENT));
    return is_scaled || move->topic == TOPIC_OTHER ? move->unit : NULL;
}

char *row_change_moves(const RowChange *row, size_t count)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(row->metrics->len, count); i++) {
        const MetricMove *move = &g_array_index(row->metrics, MetricMove, i);
        g_string_append_printf(
            text, "%s`%s` %s", i > 0 ? ", " : "", move->label ? move->label : "",
            quantity_measured_pair(move->before, move->after, metric_move_unit(move)).text);
    }
    return g_string_free(text, FALSE);
}

char *row_change_bound(const RowChange *row)
{
    Bound before = row->before.bound;
    Bound after = row->after.bound;
    if (after == BOUND_UNKNOWN)
        return NULL;
    bool has_moved = before != BOUND_UNKNOWN && before != after;
    return g_strconcat("bound by ", bound_title(after), has_moved ? ", and before by " : NULL,
                       bound_title(before), NULL);
}
