/* Reaching the hosts of a Slurm allocation with srun. */
#pragma once

#include "base/buffer.h"

/* Appends the hosts of every component of the allocation, as a list; nothing outside one. */
void slurm_hosts(struct buffer *out);
/* Appends lines of a list of hosts, a blank, and an option that a step on one of them needs. */
void slurm_options(struct buffer *out);
/* Appends a command for sh that runs its next word, as a script, on the host. */
void slurm_command(const char *options, const char *host, struct buffer *out);
