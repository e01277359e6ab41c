/* A plan as shell commands, for this machine or for a tree. */
#pragma once

#include "query/planner.h"

/* Linux passes no longer argument to a program. */
enum { COMMAND_TEXT_MAX = (1 << 17) - 1024 };

/* Options are shell text, each word after a blank. */
struct pipeline_options {
    const char *spawn; /* tbon-spawn's; NULL to run here */
    const char *input, *output;
    const char *every_stage;
    const char *shell;       /* runs sh() here */
    const char *host, *rank; /* $TBON_HOST and $TBON_RANK here */
};

/* Each command reads the one before it. All but a user's command begin with one of our programs. */
struct pipeline {
    struct buffer *commands;
    size_t count;
    bool starts_with_user_command;
    bool stops; /* that command may be cut short */
};

/* The pipeline is to be freed whatever the outcome. */
int pipeline_make(struct pipeline *pipeline, const struct query_plan *plan,
                  const struct pipeline_options *options, struct error *error);
void pipeline_free(struct pipeline *pipeline);
