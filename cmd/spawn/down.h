/* What the client sends to the leaves: first the files, then stdin or the waves of --loop. */
#pragma once

#include <poll.h>

#include "cmd/spawn/run.h"

enum { DOWN_POLLS = 2, DOWN_PIECE_BYTES = CHUNK_BYTES / 2 };

struct downward {
    struct client *client;
    const struct run_options *run;
    uint64_t number;     /* of the next message */
    uint64_t sent, used; /* the bytes that have been sent, and those that are acknowledged */
    struct marks totals; /* `sent` after each message */

    size_t file_index;
    int file; /* the descriptor of the file that is being sent, or -1 */
    bool files_sent;

    struct spool looped; /* waves of --loop that have yet to go down, or to the partitioner */
    int input; /* stdin or the partitioner's output; -1 after its end, or if there is none */
    int partitioner_input; /* the pipe that takes it the waves of --loop, or -1 */
    struct buffer bytes;
};

/* Exits unless the files of --file can be sent. */
void down_check_files(const struct run_options *run);
/* Starts the partitioner, if the run needs one. */
void downward_start(struct downward *down, struct client *client, const struct run_options *run);
/* Puts what may be sent now in the client's `out`, and says what to wait for. */
void downward_step(struct downward *down, struct pollfd polls[DOWN_POLLS]);
/* Whether more may be sent now; and sending it, to a rank or to DOWN_ALL. */
bool downward_has_room(const struct downward *down);
void downward_send(struct downward *down, uint32_t target, struct span bytes);
/* Is called when the first of those descriptors is ready. */
void downward_read(struct downward *down);
/* Notes that the root has no more need of the messages below this number. */
void downward_acknowledge(struct downward *down, uint64_t number);
void downward_finish(struct downward *down);
