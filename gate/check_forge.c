/* What `stepgate check` reads from a pull request, and what it tells it. */
#include <string.h>

#include "diff/compare/acceptance.h"
#include "gate/check.h"
#include "gate/warning.h"

/* Forges take a label's name in any letter case. */
static gboolean is_same_label(gconstpointer a, gconstpointer b)
{
    return a && b && g_ascii_strcasecmp(a, b) == 0;
}

static bool read_label(Check *check, AcceptLabel *label, char **memo, GError **error)
{
    const CiJob *job = check->job;
    g_autoptr(PullRequest) request = forge_pull_request(check->forge, job->pull_request, error);
    if (!request)
        return false;
    label->is_present =
        g_ptr_array_find_with_equal_func(request->labels, label->name, is_same_label, NULL);
    if (is_same_label(job->added_label, label->name))
        label->just_added_by = job->actor ? job->actor : "unknown";
    return forge_read_memo(check->forge, job->pull_request, check->comparing.policy_use.workload,
                           memo, error);
}

static const char *label_name(const Check *check)
{
    return check->accept_label ? check->accept_label : DEFAULT_ACCEPT_LABEL;
}

/* Only a slowdown needs accepting, so a usual run asks the forge nothing. */
bool check_was_accepted(Check *check, const Comparison *comparison)
{
    if (check->comparing.deciding.accept)
        return true;
    bool is_slower =
        comparison->step_time.typical.delta.delta_pct > comparison->gate.threshold_pct / 2;
    if (!is_slower || !check->forge || !check->job->commit || check->job->trigger != TRIGGER_BRANCH)
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) labels = forge_merged_labels(check->forge, check->job->commit, &cause);
    if (!labels)
        warning_print(
            "whether this slowdown was accepted is not known, so it takes a second run to "
            "move the level: %s",
            cause->message);
    return labels &&
           g_ptr_array_find_with_equal_func(labels, label_name(check), is_same_label, NULL);
}

bool check_apply_label(Check *check, Comparison *comparison)
{
    if (!check->forge || check->job->pull_request < 0)
        return true;
    AcceptLabel label = {.name = label_name(check)};
    g_autofree char *memo = NULL;
    g_autoptr(GError) cause = NULL;
    if (!read_label(check, &label, &memo, &cause)) {
        warning_print(
            "the pull request could not be read, so no label applies and nothing is posted: %s",
            cause->message);
        return false;
    }
    /* A run that went wrong shows no slowdown to accept, and must not erase the one that was. */
    if (check->comparing.is_unfit || comparison->decision.status != DECISION_NONE)
        comparison->check.memo = g_steal_pointer(&memo);
    else
        acceptance_apply_label(comparison, &label, memo);
    return true;
}

void check_post(Check *check, const Comparison *comparison)
{
    g_autoptr(GError) cause = NULL;
    if (check->forge && comparison->check.head &&
        forge_post(check->forge, comparison, &cause) == POST_FAILED)
        warning_print("the report was not posted: %s", cause->message);
}

void check_append_word(GString *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@%=+";
    g_autofree char *valid = g_utf8_make_valid(word, -1);
    g_autofree char *quoted =
        *valid && !valid[strspn(valid, plain)] ? g_strdup(valid) : g_shell_quote(valid);
    g_string_append_printf(command, " %s", quoted);
}

void check_append_option(GString *command, const char *name, const char *value)
{
    if (!value)
        return;
    check_append_word(command, name);
    check_append_word(command, value);
}

static void append_baselines(GString *command, const Check *check, const Comparison *comparison)
{
    check_append_option(command, "--baseline-command",
                        check->has_baseline_command ? "BASELINE_COMMAND" : NULL);
    for (size_t i = 0; !check->has_baseline_command && check->against && check->against[i]; i++)
        check_append_option(command, "--against", check->against[i]);
    if (comparison->records->len == 0)
        return;
    const UsedRecord *record = &g_array_index(comparison->records, UsedRecord, 0);
    g_autofree char *reference =
        g_strdup_printf(REFERENCE_PREFIX "%s%s%.*s", record->name, record->commit ? "@" : "",
                        SHORT_ID_DIGITS, record->commit ? record->commit : "");
    check_append_option(command, "--against", check->against ? NULL : reference);
    g_autofree char *store = store_access_location(&check->comparing.captures.store);
    check_append_option(command, "--store", store);
}

char *check_command(const Check *check, const Comparison *comparison)
{
    if (comparison->reason == REASON_NO_BASELINE)
        return NULL;
    const Comparing *comparing = &check->comparing;
    const Captures *captures = &comparing->captures;
    const PolicyUse *use = &comparing->policy_use;
    const EfficiencyUse *sol = &comparing->efficiency_use;
    g_autofree char *threshold = g_strdup_printf("%g", comparison->gate.threshold_pct);
    GString *command = g_string_new(comparing->run ? "stepgate run" : "stepgate diff");
    append_baselines(command, check, comparison);
    for (size_t i = 0; !comparing->run && check->captures[i]; i++)
        check_append_word(command, check->captures[i]);
    const char *options[][2] = {
        {"--gate", threshold},
        {"--policy", g_str_equal(use->path, POLICY_FILE_NAME) ? NULL : use->path},
        {"--workload", g_str_equal(use->workload, DEFAULT_WORKLOAD) ? NULL : use->workload},
        {"--on-noise", comparing->on_noise},
        {"--history", comparing->history},
        {"--marker", captures->marker},
        {"--baseline-marker", captures->baseline_marker},
        {"--measure", captures->measure},
        {"--region", captures->region},
        {"--iteration", captures->iteration},
        {"--better", captures->better},
        {"--gate-sol", sol->target},
        {"--theoretical-flops", sol->flops},
        {"--gate-sol-source", sol->source},
        {"--gate-sol-occurrence", sol->occurrence},
        {"--gate-sol-num-gpus", sol->gpus},
        {"--step-flops", sol->step_flops},
        {"--precision", sol->precision},
        {"--peak-tflops", sol->peak},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        check_append_option(command, options[i][0], options[i][1]);
    g_autofree char *narrowing = captures_narrowing(captures);
    if (narrowing)
        g_string_append_printf(command, " %s", narrowing);
    /* The job's own command line may hold secrets. */
    if (comparing->run)
        g_string_append(command, " -- COMMAND");
    return g_string_free(command, FALSE);
}
