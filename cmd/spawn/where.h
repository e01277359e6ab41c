/* The options that say which hosts a tree has and in what shape, together with the launcher's. */
#pragma once

#include "cmd/spawn/launcher.h"

enum { OPTION_HOSTFILE = OPTION_LAUNCHER_END, OPTION_WHERE_END };

/* clang-format off */
#define WHERE_LETTERS "n:w:g:ax:T:k:" LAUNCHER_LETTERS
#define WHERE_OPTIONS \
    {"leaves", required_argument, NULL, 'n'}, \
    {"hosts", required_argument, NULL, 'w'}, \
    {"group", required_argument, NULL, 'g'}, \
    {"all", no_argument, NULL, 'a'}, \
    {"exclude", required_argument, NULL, 'x'}, \
    {"hostfile", required_argument, NULL, OPTION_HOSTFILE}, \
    {"topology", required_argument, NULL, 'T'}, \
    {"fanout", required_argument, NULL, 'k'}, \
    LAUNCHER_OPTIONS
#define WHERE_HELP \
    "Where:\n" \
    "  -n N                N leaves on this machine; with hosts, N on each\n" \
    "  -w LIST, -x LIST    hosts, and hosts to leave out: n[01-64,70],user@gw,^FILE,@GROUP\n" \
    "  -g GROUP, -a        the hosts of a group, and of all groups; tbon-topo(1) has their sources\n" \
    "  --hostfile F        hosts from a file (default: the one that $WCOLL names)\n" \
    "  -T FILE             an explicit tree, in MRNet's topology format\n" \
    "  -k N                the most children of a node; 0 is flat (default 32; locally 128)\n" \
    LAUNCHER_HELP
/* clang-format on */

/* Its lists are never freed. */
struct where {
    struct hostlist *hosts, *excluded;
    bool has_hosts; /* hosts were asked for, even if the list came out empty */
    const char *topology;
    uint32_t leaf_count;          /* 0 if not given */
    int64_t fanout;               /* -1 if not given */
    const char *tree_only_option; /* a given option that only a new tree can obey, or NULL */
    struct settings settings;
};

struct where where_new(void);
/* Takes one of the options above, with optarg; false if it is none of them. */
bool where_option(struct where *where, int option);
/* As selection_add, but an expression that chooses no host is an error. */
void where_list_add(struct hostlist *list, const char *expression);
/* Returns the plan of the root. The hosts move into it, and `hosts` is left empty. */
struct plan *where_plan(struct where *where);
