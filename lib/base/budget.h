/* The memory that grouping and sorting may use, and the temporary file for what does not fit. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/*
 * In bytes: TBON_MEMORY, or else a quarter of what the machine, the process's limits and its
 * control group allow. Any thread may ask.
 */
size_t memory_budget(void);
/* Fails, as wrong usage, if TBON_MEMORY is set to anything but a size. */
int memory_budget_check(struct error *error);

/* TMPDIR, or /tmp. */
const char *io_temporary_directory(void);
/* Opens a file there that has no name. Returns -1 with errno set on failure. */
int io_temporary(void);
