/* The client's child processes, and ending them when it is interrupted or exits. */
#pragma once

#include "cmd/spawn/client.h"

/* A helper is a child process that does work which would block the client. */
enum helper { HELPER_CONVERTER, HELPER_PARTITIONER, HELPER_COUNT };

/* Makes a pipe for a helper, which is closed on exec. */
void helper_pipe(enum helper helper, int ends[2]);
/* Forks, and returns true in the child, whose stdin and stdout are then these descriptors. */
bool helper_fork(enum helper helper, int input, int output);
bool helper_is_running(enum helper helper);
/* Returns the helper's exit status. If it was killed, this process fails. */
int helper_wait(enum helper helper);
/* Ends the helper, if it is running. */
void helper_stop(enum helper helper);

/* From now on, exit or a fatal signal first ends the helpers and disconnects this client. */
void signals_catch(const struct client *client);
/*
 * From now on the first fatal signal is only noted, so that the run can be ended in good order.
 * It takes effect at signals_resume, at a second one, or if signals_answered is not called in time.
 */
void signals_defer(void);
bool signals_interrupted(void);
void signals_answered(void);
void signals_resume(void);
/* Ends the client's run, and the root too unless it is held. */
void client_disconnect(const struct client *client);
