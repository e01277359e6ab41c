/* The processes that a node starts. */
#pragma once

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
    /* It gets default signals and its own process group, which is killed when this process ends. */
    bool own_group;
    /* If set, it gets a session of its own, with this as its controlling terminal. */
    const char *terminal;
};

/* `pipes` gets this side of its stdin (or -1), stdout and stderr. NULL on failure. */
struct process *process_start(const struct process_setup *setup, int pipes[3], struct error *error);
/* Signals it, or its group if it has one. Returns whether any process was there. */
bool process_signal(const struct process *process, int signal_number);
/* Whether it waits for a processor or in the kernel: it is not stopped, idle or dead. */
bool process_is_busy(const struct process *process);
/* Gives it up. Whatever is left of it, or of its group, after `seconds` is killed. */
void process_release(struct process *process, double seconds);

/* Gives up one that has exited, and leaves what remains of its group running. */
void process_disown(struct process *process);
/* Takes the read end of a pipe, and has a process of its own discard all that is written to it. */
void process_drain(int fd);

/* Collects the children that have exited. The loop calls it on SIGCHLD. */
void processes_reap(void);
/* Kills or frees the released processes that are due, and returns whether any is left. */
bool processes_step(void);
