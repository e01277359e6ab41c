/* Making a shell command fail when any stage of one of its pipelines does, in any POSIX shell. */
#pragma once

/*
 * Returns a command that does the same, but exits as soon as a stage fails, with that stage's
 * status. SIGPIPE, and a grep that finds nothing, are no failures. It must run in a process group
 * of its own. The caller frees it.
 */
char *pipefail_wrap(const char *command);
/* The same, but the other stages run on, and it needs no group of its own. */
char *pipefail_wrap_patient(const char *command);
