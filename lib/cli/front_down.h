/* What the front sends down a stream: first the files, then stdin or the looped waves. */
#ifndef CLI_FRONT_DOWN_H
#define CLI_FRONT_DOWN_H

#include <poll.h>

#include "cli/front.h"

enum { DOWN_POLLS = 2 };

struct downward {
    struct front *front;
    const struct errand *errand;
    uint64_t number, sent, used; /* the next message's; and bytes, in all */
    struct marks totals;         /* `sent` after each message */

    size_t file_index;
    int file; /* the one being sent, or -1 */
    bool files_sent;

    struct spool echo; /* looped waves that have yet to go down, or to the dealer */
    int input;         /* stdin, or what the dealer writes; -1 after its end, or if there is none */
    int dealer_input;  /* or -1 */
    pid_t dealer;
    struct buffer bytes;
};

/* Starts the dealer if rows are to be dealt. */
void downward_start(struct downward *down, struct front *front, const struct errand *errand);
/* Puts what may go now in the front's `out`, and says what to wait for. */
void downward_step(struct downward *down, struct pollfd polls[DOWN_POLLS]);
void downward_read(struct downward *down);
/* The root has no more need of the messages below this number. */
void downward_acknowledge(struct downward *down, uint64_t number);
void downward_finish(struct downward *down);

/* front_deal.c: reads stdin, and writes its rows on stdout as DOWN messages. Exits. */
_Noreturn void deal_run(const struct plan *plan, const struct errand *errand);

#endif
