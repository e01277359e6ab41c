/* Starting the root of a tree, or finding a held one. Each of these connects the client to it. */
#pragma once

#include "cmd/spawn/client.h"
#include "launch/node_process.h"

/* Forks a root, and frees the plan. `hold` is NULL for a tree that ends with this process. */
void root_start(struct client *client, struct settings *settings, struct plan *plan,
                struct hold *hold);
/* As root_start, but once no host is being reached, the root outlives this process. */
void root_hold(struct client *client, struct settings *settings, struct plan *plan,
               const char *path, double idle);
/* As root_start, but other clients may connect at the path while this one is there. */
void root_share(struct client *client, struct settings *settings, struct plan *plan,
                const char *path);
void root_connect(struct client *client, const char *path);
