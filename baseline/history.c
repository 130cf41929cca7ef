#include "baseline/history.h"

#include <math.h>

#include "diff/stats/sample.h"

/* Two ways to name one marker give the same steps, which a summary keeps to a nanosecond. */
#define SAME_STEPS_SHARE 1e-6
#define SAME_PERIOD_SHARE 0.1

static bool is_same_hardware(const Hardware *a, const Hardware *b)
{
    return hardware_match(a, b) != HARDWARE_DIFFERS && !a->gpu == !b->gpu;
}

/* Newest first. A capture that was tagged again is one run, and would feign steadiness. */
static GPtrArray *records_up_to(const GPtrArray *records, const Record *record, size_t limit)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint first = 0;
    g_ptr_array_find((GPtrArray *)records, record, &first);
    for (guint i = first; i < records->len && chosen->len < limit; i++) {
        Record *earlier = record_at(records, i);
        if (earlier->step_ms > 0 && is_same_hardware(&earlier->hardware, &record->hardware) &&
            g_hash_table_add(seen, earlier->snapshots->pdata[0]))
            g_ptr_array_add(chosen, earlier);
    }
    return chosen;
}

static Abstract *first_abstract(Store *store, const Record *record, GError **error)
{
    g_autoptr(GPtrArray) abstracts = store_abstracts(store, record, error);
    return abstracts ? g_ptr_array_steal_index(abstracts, 0) : NULL;
}

static bool is_cut_alike(const Abstract *abstract, const Digest *digest, const char *narrowing)
{
    return abstract->digest.measure == digest->measure &&
           g_strcmp0(abstract->digest.region, digest->region) == 0 &&
           g_strcmp0(abstract->narrowing, narrowing) == 0;
}

static bool has_same_steps(const Abstract *a, const Abstract *b)
{
    return is_cut_alike(a, &b->digest, b->narrowing) &&
           a->digest.unit.kind == b->digest.unit.kind &&
           g_strcmp0(a->digest.unit.name, b->digest.unit.name) == 0;
}

/*
 * Another marker or measure shows as a change of level once two records have it. Until then it
 * would pass for luck, so the last two summaries are read.
 */
bool history_read(History *history, Store *store, const GPtrArray *records, const Record *record,
                  size_t limit, GError **error)
{
    g_autoptr(GPtrArray) chosen = records_up_to(records, record, limit);
    if (chosen->len < LEVELS_MIN_RUNS || record_at(chosen, 0) != record)
        return true;
    history->abstract = first_abstract(store, record, error);
    g_autoptr(Abstract) previous =
        history->abstract ? first_abstract(store, record_at(chosen, 1), error) : NULL;
    if (!previous)
        return false;
    history->runs = g_array_new(FALSE, FALSE, sizeof(PastRun));
    for (guint i = chosen->len; i-- > 0;) {
        const Record *one = record_at(chosen, i);
        PastRun run = {log(one->step_ms), one->snapshots->len,
                       one->accepted || (i == 0 && !has_same_steps(history->abstract, previous))};
        g_array_append_val(history->runs, run);
    }
    return true;
}

static double mean_step_ns(const Digest *digest)
{
    return digest->step_ns->len ? sample_mean((double *)digest->step_ns->data, digest->step_ns->len)
                                : NAN;
}

/* An inferred step may begin at another kernel from one comparison to the next. */
bool history_fits(const History *history, const Digest *digest, const char *narrowing)
{
    if (!history->runs || !is_cut_alike(history->abstract, digest, narrowing))
        return false;
    const Digest *stored = &history->abstract->digest;
    double tolerance = unit_is_inferred(&stored->unit) && unit_is_inferred(&digest->unit)
                           ? SAME_PERIOD_SHARE
                           : SAME_STEPS_SHARE;
    return fabs(mean_step_ns(digest) / mean_step_ns(stored) - 1) <= tolerance;
}

void history_clear(History *history)
{
    g_clear_pointer(&history->runs, g_array_unref);
    g_clear_pointer(&history->abstract, abstract_free);
}
