/*
 * Times `trend` on a baseline of 5,000 simulated records, with a change after every 500.
 *
 *     cmake --build build --target bench_trend_store && build/tests/bench_trend_store
 */
#include <stdio.h>

#include "tests/support/harness.h"
#include "tests/support/records.h"

static void five_thousand_records(void)
{
    Job job = job_default();
    for (int level = 0; level < 10; level++) {
        job.kernel_us[JOB_ATTENTION_BWD] += 150;
        records_add((Records){.name = "main", .job = &job}, 500);
    }
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(CliRun) run = cli_run("trend baseline:main --store store");
    printf("%.2f s\n", g_timer_elapsed(timer, NULL));
    assert_matches(run->out, "^4500 .*attention_bwd");
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    ADD_TEST(five_thousand_records);
    return g_test_run();
}
