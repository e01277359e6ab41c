/* What holds for a whole tree, and the greeting that tells it to a node. */
#pragma once

#include "tree/plan.h"

/* A node that has said nothing for so many heartbeats is suspect. */
enum { BEATS_MISSED_MAX = 4 };

enum { BUILDS_MAX = 6 };

/* This program's file, for one kind of processor. */
struct build {
    char machine[24];   /* as uname -m has it */
    uint64_t key;       /* its hash, which names it in a host's cache */
    uint32_t sum, size; /* as cksum has them */
};

struct settings {
    uint64_t tree_id;
    double heartbeat, grace, connect_timeout; /* seconds */
    double delay; /* The round trip from the root to this node; a driver adds its own link's. */
    /* The rest is for lib/launch; the protocol only passes it on. */
    char *rsh; /* the remote shell; or under Slurm, what slurm_options gives */
    char *user;
    bool slurm;
    struct build builds[BUILDS_MAX]; /* the root's own first */
    unsigned build_count;
    bool is_openssh;   /* the remote shell takes OpenSSH's options */
    bool is_remote;    /* this node was reached with the remote shell, or one above it was */
    bool has_terminal; /* the root's remote shells may ask questions; this is not passed on */
};

void settings_copy(struct settings *settings, const struct settings *other);
void settings_free(struct settings *settings);

/* The bytes by which a window grows, to keep a path with this round trip full. */
static inline uint64_t window_growth(double delay)
{
    static const double bytes_a_second = 100e6, growth_max = 4 << 20;
    return delay > 0 ? (uint64_t)MIN(delay * bytes_a_second, growth_max) : 0;
}

/* A parent nearer the root has a higher epoch, and a node obeys the highest that it has seen. */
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

/* Appends a HELLO message. */
void hello_put(const struct hello *hello, struct buffer *out);
/* False if the payload is malformed. Either way, hello_free releases it. */
bool hello_decode(struct hello *hello, struct cursor *cursor);
void hello_free(struct hello *hello);
