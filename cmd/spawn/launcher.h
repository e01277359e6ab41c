/* The options that say how hosts are reached, with ssh or Slurm, and when they are given up. */
#pragma once

#include "cli/cli.h"
#include "tree/settings.h"

enum {
    OPTION_RSH = OPTION_OWN,
    OPTION_LAUNCHER,
    OPTION_CONNECT_TIMEOUT,
    OPTION_HEARTBEAT,
    OPTION_GRACE,
    OPTION_LAUNCHER_END,
};

/* clang-format off */
#define LAUNCHER_LETTERS "l:"
#define LAUNCHER_OPTIONS \
    {"user", required_argument, NULL, 'l'}, \
    {"rsh", required_argument, NULL, OPTION_RSH}, \
    {"launcher", required_argument, NULL, OPTION_LAUNCHER}, \
    {"connect-timeout", required_argument, NULL, OPTION_CONNECT_TIMEOUT}, \
    {"heartbeat", required_argument, NULL, OPTION_HEARTBEAT}, \
    {"grace", required_argument, NULL, OPTION_GRACE}
#define LAUNCHER_HELP \
    "  -l USER             log in as USER\n" \
    "  --rsh CMD           reach a host with CMD HOST REMOTE-COMMAND (default ssh)\n" \
    "  --launcher slurm    reach the hosts of the allocation with srun\n" \
    "  --connect-timeout S give up on reaching a host after so long (default 20)\n" \
    "  --heartbeat S       a node that misses four has its children adopted (default 2.5)\n" \
    "  --grace S           give up a silent node, and its command, after so long (default 60)\n"
/* clang-format on */

struct settings launcher_defaults(void);
/* Takes one of the options above, with optarg, and returns its name; NULL if it is none of them. */
const char *launcher_option(struct settings *settings, int option);
/* Exits unless the options go together. Returns the list of Slurm's hosts, or NULL under ssh. */
const char *launcher_check(const struct settings *settings);
