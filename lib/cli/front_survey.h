/* A look at stdin before it is dealt out. Each returns what to pclose at its end, or NULL. */
#ifndef CLI_FRONT_SURVEY_H
#define CLI_FRONT_SURVEY_H

#include <stdio.h>

#include "table/consumer.h"

/* Stdin becomes the output of a shell command that reads the present one. */
FILE *stdin_through(const char *command, struct error *error);

/*
 * Unless stdin is plainly a table with a header, has it read as lines: in a list of files or of
 * commands, no line may be taken for a title, a comment or a header. Stdin loses nothing.
 */
FILE *stdin_survey(struct text_options *options, struct error *error);

#endif
