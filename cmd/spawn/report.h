/* What the client says of a run that has ended: who failed, and what each node used. */
#pragma once

#include "cli/answer.h"
#include "cmd/spawn/client.h"

/* Where a leaf that has no exit status must be given one, it is this, as from ssh. */
enum { EXIT_UNKNOWN = 255 };

struct report {
    const struct client *client;
    const struct job *job;
    struct outcome outcome;
    struct buffer usages;         /* what the nodes and leaves used, still encoded */
    struct rank_set missed;       /* the leaves that some wave lacked */
    struct rank_set unsuccessful; /* those and the leaves that failed; set by report_conclude */
    struct rank_set rejected;     /* those whose files --rcopy could not store */
    bool interrupted;
    bool has_output;      /* some leaf gave something */
    bool has_result;      /* and it is fit to be kept; set by report_conclude */
    bool refuted;         /* the reducer does not accept its own output */
    struct portion inner; /* the leaves of inner trees that are missing or failed */
};

/* Appends the leaves' hosts as one folded list. */
void report_put_hosts(const struct plan *plan, const struct rank_set *ranks, struct buffer *out);
/* Writes the rows as a whole output, frees them, and returns the exit status. */
int report_write(struct tables *tables, struct builder *rows);

/* Leaves each leaf in just one group of the outcome. A leaf that was in none is lost. */
void report_complete(struct report *report);
/* Names on stderr the leaves that did not succeed, and returns the status of the run. */
enum status report_conclude(struct report *report);
/* The exit status under -S: the largest of those of the leaves that did not succeed. */
int report_worst_exit(const struct report *report, enum status status);
/* Says why a refuted reducer gave no result, and what to type instead. */
void report_refuted(const char *reducer, const char *command);
/* Writes their hosts, one a line, to the file of --failed, which outfile_open has opened. */
void report_write_failed(const struct report *report, int fd, const char *path);
void report_free(struct report *report);

/* The tables of --stats and of --clocks, which stats.c makes. */
struct builder *report_stats(const struct report *report);
/* A clock that could not be measured makes the status partial. */
struct builder *report_clocks(const struct report *report, enum status *status);
