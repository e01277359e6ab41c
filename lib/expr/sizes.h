/* Taking a column for bytes where it meets a size such as 10G, in the unit that its table states.
 */
#pragma once

#include "expr/function.h"
#include "expr/scope.h"

/* Whether a call takes its arguments for bytes, as one that has a size such as 10G does. */
bool call_wants_bytes(const struct expr *call);
/* A bound call, with the columns that it takes for bytes converted to them. */
const struct expr *sizes_bind(const struct scope *scope, const struct expr *call);
