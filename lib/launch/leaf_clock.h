/* When a running leaf has taken too long. Each function wakes the loop for its deadline. */
#pragma once

#include "launch/leaf.h"

/* Whether the job's --timeout is over, while the command or its reducer still runs. */
bool leaf_clock_has_run_out(struct leaf *leaf, bool result_is_wanted);
/* Why a plain remote shell is to be given up as silent, or NULL. */
const char *leaf_clock_silence(const struct leaf *leaf);
