#include "diff/parallel.h"

/* Beyond this the disk and the allocator set the pace. */
#define MAX_THREADS 8

typedef struct {
    ParallelTask task;
    void *context;
    size_t count;
    gint next;
    GError **errors;
} Batch;

static gpointer work_through(gpointer data)
{
    Batch *batch = data;
    for (size_t index = 0; (index = (size_t)g_atomic_int_add(&batch->next, 1)) < batch->count;)
        batch->task(batch->context, index, &batch->errors[index]);
    return NULL;
}

bool parallel_for(size_t count, ParallelTask task, void *context, GError **error)
{
    g_autofree GError **errors = g_new0(GError *, count + 1);
    Batch batch = {.task = task, .context = context, .count = count, .errors = errors};
    size_t wanted = MIN(count, MIN(g_get_num_processors(), MAX_THREADS));

    /* The caller works too, so the batch gets done even if no thread can be started. */
    GThread *threads[MAX_THREADS] = {NULL};
    for (size_t i = 1; i < wanted; i++)
        threads[i] = g_thread_try_new("stepgate", work_through, &batch, NULL);
    work_through(&batch);
    for (size_t i = 1; i < wanted; i++)
        if (threads[i])
            g_thread_join(threads[i]);

    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (errors[i] && ok) {
            g_propagate_error(error, g_steal_pointer(&errors[i]));
            ok = false;
        }
        g_clear_error(&errors[i]);
    }
    return ok;
}
