/* What one stream runs, and on which leaves. */
#pragma once

#include "base/rank_set.h"
#include "wave/sync.h"

enum job_flag {
    JOB_STDIN = 1,     /* leaves read what comes down */
    JOB_LOOP = 2,      /* that input is the root's waves */
    JOB_FILES = 4,     /* files come down before any command starts */
    JOB_RAW = 8,       /* each leaf's output also goes up as it is */
    JOB_STATS = 16,    /* nodes report what they used */
    JOB_PROGRESS = 32, /* nodes report which leaves have finished */
    JOB_CLOCKS = 64,   /* clocks are compared before the stream opens on a link */
    JOB_CHECKED = 128, /* a reducer of text must show that it accepts its own output */
    JOB_COPY = 256,    /* the command is ours, and $0 is the path of this program */
};

/* An empty string is none. Those of a decoded job are never NULL. */
struct job {
    char *command, *reducer, *down_filter;
    char *directory; /* where commands start on the root's machine */
    char *shell;     /* if none, bash where there is one, and else sh */
    char *sudo_user;
    unsigned flags;
    struct sync_policy sync;
    double timeout;           /* for each command; 0 is none */
    uint32_t at_once;         /* 0 is all */
    uint32_t max_failures;    /* 0 is no limit */
    struct rank_set ok_exits; /* the statuses other than 0 that count as success */
    struct rank_set selected; /* the leaves that take part, of those under the node that is told */
    uint32_t selected_before, size; /* how many take part before these, and in all */
};

/* A leaf's TBON_RANK: its place among those that take part. */
static inline uint32_t job_rank(const struct job *job, uint32_t rank)
{
    return job->selected_before + rank_set_below(&job->selected, rank);
}

/* Encodes the job for the subtree that has the ranks [first, end). */
void job_encode(const struct job *job, uint32_t first, uint32_t end, struct buffer *out);
/* A malformed job fails the cursor, and is still to be freed. */
void job_decode(struct job *job, struct cursor *cursor);
void job_free(struct job *job);
