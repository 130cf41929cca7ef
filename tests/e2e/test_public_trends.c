/* `stepgate trend` on the public histories, whose changes data/README.md lists. */
#include "tests/support/harness.h"

#define HISTORY "trend '" SHARED_DIR "/data/history/%s.csv' --gate 5 --format json %s"

static void throughput_changes_twice_by_more_than_a_tenth(void)
{
    g_autoptr(CliRun) run = cli_run(HISTORY, "tigerbeetle/throughput", "--higher-is-better");
    assert_status(run, 0);
    assert_number(run->json, "change_points.0.index", 15);
    assert_near(run->json, "change_points.0.delta_pct", -11, 1);
    assert_near(run->json, "change_points.commit=c0071.delta_pct", 16, 1);
    assert_text(run->json, "series.0.runs.10.kind", "outlier");
}

static void one_step_is_one_change(void)
{
    g_autoptr(CliRun) run = cli_run(HISTORY, "firefox/one_step", "");
    assert_status(run, 1);
    g_assert_cmpint(field_length(run->json, "change_points"), ==, 1);
    assert_number(run->json, "change_points.0.index", 111);
    assert_near(run->json, "change_points.0.delta_pct", 6, 1);
}

static void two_levels_are_no_change(void)
{
    g_autoptr(CliRun) run = cli_run(HISTORY, "firefox/two_levels", "");
    assert_status(run, 0);
    g_assert_cmpint(field_length(run->json, "change_points"), ==, 0);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    needs_shared();
    ADD_TEST(throughput_changes_twice_by_more_than_a_tenth);
    ADD_TEST(one_step_is_one_change);
    ADD_TEST(two_levels_are_no_change);
    return g_test_run();
}
