/* An input is a snapshot's content, which no checksum stops; or, with the magic, a whole file. */
#include "baseline/snapshot/snapshot.h"

#include "baseline/snapshot/sections.h"
#include "tests/fuzz/target.h"

static void add_seeds(const Samples *samples, GPtrArray *seeds)
{
    for (Sample sample = 0; sample < SAMPLE_COUNT; sample++)
        g_ptr_array_add(seeds, sections_write(samples->profiles[sample]));
    g_autoptr(Snapshot) snapshot = snapshot_new(samples->profiles[SAMPLE_GRAPHS], NULL);
    g_ptr_array_add(seeds, g_bytes_ref(snapshot->file));
}

static bool consume(const Samples *samples, GBytes *input)
{
    g_autoptr(Profile) profile = snapshot_decode(input, NULL, NULL);
    if (!profile)
        profile = sections_read(g_bytes_get_data(input, NULL), g_bytes_get_size(input), NULL);
    if (profile)
        pipeline_capture(samples, profile, g_bytes_hash(input));
    return profile != NULL;
}

const Target snapshot_target = {"snapshot", add_seeds, consume, false};
