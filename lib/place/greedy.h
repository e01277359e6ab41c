/* Modified Best Fit Descending, and its counterpart that balances the load. */
#ifndef PLACE_GREEDY_H
#define PLACE_GREEDY_H

#include "place/node_index.h"

/*
 * Places each unplaced task that fits, by descending load. Balancing takes the hd tasks first,
 * while there still are nodes without video.
 *
 * With `whole_services`, a task that does not fit takes the rest of its service off the nodes
 * again, but for those that run. Then whatever was refused is tried once more, in the room that
 * this has freed.
 */
void greedy_place(struct placement *placement, enum strategy strategy, bool whole_services);

#endif
