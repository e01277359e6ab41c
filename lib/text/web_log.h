/* Keeping the numbers of a web server's fields steady, although a client or a user has blanks. */
#pragma once

#include "text/sample.h"

/* Whether most rows have a dash and a user, and then a stamp such as [01/Mar/2024:10:00:00. */
bool rows_are_web_log(struct row_range rows);

/*
 * Stretches a field that has just been split off over the rest of a list of clients, or of a user's
 * name. `after_dash` says that the field before it was the first dash of the line.
 */
void web_log_stretch(struct text_split *split, struct text_field *field, bool after_dash);
