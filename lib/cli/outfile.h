/* Output files that appear whole or not at all. Failures exit. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

/*
 * A descriptor for what will be `path`; NULL or "-" is stdout. Until it is committed the old file
 * stays, and an exit or a signal leaves nothing behind. Devices and pipes are written directly.
 */
int outfile_open(const char *path);
void outfile_commit(int fd);

#endif
