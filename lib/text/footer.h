/* The lines that end a table by their look alone, whatever its columns are. */
#pragma once

#include "text/sample.h"

/* Whether row `r` counts the rows, or is a closing remark such as "Done." */
bool line_is_footer(const struct sample *sample, size_t r);
