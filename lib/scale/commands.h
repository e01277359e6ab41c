/* Command lines that differ in a number: which number is the scale, and which lines are a series.
 */
#ifndef SCALE_COMMANDS_H
#define SCALE_COMMANDS_H

#include "base/buffer.h"

struct command {
    struct span text;
    double scale;  /* NaN if it is to be found in the text */
    char *pattern; /* the text with {} for the scale, which the caller frees */
};

enum commands_outcome { COMMANDS_READ, COMMANDS_NONE_VARIES, COMMANDS_SEVERAL_VARY };

/*
 * Sets each command's pattern, whatever the outcome, and the scales that are not known. Among
 * commands that differ only in numbers, those that vary must be one and the same: the scale.
 * `odd` is set to a command for which that fails.
 */
enum commands_outcome commands_read(struct command *commands, size_t count, size_t *odd);

#endif
