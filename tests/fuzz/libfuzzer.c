/* What libFuzzer calls, for the target that TARGET names. It runs in a folder of its own. */
#include <glib/gstdio.h>
#include <stdlib.h>

#include "tests/fuzz/json_mutation.h"
#include "tests/fuzz/target.h"
#include "tests/support/files.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* libFuzzer passes no context from call to call. */
static const Samples *samples_once(void)
{
    static Samples *samples;
    if (!samples)
        samples = samples_new();
    return samples;
}

/* GLib's own fatal messages end in a trap, on which libFuzzer does not save the input. */
static void abort_on_message(const char *domain, GLogLevelFlags level, const char *message,
                             gpointer data)
{
    g_log_default_handler(domain, level, message, data);
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
        abort();
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_default_handler(abort_on_message, NULL);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    TARGET.add_seeds(samples_once(), seeds);
    g_assert_no_errno(g_mkdir_with_parents("seeds", 0777));
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("seeds/%u", i);
        GBytes *seed = g_ptr_array_index(seeds, i);
        files_write(path, g_bytes_get_data(seed, NULL), (gssize)g_bytes_get_size(seed));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    TARGET.consume(samples_once(), input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t changed = TARGET.is_json && seed % 8 > 0 ? json_mutate(data, size, max_size, seed) : 0;
    return changed ? changed : LLVMFuzzerMutate(data, size, max_size);
}
