/* The partitioner: the process that gives each row of stdin to one leaf. */
#pragma once

#include "cmd/spawn/run.h"

/* Reads rows from stdin, writes them on stdout as DOWN messages for their leaves, and exits. */
_Noreturn void partition_run(const struct plan *plan, const struct run_options *run);
