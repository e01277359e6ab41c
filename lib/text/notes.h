/* The lines at the edges of a table that say something about its rows. */
#pragma once

#include "text/rows.h"

/* Leaves out the rest of a header, and the titles and footers of rows that have no header. */
void chosen_rows_drop_notes(struct chosen_rows *chosen, bool is_all);
/* The line of a text with a header that says that some rows are not shown, or NULL. */
const char *chosen_rows_find_elision(const struct chosen_rows *chosen, struct span text);
/* In a box with a rule between its rows, a line that goes on with the row above it, or NULL. */
const char *chosen_rows_find_second_line(const struct chosen_rows *chosen);
