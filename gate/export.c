#include "gate/commands.h"

ExitStatus command_export(char **arguments, GError **error)
{
    fail(error, "%s is not built yet", arguments[0]);
    return EXIT_ERROR;
}
