/* What tbon-spawn can tell about a reducer from its command line. */
#pragma once

#include <stdbool.h>

/* Warns if the reducer would not be able to read its own output. */
void reducer_check(const char *command);
/* Whether it is one of the usual mistakes whose results pass every trial. */
bool reducer_is_known_wrong(const char *command, bool result_is_empty);
