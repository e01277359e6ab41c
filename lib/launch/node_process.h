/* A node as a process: the state machine, joined to real links, commands and time. */
#pragma once

#include "launch/loop.h"
#include "tree/node.h"

enum node_process_kind {
    NODE_PROCESS_LOCAL,  /* on the root's machine */
    NODE_PROCESS_REMOTE, /* reached with the remote shell */
    NODE_PROCESS_PROXY,  /* for a host that cannot run our programs, on its parent's machine */
};

struct node_process {
    enum node_process_kind kind;
    struct node *node;
    enum exit_reason exit_reason; /* once the node has been freed */
    struct watch listener;
    struct channel *channels;
};

/* The settings of a held tree, whose root waits for further clients. */
struct hold {
    int listener;
    const char *path;
    double idle; /* seconds without a client, after which it ends */
};

/* Each runs a node until it ends, and takes this process's stdin, stdout and signals for good. */

/* Runs the root, with its first client. It takes the plan. `hold` may be NULL. */
int node_process_run_root(const struct settings *settings, struct plan *plan, int client,
                          const struct hold *hold, struct error *error);
/* Runs any other node, whose parent is on stdin and stdout. */
int node_process_run_node(enum node_process_kind kind, struct error *error);
