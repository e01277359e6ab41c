/* A line on a terminal's stderr that says how far long work has come. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "base/error.h"

/* Cheap enough to call often, from any thread; shows nothing in the first second. */
PRINTF_LIKE(1) void progress_show(const char *format, ...);
void progress_clear(void);

#endif
