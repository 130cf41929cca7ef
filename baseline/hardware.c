#include "baseline/hardware.h"

#include <inttypes.h>

#include "diff/steps/facts.h"

const Layout hardware_layout =
    LAYOUT(Hardware, FIELD(Hardware, gpu, TEXT), FIELD(Hardware, ranks, INTEGER),
           FIELD(Hardware, gpus, INTEGER));

/* The record is chosen before steps are cut, so every rank counts as one without steps. */
Hardware hardware_of(const Profile *profile)
{
    g_autoptr(GPtrArray) ranks = ranks_of(profile);
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(Rank));
    StepTable uncut = {.cutter.profile = profile, .ranks = none, .unmarked_ranks = ranks->len};
    CaptureFacts facts = {0};
    facts_of_capture(&uncut, "", &facts);
    Hardware hardware = {g_steal_pointer(&facts.gpu), facts.ranks, facts.gpus};
    fields_clear(&capture_facts_layout, &facts);
    return hardware;
}

void hardware_clear(Hardware *hardware)
{
    g_free(hardware->gpu);
}

/* With no GPU work, which processes are ranks depends on the marker, so they are not counted. */
HardwareMatch hardware_match(const Hardware *a, const Hardware *b)
{
    if (a->gpus != b->gpus || (a->gpus > 0 && a->ranks != b->ranks) ||
        !gpu_models_match(a->gpu, b->gpu))
        return HARDWARE_DIFFERS;
    return !a->gpu == !b->gpu ? HARDWARE_MATCHES : HARDWARE_MAY_MATCH;
}

char *hardware_describe(const Hardware *hardware)
{
    if (hardware->gpus == 0)
        return g_strdup("no GPU");
    GString *text = g_string_new(NULL);
    if (hardware->gpus > 1)
        g_string_printf(text, "%" PRId64 " x ", hardware->gpus);
    g_string_append(text, hardware->gpu ? hardware->gpu : "unnamed GPU");
    if (hardware->ranks != hardware->gpus)
        g_string_append_printf(text, ", %" PRId64 " rank%s", hardware->ranks,
                               hardware->ranks == 1 ? "" : "s");
    return g_string_free(text, FALSE);
}
