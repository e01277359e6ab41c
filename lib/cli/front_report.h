/* What the front says of a stream that has ended: who failed, and what each node used. */
#ifndef CLI_FRONT_REPORT_H
#define CLI_FRONT_REPORT_H

#include "cli/front.h"
#include "table/builder.h"

struct report {
    const struct front *front;
    const struct job *job;
    struct outcome outcome;
    struct buffer usages;
    struct rank_set missed; /* the leaves that some wave lacked */
    bool given;             /* some leaf gave something */
};

/* Appends the leaves' hosts as one folded list. */
void report_put_hosts(const struct plan *plan, const struct rank_set *ranks, struct buffer *out);
/* Writes the rows as a whole output, frees them, and returns main's status. */
int report_write(struct tables *tables, struct builder *rows);

/* Completes the outcome, names on stderr the leaves that did not succeed, and gives them. */
enum status report_conclude(struct report *report, struct rank_set *unsuccessful);

/* front_stats.c: the tables of --stats and of --clocks. */
struct builder *report_stats(const struct report *report);
/* A clock that could not be measured makes the status partial. */
struct builder *report_clocks(const struct report *report, enum status *status);

#endif
