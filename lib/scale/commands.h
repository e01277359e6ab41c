/* Finds which number in similar command lines is the scale, and which lines form a series. */
#pragma once

#include "base/buffer.h"

struct command {
    struct span text;
    double scale;  /* NaN if it is to be found in the text */
    char *pattern; /* the text with {} for the scale, which the caller frees */
};

enum commands_outcome { COMMANDS_READ, COMMANDS_NONE_VARIES, COMMANDS_SEVERAL_VARY };

/*
 * Sets each command's pattern, even on failure, and the scales that are not known. Among commands
 * that differ only in numbers, all numbers that vary must be the scale. A command that is like no
 * other keeps the scale NaN, if others have one. `odd` is set to a command for which that does not
 * hold.
 */
enum commands_outcome commands_read(struct command *commands, size_t count, size_t *odd);
