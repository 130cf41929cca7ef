/* History from other tools: a CSV file with a row for each run, dated or the oldest first. */
#ifndef DIFF_TREND_TABLE_H
#define DIFF_TREND_TABLE_H

#include "diff/trend/trend.h"

/* The runs, not yet judged. `column` holds the values; if NULL, `value` or the only other one. */
Trend *trend_table_read(const char *path, const char *column, GError **error);

#endif
