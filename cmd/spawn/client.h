/*
 * The client is the process that the user starts. It speaks to the root of a tree over a socket,
 * whether it started that root or found it held. Failures exit.
 */
#pragma once

#include <sys/types.h>

#include "cli/cli.h"
#include "tree/message.h"
#include "tree/stream.h"

/* The connection to the root, and what the root has said of its tree. */
struct client {
    int fd;
    pid_t root; /* 0 unless the root is to end with this process */
    struct buffer in, out;
    size_t taken; /* how many bytes of `in` have been parsed */
    struct plan *plan;
    struct rank_set dropped;
    struct membership membership;
    bool settled; /* no host is still being reached */
};

/* Sends as much of `out` as the connection takes without waiting. */
void client_send(struct client *client);
/* Reads from the root into `in`, waiting if nothing has come. */
void client_receive(struct client *client);
/* Gives the next message of a run, if one has come. Those about the tree update the client. */
bool client_message(struct client *client, struct message *message);
/* Sends what is in `out`, and waits for the root to describe its tree again. */
void client_await_roster(struct client *client);
void client_await_settled(struct client *client);
/* Has the root end the tree, and waits until it has. */
void client_quit(struct client *client);
void client_free(struct client *client);
