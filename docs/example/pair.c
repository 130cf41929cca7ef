/* Writes the example's two simulated captures, and says what differs between them. */
#include <stdio.h>

#include "tests/support/job.h"

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: example_pair BEFORE.sqlite AFTER.sqlite\n", stderr);
        return 2;
    }
    Job before = job_default();
    before.noise = 0.01;
    Job after = before;
    after.kernel_us[JOB_ATTENTION_FWD] = 650;
    job_write(&before, 1, argv[1]);
    job_write(&after, 2, argv[2]);
    printf("Simulated two captures of a training job, %d steps each. No GPU ran them.\n"
           "In the second, the kernel attention_fwd takes %.0f us instead of %.0f.\n",
           before.steps, after.kernel_us[JOB_ATTENTION_FWD], before.kernel_us[JOB_ATTENTION_FWD]);
    return 0;
}
