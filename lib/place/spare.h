/* Whether, when any N nodes die, their tasks fit on the others without moving another task. */
#pragma once

#include "place/placement.h"

/*
 * Returns NONE if it can show that they do, and marks in `kept` the empty nodes that this needs.
 * Otherwise returns a node whose tasks might find no room. The problem must have `lists_tasks` set.
 */
uint32_t spare_check(const struct placement *placement, size_t deaths, bool *kept);
