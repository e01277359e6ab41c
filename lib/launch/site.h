/* A node as a process: the state machine, joined to real links, commands and time. */
#ifndef LAUNCH_SITE_H
#define LAUNCH_SITE_H

#include "launch/loop.h"
#include "tree/node.h"

enum site_kind {
    SITE_LOCAL,    /* on the root's machine */
    SITE_REMOTE,   /* reached with the remote shell */
    SITE_STAND_IN, /* for a host that cannot run our programs, on its parent's machine */
};

struct site {
    enum site_kind kind;
    struct node *node;
    struct watch listener;
    struct channel *channels;
    char *files; /* the directory of the files that were sent, once there are any */
};

/* How a root stays for further clients. */
struct hold {
    int listener;
    const char *path;
    double idle; /* seconds without a client, after which it ends */
};

/* Each runs a node until it ends, and takes this process's stdin, stdout and signals for good. */

/* The root, with its first client. It takes the plan. `hold` may be NULL. */
int site_run_root(const struct settings *settings, struct plan *plan, int client,
                  const struct hold *hold, struct error *error);
/* Any other, whose parent is on stdin and stdout. */
int site_run_node(enum site_kind kind, struct error *error);

#endif
