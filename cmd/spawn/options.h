/* The command line of tbon-spawn. */
#pragma once

#include "cmd/spawn/run.h"
#include "cmd/spawn/where.h"

struct spawn_options {
    char *const *words, *const *command; /* the arguments, and the first that is no option */
    struct where where;
    struct run_options run;
    const char *hold, *via; /* the socket of a held tree, or NULL */
    struct hostlist *added, *dropped;
    const char *run_only_option; /* a given option that needs a command, or NULL */
    double idle;                 /* negative if not given */
    bool lists, closes, runs, prompts;
};

/* Reads and checks the command line, and exits if it is wrong. */
void spawn_options_read(struct spawn_options *options, int argc, char **argv);
extern const char spawn_help[];
