/*
 * A temporary folder, and the one child process that writes in it. While it is open, a signal that
 * would end stepgate goes to the child first; then the folder is removed, and stepgate dies of it.
 */
#ifndef GATE_SCRATCH_H
#define GATE_SCRATCH_H

#include "diff/error.h"

typedef struct Scratch Scratch;

/* Call it before any other thread is started, and have one at a time. */
Scratch *scratch_open(GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

const char *scratch_folder(const Scratch *scratch);

/* Starts the child, with its standard output on a pipe that the caller closes. */
bool scratch_start(Scratch *scratch, char **argv, char **environment, int *output, GError **error);

/* Whether the child has ended. Its status is then as a shell gives it: 128 + N for signal N. */
bool scratch_reap(Scratch *scratch, bool wait, int *status);

/* A GSpawnChildSetupFunc that gives a child the signals that stepgate itself holds or ignores. */
void scratch_restore_signals(gpointer unused);

#endif
