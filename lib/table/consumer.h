/* What a program gives a reader in order to receive rows, from text and from records alike. */
#ifndef TABLE_CONSUMER_H
#define TABLE_CONSUMER_H

#include "base/rank_set.h"
#include "table/batch.h"

/* How a column of table 0 is to arrive. A value that cannot is an error that names its place. */
enum want {
    WANT_NOTHING, /* not parsed; its entry in a batch is unset */
    WANT_ANY,     /* records: as stored. Text: as its values suggest, batch by batch */
    WANT_TEXT,    /* COLUMN_TEXT, as it was written */
    WANT_NUMBER,  /* COLUMN_INT or COLUMN_FLOAT, batch by batch; arrays stay as they are */
    WANT_FLOAT,   /* COLUMN_FLOAT */
    WANT_SHARE,   /* COLUMN_FLOAT, and 22% is 0.22 */
};

/* An input's tables, and the consumer's choice among them. */
struct offer {
    const struct head *head; /* for text: one table, typed by a look at its first rows */
    const struct origin *origin;
    bool is_text;
    struct span header_line; /* of text: as written, with its line end; empty if it has none */

    enum want *wants; /* for each field of table 0; at first WANT_NOTHING */
    bool want_state;  /* deliver tables 1 and up, as stored, and not table 0 */
    bool want_lines;  /* of text: one more column, each row as written, with its line end */
    bool want_rest;   /* of ragged text: the last column takes any further fields */
    bool want_both;   /* deliver the state as well as table 0 */
    bool keep_waves;  /* these rows are not raw, so --every leaves them alone; as want_state does */

    bool live; /* these rows are of a live wave */
};

/* The end of a wave: its number, from 0, and the leaves that it does and does not cover. */
struct wave_mark {
    uint64_t number;
    bool live; /* more waves may follow at any time, so this one should go on at once */
    uint64_t leaf_count, missing_count;
    struct rank_set ranks;     /* of the covered leaves that were in a tree */
    const char *missing_hosts; /* folded; NULL or "" for none */
    bool followed;             /* it is not live, but another wave is known to come */
};

/* Each callback returns 0, or -1 with the error set. Only `offer` and `rows` are required. */
struct consumer {
    void *context;
    /* Before the first rows of each input, and whenever the tables or the origin change. */
    int (*offer)(void *context, struct offer *offer, struct error *error);
    /* The batch lasts for the call. `worker` is below threads_count(). */
    int (*rows)(void *context, unsigned worker, const struct batch *batch, struct error *error);
    /* After all the rows of a wave. Text is one wave. */
    int (*wave)(void *context, const struct wave_mark *mark, struct error *error);
    /* Before the reader waits for input: the time to flush output. */
    int (*idle)(void *context, struct error *error);
    /* `rows` may run on several workers at once, in any order. Otherwise: in order, as worker 0. */
    bool any_order;
    /* Column names that the user gave, NULL-terminated: a row of text with them is the header. */
    const char *const *names;
    /* Takes the reason why a wave has no finished values, which is otherwise an error. */
    int (*fault)(void *context, const char *reason, struct error *error);
    /*
     * Takes input that is not records as it is, in place of `offer` and `rows`: in order, and at
     * least once for each input, even an empty one. Waves are cut at the ends of lines.
     */
    int (*bytes)(void *context, const struct origin *origin, struct span bytes,
                 struct error *error);
};

/* How text is read where the guess will not do. All zeros is to guess everything. */
struct text_options {
    char delimiter; /* ' ' stands for runs of blanks; with '\n', each line is one text column */
    enum { HEADER_GUESS, HEADER_PRESENT, HEADER_ABSENT } header;
    void (*warn)(const char *format, ...); /* told what is odd but can be read; may be NULL */
};

/* Describes a fault as "file:line: ..." for a row of a batch that was read. Returns -1. */
PRINTF_LIKE(4)
int batch_error(const struct batch *batch, size_t row, struct error *error, const char *format,
                ...);

#endif
