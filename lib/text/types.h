/* What a sample's rows show of the values in each column. */
#pragma once

#include "text/layout.h"

struct decimal_marks marks_guess(struct row_range rows, char delimiter);
/* Types the layout's columns, whose names and decimal marks are set. */
void types_guess(struct text_layout *layout, struct row_range rows);
