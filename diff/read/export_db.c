#include "diff/read/export_db.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct ExportDb {
    sqlite3 *handle;
    GHashTable *tables; /* names of real tables: a view could run for ever */
    RowSink sink;
    void *context;
    GError *sink_error;
};

bool export_db_damaged(const char *detail, GError **error)
{
    return fail(error,
                "the export is damaged (%s). Copy it again, or export the report again with "
                "`nsys export -t sqlite`",
                detail);
}

/*
 * Rows arrive as the arguments of an aggregate function. That keeps a whole scan inside SQLite's
 * loop, which takes about half the time of stepping and fetching each column.
 */
static void pass_row(sqlite3_context *call, int count, sqlite3_value **row)
{
    (void)count;
    ExportDb *db = sqlite3_user_data(call);
    if (!db->sink(db->context, row, &db->sink_error))
        sqlite3_result_error(call, "stopped", -1);
}

static void end_rows(sqlite3_context *call)
{
    sqlite3_result_null(call);
}

static int note_table(void *tables, int count, char **values, char **columns)
{
    (void)count;
    (void)columns;
    g_hash_table_add(tables, g_strdup(values[0] ? values[0] : ""));
    return 0;
}

ExportDb *export_db_open(const char *path, GError **error)
{
    g_autoptr(ExportDb) db = g_new0(ExportDb, 1);
    db->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_autofree char *uri = g_strdup_printf("file:%s?immutable=1", escaped);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &db->handle, flags, NULL) != SQLITE_OK ||
        sqlite3_create_function(db->handle, "pass_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, db,
                                NULL, pass_row, end_rows) != SQLITE_OK ||
        sqlite3_exec(db->handle,
                     "PRAGMA trusted_schema = OFF; PRAGMA mmap_size = 2147418112;"
                     "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0",
                     note_table, db->tables, NULL) != SQLITE_OK) {
        export_db_damaged(sqlite3_errmsg(db->handle), error);
        return NULL;
    }
    return g_steal_pointer(&db);
}

void export_db_close(ExportDb *db)
{
    if (!db)
        return;
    sqlite3_close(db->handle);
    g_hash_table_unref(db->tables);
    g_free(db);
}

bool export_db_has_table(const ExportDb *db, const char *table)
{
    return g_hash_table_contains(db->tables, table);
}

static bool has_column(ExportDb *db, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(db->handle, NULL, table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

static bool append_column(ExportDb *db, GString *sql, const char *table, const char *column,
                          GError **error)
{
    g_auto(GStrv) spellings = g_strsplit_set(column, "|?", -1);
    for (size_t i = 0; spellings[i] && *spellings[i]; i++) {
        if (has_column(db, table, spellings[i])) {
            g_string_append_printf(sql, "\"%s\"", spellings[i]);
            return true;
        }
    }
    if (!g_str_has_suffix(column, "?"))
        return fail(error,
                    "table %s has no column %s. Export the report again with "
                    "`nsys export -t sqlite`",
                    table, spellings[0]);
    g_string_append(sql, "NULL");
    return true;
}

bool export_db_scan(ExportDb *db, const char *table, const char *columns, RowSink sink,
                    void *context, GError **error)
{
    if (!export_db_has_table(db, table))
        return true;

    g_autoptr(GString) sql = g_string_new("SELECT pass_row(");
    g_auto(GStrv) wanted = g_strsplit(columns, " ", -1);
    for (size_t i = 0; wanted[i]; i++) {
        if (!append_column(db, sql, table, wanted[i], error))
            return false;
        g_string_append_c(sql, wanted[i + 1] ? ',' : ')');
    }
    g_string_append_printf(sql, " FROM \"%s\"", table);

    db->sink = sink;
    db->context = context;
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(db->handle, sql->str, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        return true;
    if (!db->sink_error)
        return export_db_damaged(sqlite3_errmsg(db->handle), error);
    g_propagate_error(error, g_steal_pointer(&db->sink_error));
    return false;
}
