/* Telling a filter that has yet to finish a command's output from a job in the background. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether some process of the group writes to a pipe, and reads one that has no writer left.
 * `own_input` is the inode of the command's stdin, which does not count.
 */
bool straggler_is_filtering(pid_t group, ino_t own_input);
