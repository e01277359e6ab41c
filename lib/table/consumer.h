/* What a program gives a reader in order to receive rows, from text and from records alike. */
#pragma once

#include "table/batch.h"
#include "table/wave_mark.h"

/* How a column of table 0 is to arrive. A value that cannot is an error that names its place. */
enum projection {
    PROJECT_NONE,   /* not parsed; its entry in a batch is unset */
    PROJECT_ANY,    /* records: as stored. Text: as its values suggest, batch by batch */
    PROJECT_TEXT,   /* COLUMN_TEXT, as it was written */
    PROJECT_NUMBER, /* COLUMN_INT or COLUMN_FLOAT, batch by batch; arrays stay as they are */
    PROJECT_FLOAT,  /* COLUMN_FLOAT */
    PROJECT_SHARE,  /* COLUMN_FLOAT, and 22% is 0.22 */
};

/* An input's tables, and the consumer's choice among them. */
struct schema {
    const struct head *head; /* for text: one table, typed by a look at its first rows */
    const struct origin *origin;
    bool is_text;
    struct span header_line; /* of text: as written, with its line end; empty if it has none */

    enum projection *projections; /* for each field of table 0; at first PROJECT_NONE */
    bool want_state;              /* deliver tables 1 and up, as stored, and not table 0 */
    bool want_lines; /* of text: one more column, each row as written, with its line end */
    bool want_rest;  /* of ragged text: the last column takes any further fields */
    bool want_both;  /* deliver the state as well as table 0 */
    bool keep_waves; /* --every must not cut these rows; want_state implies this */

    bool live; /* these rows are of a live wave */
    /* Of text: the format names the columns without a header line, as JSON and logs do. */
    bool self_describing;
    bool want_empty_rows; /* of text: a line of only delimiters is a row of missing values */
};

/* Each callback returns 0, or -1 with the error set. Only `schema` and `rows` are required. */
struct consumer {
    void *context;
    /* Before the first rows of each input, and whenever the tables or the origin change. */
    int (*schema)(void *context, struct schema *schema, struct error *error);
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
    /* A log's columns have their names, as SQL's * wants them, unless one is given by number. */
    bool prefers_names;
    /* Takes the reason why a wave has no finished values, which is otherwise an error. */
    int (*fault)(void *context, const char *reason, struct error *error);
    /*
     * Takes input that is not records as it is, in place of `schema` and `rows`: in order, and at
     * least once for each input, even an empty one. Waves are cut at the ends of lines.
     */
    int (*bytes)(void *context, const struct origin *origin, struct span bytes,
                 struct error *error);
    /* The user's filter as typed, or NULL: a row of totals that it names is kept. */
    const char *condition;
    /* A first row of only words would be of no use as data, so in doubt it is the header. */
    bool wants_numbers;
    /* Its records will be merged with those of other hosts, which may have a key that it lacks. */
    bool defers_keys;
};

/* The format that --from names. For FROM_DELIMITED, the delimiter is given too. */
enum input_kind {
    FROM_GUESS,
    FROM_DELIMITED,
    FROM_JSON,
    FROM_LOGFMT,
    FROM_ACCESS,
    FROM_SYSLOG,
    FROM_NPY,
    FROM_PATTERN,
};

/* Overrides the guesses about how text is read. All zeros guesses everything. */
struct text_options {
    char delimiter; /* ' ' stands for runs of blanks; with '\n', each line is one text column */
    enum { HEADER_GUESS, HEADER_PRESENT, HEADER_ABSENT } header;
    enum input_kind from;
    const char *from_name; /* the value of --from as it was typed, or NULL */
    bool keeps_totals;     /* a row of totals is data */
};

/* Describes a fault as "file:line: ..." for a row of a batch that was read. Returns -1. */
PRINTF_LIKE(4)
int batch_error(const struct batch *batch, size_t row, struct error *error, const char *format,
                ...);
