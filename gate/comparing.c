#include "gate/comparing.h"

#include "diff/compare/compare.h"
#include "gate/options.h"

void comparing_add_options(Comparing *comparing, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        OPTION("gate", 0, &comparing->gate, "PCT", "Exit 1 if a step is over PCT% slower"),
        OPTION_FLAG("exit-on-regression", &comparing->exit_on_regression, "The same as --gate 5"),
        OPTION("on-noise", 0, &comparing->on_noise, "pass|fail",
               "What the gate does when too noisy to tell"),
        OPTION("limit", 0, &comparing->limit, "N", "List at most N kernels or regions (15)"),
        OPTION("sort", 0, &comparing->sort, "ORDER",
               "List by delta (the default), percent or total"),
        OPTION_FLAG("no-ai", &comparing->no_ai, "Accepted for nsys-ai's scripts; changes nothing"),
        OPTION("baseline-marker", 0, &comparing->captures.baseline_marker, "NAME",
               "The baseline's marker, when a change renames it"),
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    captures_add_options(&comparing->captures, context);
    output_add_options(&comparing->output, context);
}

static bool resolve_policy(const Comparing *comparing, Policy *policy, GError **error)
{

    static const char *const sort_names[] = {"delta", "percent", "total", NULL};
    double threshold_pct = DEFAULT_THRESHOLD_PCT;
    int64_t limit = DEFAULT_ROW_LIMIT;
    int on_noise = ON_NOISE_FOLLOW_ESTIMATE;
    int sort = SORT_DELTA;
    if (!option_number("--gate", comparing->gate, "%", &threshold_pct, error) ||
        !option_integer("--limit", comparing->limit, 1, &limit, error) ||
        !option_choice("--on-noise", comparing->on_noise, on_noise_names, &on_noise, error) ||
        !option_choice("--sort", comparing->sort, sort_names, &sort, error))
        return false;
    *policy = (Policy){.threshold_pct = threshold_pct,
                       .enforced = comparing->gate || comparing->exit_on_regression,
                       .on_noise = (OnNoise)on_noise,
                       .sort = (SortOrder)sort,
                       .limit = (size_t)limit};
    return true;
}

ExitStatus comparing_run(Comparing *comparing, char *const *paths, size_t baselines, GError **error)
{
    Captures *captures = &comparing->captures;
    Policy policy = {0};
    if (!resolve_policy(comparing, &policy, error) || !captures_resolve(captures, error) ||
        !output_resolve(&comparing->output, paths, error) ||
        !captures_load(captures, paths, baselines, error))
        return EXIT_ERROR;
    g_autoptr(GPtrArray) digests = captures_digest(captures, error);
    if (!digests)
        return EXIT_ERROR;

    Sides sides = {(const Digest *const *)digests->pdata, captures->baselines, digests->len};
    g_autoptr(Comparison) comparison = compare(sides, &policy);
    comparison->before.selected_gpu = comparison->after.selected_gpu = captures->gpu_ordinal;
    captures_hand_over_records(captures, comparison->records);
    g_autofree char *report = report_comparison(comparison, comparing->output.style);
    if (!output_write(&comparing->output, report, error))
        return EXIT_ERROR;
    return policy.enforced && !comparison->gate.passed ? EXIT_GATE_FAILED : EXIT_PASSED;
}

void comparing_clear(Comparing *comparing)
{
    captures_clear(&comparing->captures);
    output_clear(&comparing->output);
    g_free(comparing->gate);
    g_free(comparing->on_noise);
    g_free(comparing->sort);
    g_free(comparing->limit);
}
