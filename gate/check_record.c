/* `stepgate check` on the default branch. */
#include "baseline/store/prune.h"
#include "gate/check.h"
#include "gate/tagging.h"
#include "gate/warning.h"

static bool append(const Check *check, Record *record, const Tagging *tagging, GError **error)
{
    g_autoptr(Store) store =
        store_access_open(&check->comparing.captures.store, STORE_CREATE, error);
    if (!store || !store_append(store, record, tagging->snapshots, tagging->abstracts, error))
        return false;

    g_autoptr(GError) cause = NULL;
    PruneRule rule = {.keep = check->keep, .since_s = INT64_MAX, .only_name = record->name};
    g_autoptr(Pruning) pruning = prune_store(store, &rule, &cause);
    if (!pruning)
        warning_print("the baseline was recorded, but old snapshots were not pruned: %s",
                      cause->message);
    return true;
}

/* The comparison has narrowed its profiles, and a snapshot needs them whole: read anew. */
bool check_record(Check *check, bool is_accepted, GError **error)
{
    Captures *captures = &check->comparing.captures;
    g_autoptr(Record) record = record_new(check->comparing.policy_use.workload);
    g_auto(Tagging) tagging = {0};
    captures_unload(captures);
    g_clear_pointer(&captures->baseline_marker, g_free);
    record->commit = g_strdup(check->job->commit);
    record->accepted = is_accepted;
    if (check->comparing.run)
        conditions_copy(record->conditions, check->comparing.run->conditions);
    return tagging_find_origin(record, error) &&
           tagging_prepare(&tagging, captures, check->captures, record, error) &&
           append(check, record, &tagging, error);
}
