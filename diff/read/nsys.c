#include "diff/read/nsys.h"

#include <string.h>

#include "diff/order.h"
#include "diff/read/cuda_calls.h"
#include "diff/read/nsys_private.h"

#define THREAD_BITS 24
#define PID_MASK 0xffffff

static void process_reader_free(gpointer data)
{
    ProcessReader *process = data;
    g_hash_table_unref(process->threads);
    g_array_unref(process->launches);
    g_array_unref(process->messages);
    g_array_unref(process->communicators);
    g_free(process);
}

ProcessReader *nsys_process(NsysReader *reader, sqlite3_value *global_id, GError **error)
{
    int64_t key = (int64_t)((uint64_t)sqlite3_value_int64(global_id) >> THREAD_BITS);
    /* A row that names no process belongs with its neighbours. */
    if (reader->previous && (reader->previous->key == key || key == 0))
        return reader->previous;

    ProcessReader *process = g_hash_table_lookup(reader->processes, &key);
    if (!process) {
        if (reader->profile->processes->len == PROFILE_MAX_PROCESSES) {
            fail(error, "it holds more than %d processes. Profile fewer of them",
                 PROFILE_MAX_PROCESSES);
            return NULL;
        }
        process = g_new(ProcessReader, 1);
        *process = (ProcessReader){
            .key = key,
            .process = profile_add_process(reader->profile, (uint32_t)(key & PID_MASK)),
            .threads = g_hash_table_new(NULL, NULL),
            .launches = g_array_new(FALSE, FALSE, sizeof(Launch)),
        };
        nsys_start_nccl(process);
        g_hash_table_insert(reader->processes, &process->key, process);
    }
    reader->previous = process;
    return process;
}

bool nsys_times_possible(NsysReader *reader, int64_t start_ns, int64_t end_ns)
{
    bool possible = event_times_possible(start_ns, end_ns);
    reader->profile->health.rows++;
    reader->profile->health.impossible_rows += !possible;
    return possible;
}

bool nsys_check_start(sqlite3_value *start, GError **error)
{
    return !value_is_null(start) || export_db_damaged("an event has no start time", error);
}

ExportString *nsys_string(const NsysReader *reader, sqlite3_value *id)
{
    return value_is_null(id)
               ? NULL
               : g_hash_table_lookup(reader->strings, GSIZE_TO_POINTER(sqlite3_value_int64(id)));
}

NameId nsys_name(NsysReader *reader, ExportString *string)
{
    if (!string)
        return NAME_NONE;
    if (string->name == NAME_NONE)
        string->name = names_intern(reader->profile->names, string->text);
    return string->name;
}

static bool take_string(void *context, sqlite3_value **row, GError **error)
{
    NsysReader *reader = context;
    if (value_is_null(row[1]))
        return export_db_damaged("a name has no text", error);
    const char *text = value_text(row[1]);
    size_t length = strnlen(text, NAME_MAX_BYTES);
    ExportString *string = g_malloc0(sizeof *string + length + 1);
    memcpy(string->text, text, length);

    if (g_str_has_prefix(text, "cu")) {
        string->is_sync_call = call_is_sync(text);
        string->call_count = call_count(&reader->profile->health, text);
    }
    g_hash_table_insert(reader->strings, GSIZE_TO_POINTER(sqlite3_value_int64(row[0])), string);
    return true;
}

/* Launchers start ranks in order, and most give rank N device N. */
static int by_rank(gconstpointer left, gconstpointer right)
{
    const Process *a = *(Process *const *)left;
    const Process *b = *(Process *const *)right;
    return process_first_gpu(a) != process_first_gpu(b)
               ? ORDER(process_first_gpu(a), process_first_gpu(b))
               : ORDER(a->pid, b->pid);
}

static int by_key(gconstpointer left, gconstpointer right)
{
    return ORDER(((const ProcessReader *)left)->key, ((const ProcessReader *)right)->key);
}

static void finish_processes(const NsysReader *reader)
{
    g_autoptr(GList) processes = g_list_sort(g_hash_table_get_values(reader->processes), by_key);
    for (const GList *link = processes; link; link = link->next) {
        const ProcessReader *process = link->data;
        process_sort(process->process);
        nsys_size_collectives(reader->profile, process);
    }
}

static void order_processes(Profile *profile)
{
    for (guint i = profile->processes->len; i-- > 0;) {
        Process *process = profile_process(profile, i);
        if (process->work->len == 0 && process->ranges->len == 0)
            g_ptr_array_remove_index(profile->processes, i);
    }
    g_ptr_array_sort(profile->processes, by_rank);
}

static bool is_export(const ExportDb *db)
{
    return export_db_has_table(db, "StringIds") || export_db_has_table(db, "META_DATA_EXPORT") ||
           export_db_has_table(db, "NVTX_EVENTS");
}

Profile *nsys_read_export(const char *path, GError **error)
{
    g_autoptr(ExportDb) db = export_db_open(path, error);
    if (!db)
        return NULL;
    if (!is_export(db)) {
        fail(error, "it is another program's SQLite database, not an Nsight Systems export. "
                    "Make one with `nsys export -t sqlite REPORT.nsys-rep`");
        return NULL;
    }

    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, process_reader_free);
    NsysReader reader = {.db = db, .profile = profile, .strings = strings, .processes = processes};
    if (!export_db_scan(db, "StringIds", "id value", take_string, &reader, error) ||
        !nsys_read_calls(&reader, error) || !nsys_read_work(&reader, error) ||
        !nsys_read_ranges(&reader, error) || !nsys_read_facts(&reader, error))
        return NULL;
    finish_processes(&reader);
    order_processes(profile);
    return g_steal_pointer(&profile);
}
