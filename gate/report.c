#include "gate/commands.h"
#include "gate/options.h"
#include "gate/output.h"
#include "gate/saved_report.h"

ExitStatus command_report(char **arguments, GError **error)
{
    g_auto(Output) output = {0};
    g_autoptr(GOptionContext) context = options_new(
        "report", "REPORT.json",
        "Renders a comparison that was saved as JSON. It exits 0 whatever the verdict.");
    output_add_comparison_options(&output, context);
    g_auto(GStrv) operands = options_parse(context, arguments, error);
    if (!operands)
        return EXIT_ERROR;
    if (g_strv_length(operands) != 1) {
        fail(error, "report takes one REPORT.json, as --json-out or --format json saved it");
        return EXIT_ERROR;
    }
    if (!output_resolve(&output, operands, error))
        return EXIT_ERROR;
    g_autoptr(Comparison) comparison = saved_report_read(operands[0], error);
    return exit_status_of(comparison && output_comparison(&output, comparison, error));
}
