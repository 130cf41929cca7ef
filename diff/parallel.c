/* For sched_getaffinity(): before 2.78, GLib counts cores that the process may not use. */
#define _GNU_SOURCE /* NOLINT(clang-diagnostic-reserved-macro-identifier) */
#include "diff/parallel.h"

#include <sched.h>

/* Each thread has its own, which it hands down to its tasks. So no thread sees another's. */
static _Thread_local size_t own_jobs;

typedef struct {
    ParallelTask task;
    void *context;
    size_t count;
    gint next;
    GError **errors;
} Batch;

typedef struct {
    Batch *batch;
    size_t jobs;
    GThread *thread;
} Worker;

void parallel_set_jobs(size_t jobs)
{
    own_jobs = jobs;
}

static size_t default_jobs(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? (size_t)MIN(CPU_COUNT(&cores), PARALLEL_DEFAULT_MAX_JOBS)
               : PARALLEL_DEFAULT_MAX_JOBS;
}

static gpointer work_through(gpointer data)
{
    const Worker *worker = data;
    Batch *batch = worker->batch;
    size_t earlier_jobs = own_jobs;
    own_jobs = worker->jobs;
    for (size_t index = 0; (index = (size_t)g_atomic_int_add(&batch->next, 1)) < batch->count;)
        batch->task(batch->context, index, &batch->errors[index]);
    own_jobs = earlier_jobs;
    return NULL;
}

/* The caller works too, so the batch gets done even if no thread can be started. */
static void run_batch(Batch *batch)
{
    size_t jobs = own_jobs ? own_jobs : default_jobs();
    size_t count = MAX(MIN(batch->count, jobs), 1);
    g_autofree Worker *workers = g_new0(Worker, count);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (Worker){.batch = batch, .jobs = (jobs + i) / count};
        if (i > 0)
            workers[i].thread = g_thread_try_new("stepgate", work_through, &workers[i], NULL);
    }
    work_through(&workers[0]);
    for (size_t i = 1; i < count; i++)
        if (workers[i].thread)
            g_thread_join(workers[i].thread);
}

bool parallel_for(size_t count, ParallelTask task, void *context, GError **error)
{
    g_autofree GError **errors = g_new0(GError *, count + 1);
    run_batch(&(Batch){.task = task, .context = context, .count = count, .errors = errors});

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
