/* The names of the input formats, as --from takes them. */
#pragma once

#include "table/consumer.h"

/* Sets the options for the format of that name, which they borrow. A bad one is a usage error. */
int from_parse(const char *name, struct text_options *options, struct error *error);
