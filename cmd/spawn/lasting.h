/* Which parts of a command at the prompt a shell would remember for the next one. */
#pragma once

#include "base/buffer.h"

/* Scripts for sh that lead from where a leaf starts to a folder, or exit. */
struct folders {
    struct buffer current, previous;
};

struct lasting {
    bool moves;      /* it has a cd that can be repeated */
    bool loses_move; /* it changes folder in a way that cannot */
    bool does_more;  /* it has something besides the cd commands that can */
    bool only_sets;  /* it only sets variables or the umask */
};

/* Follows the cd commands that can be repeated, in `folders`. */
struct lasting lasting_find(const char *command, struct folders *folders);
