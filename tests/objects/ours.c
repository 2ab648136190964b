// Compiled by Terrace with -c, and linked with theirs.c.
#include "shared.h"

DEFINE(ours, theirs)
