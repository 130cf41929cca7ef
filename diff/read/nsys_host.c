/* What the host did, by an export: CUDA calls and NVTX ranges. */
#include <string.h>

#include "diff/order.h"
#include "diff/read/cuda_calls.h"
#include "diff/read/nsys_private.h"

#define THREAD_MASK 0xffffff

#define OP_ID ", op_id = "
#define SEQUENCE ", seq = "

enum {
    NVTX_MARK = 34,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
    NVTX_IMPORTED_PUSH_POP = 70,
    NVTX_IMPORTED_START_END = 71,
};

/* Threads past the 65,535th share its number. */
static uint16_t thread_number(ProcessReader *process, sqlite3_value *global_tid)
{
    uint32_t tid = (uint32_t)sqlite3_value_int64(global_tid) & THREAD_MASK;
    if (tid == process->last_tid && process->last_thread != THREAD_UNKNOWN)
        return process->last_thread;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(process->threads, GUINT_TO_POINTER(tid)));
    if (number == THREAD_UNKNOWN) {
        number = MIN(g_hash_table_size(process->threads) + 1, UINT16_MAX);
        g_hash_table_insert(process->threads, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(number));
    }
    process->last_tid = tid;
    process->last_thread = (uint16_t)number;
    return process->last_thread;
}

static bool take_call(void *context, sqlite3_value **row, GError **error)
{
    enum {
        START,
        END,
        THREAD,
        CORRELATION,
        NAME
    };
    NsysReader *reader = context;
    Span call = {.start_ns = sqlite3_value_int64(row[START]),
                 .end_ns = sqlite3_value_int64(row[END])};
    if (!nsys_check_start(row[START], error))
        return false;
    if (!nsys_times_possible(reader, call.start_ns, call.end_ns))
        return true;
    ProcessReader *process = nsys_process(reader, row[THREAD], error);
    if (!process)
        return false;
    call.thread = thread_number(process, row[THREAD]);

    int64_t correlation = (uint32_t)sqlite3_value_int64(row[CORRELATION]);
    const ExportString *name = nsys_string(reader, row[NAME]);
    Launch launch = {correlation * LAUNCH_KEY_THREADS + call.thread, call.start_ns,
                     name && name->call_count == &reader->profile->health.kernel_launches};
    if (correlation != 0)
        g_array_append_val(process->launches, launch);

    if (!name)
        return true;
    if (name->call_count)
        (*name->call_count)++;
    if (name->is_sync_call || call.end_ns - call.start_ns >= LONG_CALL_NS) {
        call.kind = name->is_sync_call ? SPAN_SYNC : SPAN_CALL;
        call.name = call_plain_name(reader->profile->names, name->text);
        calls_keep_outermost(process->process->calls, &call);
    }
    return true;
}

static int by_key_then_start(gconstpointer left, gconstpointer right)
{
    const Launch *a = left;
    const Launch *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->start_ns, b->start_ns);
}

static void sort_launches(gpointer key, gpointer process, gpointer unused)
{
    (void)key;
    (void)unused;
    sort_if_needed(((ProcessReader *)process)->launches, by_key_then_start);
}

bool nsys_read_calls(NsysReader *reader, GError **error)
{
    if (!export_db_scan(reader->db, "CUPTI_ACTIVITY_KIND_RUNTIME",
                        "start end globalTid correlationId nameId", take_call, reader, error))
        return false;
    g_hash_table_foreach(reader->processes, sort_launches, NULL);
    return true;
}

/* Where PyTorch's ", seq = 7, op_id = 9, sizes = ..." begins, or NULL. */
static const char *operator_suffix(const char *text)
{
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
        if (strncmp(comma, OP_ID, strlen(OP_ID)) == 0 ||
            strncmp(comma, SEQUENCE, strlen(SEQUENCE)) == 0)
            return comma;
    return NULL;
}

typedef struct {
    NsysReader *reader;
    GString *scratch;
    int64_t last_end_ns; /* of the ranges that have a length */
} RangeScan;

static void name_range(RangeScan *scan, Span *range, const char *text)
{
    const char *suffix = operator_suffix(text);
    if (suffix) {
        g_string_truncate(scan->scratch, 0);
        text = g_string_append_len(scan->scratch, text, suffix - text)->str;
    }
    if (range->kind == SPAN_RANGE && (suffix || g_str_has_prefix(text, "aten::")))
        range->kind = SPAN_OPERATOR;
    range->name = names_intern(scan->reader->profile->names, text);
}

static bool is_range_type(int type)
{
    return type == NVTX_PUSH_POP || type == NVTX_START_END || type == NVTX_IMPORTED_PUSH_POP ||
           type == NVTX_IMPORTED_START_END;
}

static bool take_range(void *context, sqlite3_value **row, GError **error)
{
    enum {
        START,
        END,
        TYPE,
        TEXT,
        TEXT_ID,
        THREAD,
        PAYLOAD
    };
    RangeScan *scan = context;
    NsysReader *reader = scan->reader;
    if (!nsys_check_start(row[START], error))
        return false;
    int type = sqlite3_value_int(row[TYPE]);
    const ExportString *registered = nsys_string(reader, row[TEXT_ID]);
    const char *text = registered ? registered->text : value_text(row[TEXT]);
    if ((type != NVTX_MARK && !is_range_type(type)) || *text == '\0')
        return true;

    Span range = {.start_ns = sqlite3_value_int64(row[START]), .kind = SPAN_RANGE};
    if (type == NVTX_MARK || value_is_null(row[END]))
        range.kind = type == NVTX_MARK ? SPAN_MARK : SPAN_UNCLOSED;
    range.end_ns = range.kind == SPAN_RANGE ? sqlite3_value_int64(row[END]) : range.start_ns;
    bool at_raw_clock = range.start_ns == range.end_ns && range.start_ns > PROFILE_MAX_TIME_NS;
    reader->profile->health.unclosed_ranges += range.kind == SPAN_UNCLOSED || at_raw_clock;
    if (at_raw_clock || !nsys_times_possible(reader, range.start_ns, range.end_ns))
        return true;

    ProcessReader *process = nsys_process(reader, row[THREAD], error);
    if (!process)
        return false;
    range.thread = thread_number(process, row[THREAD]);
    name_range(scan, &range, text);
    if (!value_is_null(row[PAYLOAD]) && g_str_has_prefix(text, "nccl"))
        nsys_note_nccl(process, &range, text, value_text(row[PAYLOAD]));
    if (range.end_ns > range.start_ns)
        scan->last_end_ns = MAX(scan->last_end_ns, range.end_ns);
    g_array_append_val(process->process->ranges, range);
    return true;
}

/*
 * Some versions of nsys write a range that was never closed with no length, at a raw clock value
 * past everything else. Its start is lost, so it can only be counted.
 */
static void drop_raw_clock_ranges(Profile *profile, Process *process, int64_t last_end_ns)
{
    guint kept = 0;
    for (guint i = 0; i < process->ranges->len; i++) {
        const Span *range = span_at(process->ranges, i);
        if (range->kind == SPAN_RANGE && range->start_ns > last_end_ns + NS_PER_S)
            profile->health.unclosed_ranges++;
        else
            *span_at(process->ranges, kept++) = *range;
    }
    g_array_set_size(process->ranges, kept);
}

bool nsys_read_ranges(NsysReader *reader, GError **error)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    RangeScan scan = {.reader = reader, .scratch = scratch};
    if (!export_db_scan(reader->db, "NVTX_EVENTS",
                        "start end eventType text? textId? globalTid jsonText?", take_range, &scan,
                        error))
        return false;
    for (guint i = 0; i < reader->profile->processes->len; i++)
        drop_raw_clock_ranges(reader->profile, profile_process(reader->profile, i),
                              scan.last_end_ns);
    return true;
}
