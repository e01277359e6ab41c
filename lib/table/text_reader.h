/* The one reader of delimited text, which feeds a consumer. tbon-text(5) has its rules. */
#ifndef TABLE_TEXT_READER_H
#define TABLE_TEXT_READER_H

#include "table/consumer.h"
#include "table/source.h"

enum text_step {
    TEXT_FAILED = -1,
    TEXT_MORE,   /* step again without polling */
    TEXT_PAUSED, /* every whole row so far was delivered; poll the descriptor */
    TEXT_UNSURE, /* paused, with lines held back until more of them show the layout */
    TEXT_ENDED,
};

/* How long to poll after TEXT_UNSURE before text_reader_hurry, if rows are wanted as they come. */
enum { TEXT_PATIENCE_MS = 200 };

struct text_reader;

/* All four are borrowed until the reader is freed. Messages name origin->file. */
struct text_reader *text_reader_new(struct source *source, const struct origin *origin,
                                    const struct text_options *options,
                                    const struct consumer *consumer);
void text_reader_free(struct text_reader *reader);

/*
 * Reads what has arrived, for a few hundredths of a second at most, and calls the consumer's
 * `offer` and `rows`, never `wave` or `idle`. Much input is parsed on the pool of threads, so
 * `rows` may run on any of them; none runs once the step has returned. Input without a header or
 * a row makes no offer. If `rows_left` is not NULL, at most so many rows are delivered, and they
 * are subtracted from it.
 */
enum text_step text_reader_step(struct text_reader *reader, uint64_t *rows_left,
                                struct error *error);

/* Lets the next step guess the layout from the lines that it has. */
void text_reader_hurry(struct text_reader *reader);

/* Repeats the offer before the next rows: for when the consumer has had another since. */
void text_reader_offer_again(struct text_reader *reader);

#endif
