/* The input formats that are text. */
#pragma once

#include "table/reader.h"

/* Delimited text, by the rules of tbon-text(5). With neither header nor row, it gives no schema. */
extern const struct input_format delimited_format;
/* Any input, unparsed, for a consumer that has a `bytes` callback. */
extern const struct input_format raw_format;
