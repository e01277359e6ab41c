/* The process's one event loop: descriptors that wait, signals, and the time to wake. */
#pragma once

#include "base/buffer.h"

enum interest { INTEREST_NONE, INTEREST_READ, INTEREST_WRITE };

/* All zeros is a closed one. `ready` may close any watch, but must free none. */
struct watch {
    bool open;
    int fd;
    enum interest interest;
    void (*ready)(void *owner);
    void *owner;
    size_t carried; /* bytes, counted until the pipe is widened */
};

int loop_start(struct error *error);
/* Waits until something is ready or the time asked for has come, and calls what is ready. */
void loop_turn(void);
/* The next turn ends by then. */
void loop_wake(double at);
/* The time at which the last turn woke. */
double loop_now(void);
/* Whether SIGTERM has come. */
bool loop_is_told_to_stop(void);
/* Whether so many more descriptors can be open, the limit being raised if need be. */
bool loop_has_room(size_t descriptors);
/* Counts so many more descriptors as open, or fewer, for a task that may have to start later. */
void loop_reserve(int descriptors);

/* Takes the descriptor, which no longer blocks. */
void watch_open(struct watch *watch, int fd, void (*ready)(void *owner), void *owner);
void watch_set(struct watch *watch, enum interest interest);
void watch_close(struct watch *watch);

/* Counts bytes that have passed. A busy pipe is widened, so that its two ends wake less often. */
void watch_carry(struct watch *watch, size_t length);
/* At most `most` of the bytes that are there, until the next read. Closes at the end of input. */
struct span watch_read(struct watch *watch, size_t most);
/* How many bytes wait to be read. */
size_t watch_unread(const struct watch *watch);
/*
 * Writes what fits and returns its length. If that is not all, nothing more is tried until the
 * loop has seen room. Closes when the reader has gone.
 */
size_t watch_write(struct watch *watch, struct span bytes);
/* As watch_write, from one pipe that is ready to another, without copying. */
size_t watch_pass(struct watch *from, struct watch *to);
