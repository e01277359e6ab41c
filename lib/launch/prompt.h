/*
 * Each remote shell that the root starts has a terminal of its own. What it asks there is passed to
 * the client, one question at a time, so that two never share the user's terminal.
 */
#pragma once

#include "launch/loop.h"
#include "tree/node.h"

/* All zeros is one without a terminal. */
struct prompt {
    struct watch master, slave;
    struct buffer question;
    bool skips_line; /* the terminal's echo of the last reply has yet to pass */
};

/* Returns the path of the terminal, good until the next call, or NULL if none can be had. */
const char *prompt_open(struct prompt *prompt);
void prompt_close(struct prompt *prompt);

enum prompt_state { PROMPT_IDLE, PROMPT_WAITING, PROMPT_DECLINED };

/* Passes a question up when its turn has come, and the reply back. */
enum prompt_state prompt_step(struct prompt *prompt, struct node *node);
