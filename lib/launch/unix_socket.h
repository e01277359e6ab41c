/* Unix sockets that only their user can use. Orphans and the roots of held trees listen on them. */
#pragma once

#include "base/buffer.h"

/* Appends the path of the user's private directory on this host, making it if need be. */
int unix_socket_directory(struct buffer *path, struct error *error);
/* The same, in a given directory instead of $TMPDIR. */
int private_directory(const char *parent, struct buffer *path, struct error *error);

/* Each returns a descriptor, or -1 with errno set too. A peer who is another user is refused. */
int unix_socket_listen(const char *path, struct error *error);
int unix_socket_connect(const char *path, struct error *error);
int unix_socket_accept(int listener);
/* The same for a name in Linux's abstract namespace, which lasts as long as its listener. */
int unix_socket_listen_abstract(const char *name, struct error *error);
int unix_socket_connect_abstract(const char *name, struct error *error);
