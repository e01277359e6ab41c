/* Notices input that was meant for a run which does not send its stdin. It reads none of it. */
#pragma once

#include "cmd/spawn/options.h"

/* Before such a run: exits if a shell gives data to us alone, and the command may empty a file. */
void unsent_refuse(const struct spawn_options *options);
/* After it: warns of any other data that only this program could have read. */
void unsent_warn(const struct spawn_options *options);
