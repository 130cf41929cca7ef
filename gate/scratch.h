#include "diff/scratch.h"
