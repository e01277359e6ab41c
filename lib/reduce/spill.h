/* The memory that cells hold, and the temporary file that takes what is over the budget. */
#pragma once

#include "base/budget.h"
#include "base/buffer.h"

/* What the values of one cell may hold. Sorting them takes several times as much. */
size_t spill_cell_bytes(void);

/* Cells add to this what they allocate, so that a thread can tell how much its groups hold. */
extern _Thread_local size_t cell_bytes_allocated;

/*
 * Any thread may call these. A failure is remembered, not returned: call spill_check before acting
 * on what was read. The file is emptied when all that was put in it has been released.
 */
uint64_t spill_put(struct span bytes);
bool spill_read(uint64_t position, void *out, size_t length);
void spill_release(size_t length);
int spill_check(struct error *error);
