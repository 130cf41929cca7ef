#include "gate/commands.h"

ExitStatus command_trend(char **arguments, GError **error)
{
    fail(error, "%s is not built yet", arguments[0]);
    return EXIT_ERROR;
}
