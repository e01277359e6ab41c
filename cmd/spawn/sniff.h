/* Preparing stdin for the partitioner. Each returns a pipe to pclose at the end, or NULL. */
#pragma once

#include <stdio.h>

#include "table/consumer.h"

/* Runs a shell command on stdin, and makes its output the new stdin. */
FILE *stdin_through(const char *command, struct error *error);

/*
 * Looks at the start of stdin, without consuming it. Unless it is plainly a table with a header,
 * sets the options to read lines, so that no line of a list is taken for a title or a header.
 */
FILE *stdin_sniff(struct text_options *options, struct error *error);
