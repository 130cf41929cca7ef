#include "ci/render/html_comparison.h"

#include "ci/render/comparison_document.h"
#include "ci/render/headline.h"
#include "ci/render/html_page.h"

char *html_comparison(const Comparison *comparison)
{
    static const char *const files[] = {"comparison.html", "comparison.js", NULL};
    g_autoptr(Document) document = comparison_document(comparison);
    g_autofree char *title = headline_line(comparison);
    return html_page(&(HtmlPage){.title = title, .files = files, .document = document});
}
