/*
 * The front of tbon-spawn: the process that the user starts. It is a client of the tree's root,
 * whether it started that root or found it held. Failures exit.
 */
#ifndef CLI_FRONT_H
#define CLI_FRONT_H

#include <sys/types.h>

#include "cli/tables.h"
#include "tree/message.h"
#include "tree/stream.h"

enum dealing { DEAL_NOTHING, DEAL_ALL, DEAL_SPLIT, DEAL_BY };

/* One stream, as the options describe it. */
struct errand {
    struct job job;
    struct tables tables; /* how stdin is read, and the result written */
    enum dealing dealing;
    const char *deal_column;
    const char *deal_filter; /* runs once, at the front, before rows are dealt */
    const char **files;
    size_t file_count;
    const char *outdir, *stats_path, *failed_path;
    bool unlabelled;
    bool shows_clocks; /* as its result, there being no command */
};

/* The connection to the root, and what the root has said of its tree. */
struct front {
    int fd;
    pid_t root; /* if this process is to see it end; otherwise 0 */
    struct buffer in, out;
    size_t taken; /* of `in` */
    struct plan *plan;
    struct rank_set dropped;
    struct census census;
    bool settled; /* no host is still being reached */
};

/* front_root.c. These two take the plan; a held root outlives this process once it has settled. */
void front_start(struct front *front, struct settings *settings, struct plan *plan);
void front_hold(struct front *front, struct settings *settings, struct plan *plan, const char *path,
                double idle);
void front_join(struct front *front, const char *path);
/* From now on, a fatal signal first ends the stream, the root if it is ours, and `helper`. */
void front_catch_signals(const struct front *front);
void front_set_helper(size_t slot, pid_t helper);
/* Sends what the connection will take. */
void front_send(struct front *front);
/* Reads what has come, or waits for some. */
void front_receive(struct front *front);
/* The next message of a stream, if one has come whole. Those about the tree are dealt with. */
bool front_message(struct front *front, struct message *message);
/* Sends what is in `out`, and waits for the root to describe its tree again. */
void front_await_roster(struct front *front);
void front_await_settled(struct front *front);
/* Has the root end the tree, and waits until it has. */
void front_quit(struct front *front);
void front_leave(struct front *front);

/* front_hosts.c: a held tree's hosts. Those that return a status name the hosts that are down. */
void front_select(const struct front *front, const struct hostlist *wanted,
                  const struct hostlist *excluded, struct rank_set *ranks);
enum status front_settle(struct front *front, uint32_t first_rank);
enum status front_add(struct front *front, struct hostlist *hosts);
void front_drop(struct front *front, const struct hostlist *hosts);
int front_list(const struct front *front, struct tables *tables);

/* front_down.c: exits unless the errand's files can be sent. */
void front_check_files(const struct errand *errand);

/* front_run.c: runs the errand on job.selected, and returns main's status. */
int front_run(struct front *front, struct errand *errand);

#endif
