/* Finding the totals and means among the rows of a sample. */
#pragma once

#include "text/rows.h"
#include "text/totals.h"

/*
 * Leaves out totals and means, unless `condition` mentions their label. Returns the line of a row
 * that is in doubt, or NULL. `sums` is started; it gets the sums of the rest, or is freed if no
 * total is to be expected later.
 */
const char *chosen_rows_drop_totals(struct chosen_rows *chosen, struct column_sums *sums,
                                    const char *condition, bool is_all);
