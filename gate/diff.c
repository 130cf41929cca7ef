#include "gate/comparing.h"
#include "gate/options.h"

ExitStatus command_diff(char **arguments, GError **error)
{
    g_auto(Comparing) comparing = {0};
    g_auto(GStrv) against = NULL;
    const GOptionEntry entries[] = {
        OPTION_REPEATABLE("against", &against, "CAPTURE",
                          "A baseline; the operands are then all candidates"),
        {0},
    };
    g_autoptr(GOptionContext) context = options_new(
        "diff", "BEFORE AFTER",
        "Compares the step time of two captures, and names the cause of a change.\n"
        "A capture is a .sqlite export, a .nsys-rep, a PyTorch trace, a .ncu-rep, a CSV of Nsight\n"
        "Compute or nsight-python, a snapshot, a folder with a file for each rank, or a record of\n"
        "the store: baseline:NAME, with @COMMIT or ~N if need be.\n"
        "Repeats measure run-to-run noise: stepgate diff --against A1 --against A2 B1 B2");
    g_option_context_add_main_entries(context, entries, NULL);
    comparing_add_options(&comparing, context);
    g_auto(GStrv) operands = options_parse(context, arguments, error);
    if (!operands)
        return EXIT_ERROR;
    if (against ? !operands[0] : g_strv_length(operands) != 2) {
        fail(error, "diff takes BEFORE AFTER, or --against BEFORE for each baseline and then the "
                    "candidates");
        return EXIT_ERROR;
    }

    g_auto(GStrv) paths = operands_join(against, operands);
    return comparing_run(&comparing, paths, against ? g_strv_length(against) : 1, error);
}
