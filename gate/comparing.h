/* What every command that compares has in common: its options, and the way to its exit status. */
#ifndef GATE_COMPARING_H
#define GATE_COMPARING_H

#include "gate/captures.h"
#include "gate/commands.h"
#include "gate/output.h"

typedef struct {
    Captures captures;
    Output output;
    char *gate;
    char *on_noise;
    char *sort;
    char *limit;
    gboolean exit_on_regression;
    gboolean no_ai; /* accepted for nsys-ai's users; there is nothing for it to switch off */
} Comparing;

void comparing_add_options(Comparing *comparing, GOptionContext *context);

/* Compares the first `baselines` of `paths` with the rest, and writes the report. */
ExitStatus comparing_run(Comparing *comparing, char *const *paths, size_t baselines,
                         GError **error);

void comparing_clear(Comparing *comparing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparing, comparing_clear)

#endif
