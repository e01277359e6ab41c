/* The input formats of tbon-formats(5). Each one's `match` says whether it is guessed. */
#pragma once

#include "table/reader.h"

extern const struct input_format json_format, logfmt_format, access_format, syslog_format,
    pattern_format, npy_format;

/* Checks that a pattern compiles and has a named group. The error is one of usage. */
int pattern_check(const char *pattern, struct error *error);
