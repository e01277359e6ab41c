/* What holds for a whole tree, and the greeting that tells it to a node. */
#ifndef TREE_SETTINGS_H
#define TREE_SETTINGS_H

#include "tree/plan.h"

/* A node that has said nothing for so many heartbeats is taken for dead. */
enum { BEATS_MISSED_MOST = 4 };

struct settings {
    uint64_t tree_id;
    double heartbeat, grace, connect_timeout; /* seconds */
    /* For the layer that reaches hosts; the protocol only passes them on. */
    char *rsh, *user;
    bool slurm;
    uint64_t copy_key;
    uint32_t copy_sum;
};

void settings_copy(struct settings *settings, const struct settings *other);
void settings_free(struct settings *settings);

/* The higher a parent stands in the plan, the newer its epoch: the root's is the last. */
#define EPOCH_OF_ROOT UINT32_MAX

/* What a parent knows of a child's past, so that no node is started twice. */
enum history { HISTORY_NEW, HISTORY_UNKNOWN, HISTORY_STARTED };

struct hello {
    uint32_t epoch;
    enum history history;
    double age; /* of the tree, in seconds */
    char *parent_name;
    struct settings settings;
    struct plan *plan;
};

/* A whole message. */
void hello_put(const struct hello *hello, struct buffer *out);
/* False if the payload is malformed. Either way, hello_free releases it. */
bool hello_decode(struct hello *hello, struct cursor *cursor);
void hello_free(struct hello *hello);

#endif
