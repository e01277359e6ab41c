/* Runs copies of a command at once, and measures the time that they take. */
#pragma once

#include "base/buffer.h"

struct trial {
    char *const *commands; /* for sh: one for each copy */
    size_t count;
    double seconds; /* after which they are stopped; may be infinite */
    /* Called about twice a second, if it is set. */
    void (*tick)(void *context);
    void *context;
};

struct measurement {
    enum {
        MEASURED_WHOLE,       /* every copy exited with 0 */
        MEASURED_STOPPED,     /* the time was up */
        MEASURED_FAILED,      /* a copy exited with `status`, and the others were stopped */
        MEASURED_INTERRUPTED, /* this process got the signal `status` */
    } outcome;
    int status;
    double wall;   /* until the last had ended */
    double cpu;    /* user and system time of them all, with all that they started */
    double others; /* processor time that other processes had on the processors that we may use */
    double waited; /* how long the copies' first processes were ready to run but had no processor */
};

/*
 * Stdin and stdout are /dev/null. A copy has ended when its shell has: what it leaves in its
 * process group is killed, and so is everything if this process dies.
 */
int measure_run(const struct trial *trial, struct measurement *measurement, struct error *error);

/* Appends the command with `word` for each {}. Returns whether it had any. */
bool measure_command_fill(struct buffer *out, const char *command, const char *word);
