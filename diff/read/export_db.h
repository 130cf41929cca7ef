/* Read-only scans over the tables of an Nsight Systems SQLite export. */
#ifndef DIFF_READ_EXPORT_DB_H
#define DIFF_READ_EXPORT_DB_H

#include <sqlite3.h>

#include "diff/error.h"

typedef struct ExportDb ExportDb;

/* Takes one row, a value for each column asked for. Returning false stops the scan. */
typedef bool (*RowSink)(void *context, sqlite3_value **row, GError **error);

/* Writes nothing, not even a journal beside the file. */
ExportDb *export_db_open(const char *path, GError **error);
void export_db_close(ExportDb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportDb, export_db_close)

bool export_db_has_table(const ExportDb *db, const char *table);

/*
 * Passes every row of a table to the sink. nsys makes a table only when it has rows, so a missing
 * one reads as empty. `columns` is a list such as "start end? id|deviceId": a column marked `?`
 * reads as NULL where this schema lacks it, and `|` separates the names it has had.
 */
bool export_db_scan(ExportDb *db, const char *table, const char *columns, RowSink sink,
                    void *context, GError **error);

/* The error for a file whose bytes are not what nsys wrote. Returns false. */
bool export_db_damaged(const char *detail, GError **error);

static inline bool value_is_null(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL;
}

/* The empty text for NULL. */
static inline const char *value_text(sqlite3_value *value)
{
    const unsigned char *text = sqlite3_value_text(value);
    return text ? (const char *)text : "";
}

#endif
