/* What went wrong but changes no verdict. */
#ifndef GATE_WARNING_H
#define GATE_WARNING_H

#include <glib.h>

/* One line on standard error, made safe for a CI log. */
void warning_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
