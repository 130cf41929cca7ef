#include "diff/compare/efficiency.h"

const Layout efficiency_layout = LAYOUT(Efficiency, FIELD(Efficiency, label, TEXT));
