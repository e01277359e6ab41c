/* A small process that cleans up after a node however it ends, SIGKILL included. */
#ifndef LAUNCH_GUARD_H
#define LAUNCH_GUARD_H

#include <sys/types.h>

#include "base/error.h"

/* Starts it, unless it runs already. */
int guard_start(struct error *error);
/* Process groups to kill. */
void guard_add(pid_t group);
void guard_remove(pid_t group);
/* The one directory of files to remove. */
void guard_set_directory(const char *path);
/* Has it do its work now, and waits for it. */
void guard_finish(void);

#endif
