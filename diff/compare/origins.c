/*
 * An edit moves every line below it, so lines are matched within a file and function, by their
 * order when there are as many on both sides, and otherwise by their time:
 *
 *     before   net.py forward   line 20: 3 ms   line 31: 1 ms
 *     after    net.py forward   line 22: 3 ms   line 33: 2 ms    ->  line 33, by 1 ms
 */
#include "diff/compare/origins.h"

#include <math.h>

#include "diff/order.h"

/* Every record of a store holds them. */
#define MAX_ORIGINS 400

const Layout source_line_layout =
    LAYOUT(SourceLine, FIELD(SourceLine, file, TEXT), FIELD(SourceLine, line, INTEGER),
           FIELD(SourceLine, function, TEXT));

const Layout kernel_origin_layout =
    LAYOUT(KernelOrigin, FIELD(KernelOrigin, kernel, INTEGER),
           FIELD_OF(KernelOrigin, source, INLINE, source_line_layout),
           FIELD(KernelOrigin, step_ns, NUMBER));

static int by_site(gconstpointer left, gconstpointer right)
{
    const Origin *a = left;
    const Origin *b = right;
    int orders[] = {ORDER(a->kernel, b->kernel), ORDER(a->file, b->file),
                    ORDER(a->function, b->function), ORDER(a->line, b->line)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    return ORDER(((const Origin *)right)->total_ns, ((const Origin *)left)->total_ns);
}

static GArray *costliest_over_ranks(const Profile *profile)
{
    GArray *all = g_array_copy(profile->origins);
    g_array_sort(all, by_site);
    Origin *origins = (Origin *)all->data;
    guint distinct = 0;
    for (guint i = 0; i < all->len; i++) {
        Origin *last = distinct > 0 ? &origins[distinct - 1] : NULL;
        if (last && by_site(last, &origins[i]) == 0)
            last->total_ns = MIN(last->total_ns + origins[i].total_ns, PROFILE_MAX_TIME_NS);
        else
            origins[distinct++] = origins[i];
    }
    g_array_sort(g_array_set_size(all, distinct), costliest_first);
    g_array_sort(g_array_set_size(all, MIN(distinct, MAX_ORIGINS)), by_site);
    return all;
}

void origins_fill(const Profile *profile, int64_t steps, GArray *origins)
{
    if (profile->origins->len == 0)
        return;
    g_autoptr(GArray) kept = costliest_over_ranks(profile);
    double rank_steps = MAX((double)steps * profile->processes->len, 1);
    for (guint i = 0; i < kept->len; i++) {
        const Origin *origin = &g_array_index(kept, Origin, i);
        KernelOrigin row = {
            .kernel = g_str_hash(names_text(profile->names, origin->kernel)),
            .source = {g_strdup(names_text(profile->names, origin->file)), origin->line,
                       g_strdup(names_text(profile->names, origin->function))},
            .step_ns = round((double)origin->total_ns / rank_steps),
        };
        g_array_append_val(origins, row);
    }
}

static bool share_function(const SourceLine *a, const SourceLine *b)
{
    return g_strcmp0(a->file, b->file) == 0 && g_strcmp0(a->function, b->function) == 0;
}

/* The kernel's origins in one function, or in any if that is NULL; by line within a function. */
static GPtrArray *select_origins(const GArray *origins, int64_t kernel, const SourceLine *function)
{
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < MIN(origins->len, MAX_ORIGINS); i++) {
        KernelOrigin *origin = &g_array_index(origins, KernelOrigin, i);
        if (origin->kernel == kernel && (!function || share_function(&origin->source, function)))
            g_ptr_array_add(selected, origin);
    }
    return selected;
}

static double step_ns_at(const GPtrArray *origins, guint index)
{
    return ((const KernelOrigin *)g_ptr_array_index(origins, index))->step_ns;
}

/* Each old line takes the new one nearest to it in time, and so leaves those that were added. */
static void subtract_nearest(const GPtrArray *old, const GPtrArray *new, double *growths_ns)
{
    g_autofree bool *is_taken = g_new0(bool, new->len);
    for (guint taken = 0; taken < MIN(old->len, new->len); taken++) {
        double old_ns = step_ns_at(old, taken);
        guint nearest = 0;
        for (guint i = 1; i < new->len; i++)
            if (is_taken[nearest] ||
                (!is_taken[i] && fabs(growths_ns[i] - old_ns) < fabs(growths_ns[nearest] - old_ns)))
                nearest = i;
        is_taken[nearest] = true;
        growths_ns[nearest] -= old_ns;
    }
}

static double distance_to_nearest(const GPtrArray *origins, double step_ns)
{
    double distance_ns = INFINITY;
    for (guint i = 0; i < origins->len; i++)
        distance_ns = MIN(distance_ns, fabs(step_ns_at(origins, i) - step_ns));
    return distance_ns;
}

static int best_matched_first(gconstpointer left, gconstpointer right, gpointer new)
{
    double a = distance_to_nearest(new, (*(const KernelOrigin *const *)left)->step_ns);
    double b = distance_to_nearest(new, (*(const KernelOrigin *const *)right)->step_ns);
    return ORDER(a, b);
}

/* Of each of a function's new lines. */
static double *find_growths(GPtrArray *old, GPtrArray *new)
{
    double *growths_ns = g_new0(double, new->len);
    for (guint i = 0; i < new->len; i++)
        growths_ns[i] = step_ns_at(new, i) - (old->len == new->len ? step_ns_at(old, i) : 0);
    if (old->len != new->len) {
        g_ptr_array_sort_with_data(old, best_matched_first, new);
        subtract_nearest(old, new, growths_ns);
    }
    return growths_ns;
}

void origins_choose(const GArray *before, const char *old_kernel, const GArray *after,
                    const char *kernel, SourceLine *source)
{
    g_autoptr(GPtrArray) all = select_origins(after, g_str_hash(kernel), NULL);
    const KernelOrigin *chosen = NULL;
    double most_ns = -INFINITY;
    for (guint first = 0; first < all->len;) {
        const KernelOrigin *origin = g_ptr_array_index(all, first);
        g_autoptr(GPtrArray) old = select_origins(before, g_str_hash(old_kernel), &origin->source);
        g_autoptr(GPtrArray) new = select_origins(after, origin->kernel, &origin->source);
        g_autofree double *growths_ns = find_growths(old, new);
        for (guint i = 0; i < new->len; i++) {
            if (growths_ns[i] > most_ns) {
                most_ns = growths_ns[i];
                chosen = g_ptr_array_index(new, i);
            }
        }
        first += new->len;
    }
    if (chosen)
        *source = (SourceLine){g_strdup(chosen->source.file), chosen->source.line,
                               g_strdup(chosen->source.function)};
}
