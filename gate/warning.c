#include "gate/warning.h"

#include <stdio.h>

#include "ci/render/text.h"

void warning_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_safe(text);
    fprintf(stderr, "stepgate: warning: %s\n", safe);
}
