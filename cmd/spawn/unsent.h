/* Notices input that was meant for a run which does not send its stdin. It reads none of it. */
#pragma once

#include "cmd/spawn/options.h"

/* Before such a run: exits if a shell has piped or redirected data to this program alone. */
void unsent_refuse(const struct spawn_options *options);
/* After it: warns of data that came late, or from another kind of parent. */
void unsent_warn(const struct spawn_options *options);
