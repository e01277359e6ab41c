/* Which tasks to place when not all fit: as many as possible of each priority, the highest first.
 */
#pragma once

#include "place/local_search.h"

/* Replaces the placement, which must have whole services, if it finds a better one. */
void admission_search(struct placement *best, struct local_search *local,
                      const struct surrogate *surrogate, struct budget *budget);

/* Adds the services that still fit, and gives the room of lower priorities to higher ones. */
void admission_complete(struct placement *placement);
