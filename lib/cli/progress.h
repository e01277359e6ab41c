/* A line on a terminal's stderr that says how far long work has come. */
#pragma once

#include "base/error.h"

/* Shows the line, but not in the first second. It is cheap, and any thread may call it. */
PRINTF_LIKE(1) void progress_show(const char *format, ...);
void progress_clear(void);
