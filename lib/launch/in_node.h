/*
 * A reducer inside the node. It takes the bytes that a process would read, and answers each small
 * live wave as that would. At anything else, every error included, it declines and gives back what
 * it has not answered, so that a process can take over and no message need be made twice.
 */
#pragma once

#include "reduce/in_process.h"
#include "wave/spool.h"

/* Set the first group of members, and leave the rest zero. */
struct in_node_reducer {
    struct plain_reduction *reduction;
    struct origin leaf; /* whose output it reduces; `in_tree` is false for the node's own reducer */
    size_t wave_max;    /* the most bytes in a wave, unless that is one row which passes */
    void *owner;
    void (*output)(void *owner, struct span bytes);
    /* If set, takes a wave that the reducer above may as well have unreduced. */
    void (*pass)(void *owner, uint64_t number, struct span tables, struct span rows);

    enum in_node_state { IN_NODE_NEW, IN_NODE_STARTED, IN_NODE_ENDED } state;
    bool declined;
    bool output_open; /* It has written the start of a segment, and not the end. */
    uint64_t wave_count;
    struct buffer pending; /* the input that is not yet answered, if it did not come in one piece */
    size_t scanned, need;  /* how much of that is whole frames, and how long it must become */
    struct buffer tables;  /* the TABLES frame that was in force after the last answer */
    bool tables_told;      /* `reducer` has been given that frame. */
    bool admitted;         /* The tables now in force are the admitted ones. */
    struct in_process_reducer *reducer; /* NULL until a wave needs it */
    struct {
        bool is_open;
        int64_t batches;
        struct buffer tables;
    } wave; /* what `reducer` has been given of the next wave */
    struct buffer aligned;
};

/* Takes all the bytes. Returns false once it has declined. */
bool in_node_write(struct in_node_reducer *self, struct span bytes);
/* Answers the waves of a spool that has only whole ones. Returns the length of those it took. */
uint64_t in_node_drain(struct in_node_reducer *self, const struct spool *spool);
/* Whether the input so far was one whole segment, and has been answered. */
bool in_node_is_complete(const struct in_node_reducer *self);
/*
 * Ends the output, and appends the input that is not answered, as a stream of its own. For a leaf,
 * that begins with an empty wave of the last number, so that the reducer checks the next.
 */
void in_node_hand_over(struct in_node_reducer *self, struct buffer *out);
void in_node_free(struct in_node_reducer *self);
