#include "ci/render/efficiency_lines.h"

void efficiency_lines_add(Document *document, const Comparison *comparison)
{
    (void)document, (void)comparison;
}

void efficiency_tables_add(Document *document, const Comparison *comparison)
{
    (void)document, (void)comparison;
}
