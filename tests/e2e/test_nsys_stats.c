/* On real exports, kernels' counts and totals equal those of NVIDIA's own report. */
#include "tests/support/harness.h"
#include "tests/support/public_data.h"

static const cJSON *find_kernel(const cJSON *kernels, const char *demangled)
{
    for (const cJSON *row = kernels->child; row; row = row->next) {
        if (g_str_equal(field_text(row, "demangled"), demangled))
            return row;
    }
    g_error("inspect does not list %s", demangled);
}

static void check_totals(const char *path)
{
    /* nsys may write beside the file that it reads. */
    files_copy(path, "copy.sqlite");
    g_autoptr(CliRun) stats =
        cli_run_other("nsys stats -q -r cuda_gpu_kern_sum -f json copy.sqlite");
    assert_status(stats, 0);
    g_autoptr(CliRun) run = cli_inspect(path);
    const cJSON *kernels = field_array(run->json, "kernels");

    /* For an export without kernels, nsys prints nothing. */
    g_assert_cmpint(cJSON_GetArraySize(kernels), ==, cJSON_GetArraySize(stats->json));
    for (const cJSON *row = stats->json ? stats->json->child : NULL; row; row = row->next) {
        const cJSON *kernel = find_kernel(kernels, field_text(row, "Name"));
        assert_number(kernel, "count", field_number(row, "Instances"));
        assert_number(kernel, "total_ns", field_number(row, "Total Time (ns)"));
    }
}

static void kernel_totals_equal_nsys_stats_to_the_nanosecond(void)
{
    public_data_for_each_export(check_totals);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    needs_shared();
    needs_program("nsys");
    ADD_TEST(kernel_totals_equal_nsys_stats_to_the_nanosecond);
    return g_test_run();
}
