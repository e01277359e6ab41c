/* Named groups of hosts, and the expressions that choose hosts from groups, lists and files. */
#pragma once

#include "base/map.h"
#include "topo/hostlist.h"

/* Set the first two members, and leave the rest zero. */
struct host_groups {
    const char *path; /* of the groups file, for messages */
    /* Runs a shell command with GROUP set to `group`, and appends what it prints. */
    int (*ask)(const char *command, const char *group, struct buffer *out, struct error *error);

    struct map groups;  /* by name: the file's, and then those that sources gave */
    struct map sources; /* by name: a command */
    size_t defined;     /* the number of the file's groups */
    unsigned depth;
};

/* Reads the lines "NAME: HOSTS" and "source NAME: COMMAND" of a groups file. */
int host_groups_parse(struct host_groups *groups, const char *text, struct error *error);
void host_groups_free(struct host_groups *groups);

/*
 * Appends the hosts that an expression chooses, without those that the list has. Its terms are
 * host lists, ^FILE, @GROUP and @SOURCE:GROUP. They are joined from left to right by a comma or a
 * blank (union), ! (difference), & (intersection) and ^ (symmetric difference). A group that is
 * unknown or empty is an error.
 */
int hostlist_select(struct hostlist *list, const char *expression, struct host_groups *groups,
                    struct error *error);
/* Appends the group `all`; else every group of the file; else all that ClusterShell knows. */
int hostlist_select_all(struct hostlist *list, struct host_groups *groups, struct error *error);
/* Appends one group, which is named without its @. */
int host_groups_find(struct hostlist *list, struct span name, struct host_groups *groups,
                     struct error *error);
