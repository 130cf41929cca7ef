#include "diff/compare/timelines.h"

const Layout timelines_layout = LAYOUT(Timelines, FIELD(Timelines, label, TEXT));
