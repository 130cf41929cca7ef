/* What the parts of the export reader share. */
#ifndef DIFF_READ_NSYS_PRIVATE_H
#define DIFF_READ_NSYS_PRIVATE_H

#include "diff/profile.h"
#include "diff/read/export_db.h"

/* A CUDA call, kept until the GPU work that it launched has been read. */
typedef struct {
    int64_t key; /* correlation id * LAUNCH_KEY_THREADS + thread */
    int64_t start_ns;
    bool is_of_kernel; /* or of a graph */
} Launch;

#define LAUNCH_KEY_THREADS 65536

typedef struct {
    int64_t key; /* machine and pid: a globalTid without its thread bits */
    Process *process;
    GHashTable *threads; /* system thread id -> number in the process */
    uint32_t last_tid;   /* and its number: rows come in long runs from one thread */
    uint16_t last_thread;
    GArray *launches; /* Launch */
    GArray *messages; /* this and the next are private to nsys_nccl.c */
    GArray *communicators;
} ProcessReader;

typedef struct {
    ExportDb *db;
    Profile *profile;
    GHashTable *strings;     /* StringIds: id -> ExportString */
    GHashTable *processes;   /* key -> ProcessReader */
    ProcessReader *previous; /* rows come in long runs from one process */
} NsysReader;

/* A row of StringIds. That table holds secrets, so a text is interned only once it is used. */
typedef struct {
    NameId name; /* NAME_NONE until then */
    bool is_sync_call;
    uint64_t *call_count; /* the count in Health that a call of this name adds to, or NULL */
    char text[];
} ExportString;

/* NULL when the export has no such string. */
ExportString *nsys_string(const NsysReader *reader, sqlite3_value *id);
NameId nsys_name(NsysReader *reader, ExportString *string);

/* The process of a globalPid or globalTid, added on first sight. NULL past the limit. */
ProcessReader *nsys_process(NsysReader *reader, sqlite3_value *global_id, GError **error);

/* Counts the row; true when an event can have run from start to end. */
bool nsys_times_possible(NsysReader *reader, int64_t start_ns, int64_t end_ns);

/* False, with an error, for the all-NULL rows that a zeroed stretch of the file reads as. */
bool nsys_check_start(sqlite3_value *start, GError **error);

/* In this order: work is joined to its calls, and devices are those that ran work. */
bool nsys_read_calls(NsysReader *reader, GError **error);
bool nsys_read_work(NsysReader *reader, GError **error);
bool nsys_read_ranges(NsysReader *reader, GError **error);
bool nsys_read_facts(NsysReader *reader, GError **error);

/* Sets up a process's arrays; takes a range of NCCL's; and, once the work is sorted, sizes it. */
void nsys_start_nccl(ProcessReader *process);
void nsys_note_nccl(ProcessReader *process, const Span *range, const char *name,
                    const char *payload);
void nsys_size_collectives(Profile *profile, const ProcessReader *reader);

#endif
