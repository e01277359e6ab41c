/* The one reader behind every format that has a struct row_format. */
#pragma once

#include "formats/row.h"

/* These are the three functions of a struct input_format, but for the first's `format`. */
void *driver_open(struct reader *reader, const struct row_format *format);
enum read_step driver_step(void *state, struct error *error);
void driver_close(void *state);

/*
 * Helps to write a format's `match`. It shows `fits` the first line that is not empty. If the user
 * `has_named` a column of the format, the second line will do, so that a first line that is cut or
 * foreign is reported as such; but not if the first has one of the user's names, as a header does.
 */
enum format_match lines_match(const struct reader *reader, struct span start, bool is_all,
                              bool has_named,
                              bool (*fits)(struct span line, const char *const *names));
