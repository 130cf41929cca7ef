#include "ci/render/html_comparison.h"

#include <string.h>

#include "ci/render/comparison_document.h"
#include "ci/render/headline.h"
#include "ci/render/html_data.h"
#include "ci/render/html_document.h"
#include "ci/render/html_page.h"

#define MAX_PART_BYTES 40000

/* Where a block of the comparison's Document goes. */
typedef enum {
    PART_MAIN,
    PART_WARNINGS,
    PART_REDRAWN, /* the script shows more of the same, and removes these */
    PART_METHOD,
    PART_COUNT
} Part;

static bool is_redrawn(const Block *table)
{
    static const char *const headings[] = {"Per step|before|after|change",
                                           "Slower kernel|a step|what changed",
                                           "Faster kernel|a step|what changed",
                                           "Region|before|after|change|its own",
                                           "Rank|step|in communication|own change|came last",
                                           NULL};
    g_autoptr(GString) heading = g_string_new(NULL);
    for (size_t c = 0; c < block_columns(table); c++)
        g_string_append_printf(heading, "%s%s", c ? "|" : "", (char *)table->cells->pdata[c]);
    return g_strv_contains(headings, heading->str);
}

/* The facts from one of these on say how it was measured. */
static Part part_of(const Block *block, bool is_past_findings)
{
    static const char *const method_openers[] = {"Steps", "Measured", "Before", "After", NULL};
    if (block->kind == BLOCK_TABLE)
        return is_redrawn(block) ? PART_REDRAWN : PART_MAIN;
    if (block->kind == BLOCK_FACT && g_str_equal(block->title, "Warning"))
        return PART_WARNINGS;
    if (block->kind == BLOCK_FACT && g_str_equal(block->title, "Ranks"))
        return PART_REDRAWN;
    if (block->kind == BLOCK_FACT && g_strv_contains(method_openers, block->title))
        return PART_METHOD;
    return is_past_findings ? PART_METHOD : PART_MAIN;
}

static Document *whole_document(const Comparison *comparison)
{
    const CheckFacts *check = &comparison->check;
    /* A page has room for every row. */
    Comparison unlimited = *comparison;
    unlimited.measurements.limit = comparison->measurements.rows->len;
    Document *document = comparison_document(&unlimited);
    if (check->head)
        document_fact(document, "Commit", "%.10s", check->head);
    if (check->command)
        document_command(document, "To reproduce", check->command);
    document_link(document, "The run that measured this", check->run_url);
    return document;
}

/* Only names and the number of rows give way: the rest is bounded well below the limit. */
static char *page_that_fits(const Comparison *comparison, HtmlPage page)
{
    for (unsigned shrink = 0;; shrink++) {
        g_autoptr(cJSON) data = html_data(comparison, shrink);
        page.data = data;
        char *html = html_page(&page);
        if (strlen(html) < HTML_MAX_BYTES || shrink == HTML_MAX_SHRINK)
            return html;
        g_free(html);
    }
}

char *html_comparison(const Comparison *comparison)
{
    static const char *const files[] = {"comparison.html",      "comparison.css",
                                        "comparison_steps.js",  "comparison_waterfall.js",
                                        "comparison_tables.js", "comparison_intervals.js",
                                        "timeline_paint.js",    "timeline.js",
                                        "comparison.js",        NULL};
    g_autoptr(Document) document = whole_document(comparison);
    Document *parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = g_ptr_array_new();
    for (guint i = 0; i < document->len; i++) {
        Block *block = g_ptr_array_index(document, i);
        g_ptr_array_add(parts[part_of(block, parts[PART_METHOD]->len > 0)], block);
    }
    g_autofree char *title = headline_line(comparison);
    g_autofree char *warnings = html_blocks(parts[PART_WARNINGS], MAX_PART_BYTES);
    g_autofree char *redrawn = html_blocks(parts[PART_REDRAWN], MAX_PART_BYTES);
    g_autofree char *method = html_blocks(parts[PART_METHOD], MAX_PART_BYTES);
    const HtmlSlot slots[] = {
        {"warnings", warnings}, {"redrawn", redrawn}, {"method", method}, {0}};
    char *html =
        page_that_fits(comparison, (HtmlPage){title, files, parts[PART_MAIN], slots, NULL});
    for (size_t i = 0; i < PART_COUNT; i++)
        g_ptr_array_unref(parts[i]);
    return html;
}
