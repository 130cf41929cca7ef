/* Checks of the traces that `stepgate export` writes. */
#ifndef TESTS_SUPPORT_ROUND_TRIP_H
#define TESTS_SUPPORT_ROUND_TRIP_H

#include <cJSON.h>

/* Exports the capture to trace.json.gz, and checks that each step of that is as the capture's. */
void round_trip_check(const char *capture, const char *options);

/* What viewers need: no time is negative, a track's slices nest, and each arrow has both ends. */
void round_trip_check_viewable(const cJSON *trace);

#endif
