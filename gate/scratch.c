#include "gate/scratch.h"

#include <glib/gstdio.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNALLED_STATUS 128

/* Wakes the watcher when the folder is closed. Its usual effect is none. */
#define WAKING_SIGNAL SIGURG

struct Scratch {
    char *folder;
    sigset_t watched;
    pthread_t watcher;

    GMutex lock; /* of the rest */
    GPid child;  /* 0 for none */
    int fatal_signal;
    bool is_closing;
};

static void remove_tree(const char *path)
{
    g_autoptr(GDir) dir = g_unlink(path) == 0 ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_rmdir(path);
}

/* Dying of the signal, not exiting, is what stops a calling shell's loop, or `git bisect run`. */
static void die_if_signalled(const Scratch *scratch)
{
    if (scratch->fatal_signal == 0 || scratch->child != 0)
        return;
    remove_tree(scratch->folder);
    raise(scratch->fatal_signal);
    pthread_sigmask(SIG_UNBLOCK, &scratch->watched, NULL);
}

/* The terminal has sent its own signals to the child already, and nsys takes a second one ill. */
static void *watch(void *data)
{
    Scratch *scratch = data;
    for (bool is_open = true; is_open;) {
        siginfo_t info;
        int number = sigwaitinfo(&scratch->watched, &info);
        g_mutex_lock(&scratch->lock);
        if (number > 0 && number != WAKING_SIGNAL) {
            scratch->fatal_signal = number;
            if (scratch->child != 0 && (info.si_code != SI_KERNEL || number == SIGHUP))
                kill(scratch->child, number);
            die_if_signalled(scratch);
        }
        is_open = !scratch->is_closing;
        g_mutex_unlock(&scratch->lock);
    }
    return NULL;
}

/* One that the caller ignores, as nohup does, stays ignored. */
static void choose_signals(sigset_t *set)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigemptyset(set);
    sigaddset(set, WAKING_SIGNAL);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(set, fatal[i]);
    }
}

Scratch *scratch_open(GError **error)
{
    g_autofree Scratch *scratch = g_new0(Scratch, 1);
    g_autoptr(GError) cause = NULL;
    choose_signals(&scratch->watched);
    pthread_sigmask(SIG_BLOCK, &scratch->watched, NULL);
    scratch->folder = g_dir_make_tmp("stepgate-XXXXXX", &cause);
    if (!scratch->folder) {
        fail(error, "%s. Set TMPDIR to a folder with room for a capture", cause->message);
        return NULL;
    }
    g_mutex_init(&scratch->lock);
    if (pthread_create(&scratch->watcher, NULL, watch, scratch) != 0)
        g_error("cannot start a thread");
    return g_steal_pointer(&scratch);
}

void scratch_free(Scratch *scratch)
{
    if (!scratch)
        return;
    g_mutex_lock(&scratch->lock);
    scratch->is_closing = true;
    pthread_kill(scratch->watcher, WAKING_SIGNAL);
    g_mutex_unlock(&scratch->lock);
    pthread_join(scratch->watcher, NULL);
    remove_tree(scratch->folder);
    pthread_sigmask(SIG_UNBLOCK, &scratch->watched, NULL);
    g_mutex_clear(&scratch->lock);
    g_free(scratch->folder);
    g_free(scratch);
}

const char *scratch_folder(const Scratch *scratch)
{
    return scratch->folder;
}

void scratch_restore_signals(G_GNUC_UNUSED gpointer unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
}

bool scratch_start(Scratch *scratch, char **argv, char **environment, int *output, GError **error)
{
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN;
    g_mutex_lock(&scratch->lock);
    bool has_started =
        g_spawn_async_with_pipes(NULL, argv, environment, flags, scratch_restore_signals, NULL,
                                 &scratch->child, NULL, output, NULL, error);
    g_mutex_unlock(&scratch->lock);
    return has_started;
}

/* Its id stays taken until the lock is held, so that no signal goes to a stranger. */
bool scratch_reap(Scratch *scratch, bool wait, int *status)
{
    siginfo_t info = {0};
    int flags = WEXITED | WNOWAIT | (wait ? 0 : WNOHANG);
    if (waitid(P_PID, (id_t)scratch->child, &info, flags) == 0 && info.si_pid == 0)
        return false;
    g_mutex_lock(&scratch->lock);
    waitpid(scratch->child, NULL, 0);
    scratch->child = 0;
    die_if_signalled(scratch);
    g_mutex_unlock(&scratch->lock);
    *status = info.si_status + (info.si_code == CLD_EXITED ? 0 : SIGNALLED_STATUS);
    return true;
}
