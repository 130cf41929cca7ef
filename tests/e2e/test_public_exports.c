/* Real exports of many schemas, GPUs and frameworks. */
#include "tests/support/harness.h"
#include "tests/support/public_data.h"

static void check_inspected(const char *path)
{
    g_autoptr(CliRun) json = cli_inspect(path);
    g_assert_cmpfloat(field_number(json->json, "step_ms"), >, 0);
    g_autoptr(CliRun) text = cli_run("inspect '%s'", path);
    assert_status(text, 0);
    g_auto(GStrv) lines = g_strsplit(text->out, "\n", -1);
    for (char **line = lines; *line; line++)
        g_assert_cmpint(g_utf8_strlen(*line, -1), <=, 100);
}

static void check_equal_to_itself(const char *path)
{
    g_autoptr(CliRun) run = cli_run("diff '%s' '%s' --format json", path, path);
    assert_status(run, 0);
    assert_number(run->json, "step_time.delta_ms", 0);
    g_assert_cmpint(field_length(run->json, "top_regressions"), ==, 0);
    double sum_ms = 0;
    for (const cJSON *row = field_array(run->json, "category_attribution")->child; row;
         row = row->next)
        sum_ms += field_number(row, "before_ms");
    assert_near(run->json, "step_time.before_ms", sum_ms, 1e-4);
}

static void every_export_is_inspected(void)
{
    public_data_for_each_export(check_inspected);
}

static void every_export_equals_itself_and_adds_up(void)
{
    public_data_for_each_export(check_equal_to_itself);
}

static void two_schemas_of_one_capture_agree(void)
{
    g_autoptr(CliRun) old = cli_inspect(PUBLIC_EXPORTS "/miniweather/schema_2.9.sqlite");
    g_autoptr(CliRun) recent = cli_inspect(PUBLIC_EXPORTS "/miniweather/schema_3.24.sqlite");
    assert_number(old->json, "step_ms", field_number(recent->json, "step_ms"));
    g_assert_true(cJSON_Compare(field_array(old->json, "kernels"),
                                field_array(recent->json, "kernels"), true));
}

static void a_short_range_is_timed_by_the_work_it_launches(void)
{
    g_autoptr(CliRun) run = cli_inspect(PUBLIC_EXPORTS "/tensorrt/asynchronous.sqlite");
    assert_text(run->json, "steps.source", "marker");
    assert_near(run->json, "step_ms", 101.6, 2);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    needs_shared();
    ADD_TEST(every_export_is_inspected);
    ADD_TEST(every_export_equals_itself_and_adds_up);
    ADD_TEST(two_schemas_of_one_capture_agree);
    ADD_TEST(a_short_range_is_timed_by_the_work_it_launches);
    return g_test_run();
}
