/* The public captures beside the repository. A program that reads them calls needs_shared(). */
#ifndef TESTS_SUPPORT_PUBLIC_DATA_H
#define TESTS_SUPPORT_PUBLIC_DATA_H

#include "tests/support/needs.h"

#define PUBLIC_EXPORTS SHARED_DIR "/data/nsys"

/* Calls `check` on each Nsight Systems export that has events. Finding none fails the test. */
void public_data_for_each_export(void (*check)(const char *path));

#endif
