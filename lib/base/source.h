/* The bytes of a descriptor, inflated if they are gzip. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

enum { SOURCE_END = 0, SOURCE_FAILED = -1, SOURCE_PAUSED = -2 };

struct source;

/* The descriptor and the name, which is for messages, stay the caller's. */
struct source *source_new(int fd, const char *name);
/* A source of what `read` gives, which answers as source_read does. Nothing is inflated. */
struct source *source_of_function(ssize_t (*read)(void *context, void *bytes, size_t room,
                                                  int wait_ms, struct error *error),
                                  void *context);
void source_free(struct source *source);

/*
 * Gives between 1 and `room` bytes, or one of the values above. It waits at most `wait_ms` for
 * them, and for ever if that is -1. The source may hold bytes that poll cannot see, so poll the
 * descriptor only after SOURCE_PAUSED. Gzip that is cut or damaged is a failure.
 */
ssize_t source_read(struct source *source, void *bytes, size_t room, int wait_ms,
                    struct error *error);

/*
 * Says that the bytes are lines of text, so that gzip which follows them is inflated too, as in
 * what `cat log log.2.gz` gives. The name is for messages.
 */
void source_expect_text(struct source *source, const char *name);

/* Puts back bytes, which the next reads give first. */
void source_unread(struct source *source, struct span bytes);
