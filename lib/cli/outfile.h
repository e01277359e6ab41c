/* Output files that appear whole or not at all. Failures exit. */
#pragma once

/*
 * Opens a temporary file that outfile_commit renames to `path`; an exit or a signal before that
 * removes it. NULL or "-" is stdout. Devices and pipes are written directly.
 */
int outfile_open(const char *path);
void outfile_commit(int fd);
