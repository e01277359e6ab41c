/* A proxy runs a leaf's command over the plain remote shell, on a host that cannot run our
 * programs. */
#pragma once

#include "launch/run.h"

/* Fails if the job needs what such a host lacks. */
int proxy_check(const struct job *job, struct error *error);
/* Appends the local command that runs the leaf's. */
void proxy_command_put(const struct run *run, const char *host, const struct branch *leaf,
                       struct buffer *out);
