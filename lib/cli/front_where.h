/* The options that say where a tree is, what shape it has and how its hosts are reached. */
#ifndef CLI_FRONT_WHERE_H
#define CLI_FRONT_WHERE_H

#include "cli/cli.h"
#include "tree/settings.h"

enum {
    OPTION_HOSTFILE = OPTION_OWN,
    OPTION_RSH,
    OPTION_LAUNCHER,
    OPTION_CONNECT_TIMEOUT,
    OPTION_HEARTBEAT,
    OPTION_GRACE,
    OPTION_WHERE_END,
};

/* clang-format off */
#define WHERE_LETTERS "n:w:x:T:k:l:"
#define WHERE_OPTIONS \
    {"leaves", required_argument, NULL, 'n'}, \
    {"hosts", required_argument, NULL, 'w'}, \
    {"exclude", required_argument, NULL, 'x'}, \
    {"hostfile", required_argument, NULL, OPTION_HOSTFILE}, \
    {"topology", required_argument, NULL, 'T'}, \
    {"fanout", required_argument, NULL, 'k'}, \
    {"user", required_argument, NULL, 'l'}, \
    {"rsh", required_argument, NULL, OPTION_RSH}, \
    {"launcher", required_argument, NULL, OPTION_LAUNCHER}, \
    {"connect-timeout", required_argument, NULL, OPTION_CONNECT_TIMEOUT}, \
    {"heartbeat", required_argument, NULL, OPTION_HEARTBEAT}, \
    {"grace", required_argument, NULL, OPTION_GRACE}
#define WHERE_HELP \
    "Where:\n" \
    "  -n N                N leaves on this machine; with hosts, N on each\n" \
    "  -w LIST, -x LIST    hosts, and hosts to leave out: n[01-64,70],user@gw,^FILE\n" \
    "  --hostfile F        hosts from a file (default: the one that $WCOLL names)\n" \
    "  -T FILE             an explicit tree, in MRNet's topology format\n" \
    "  -k N                the most children of a node; 0 is flat (default 32; locally 128)\n" \
    "  -l USER             log in as USER\n" \
    "  --rsh CMD           reach a host with CMD HOST REMOTE-COMMAND (default ssh)\n" \
    "  --launcher slurm    reach the hosts of the allocation with srun\n" \
    "  --connect-timeout S give up on reaching a host after so long (default 20)\n" \
    "  --heartbeat S       a node that misses four is taken for dead (default 2.5)\n" \
    "  --grace S           how long its children wait to be adopted (default 60)\n"
/* clang-format on */

/* It lasts as long as the process. */
struct where {
    struct hostlist *hosts, *excluded;
    bool has_hosts; /* some were asked for, even if the list came out empty */
    const char *topology;
    uint32_t leaf_count;     /* 0 if not given */
    int64_t fanout;          /* -1 if not given */
    const char *shapes_tree; /* an option that was given and only a new tree can obey, or NULL */
    struct settings settings;
};

struct where where_new(void);
/* Takes one of the options above, with optarg; false if it is none of them. */
bool where_option(struct where *where, int option);
void where_list_add(struct hostlist *list, const char *text);
/* The root's plan. The hosts go into it, and `hosts` is left empty. */
struct plan *where_plan(struct where *where);

#endif
