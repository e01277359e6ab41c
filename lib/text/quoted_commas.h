/* What the comma of a quoted "1,200" means in CSV. */
#pragma once

#include "text/sample.h"

/* Whether the other numbers show that it separates thousands. */
bool quoted_commas_group(struct row_range rows);
