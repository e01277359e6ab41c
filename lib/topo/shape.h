/* Explicit trees, whatever described them, as one parent array. */
#ifndef TOPO_SHAPE_H
#define TOPO_SHAPE_H

#include "topo/hostlist.h"

enum { SHAPE_DEPTH_MOST = 64 };

/* Nodes are in depth-first order, each before its children; node 0 is the root. */
struct shape {
    size_t count;
    uint32_t *parents;      /* the root's is 0 */
    uint32_t *ids;          /* the number after the colon, which tells a host's nodes apart */
    struct hostlist *hosts; /* one name a node */
};

/* Reads a topology file in MRNet's format. */
int shape_read(struct shape *shape, const char *path, struct error *error);
void shape_free(struct shape *shape);

#endif
