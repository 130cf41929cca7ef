#include "ci/render/comparison_document.h"

#include <inttypes.h>
#include <math.h>

#include "ci/render/comparison_tables.h"
#include "ci/render/phrases.h"
#include "ci/render/plot.h"
#include "diff/quantity.h"
#include "diff/stats/estimate.h"

#define MUCH_UNOWNED_PCT 25.0

/* Rounding first keeps -0.04 from printing as -0.0. */
static double tenths(double pct)
{
    return round(pct * 10) / 10 + 0.0;
}

static char *interval_phrase(const Change *change)
{
    if (isnan(change->interval_pct[0]))
        return g_strdup("single sample");
    return g_strdup_printf("%.0f%% interval %+.1f to %+.1f", 100 * CONFIDENCE,
                           tenths(change->interval_pct[0]), tenths(change->interval_pct[1]));
}

static const char *subject_of(const Comparison *comparison)
{
    if (comparison->step_time.basis == BASIS_MEAN)
        return "mean step time";
    if (comparison->steps.definition.region)
        return "region time";
    return comparison->steps.definition.source == SOURCE_NONE ? "run time" : "step time";
}

static void add_verdict(Document *document, const Comparison *comparison)
{
    static const struct {
        const char *title;
        Tone tone;
    } verdicts[] = {[VERDICT_INCONCLUSIVE] = {"Too noisy", TONE_DOUBTFUL},
                    [VERDICT_NEUTRAL] = {"Within limit", TONE_GOOD},
                    [VERDICT_REGRESSION] = {"Slower", TONE_BAD},
                    [VERDICT_IMPROVEMENT] = {"Faster", TONE_GOOD}};
    const Change *change = &comparison->step_time.chosen;
    g_autofree char *interval = interval_phrase(change);
    document_headline(document, verdicts[comparison->verdict].tone,
                      verdicts[comparison->verdict].title, "%s %+.1f%% (%s, %s; limit %g%%)",
                      subject_of(comparison), tenths(change->delta.delta_pct),
                      quantity_times(change->delta.before_ms, change->delta.after_ms).text,
                      interval, comparison->gate.threshold_pct);

    bool is_proven =
        comparison->verdict == VERDICT_REGRESSION || comparison->verdict == VERDICT_IMPROVEMENT;
    if (comparison->advice)
        document_headline(document, TONE_PLAIN,
                          comparison->gate.passed ? "Passes for now" : "Fails for now", "%s",
                          comparison->advice);
    document_headline(document, TONE_PLAIN, is_proven ? "Cause" : "Largest change", "%s",
                      comparison->cause ? comparison->cause : "nothing moved by 1% of a step");
    double unowned_pct = comparison->steps.after.counts.unowned_pct;
    if (unowned_pct >= MUCH_UNOWNED_PCT)
        document_headline(
            document, TONE_DOUBTFUL, "Not compared",
            "%.0f%% of the GPU work is outside the steps; `stepgate inspect` lists other markers",
            unowned_pct);
}

static void add_records(Document *document, const GArray *records)
{
    for (guint i = 0; i < records->len; i++) {
        const UsedRecord *record = &g_array_index(records, UsedRecord, i);
        g_autoptr(GString) text = g_string_new(record->name);
        if (record->commit)
            g_string_append_printf(text, " at %.10s", record->commit);
        if (record->distance > 0)
            g_string_append_printf(text, ", %" PRId64 " commit%s before %.10s", record->distance,
                                   record->distance == 1 ? "" : "s", record->wanted_commit);
        document_headline(document, TONE_PLAIN, record->is_candidate ? "Candidate" : "Baseline",
                          "%s, tagged %.10s%s", text->str, record->tagged_at,
                          record->pruned ? "; pruned, so its summary was compared" : "");
    }
}

static void add_side(Document *document, const char *title, const CaptureFacts *capture,
                     const SideSteps *steps)
{
    g_autofree char *hardware = phrase_hardware(capture);
    g_autofree char *counts = phrase_step_counts(&steps->counts);
    g_autofree char *repeats = steps->captures > 1
                                   ? g_strdup_printf(" and %" PRId64 " more", steps->captures - 1)
                                   : g_strdup("");
    document_fact(document, title, "%s%s (%s): %s", capture->path, repeats, hardware, counts);
}

static void add_estimate(Document *document, const char *title, const Change *change)
{
    g_autofree char *interval = interval_phrase(change);
    document_fact(document, title, "%+.1f%% (%s, %s)", tenths(change->delta.delta_pct),
                  quantity_times(change->delta.before_ms, change->delta.after_ms).text, interval);
}

static void add_method(Document *document, const Comparison *comparison)
{
    const StepTime *time = &comparison->step_time;
    g_autofree char *definition = phrase_step_definition(&comparison->steps.definition);
    document_fact(document, "Steps", "%s", definition);
    if (time->basis != BASIS_SINGLE_SAMPLE) {
        add_estimate(document, "Typical", &time->typical);
        add_estimate(document, "Mean", &time->mean);
    }
    document_fact(
        document, "Noise", "%s",
        time->run_noise == RUN_NOISE_REPEATS
            ? "run-to-run noise is measured from the repeats"
            : "run-to-run noise is unknown; several captures a side (--against) measure it");
}

Document *comparison_document(const Comparison *comparison)
{
    const Steps *steps = &comparison->steps;
    Document *document = document_new();
    bool is_comparable = comparison->reason != REASON_NOT_COMPARABLE;
    if (is_comparable) {
        add_verdict(document, comparison);
        add_records(document, comparison->records);
        if (steps->before.times_ms->len > 1 && steps->after.times_ms->len > 1)
            plot_add(document,
                     (PlotSeries[]){{"before", steps->before.times_ms},
                                    {"after", steps->after.times_ms}},
                     2);
        comparison_tables_add(document, comparison);
        add_method(document, comparison);
    } else {
        document_headline(document, TONE_BAD, "Not comparable", "no verdict on speed can be given");
        document_headline(document, TONE_PLAIN, "Cause", "%s", comparison->advice);
        add_records(document, comparison->records);
    }
    add_side(document, "Before", &comparison->before, &steps->before);
    add_side(document, "After", &comparison->after, &steps->after);
    for (guint i = 0; i < comparison->warnings->len; i++)
        document_fact(document, "Warning", "%s",
                      (const char *)g_ptr_array_index(comparison->warnings, i));
    return document;
}
