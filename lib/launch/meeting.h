/* Unix sockets that only their user can use: where orphans wait, and where a held tree does. */
#ifndef LAUNCH_MEETING_H
#define LAUNCH_MEETING_H

#include "base/buffer.h"

/* Appends the path of the user's private directory on this host, making it if need be. */
int meeting_directory(struct buffer *path, struct error *error);

/* Each returns a descriptor, or -1 with errno set too. A peer who is another user is refused. */
int meeting_listen(const char *path, struct error *error);
int meeting_connect(const char *path, struct error *error);
int meeting_accept(int listener);

#endif
