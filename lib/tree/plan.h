/*
 * A node and all that lies under it. A plan yields its children's plans, so each node is told only
 * of its own subtree, in about the room of a folded host list, and any ancestor can work out whom
 * to adopt. A subtree's leaves have consecutive ranks, the node's own first.
 */
#pragma once

#include "topo/shape.h"

enum { LEAVES_MAX = 1 << 24 };

enum plan_kind {
    PLAN_LOCAL, /* leaves on this machine, under relays that run no command */
    PLAN_HOSTS, /* a node for each host, with `per_host` leaves; some also relay */
    PLAN_SHAPE, /* an explicit tree; a node without children has one leaf */
};

struct plan_place {
    uint32_t size; /* of the subtree, in nodes */
    uint32_t id;   /* from the topology file */
    bool shared;   /* other nodes are on the same host */
};

struct plan {
    enum plan_kind kind;
    uint32_t depth; /* 0 for the root */
    uint32_t first_rank, end_rank;
    uint32_t fanout, per_host;
    struct hostlist *hosts;    /* one a node, depth first; the root of PLAN_HOSTS has none */
    struct plan_place *places; /* one a node, for PLAN_SHAPE only */
    struct buffer routes;      /* a line for each host, which only the driver reads; or nothing */
};

/* Each of these makes the plan of a root. A fan-out of 0 gives a flat tree. */
struct plan *plan_of_local(uint32_t leaf_count, uint32_t fanout);
struct plan *plan_of_hosts(const struct hostlist *hosts, uint32_t per_host, uint32_t fanout);
struct plan *plan_of_shape(const struct shape *shape);
/* Adds hosts to a root of PLAN_HOSTS, and returns a root that has only them. */
struct plan *plan_extend(struct plan *root, const struct hostlist *hosts);
void plan_free(struct plan *plan);

/* A new array of new plans, in rank order, ended by NULL. */
struct plan **plan_children(const struct plan *plan);
/* The end of the ranks whose commands this node runs itself. */
uint32_t plan_own_end(const struct plan *plan);
/* The number of levels at which waves are merged, from this node down. */
unsigned plan_height(const struct plan *plan);

/* The lines of `routes` for so many hosts, from an index on. */
struct span plan_routes(const struct plan *plan, size_t first, size_t count);

/* Whether the other node lies under this one. */
static inline bool plan_is_above(const struct plan *plan, const struct plan *other)
{
    return other->depth > plan->depth && other->first_rank >= plan->first_rank &&
           other->end_rank <= plan->end_rank;
}

/* Tells nodes apart within a tree. */
static inline uint64_t plan_id(const struct plan *plan)
{
    return (uint64_t)plan->first_rank << 32 | plan->depth;
}

/* Appends the name of the node's host, which is empty for PLAN_LOCAL. */
void plan_host(const struct plan *plan, struct buffer *out);
/* Appends the node's name, which is unique in the tree. */
void plan_node_name(const struct plan *plan, struct buffer *out);
/* Appends a leaf's TBON_HOST or, if `unique`, a name that no other leaf has. */
void plan_leaf_name(const struct plan *plan, uint32_t rank, bool unique, struct buffer *out);

/* The TBON_HOST of each of the leaves, once a host. */
struct hostlist *plan_names_of(const struct plan *plan, const struct rank_set *ranks);
/* Adds the ranks of the leaves whose TBON_HOST is in `names`. */
void plan_ranks_of(const struct plan *root, const struct hostlist *names, struct rank_set *ranks);

void plan_encode(const struct plan *plan, struct buffer *out);
/* NULL, with the cursor failed, if it is malformed. */
struct plan *plan_decode(struct cursor *cursor);
