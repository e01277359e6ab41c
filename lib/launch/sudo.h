/*
 * Running a leaf's command under sudo. What sudo starts is a helper of ours, which the node cannot
 * signal: it ends the command when the node stops reading its stderr.
 */
#pragma once

#include "launch/run.h"

/* The helper writes this line on stderr before it starts the command. */
#define SUDO_BEGUN "@tbon-sudo-begins\n"

/* What a leaf and its sudo have said to each other. All zeros is a leaf without sudo. */
struct sudo_dialogue {
    enum sudo_state {
        SUDO_BEGUN_OR_UNUSED, /* stdin and stderr are the command's */
        SUDO_STARTING,
        SUDO_ASKING, /* it waits for the password */
        SUDO_ANSWERED,
    } state;
    struct buffer said; /* the open line of its stderr */
};

/*
 * Puts the program and the words that run the job's command under sudo, each with a NUL after it.
 * Of `variables`, which are in the same form, those that begin with TBON_ are passed on.
 */
int sudo_words_put(struct run *run, const struct buffer *variables, struct buffer *out,
                   struct error *error);
/* Takes sudo's own lines from the front of the task's stderr, and returns the rest. */
struct span sudo_hear(struct sudo_dialogue *sudo, struct task *task, struct span bytes);
/* Gives sudo the password, if it is asking and the user has answered. It gets only one try. */
void sudo_step(struct sudo_dialogue *sudo, struct task *task);
