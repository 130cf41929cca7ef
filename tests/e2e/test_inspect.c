/* `inspect`: one capture, with nothing to compare. */
#include "tests/support/harness.h"

static CliRun *inspect_job(const Job *job)
{
    job_write(job, 1, "run.sqlite");
    return cli_inspect("run.sqlite");
}

static void steps_are_found_and_timed(void)
{
    Job job = job_default();
    g_autoptr(CliRun) run = inspect_job(&job);
    assert_text(run->json, "steps.source", "marker");
    assert_contains(field_text(run->json, "steps.marker"), "train_step");
    assert_number(run->json, "steps.found", job.steps);
    assert_near(run->json, "steps.used", job.steps - JOB_WARMUP_STEPS - 1, 1);
    assert_near(run->json, "step_ms", JOB_STEP_MS, 0.1);
}

static void every_kernel_is_listed_with_its_exact_total(void)
{
    Job job = job_default();
    job.ranks = 2;
    job_write(&job, 1, "run.sqlite");
    g_autoptr(CliRun) run = cli_run("inspect run.sqlite --format json --limit 2");
    g_assert_cmpint(field_length(run->json, "kernels"), ==, 9);
    for (const cJSON *row = field_array(run->json, "kernels")->child; row; row = row->next) {
        g_autofree char *rows = g_strdup_printf(" FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds "
                                                "ON id = demangledName WHERE value = '%s'",
                                                field_text(row, "demangled"));
        g_autofree char *count = g_strconcat("SELECT count(*)", rows, NULL);
        g_autofree char *total = g_strconcat("SELECT sum(end - start)", rows, NULL);
        assert_number(row, "count", (double)files_query("run.sqlite", count));
        assert_number(row, "total_ns", (double)files_query("run.sqlite", total));
    }
}

static void the_text_covers_hardware_markers_regions_and_ranks(void)
{
    static const char *const expected[] = {
        "H100", "train_step", "forward", "backward", "attention_bwd", "AllReduce",
        "rank", "compute",    "comm",    "overlap",  "idle",          "outlier",
    };
    Job job = job_default();
    job.ranks = 2;
    job.stall.first = 17;
    job.stall.ms = 40;
    job_write(&job, 1, "run.sqlite");
    g_autoptr(CliRun) terminal = cli_run("inspect run.sqlite");
    g_autoptr(CliRun) markdown = cli_run("inspect run.sqlite --format markdown");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_matches(terminal->out, expected[i]);
        assert_matches(markdown->out, expected[i]);
    }
}

static void the_period_is_inferred_without_a_marker(void)
{
    Job job = job_default();
    job.marker = NULL;
    job.phase_ranges = false;
    g_autoptr(CliRun) run = inspect_job(&job);
    assert_text(run->json, "steps.source", "inferred");
    assert_near(run->json, "step_ms", JOB_STEP_MS, 0.1);
}

static void a_capture_of_nvtx_alone_has_steps_and_no_kernels(void)
{
    Job job = job_default();
    job.nvtx_only = true;
    g_autoptr(CliRun) run = inspect_job(&job);
    assert_near(run->json, "step_ms", JOB_STEP_MS, 0.1);
    g_assert_cmpint(field_length(run->json, "kernels"), ==, 0);
}

static void a_folder_is_inspected_as_one_capture(void)
{
    Job job = job_default();
    job.ranks = 3;
    job_write_ranks(&job, 1, "run");
    g_autoptr(CliRun) run = cli_inspect("run");
    assert_number(run->json, "steps.found", job.steps);
    assert_number(run->json, "kernels.name=adamw.count", job.ranks * job.steps);
    g_assert_cmpint(field_length(run->json, "ranks"), ==, job.ranks);
}

static void marker_chooses_the_steps(void)
{
    Job job = job_default();
    job.optimizer_every = 4;
    job_write(&job, 1, "run.sqlite");
    g_autoptr(CliRun) run = cli_run("inspect run.sqlite --marker optimizer --format json");
    assert_number(run->json, "steps.found", 10);
    assert_near(run->json, "step_ms", 4 * JOB_STEP_MS - 3 * 0.45, 0.3);
}

static void each_step_has_a_row_that_adds_up(void)
{
    static const char *const parts[] = {"compute_ms", "communication_ms", "copies_ms",
                                        "launch_overhead_ms", "idle_ms"};
    Job job = job_default();
    job.ranks = 2;
    job.hidden_share = 0.25;
    g_autoptr(CliRun) run = inspect_job(&job);
    g_assert_cmpint(field_length(run->json, "step_table"), ==, job.steps);
    for (const cJSON *row = field_array(run->json, "step_table")->child; row; row = row->next) {
        double sum_ms = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            sum_ms += field_number(row, parts[i]);
        assert_near(row, "step_ms", sum_ms, 1e-5);
        assert_near(row, "communication_ms", 1.5, 0.05);
        assert_near(row, "overlap_ms", 0.5, 0.02);
    }
    assert_text(run->json, "step_table.0.status", "warmup");
}

static void only_the_stalled_step_is_an_outlier(void)
{
    Job job = job_default();
    job.stall.first = 17;
    job.stall.ms = 40;
    g_autoptr(CliRun) run = inspect_job(&job);
    assert_near(run->json, "step_table.17.idle_ms", 40.2, 0.05);
    for (const cJSON *row = field_find(run->json, "step_table.2"); row; row = row->next)
        g_assert_cmpint(field_is_true(row, "outlier"), ==, field_number(row, "index") == 17);
}

static void copies_and_synchronisations_are_counted(void)
{
    Job job = job_default();
    g_autoptr(CliRun) run = inspect_job(&job);
    assert_number(run->json, "copies.name=copy host to device.bytes", 4 << 20);
    assert_number(run->json, "copies.name=memset.calls", 1);
    assert_number(run->json, "host_syncs.name=cudaDeviceSynchronize.calls", 1);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    ADD_TEST(steps_are_found_and_timed);
    ADD_TEST(every_kernel_is_listed_with_its_exact_total);
    ADD_TEST(the_text_covers_hardware_markers_regions_and_ranks);
    ADD_TEST(the_period_is_inferred_without_a_marker);
    ADD_TEST(a_capture_of_nvtx_alone_has_steps_and_no_kernels);
    ADD_TEST(a_folder_is_inspected_as_one_capture);
    ADD_TEST(marker_chooses_the_steps);
    ADD_TEST(each_step_has_a_row_that_adds_up);
    ADD_TEST(only_the_stalled_step_is_an_outlier);
    ADD_TEST(copies_and_synchronisations_are_counted);
    return g_test_run();
}
