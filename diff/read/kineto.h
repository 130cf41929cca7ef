/* Reads the traces of PyTorch's profiler, plain or gzipped. */
#ifndef DIFF_READ_KINETO_H
#define DIFF_READ_KINETO_H

#include "diff/error.h"
#include "diff/profile.h"

/* By its first bytes, once unpacked. Other JSON, such as a report beside the ranks, is not one. */
bool kineto_is_trace(const char *path);

Profile *kineto_read(const char *path, GError **error);

#endif
