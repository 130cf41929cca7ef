/* Real PyTorch traces. The expected figures are counts of the events in their JSON. */
#include "tests/support/harness.h"

#define TRACES SHARED_DIR "/data/kineto/"

static void every_kind_of_trace_gives_its_steps_and_kernels(void)
{
    static const struct {
        const char *path;
        int steps;
        int kernels;
    } traces[] = {{"cuda-graphs/eager_1.json.gz", 7, 238},
                  {"cuda-graphs/graphed.json.gz", 7, 254},
                  {"cuda-graphs/whole_step_graph.json", 7, 321},
                  {"hta/amd_mi250.json.gz", 2, 14},
                  {"hta/nccl.json.gz", 3, 2700},
                  {"hta/ranks/rank-0.json.gz", 2, 1154}};
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        g_autofree char *path = g_strconcat(TRACES, traces[i].path, NULL);
        g_autoptr(CliRun) run = cli_inspect(path);
        assert_text(run->json, "steps.marker", "ProfilerStep#*");
        assert_number(run->json, "steps.found", traces[i].steps);
        double kernels = 0;
        for (const cJSON *row = field_array(run->json, "kernels")->child; row; row = row->next)
            kernels += field_number(row, "count");
        g_assert_cmpfloat(kernels, ==, traces[i].kernels);
    }
}

static void a_backward_kernel_of_2021_names_the_models_call(void)
{
    g_autoptr(CliRun) run = cli_run("diff '" TRACES "resnet50/workers_4.pt.trace.json.gz' '" TRACES
                                    "resnet50/workers_0.pt.trace.json.gz' --format json");
    assert_contains(field_text(run->json, "cause"), "DataLoader");
    assert_text(run->json, "top_regressions.0.name", "wgrad_alg0_engine");
    assert_text(run->json, "top_regressions.0.source.file", "resnet50_profiler_api.py");
    assert_number(run->json, "top_regressions.0.source.line", 46);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    needs_shared();
    ADD_TEST(every_kind_of_trace_gives_its_steps_and_kernels);
    ADD_TEST(a_backward_kernel_of_2021_names_the_models_call);
    return g_test_run();
}
