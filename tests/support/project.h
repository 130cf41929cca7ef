/* A project on a FakeForge whose CI runs `stepgate check`. It has no checkout, and a store here. */
#ifndef TESTS_SUPPORT_PROJECT_H
#define TESTS_SUPPORT_PROJECT_H

#include "tests/support/fake_forge.h"
#include "tests/support/harness.h"

#define PROJECT_PULL_REQUEST 7

typedef struct {
    FakeForge *forge;
    int commits;
    uint32_t captures;
    const char *tip;    /* of main */
    const char *head;   /* of the pull request */
    const char *policy; /* that commits to main have from now on; NULL for none */
    Job job;            /* that is profiled */
} Project;

/* With one commit on main, and no record of it. */
Project *project_new(FakeForge *forge);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* A new commit's id, which lives as long as the program. */
const char *project_commit(Project *project, const char *parents);

/* Adds commits to main, with no run. */
void project_advance(Project *project, int commits);

/* Writes run.sqlite: the job, `percent` slower, as no earlier call did. */
void project_profile(Project *project, double percent);

/* `check run.sqlite OPTIONS --format json` in a GitHub job that knows its default branch. */
CliRun *project_run(const Project *project, const char *event, const char *ref, const char *commit,
                    const char *payload_members, const char *options);

/* Adds a commit to main, and runs its job. */
CliRun *project_push_main(Project *project, double percent, const char *options);
void project_record(Project *project, double percent);

/* Pushes to the pull request, whose labels are then as given, and runs its job. */
CliRun *project_push_change(Project *project, double percent, const char *labels,
                            const char *options);

/* Runs the pull request's job again, as adding the label does. */
CliRun *project_add_label(Project *project, const char *label);

#endif
