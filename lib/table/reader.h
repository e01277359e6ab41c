/*
 * The interface between an input format and lib/input. A format turns the bytes of one source into
 * a schema and batches. Opening files, waiting, and merging inputs into waves are done for it.
 */
#pragma once

#include "base/source.h"
#include "table/agreement.h"
#include "table/place.h"

/* A consumer, with the state that all the readers of a program share. */
struct sink {
    const struct consumer *consumer;
    const void *schema_owner; /* the reader whose schema the consumer was given last */
    struct agreement agreement;
    size_t unended_count; /* of the inputs */
    struct buffer
        paths;       /* pointers to those of the regular files, until they are searched for keys */
    struct map keys; /* of the inputs that have ended: see formats/keys.h */
    bool live;       /* every wave is live, whatever its input says */
    bool discarding; /* the rows now being read came too late for their wave, and are dropped */
};

enum read_step {
    READ_FAILED = -1,
    READ_MORE,   /* step again without waiting */
    READ_PAUSED, /* every whole row so far was delivered; wait for the source */
    READ_UNSURE, /* paused, with rows held back until more input shows how to read them */
    READ_PART,   /* this input's part of the wave is complete */
    READ_ENDED,
};

/* One input being read: what its format is told, and what the format reports back. */
struct reader {
    struct source *source;
    struct origin origin;
    const struct text_options *options;
    struct sink *sink;
    const char *path;    /* of a regular file, which may be read a second time; or NULL */
    bool cuts;           /* --every cuts the rows into parts */
    uint64_t rows_left;  /* if so, the rows that this part may still take; the format lowers it */
    uint64_t part_count; /* the parts that have ended */
    bool part_begun;     /* something has been read for the current part */
    bool counts_lines;   /* `units_taken` must be exact, so rows are delivered in order */
    bool hurried;        /* after READ_UNSURE: decide from the input that has arrived */
    bool may_block;      /* the next read may wait without limit */
    bool is_drained;     /* all that was read is taken, and it ended with a live wave */

    uint64_t units_taken;         /* the lines read, or the frames that input/arrivals.h counts */
    bool has_rows;                /* rows have been read from the source and not yet delivered */
    bool marks_parts;             /* the format ends the parts itself, by READ_PART */
    uint64_t leaf_count;          /* the leaves that a part covers if the format does not end it */
    const struct wave_mark *mark; /* the last wave mark in the input, or NULL */
};

enum format_match { FORMAT_DIFFERS, FORMAT_MATCHES, FORMAT_UNDECIDED };

struct input_format {
    /* Judges the first bytes of an input; `is_all` says that no more follow. */
    enum format_match (*match)(const struct reader *reader, struct span start, bool is_all);
    /* Returns the state that the next two are given. The source is at its first byte. */
    void *(*open)(struct reader *reader);
    /*
     * Delivers what has arrived, for a few hundredths of a second at most, without waiting. It may
     * deliver from the pool of threads, but not after it has returned.
     */
    enum read_step (*step)(void *state, struct error *error);
    void (*close)(void *state);
    bool has_waves; /* the input carries wave marks; such a format also honours `may_block` */
};

/* What a step returns when source_read has given no bytes. */
static inline enum read_step read_step_of(ssize_t got)
{
    return got == SOURCE_END ? READ_ENDED : got == SOURCE_PAUSED ? READ_PAUSED : READ_FAILED;
}

/* Whether the consumer has this reader's schema. If not, give it again before the next rows. */
static inline bool reader_schema_is_current(const struct reader *reader)
{
    return reader->sink->schema_owner == reader;
}

/* Whether several workers may deliver rows at once. */
static inline bool reader_any_order(const struct reader *reader)
{
    return reader->sink->consumer->any_order && !reader->counts_lines;
}

/* Gives the consumer a schema, even in a late part: rows parsed with it may belong to the next. */
static inline int reader_put_schema(struct reader *reader, struct schema *schema,
                                    struct error *error)
{
    struct sink *sink = reader->sink;
    sink->schema_owner = reader;
    schema->live = sink->live || reader->cuts;
    return sink->consumer->schema(sink->consumer->context, schema, error);
}

/* Gives the consumer a batch, unless its part is late. */
static inline int reader_put_rows(struct reader *reader, unsigned worker, const struct batch *batch,
                                  struct error *error)
{
    const struct consumer *consumer = reader->sink->consumer;
    if (!reader_any_order(reader) && batch->row_count && batch->place)
        reader->units_taken = place_of_row(batch->place, batch->row_count - 1);
    return reader->sink->discarding ? 0 : consumer->rows(consumer->context, worker, batch, error);
}
