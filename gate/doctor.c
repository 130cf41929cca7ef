#include "gate/doctor.h"

#include <string.h>

#include "diff/quantity.h"
#include "gate/options.h"

static const char *const status_names[] = {"ok", "note", "unknown", "warning", "broken", NULL};

static const Layout finding_layout =
    LAYOUT(Finding, FIELD(Finding, check, TEXT), FIELD(Finding, capture, TEXT),
           FIELD_AMONG(Finding, status, status_names), FIELD(Finding, message, TEXT),
           FIELD(Finding, fix, TEXT));

static const Layout diagnosis_layout =
    LAYOUT(Diagnosis, FIELD(Diagnosis, producer_version, TEXT), FIELD(Diagnosis, passed, FLAG),
           FIELD_OF(Diagnosis, findings, LIST, finding_layout));

static void diagnosis_free(Diagnosis *diagnosis)
{
    fields_free(&diagnosis_layout, diagnosis);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)

void diagnosis_add(Diagnosis *diagnosis, const char *check, FindingStatus status, const char *fix,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Finding finding = {g_strdup(check), NULL, status, g_utf8_make_valid(message, -1),
                       status == FINDING_OK ? NULL : g_utf8_make_valid(fix, -1)};
    g_array_append_val(diagnosis->findings, finding);
    diagnosis->passed = diagnosis->passed && status != FINDING_BROKEN;
}

/* What others said is quoted in parentheses, and may have sentences of its own. */
static const char *first_full_stop(const char *message)
{
    int depth = 0;
    for (const char *at = message; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth <= 0 && at[0] == '.' && at[1] == ' ')
            return at;
    }
    return NULL;
}

void diagnosis_add_message(Diagnosis *diagnosis, const char *check, FindingStatus status,
                           const char *fix, const char *message)
{
    const char *stop = first_full_stop(message);
    diagnosis_add(diagnosis, check, status, stop ? stop + strlen(". ") : fix, "%.*s",
                  (int)(stop ? (size_t)(stop - message) : strlen(message)), message);
}

/* Reading the file checks each setting alone; these have to fit together too. */
static bool check_efficiency_settings(const PolicyUse *use, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **workloads = policy_file_workloads(use->own);
    for (size_t i = 0; i == 0 || workloads[i - 1]; i++) {
        PolicyUse trial = {.path = use->path,
                           .workload = workloads[i] ? (char *)workloads[i] : use->workload,
                           .own = use->own,
                           .notes = notes};
        EfficiencyUse efficiency = {0};
        bool fits = efficiency_use_resolve(&efficiency, &trial, error);
        efficiency_use_clear(&efficiency);
        if (!fits)
            return false;
    }
    return true;
}

/* A broken policy is set aside, so that the captures can still be looked at. */
static void check_policy(Diagnosis *diagnosis, PolicyUse *use)
{
    g_autoptr(GError) cause = NULL;
    if (!policy_use_load(use, &cause) || !check_efficiency_settings(use, &cause)) {
        diagnosis_add_message(diagnosis, "policy", FINDING_BROKEN, "Correct it", cause->message);
        g_clear_pointer(&use->own, policy_file_free);
    } else if (!use->own) {
        diagnosis_add(diagnosis, "policy", FINDING_NOTE,
                      "Write one to set a threshold, a marker or rules",
                      "there is no %s here, so the defaults apply", use->path);
    } else {
        g_autoptr(GArray) rules = policy_file_rules(use->own, use->workload);
        diagnosis_add(diagnosis, "policy", FINDING_OK, NULL, "%s is sound; `%s` has %u rule%s",
                      use->path, use->workload, rules->len, quantity_plural(rules->len));
    }
}

static void check_surroundings(Diagnosis *diagnosis, Comparing *comparing,
                               const ForgeAccess *access)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(CiJob) job = forge_access_job(access, &cause);
    doctor_check_tools(diagnosis, comparing->captures.nsys);
    doctor_check_store(diagnosis, &comparing->captures.store, job, comparing->policy_use.workload);
    if (job)
        doctor_check_forge(diagnosis, job);
    else
        diagnosis_add_message(diagnosis, "forge", FINDING_BROKEN, "Correct the option",
                              cause->message);
}

static const Finding *finding_at(const Diagnosis *diagnosis, guint index)
{
    return &g_array_index(diagnosis->findings, Finding, index);
}

static guint count_findings(const Diagnosis *diagnosis, FindingStatus status)
{
    guint count = 0;
    for (guint i = 0; i < diagnosis->findings->len; i++)
        count += finding_at(diagnosis, i)->status == status;
    return count;
}

static void add_finding(Document *document, const Finding *finding)
{
    static const char *const titles[] = {"OK", "Note", "Unknown", "Warning", "Broken"};
    const char *title = titles[finding->status];
    bool names_capture = !finding->capture || g_str_has_prefix(finding->message, finding->capture);
    g_autofree char *text = names_capture
                                ? g_strdup(finding->message)
                                : g_strdup_printf("%s: %s", finding->capture, finding->message);
    if (finding->status >= FINDING_WARNING) {
        document_headline(document, finding->status == FINDING_BROKEN ? TONE_BAD : TONE_DOUBTFUL,
                          title, "%s", text);
        document_headline(document, TONE_PLAIN, "Fix", "%s", finding->fix);
    } else {
        document_fact(document, title, "%s%s%s", text, finding->fix ? ". " : "",
                      finding->fix ? finding->fix : "");
    }
}

/* The worst come first. */
static Document *diagnosis_document(const Diagnosis *diagnosis)
{
    Document *document = document_new();
    guint warnings = count_findings(diagnosis, FINDING_WARNING);
    document_headline(document, diagnosis->passed ? TONE_GOOD : TONE_BAD,
                      diagnosis->passed ? "Ready" : "Not ready", "%u broken, %u warning%s",
                      count_findings(diagnosis, FINDING_BROKEN), warnings,
                      quantity_plural(warnings));
    for (int status = FINDING_BROKEN; status >= FINDING_OK; status--)
        for (guint i = 0; i < diagnosis->findings->len; i++)
            if ((int)finding_at(diagnosis, i)->status == status)
                add_finding(document, finding_at(diagnosis, i));
    return document;
}

static GStrv parse(Comparing *comparing, ForgeAccess *access, char **arguments, GError **error)
{
    const GOptionEntry entries[] = {
        OPTION("gate", 0, &comparing->gate, "PCT",
               "The threshold to hold the noise against (the policy's, or 5)"),
        {0},
    };
    g_autoptr(GOptionContext) context =
        options_new("doctor", "[CAPTURE...]",
                    "Checks nsys, the policy file, the store, the token's rights, and whether each "
                    "capture is fit\n"
                    "to gate on. It writes nothing to the store or the forge, and exits 1 if "
                    "something is broken.");
    g_option_context_add_main_entries(context, entries, NULL);
    captures_add_options(&comparing->captures, context);
    policy_use_add_options(&comparing->policy_use, context);
    forge_access_add_options(access, context);
    output_add_options(&comparing->output, context);
    return options_parse(context, arguments, error);
}

ExitStatus command_doctor(char **arguments, GError **error)
{
    g_auto(Comparing) comparing = {0};
    g_auto(ForgeAccess) access = {0};
    g_auto(GStrv) paths = parse(&comparing, &access, arguments, error);
    if (!paths)
        return EXIT_ERROR;
    g_autoptr(Diagnosis) diagnosis = fields_new(&diagnosis_layout);
    diagnosis->producer_version = g_strdup(STEPGATE_VERSION);
    diagnosis->passed = true;
    check_policy(diagnosis, &comparing.policy_use);
    if (!comparing_resolve(&comparing, paths, error))
        return EXIT_ERROR;
    check_surroundings(diagnosis, &comparing, &access);
    for (size_t i = 0; paths[i]; i++)
        doctor_check_capture(diagnosis, &comparing, paths[i]);

    g_autoptr(cJSON) json = fields_to_json(&diagnosis_layout, diagnosis);
    g_autoptr(Document) document = diagnosis_document(diagnosis);
    if (!output_report(&comparing.output, json, document, error))
        return EXIT_ERROR;
    return diagnosis->passed ? EXIT_PASSED : EXIT_GATE_FAILED;
}
