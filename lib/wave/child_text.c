/* The steps of a child whose input is text: parsed into rows, or given as it is. */
#include "wave/child.h"

#include <math.h>

#include "base/io.h"

enum { BYTES_BLOCK = 1 << 16 };

/* Even a late part is offered: rows that are parsed with it may belong to the next. */
static int offer_relay(void *context, struct offer *offer, struct error *error)
{
    struct child *child = context;
    struct audience *audience = &child->family->audience;
    audience->speaker = child;
    offer->live = audience->live || child->family->cuts;
    return audience->consumer->offer(audience->consumer->context, offer, error);
}

static int rows_relay(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    struct child *child = context;
    const struct audience *audience = &child->family->audience;
    if (!child->relay.any_order && batch->row_count && batch->place)
        child->input->units_taken = place_of_row(batch->place, batch->row_count - 1);
    if (audience->absent)
        return 0;
    return audience->consumer->rows(audience->consumer->context, worker, batch, error);
}

static void reader_start(struct child *child)
{
    const struct family *family = child->family;
    const struct consumer *consumer = family->audience.consumer;
    /* To tell when the next part has arrived, the line at which this one ends must be known. */
    bool counts_lines = family->options->every_rows && family->inputs.count > 1;
    child->relay = (struct consumer){.context = child,
                                     .offer = offer_relay,
                                     .rows = rows_relay,
                                     .any_order = consumer->any_order && !counts_lines,
                                     .names = consumer->names};
    child->text = text_reader_new(child->input->source, &child->origin, &family->options->text,
                                  &child->relay);
}

/* Lines that are held back for the guess go on after a while, where someone is waiting for them. */
static void patience_start(struct child *child)
{
    const struct gather_options *options = child->family->options;
    double patience = TEXT_PATIENCE_MS / 1000.0;
    if (options->every_seconds > 0)
        patience = fmin(patience, options->every_seconds / 4);
    if (child->wake_at == INFINITY && (options->prompt || child->family->cuts))
        child->wake_at = io_now() + patience;
}

enum child_step child_text_step(struct child *child, struct error *error)
{
    const struct family *family = child->family;
    if (!child->text)
        reader_start(child);
    if (family->audience.speaker != child)
        text_reader_offer_again(child->text);
    if (child->wake_at != INFINITY && io_now() >= child->wake_at) {
        text_reader_hurry(child->text);
        child->wake_at = INFINITY;
    }
    switch (text_reader_step(child->text, family->cuts ? &child->rows_left : NULL, error)) {
    case TEXT_MORE:
        return CHILD_MORE;
    case TEXT_UNSURE:
        patience_start(child);
        return CHILD_PAUSED;
    case TEXT_PAUSED:
        return CHILD_PAUSED;
    case TEXT_ENDED:
        return CHILD_ENDED;
    default:
        return CHILD_FAILED;
    }
}

static int bytes_give(struct child *child, size_t length, struct error *error)
{
    const struct audience *audience = &child->family->audience;
    struct span bytes = {child->held.data + child->held_given, length};
    child->held_given += length;
    child->part_begun |= length > 0;
    if (audience->absent)
        return 0;
    return audience->consumer->bytes(audience->consumer->context, &child->origin, bytes, error);
}

/* The bytes of the whole lines that are held and fit in this part, which they are counted in. */
static size_t lines_take(struct child *child, size_t searched)
{
    const char *start = child->held.data + child->held_given, *taken = start;
    const char *at = start + searched, *end = child->held.data + child->held.length;
    while (child->rows_left && (at = memchr(at, '\n', (size_t)(end - at)))) {
        taken = ++at;
        child->rows_left--;
        child->input->units_taken++;
    }
    return (size_t)(taken - start);
}

enum child_step child_bytes_step(struct child *child, struct error *error)
{
    struct buffer *held = &child->held;
    bool cuts = child->family->cuts;
    size_t length = cuts && child->held_given ? lines_take(child, 0) : 0;
    ssize_t got = 1;
    if (length == 0) {
        buffer_drop(held, child->held_given);
        child->held_given = 0;
        size_t searched = held->length;
        got = source_read(child->input->source, buffer_reserve(held, BYTES_BLOCK), BYTES_BLOCK, 0,
                          error);
        if (got < 0)
            return got == SOURCE_PAUSED ? CHILD_PAUSED : CHILD_FAILED;
        held->length += (size_t)got;
        length = cuts && got ? lines_take(child, searched) : held->length;
    }
    bool empty = got == SOURCE_END && !child->part_begun && child->part_count == 0;
    if ((length || empty) && bytes_give(child, length, error) < 0)
        return CHILD_FAILED;
    return got == SOURCE_END ? CHILD_ENDED : CHILD_MORE;
}
