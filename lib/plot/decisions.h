/* The picture of a decision tree. */
#pragma once

#include "plot/plot.h"

/* Whether the sheet has the columns of `tbon-predict --export nodes`. */
bool decisions_suit(const struct sheet *sheet);
int decisions_draw(struct plot *plot, struct error *error);
