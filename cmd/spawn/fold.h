/* Lines on their way to stderr. They wait a moment, so that equal ones are said once for all hosts.
 */
#pragma once

#include "base/map.h"
#include "cmd/spawn/outbuf.h"

/* Make it with fold_new. */
struct fold {
    struct outbuf *out;
    uint32_t leaf_count;
    struct folded_line *lines; /* in the order in which they first came */
    size_t count, capacity;
    struct map
        texts; /* from a line's kind and text to the first of `lines` that has them, plus 1 */
    struct map hosts; /* from a name to the last of `lines` that has it, plus 1 */
    double first_at, last_at;
};

struct fold fold_new(struct outbuf *out, uint32_t leaf_count);
/* Takes the lines of an item. A warning is the node's and not the command's, and is shown as ours.
 */
void fold_put(struct fold *fold, struct span host, bool is_warning, const struct spool *lane,
              const struct item *item);
/* Passes the lines on if they have waited long enough. */
void fold_step(struct fold *fold);
/* Passes them on now, and keeps no memory. */
void fold_flush(struct fold *fold);
