/* A small process that cleans up after a node however it ends, SIGKILL included. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Starts it, unless it runs already. */
int guard_start(struct error *error);
/* These add and remove a process group that the guard is to kill. */
void guard_add(pid_t group);
void guard_remove(pid_t group);
/* Likewise for a directory that the guard is to remove. */
void guard_add_directory(const char *path);
void guard_remove_directory(const char *path);
/* Removes a directory and all that is in it, now. Links are not followed. */
void directory_remove(const char *path);
/* Makes the guard clean up now, and waits for it. */
void guard_finish(void);
