/* An input is a CSV file: of Nsight Compute, of nsight-python, or a history for `trend`. */
#include "diff/trend/table.h"
#include "tests/fuzz/target.h"
#include "tests/support/measured_files.h"

#define HISTORY_RUNS 30

static GBytes *history(const char *header, char separator, char decimal_mark)
{
    GString *text = g_string_new(header);
    for (int run = 0; run < HISTORY_RUNS; run++)
        g_string_append_printf(text, "2025-03-%02d%c\"%07x\"%c%d%c%d\r\n", run + 1, separator,
                               0xabc0000 + run, separator, run < HISTORY_RUNS / 2 ? 100 : 120,
                               decimal_mark, run * 7 % 10);
    return g_string_free_to_bytes(text);
}

static void add_seeds(const Samples *samples, GPtrArray *seeds)
{
    g_ptr_array_add(seeds, history("date,commit,value\n", ',', '.'));
    g_ptr_array_add(seeds, history("\xef\xbb\xbfNightly\n\nDate;SHA;Value\n", ';', ','));
    NcuRun run = ncu_default();
    run.kernels[0].advice = "It spills.";
    for (run.page = PAGE_DETAILS; run.page <= PAGE_SUMMARY; run.page++) {
        ncu_write(&run, INPUT_PATH);
        g_ptr_array_add(seeds, input_read());
    }
    g_ptr_array_add(seeds, g_bytes_ref(samples->files[SAMPLE_BENCHMARK]));
    Benchmark benchmark = benchmark_default();
    benchmark.rows = 4;
    benchmark.is_processed = true;
    benchmark.derived = "TFLOPS";
    benchmark_write(&benchmark, 1, INPUT_PATH);
    g_ptr_array_add(seeds, input_read());
}

static bool consume(const Samples *samples, GBytes *input)
{
    input_write(input);
    if (pipeline_file(samples, g_bytes_hash(input)))
        return true;
    Trend *trend = trend_table_read(INPUT_PATH, NULL, NULL);
    if (trend)
        pipeline_trend(trend, g_bytes_hash(input));
    return trend != NULL;
}

const Target csv_target = {"csv", add_seeds, consume, false};
