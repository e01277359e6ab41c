/* What result.c and result_part.c need of each other. */
#pragma once

#include "reduce/result.h"

/* Of the whole result. Counts a row that is in `values`, and returns whether the batch is full. */
bool result_count_row(struct result *result);
bool result_entries_are_full(const struct result *result);
int result_write_rows(struct result *result, struct error *error);

/* These stand in for result_end_row, result_entry_header and result_end_entry in a part. */
int result_part_end_row(struct result *part, struct error *error);
void result_part_header(struct result *part, struct span header);
int result_part_end_entry(struct result *part, struct error *error);
