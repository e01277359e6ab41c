/* The processes that a node starts. */
#ifndef LAUNCH_PROCESS_H
#define LAUNCH_PROCESS_H

#include <sys/types.h>

#include "base/error.h"

struct process {
    pid_t pid;
    bool running;
    int exit;    /* as a shell gives it */
    bool killed; /* by a signal: it, or the command whose status its shell passed on */
    double cpu;  /* with the children that it waited for */

    bool own_group, released;
    double kill_at;
    struct process *next;
};

struct process_setup {
    const char *program;
    char *const *words;
    char *const *environment;
    const char *directory; /* NULL is this process's */
    bool with_stdin;       /* otherwise /dev/null */
    /* In a group of its own, with every signal at its default, which ends when this process does.
     */
    bool own_group;
};

/* `pipes` gets this side of its stdin (or -1), stdout and stderr. NULL on failure. */
struct process *process_start(const struct process_setup *setup, int pipes[3], struct error *error);
void process_signal(const struct process *process, int signal_number);
/* Whether it waits for a processor or in the kernel: it is not stopped, idle or dead. */
bool process_is_busy(const struct process *process);
/* Gives it up. Whatever is left of it, or of its group, after `seconds` is killed. */
void process_release(struct process *process, double seconds);

/* On SIGCHLD. */
void processes_reap(void);
/* Sees to the released ones, and returns whether any is left. */
bool processes_step(void);

#endif
