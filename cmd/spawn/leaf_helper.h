/* What tbon-spawn does on a host when a node runs it with --helper=KIND as a leaf's command. */
#pragma once

/* `words` are those after that option. Returns the exit status. */
int leaf_helper_run(const char *kind, char *const *words);
