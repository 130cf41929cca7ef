/* What the parts of `stepgate run` share. */
#ifndef GATE_RUN_H
#define GATE_RUN_H

#include "gate/check.h"
#include "gate/takes.h"

typedef struct {
    /* As typed. Every way to run compares, or reads, by the options of `check`. */
    Check check;
    char *kept_path;
    char *tag;
    char *reason; /* of a tag, as `is_accepted` is */
    char *baseline_command;
    char *repeat;
    char *max_repeats;
    GStrv nsys_arguments;
    gboolean is_check;
    gboolean is_bisect;
    gboolean pin;
    bool is_accepted;

    /* Once resolved. */
    int64_t least; /* captures of the candidate */
    int64_t most;
    Takes takes;
    Version candidate;
    Version baseline; /* with no command unless there is --baseline-command */
    bool has_begun;   /* a failure from here on may be this commit's alone */
} Run;

/* Parses the command line, and refuses options that do not go together. */
bool run_parse(Run *run, char **arguments, GError **error);

/* After the policy has been read. */
bool run_resolve_repeats(Run *run, GError **error);

static inline bool run_compares(const Run *run)
{
    return run->is_check || run->check.against || run->baseline_command;
}

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

#endif
