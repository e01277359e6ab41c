/* What a column's name suggests about its values. */
#pragma once

#include <stdbool.h>

/* Each list of words ends with NULL, and matches in any letter case. */
bool name_is_one_of(const char *name, const char *const *words);
/* Whether the name's last word, as in user_id, "user id" or userId, is in the list. */
bool name_ends_in(const char *name, const char *const *words);

/* Whether it is the name of a row number, as pandas, R or SQL write one. */
bool name_suggests_index(const char *name);
bool name_suggests_identifier(const char *name);
