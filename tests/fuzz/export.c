/*
 * An input is a byte that chooses a sample export, then a list of edits to its cells. One kind of
 * edit changes a byte of the file instead, since the reader decodes pages by itself.
 */
#include <sqlite3.h>
#include <string.h>

#include "tests/fuzz/target.h"

#define MAX_EDITS 24
#define PAGE_BYTES 4096

/* Actions from this one up change a byte. */
#define FIRST_BYTE_ACTION 176

typedef struct {
    uint8_t action;
    uint8_t table;
    uint8_t column;
    uint8_t row;
    uint8_t rows; /* from `row` on */
    uint8_t type;
    uint8_t value[sizeof(int64_t)];
} Edit;

/* In these, T is the table, C the column, W chooses the rows, and V is the value. */
static const char *const actions[] = {
    "UPDATE $T SET $C = $V WHERE $W",
    "UPDATE $T SET $C = $C + $V WHERE $W",
    "UPDATE $T SET $C = $C - $V WHERE $W",
    "UPDATE $T SET $C = $C * $V WHERE $W",
    "UPDATE $T SET $C = $C || $V WHERE $W",
    "UPDATE $T SET start = start + $V, end = end + $V WHERE $W",
    "UPDATE $T SET $C = (SELECT max($C) FROM $T) WHERE $W",
    "UPDATE $T SET $C = $V",
    "DELETE FROM $T WHERE $W",
    "INSERT INTO $T SELECT * FROM $T WHERE $W LIMIT 32",
    "ALTER TABLE $T RENAME COLUMN $C TO renamed",
    "DROP TABLE $T",
};

typedef enum {
    TYPE_SMALL,
    TYPE_MEDIUM,
    TYPE_INTEGER,
    TYPE_POWER,
    TYPE_REAL,
    TYPE_TEXT,
    TYPE_BLOB,
    TYPE_NULL,
    TYPE_COUNT
} Type;

static void add_seeds(G_GNUC_UNUSED const Samples *samples, GPtrArray *seeds)
{
    for (size_t action = 0; action < G_N_ELEMENTS(actions); action++) {
        GString *seed = g_string_append_c(g_string_new(NULL), (char)action);
        Edit edit = {.action = (uint8_t)action, .table = 1, .column = 7, .value = {1}};
        g_string_append_len(seed, (const char *)&edit, sizeof edit);
        g_ptr_array_add(seeds, g_string_free_to_bytes(seed));
    }
}

/* The result at `index`, counted round and round. Takes over the query. NULL if there is none. */
static char *pick_result(sqlite3 *database, char *sql, unsigned index)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, sql, -1, &query, NULL);
    while (sqlite3_step(query) == SQLITE_ROW)
        g_ptr_array_add(results, g_strdup((const char *)sqlite3_column_text(query, 0)));
    sqlite3_finalize(query);
    g_free(sql);
    return results->len ? g_ptr_array_steal_index(results, index % results->len) : NULL;
}

static void bind_value(sqlite3_stmt *statement, const Edit *edit)
{
    int64_t integer = 0;
    double real = 0;
    memcpy(&integer, edit->value, sizeof integer);
    memcpy(&real, edit->value, sizeof real);
    const int64_t integers[] = {
        [TYPE_SMALL] = edit->value[0],
        [TYPE_MEDIUM] = integer % (1 << 24),
        [TYPE_INTEGER] = integer,
        [TYPE_POWER] = (int64_t)((UINT64_C(1) << edit->value[0] % 64) - edit->value[1] % 2)};
    Type type = edit->type % TYPE_COUNT;
    if (type < TYPE_REAL)
        sqlite3_bind_int64(statement, 1, integers[type]);
    else if (type == TYPE_REAL)
        sqlite3_bind_double(statement, 1, real);
    else if (type == TYPE_TEXT)
        sqlite3_bind_text(statement, 1, (const char *)edit->value, sizeof edit->value, NULL);
    else if (type == TYPE_BLOB)
        sqlite3_bind_blob(statement, 1, edit->value, edit->value[0] % (int)sizeof edit->value,
                          NULL);
}

/* An edit that SQLite refuses changes nothing. */
static void apply(sqlite3 *database, const Edit *edit)
{
    g_autofree char *table = pick_result(
        database, g_strdup("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"),
        edit->table);
    if (!table)
        return;
    g_autofree char *column = pick_result(
        database, g_strdup_printf("SELECT name FROM pragma_table_info('%s')", table), edit->column);
    g_autofree char *rows = g_strdup_printf(
        "rowid IN (SELECT rowid FROM $T LIMIT %u OFFSET %u %% max(1, (SELECT count(*) FROM $T)))",
        edit->rows < 128 ? 1U : edit->rows - 127U, edit->row);
    g_autoptr(GString) sql = g_string_new(actions[edit->action % G_N_ELEMENTS(actions)]);
    g_string_replace(sql, "$W", rows, 0);
    g_string_replace(sql, "$T", table, 0);
    g_string_replace(sql, "$C", column, 0);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql->str, -1, &statement, NULL) == SQLITE_OK) {
        bind_value(statement, edit);
        sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
}

/* Half of the changes are near the start of a page, where its header and pointers are. */
static void change_bytes(const Edit *edits, size_t count)
{
    size_t size = 0;
    uint8_t *file = g_bytes_unref_to_data(input_read(), &size);
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        size_t in_page = edit->row + (edit->type % 2 ? 0 : (size_t)edit->rows * 256 % PAGE_BYTES);
        if (edit->action >= FIRST_BYTE_ACTION)
            file[((size_t)edit->table * PAGE_BYTES + in_page) % size] = edit->value[0];
    }
    g_autoptr(GBytes) changed = g_bytes_new_take(file, size);
    input_write(changed);
}

static bool consume(const Samples *samples, GBytes *input)
{
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(input, &size);
    if (size == 0)
        return false;
    Edit edits[MAX_EDITS];
    size_t count = MIN((size - 1) / sizeof(Edit), MAX_EDITS);
    memcpy(edits, data + 1, count * sizeof(Edit));
    input_write(samples->files[data[0] % SAMPLE_EXPORT_COUNT]);
    sqlite3 *database = NULL;
    g_assert_cmpint(sqlite3_open(INPUT_PATH, &database), ==, SQLITE_OK);
    sqlite3_exec(database, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; BEGIN", NULL,
                 NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (edits[i].action < FIRST_BYTE_ACTION)
            apply(database, &edits[i]);
    sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(database);
    change_bytes(edits, count);
    return pipeline_file(samples, g_bytes_hash(input));
}

const Target export_target = {"export", add_seeds, consume, false};
