/* The statistics against SciPy 1.17; each test names the call that gave its reference values. */
#include "diff/stats/estimate.h"
#include "diff/stats/sample.h"
#include "diff/stats/stalls.h"
#include "diff/stats/student.h"
#include "tests/support/harness.h"

static const double before[] = {16.2, 16.9, 16.4, 17.1, 16.6, 15.9, 16.8,
                                16.3, 17.0, 16.5, 16.1, 16.7, 16.45};
static const double after[] = {18.1, 17.2, 18.9, 18.4, 17.6, 19.0, 18.2, 17.9, 18.7, 17.4, 18.5};

/* stats.t.ppf(p, df) */
static void t_quantiles_match_scipy(void)
{
    static const struct {
        double df;
        double at_995;
        double at_900;
    } cases[] = {
        {1, 63.656741162871526, 3.0776835371752544},  {2, 9.924843200918287, 1.8856180831641272},
        {2.5, 7.163728138948783, 1.7302509288071766}, {5, 4.032142983555228, 1.4758840488244815},
        {17.3, 2.892027641127293, 1.332445166034854}, {100, 2.6258905214380173, 1.290074761346516},
        {1e5, 2.575878469908375, 1.2815600314493614},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpfloat_with_epsilon(student_quantile(0.995, cases[i].df), cases[i].at_995, 1e-6);
        g_assert_cmpfloat_with_epsilon(student_quantile(0.9, cases[i].df), cases[i].at_900, 1e-6);
    }
}

/* mean, var(ddof=1), quantile, stats.median_abs_deviation(scale="normal") */
static void plain_statistics_match_scipy(void)
{
    size_t count = G_N_ELEMENTS(before);
    g_assert_cmpfloat_with_epsilon(sample_mean(before, count), 16.534615384615382, 1e-12);
    g_assert_cmpfloat_with_epsilon(sample_variance(before, count), 0.1297435897435897, 1e-12);
    g_assert_cmpfloat_with_epsilon(sample_quantile(before, count, 0.9), 16.98, 1e-12);
    g_assert_cmpfloat_with_epsilon(sample_robust_deviation(before, count), 0.4447806655516816,
                                   1e-12);
    g_assert_cmpfloat_with_epsilon(sample_autocorrelation(before, count), -0.4360462906658556,
                                   1e-12);
}

static void variance_survives_large_values(void)
{
    const double ns[] = {1e15 + 1, 1e15 + 2, 1e15 + 3};
    g_assert_cmpfloat(sample_variance(ns, 3), ==, 1);
}

/* stats.ttest_ind(log(after), log(before), equal_var=False, trim=0.2).confidence_interval(0.99) */
static void the_typical_interval_is_yuens(void)
{
    double correlation = 0;
    Estimate a = estimate_typical(before, G_N_ELEMENTS(before), TRIM_BURSTS_AND_ENDS, &correlation);
    Estimate b = estimate_typical(after, G_N_ELEMENTS(after), TRIM_BURSTS_AND_ENDS, &correlation);
    Estimate change = estimate_change(&a, 1, &b, 1);
    g_assert_cmpfloat_with_epsilon(a.value, 2.805627496235841, 1e-12);
    g_assert_cmpfloat_with_epsilon(change.df, 9.63783807240375, 1e-9);
    g_assert_cmpfloat_with_epsilon(change.value - estimate_margin(change), 0.05093261408493217,
                                   1e-9);
    g_assert_cmpfloat_with_epsilon(change.value + estimate_margin(change), 0.14029184138770084,
                                   1e-9);
}

/* stats.ttest_ind(after / after.mean(), before / before.mean(), equal_var=False) */
static void the_mean_interval_is_welchs(void)
{
    double correlation = 0;
    Estimate a = estimate_mean(before, G_N_ELEMENTS(before), &correlation);
    Estimate b = estimate_mean(after, G_N_ELEMENTS(after), &correlation);
    Estimate change = estimate_change(&a, 1, &b, 1);
    g_assert_cmpfloat_with_epsilon(change.value, 0.09446588322723005, 1e-12);
    g_assert_cmpfloat_with_epsilon(change.df, 16.819273167208216, 1e-9);
    g_assert_cmpfloat_with_epsilon(estimate_margin(change), 0.033800803349235, 1e-9);
}

/* stats.ttest_ind([.11, .16, .09, .14], [.01, -.03, .02]).confidence_interval(0.99) */
static void repeats_give_students_interval_between_captures(void)
{
    const Estimate a[] = {{0.01, 1e-8, 30}, {-0.03, 1e-8, 30}, {0.02, 1e-8, 30}};
    const Estimate b[] = {{0.11, 1e-8, 30}, {0.16, 1e-8, 30}, {0.09, 1e-8, 30}, {0.14, 1e-8, 30}};
    Estimate change = estimate_change(a, 3, b, 4);
    g_assert_cmpfloat_with_epsilon(change.value - estimate_margin(change), 0.03468839785692049,
                                   1e-9);
    g_assert_cmpfloat_with_epsilon(change.value + estimate_margin(change), 0.2153116021430795,
                                   1e-9);
}

static void repeats_that_agree_by_luck_keep_their_steps_variance(void)
{
    const Estimate same[] = {{0, 1e-4, 30}, {0, 1e-4, 30}};
    g_assert_cmpfloat_with_epsilon(estimate_change(same, 2, same, 2).variance, 1e-4, 1e-12);
}

static void a_burst_of_slow_steps_leaves_the_typical_estimate_alone(void)
{
    double times[30];
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        times[i] = 100 + 0.5 * (double)(i % 3) + (i >= 20 ? 60 : 0);
    double correlation = 0;
    g_assert_cmpfloat_with_epsilon(
        exp(estimate_typical(times, 30, TRIM_BURSTS_AND_ENDS, &correlation).value), 100.5, 0.2);
}

static void steps_that_alternate_are_all_typical(void)
{
    double times[21];
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        times[i] = i % 2 ? 120 : 100;
    double correlation = 0;
    for (size_t first = 0; first < 2; first++)
        g_assert_cmpfloat_with_epsilon(
            exp(estimate_typical(times + first, 21 - first, TRIM_BURSTS_AND_ENDS, &correlation)
                    .value),
            109, 1);
}

static void one_stall_among_three_steps_is_not_typical(void)
{
    const double times[] = {100, 900, 101};
    double correlation = 0;
    g_assert_cmpfloat_with_epsilon(
        exp(estimate_typical(times, 3, TRIM_BURSTS_AND_ENDS, &correlation).value), 100.5, 0.01);
}

/* A step is 10, `s` is a stall of 30 and `S` one of 300. */
static Stalls stalls_in(const char *pattern)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (const char *at = pattern; *at; at++) {
        double time = 10 + 20 * (*at == 's') + 290 * (*at == 'S');
        g_array_append_val(times, time);
    }
    return stalls_find((const double *)times->data, times->len);
}

static void stalls_are_regular_only_when_evenly_spaced_throughout(void)
{
    g_assert_cmpuint(stalls_in("...s....s....s....s.").interval, ==, 5);
    g_assert_cmpuint(stalls_in("...s.s.......s....s.").interval, ==, 0);
    g_assert_cmpuint(stalls_in(".....sss............").interval, ==, 0);
    g_assert_cmpuint(stalls_in(".s.s.s..............").interval, ==, 0);
    g_assert_cmpuint(stalls_in("....s.........s.....").interval, ==, 0);
}

static void only_a_stall_that_dwarfs_the_rest_is_lone(void)
{
    g_assert_cmpuint(stalls_in("..s...S...").lone, ==, 6);
    g_assert_cmpuint(stalls_in("..S...S...").lone, ==, 10);
    g_assert_cmpuint(stalls_in("..........").lone, ==, 10);
}

static void the_tail_undoes_the_quantile(void)
{
    static const double dfs[] = {1, 2.5, 19, 1000};
    for (size_t i = 0; i < G_N_ELEMENTS(dfs); i++)
        g_assert_cmpfloat_with_epsilon(student_tail(student_quantile(0.99, dfs[i]), dfs[i]), 0.01,
                                       1e-6);
    g_assert_cmpfloat_with_epsilon(student_tail(1, 1), 0.25, 1e-9);
}

int main(int argc, char **argv)
{
    harness_init(&argc, &argv);
    ADD_TEST(t_quantiles_match_scipy);
    ADD_TEST(plain_statistics_match_scipy);
    ADD_TEST(variance_survives_large_values);
    ADD_TEST(the_typical_interval_is_yuens);
    ADD_TEST(the_mean_interval_is_welchs);
    ADD_TEST(repeats_give_students_interval_between_captures);
    ADD_TEST(repeats_that_agree_by_luck_keep_their_steps_variance);
    ADD_TEST(a_burst_of_slow_steps_leaves_the_typical_estimate_alone);
    ADD_TEST(steps_that_alternate_are_all_typical);
    ADD_TEST(one_stall_among_three_steps_is_not_typical);
    ADD_TEST(stalls_are_regular_only_when_evenly_spaced_throughout);
    ADD_TEST(only_a_stall_that_dwarfs_the_rest_is_lone);
    ADD_TEST(the_tail_undoes_the_quantile);
    return g_test_run();
}
