/* Choosing what parts the fields: the text is outlined in each dialect, and the best score wins. */
#pragma once

#include "text/outline.h"

/*
 * Fills the outline of the best reading. Returns another delimiter that reads the text just as
 * well, or 0. `delimiter` is the one that was given, or 0.
 */
char dialect_choose(struct outline *outline, struct span text, char delimiter,
                    const struct text_options *options, const struct text_clues *clues);
