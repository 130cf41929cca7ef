/* What the tests of stores share. */
#ifndef TESTS_BASELINE_STORES_H
#define TESTS_BASELINE_STORES_H

#include "tests/support/harness.h"

#define STORES_WRITERS 12

/* A simulated job of ten steps, `percent` slower than usual. Each seed is another capture. */
void stores_write_capture(const char *path, uint32_t seed, double percent);

/* As cli_run(), and it must succeed. */
void stores_do(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As cli_run() with --format json, and it must succeed. */
CliRun *stores_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As cli_run(): it must exit 2 with no report, and an error that matches the pattern. */
void stores_refuse(const char *pattern, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Runs git, with none of the user's settings. It must succeed. Returns its output, stripped. */
char *stores_git(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define stores_git_do(...) g_free(stores_git(__VA_ARGS__))

/* How many refs of the repository begin with refs/stepgate/ and then `kind`. */
int stores_count_refs(const char *repository, const char *kind);

/* `git fsck --strict` passes. */
void stores_fsck(const char *repository);

/* `tag main CAPTURE` by many writers at once, each with a cache of its own, loses no record. */
void stores_check_writers(const char *environment);

/* Two JSON reports of comparisons are equal, but for what they call their captures. */
void stores_assert_same_report(const CliRun *expected, const CliRun *actual);

/* Runs a cli_run() line in the background. Join the thread for the CliRun. */
GThread *stores_start(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
