#include "diff/measured/obstacles.h"

#include <math.h>

#include "diff/measured/digest.h"
#include "diff/measured/estimates.h"
#include "diff/measured/units.h"

static double multiprocessors(const Measurements *measurements)
{
    return measured_cell(measured_row(measurements, 0)->means,
                         measurements_column(measurements, SM_COUNT_METRIC));
}

/* A details page does not name its GPU, so what it does say must agree. */
static char *gpu_obstacle(const Digest *a, const Digest *b)
{
    const char *a_capability = a->measurements.capability;
    const char *b_capability = b->measurements.capability;
    if (a_capability && b_capability && !g_str_equal(a_capability, b_capability))
        return g_strdup_printf("%s ran on a GPU of compute capability %s, but %s on one of %s. "
                               "Profile both on one GPU model",
                               a->capture.path, a_capability, b->capture.path, b_capability);
    double a_count = multiprocessors(&a->measurements);
    double b_count = multiprocessors(&b->measurements);
    if (fabs(a_count - b_count) >= 1)
        return g_strdup_printf(
            "%s ran on a GPU with %.0f SMs, but %s on one with %.0f. Profile both on one GPU model",
            a->capture.path, a_count, b->capture.path, b_count);
    return NULL;
}

static char *metric_obstacle(const Digest *a, const Digest *b)
{
    const char *a_unit = measured_gated_unit(a);
    const char *b_unit = measured_gated_unit(b);
    if (g_strcmp0(a->gated_metric, b->gated_metric) != 0)
        return g_strdup_printf("%s measures `%s`, but %s measures `%s`. Profile one metric in both",
                               a->capture.path, a->gated_metric, b->capture.path, b->gated_metric);
    if (a->more_is_better != b->more_is_better || (a_unit && b_unit && !unit_is(a_unit, b_unit)))
        return g_strdup_printf("%s and %s differ in the unit of `%s`, or in --better. Make them "
                               "alike, or tag a new baseline",
                               a->capture.path, b->capture.path, a->gated_metric);
    return NULL;
}

static char *pair_obstacle(const Digest *a, const Digest *b)
{
    Tool a_tool = a->measurements.tool;
    Tool b_tool = b->measurements.tool;
    if (a_tool != b_tool)
        return g_strdup_printf("%s holds %s, but %s holds %s, and they time different things. "
                               "Profile both sides with one tool",
                               a->capture.path, tool_contents(a_tool), b->capture.path,
                               tool_contents(b_tool));
    char *obstacle = a_tool == TOOL_NONE ? NULL : gpu_obstacle(a, b);
    return obstacle || a_tool == TOOL_NONE ? obstacle : metric_obstacle(a, b);
}

char *measured_obstacle(Sides sides)
{
    for (size_t i = 1; i < sides.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            char *obstacle = pair_obstacle(sides.digests[earlier], sides.digests[i]);
            if (obstacle)
                return obstacle;
        }
    }
    if (sides.digests[0]->measurements.tool != TOOL_NSIGHT_PYTHON)
        return NULL;
    g_autoptr(Joint) joint = joint_new(sides);
    for (guint i = 0; i < joint->rows->len; i++)
        if (joint_is_shared(joint, joint_row(joint, i)))
            return NULL;
    return g_strdup("the files have no annotation with the same parameters in common. Keep the "
                    "names and at least one configuration, or tag a new baseline");
}
