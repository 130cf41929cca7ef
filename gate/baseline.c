#include "gate/baseline.h"

#include <stdio.h>
#include <string.h>

#include "gate/comparing.h"
#include "gate/options.h"

static const char *without_prefix(const char *name)
{
    return reference_is_one(name) ? name + strlen(REFERENCE_PREFIX) : name;
}

bool store_call_parse(StoreCall *call, StoreUsage usage, char **arguments, GError **error)
{
    g_autoptr(GOptionContext) context = options_new(usage.command, usage.operand, usage.summary);
    if (usage.entries)
        g_option_context_add_main_entries(context, usage.entries, NULL);
    store_access_add_options(&call->access, context);
    output_add_options(&call->output, context);
    g_auto(GStrv) operands = options_parse(context, arguments, error);
    if (!operands)
        return false;
    if (usage.operand && g_strv_length(operands) != 1)
        return fail(error, "%s takes one %s", usage.command, usage.operand);
    if (!usage.operand && operands[0])
        return fail(error, "%s takes no operand. Name the store with --store", usage.command);
    call->name = operands[0] ? g_strdup(without_prefix(operands[0])) : NULL;
    return output_resolve(&call->output, (char *const[]){NULL}, error);
}

void store_call_clear(StoreCall *call)
{
    store_access_clear(&call->access);
    output_clear(&call->output);
    g_free(call->name);
}

static ExitStatus baseline_compare(char **arguments, GError **error)
{
    g_auto(Comparing) comparing = {0};
    g_autoptr(GOptionContext) context = options_new(
        "baseline compare", "NAME[@COMMIT|~N] CAPTURE...",
        "Compares captures with the newest record of NAME on their kind of hardware.\n"
        "@COMMIT takes that of the nearest ancestor that has one, and ~N goes N records back.");
    comparing_add_options(&comparing, context);
    g_auto(GStrv) operands = options_parse(context, arguments, error);
    if (!operands)
        return EXIT_ERROR;
    if (g_strv_length(operands) < 2)
        return exit_status_of(
            fail(error, "baseline compare takes a NAME and at least one CAPTURE"));
    g_autofree char *name = operands[0];
    operands[0] = g_strconcat(REFERENCE_PREFIX, without_prefix(name), NULL);
    return comparing_run(&comparing, operands, 1, error);
}

static const struct {
    const char *name;
    CommandFunction run;
    const char *summary;
} subcommands[] = {
    {"tag", baseline_tag, "add captures to a baseline, as its newest record"},
    {"compare", baseline_compare, "compare captures with a baseline, and gate on the result"},
    {"list", baseline_list, "list the baselines, with the newest record on each hardware"},
    {"show", baseline_show, "show one record"},
    {"log", baseline_log, "list the records of a baseline, newest first"},
    {"remove", baseline_remove, "delete a baseline, with all of its records"},
    {"verify", baseline_verify, "read all that the store holds, and list what is damaged"},
    {"prune", baseline_prune, "drop old snapshots, keeping their records"},
    {"import", baseline_import, "take over the baselines of an nsys-ai store"},
};

ExitStatus command_baseline(char **arguments, GError **error)
{
    const char *name = arguments[1] ? arguments[1] : "";
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) help =
        g_string_new("Usage: stepgate baseline COMMAND [OPTION...]\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        if (g_str_equal(name, subcommands[i].name))
            return subcommands[i].run(arguments + 1, error);
        g_string_append_printf(names, "%s%s", i ? ", " : "", subcommands[i].name);
        g_string_append_printf(help, "  %-10s %s\n", subcommands[i].name, subcommands[i].summary);
    }
    if (!g_str_equal(name, "--help") && !g_str_equal(name, "-h"))
        return exit_status_of(fail(error, "baseline takes a command first, one of %s", names->str));
    printf("%s\nThe store is a path or a git URL: --store, else $STEPGATE_STORE, else .stepgate.\n"
           "`stepgate baseline COMMAND --help` lists a command's options.\n",
           help->str);
    return EXIT_PASSED;
}
