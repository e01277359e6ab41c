/*
 * A route says where ssh at the root would go for a host. The root works out the routes of a
 * subtree and sends them with its plan. A relay follows them, or leaves the host to the root.
 */
#pragma once

#include "tree/settings.h"

/* Appends the [user@]host that the remote shell is given for the plan's host at an index. */
void route_destination(const struct settings *settings, const struct plan *plan, size_t index,
                       struct buffer *out);

/* The root needs a child's routes for the relays under it, and to know of a ControlPersist. */
bool routes_are_needed(const struct plan *child);
/* Asks ssh beforehand what the processes of routes_start would otherwise each ask. */
void routes_prepare(const struct settings *settings, const struct plan *root);
/* Forks a process that writes the plan's routes. Returns the pipe from it, or -1. */
int routes_start(const struct settings *settings, const struct plan *plan, struct error *error);

/* Whether the child's route means on the relay's machine what it means on the root's. */
bool route_is_open(const struct plan *relay, const struct plan *child);
/* Whether ssh at the root keeps a shared connection to the host in the background. */
bool route_persists(const struct plan *plan);
/* Appends commands for sh that exit unless the route is the same here. `ssh` is the command. */
void route_put_checks(const struct settings *settings, const struct plan *plan, const char *ssh,
                      struct buffer *out);
/* These append the options of ssh that overrule a relay's own: before the user's, and after. */
void route_put_target(const struct plan *plan, struct buffer *out);
void route_put_proxy(const struct plan *plan, struct buffer *out);

/* What route_put_checks writes on stderr when it exits. */
#define ROUTE_DIFFERS "the name means something else on its relay"
