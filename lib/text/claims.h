/* What an input declares about how it read its text, so that others can be checked against it. */
#pragma once

#include "text/layout.h"
#include "text/outline.h"

/* Fills the reading of a layout that has its columns. `sure` says that the user settled the header.
 */
void claims_make(struct text_layout *layout, const struct outline *outline,
                 const char *const *names, bool sure);
