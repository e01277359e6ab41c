/* Cutting a reducer's input into units, each a START, a wave or an END, and answering them. */
#include "launch/in_node.h"

/* One row is no smaller for being reduced, so one that may pass is awaited up to this size. */
enum { PASSING_BYTES_MAX = 68 << 10 };

/* A unit that straddles two pieces of input is completed by at least so many bytes at a time. */
enum { HELD_STEP = 1024 };

static struct span span_after(struct span bytes, size_t length)
{
    return (struct span){bytes.data + length, bytes.length - length};
}

/* Returns whether all of a frame is at the front of `bytes`, and then moves past it. */
static bool frame_next(struct span *bytes, struct frame *frame)
{
    struct error unused;
    if (frame_measure(*bytes, frame, &unused) <= 0 || frame->whole.length > bytes->length)
        return false;
    *bytes = span_after(*bytes, frame->whole.length);
    return true;
}

static bool frame_ends_unit(const struct frame *frame)
{
    return frame->kind == FRAME_WAVE || frame->kind == FRAME_START || frame->kind == FRAME_END;
}

/* The length of the unit that `bytes` begin with, or 0 if it needs more or is declined. */
static size_t unit_measure(struct in_node_reducer *self, struct span bytes)
{
    size_t most = MAX(self->wave_max, self->pass ? PASSING_BYTES_MAX : 0);
    self->declined = self->state == IN_NODE_ENDED ||
                     (self->state == IN_NODE_NEW && frame_sniff(bytes) == SNIFF_OTHER);
    while (!self->declined) {
        struct frame frame;
        struct error unused;
        int measured = frame_measure(span_after(bytes, self->scanned), &frame, &unused);
        self->need = measured > 0 ? self->scanned + frame.whole.length : bytes.length + 1;
        self->declined = measured < 0 || (measured > 0 && self->need > most);
        if (self->declined || self->need > bytes.length)
            break;
        self->scanned = self->need;
        if (frame_ends_unit(&frame)) {
            self->scanned = 0;
            return self->need;
        }
    }
    return 0;
}

static bool wave_end_is_plain(const struct in_node_reducer *self, const struct frame *end,
                              int64_t batches)
{
    return end->kind == FRAME_WAVE && frame_wave_is_whole(end, self->wave_count, batches);
}

static void output_open(struct in_node_reducer *self, bool open)
{
    if (self->output_open == open)
        return;
    struct buffer frame = {0};
    if (open)
        frame_put_start(&frame, true);
    else
        frame_put_end(&frame);
    self->output_open = open;
    self->output(self->owner, buffer_span(&frame));
    buffer_free(&frame);
}

static void buffer_replace(struct buffer *buffer, struct span bytes)
{
    buffer->length = 0;
    buffer_put(buffer, bytes.data, bytes.length);
}

/*
 * A wave passes if it is perhaps TABLES, perhaps ROWS, and its end. Returns its length if it is at
 * the front of `bytes`, and otherwise 0.
 */
static size_t wave_pass(struct in_node_reducer *self, struct span bytes)
{
    struct span rest = bytes, tables = {0}, rows = {0};
    struct frame frame;
    if (!self->pass || self->state != IN_NODE_STARTED || !frame_next(&rest, &frame))
        return 0;
    if (frame.kind == FRAME_TABLES) {
        tables = frame.whole;
        if (!frame_is_sound(&frame) || !plain_reduction_admits(self->reduction, &frame) ||
            !frame_next(&rest, &frame))
            return 0;
    } else if (!self->admitted) {
        return 0;
    }
    if (frame.kind == FRAME_ROWS) {
        rows = frame.whole;
        if (!plain_reduction_passes(self->reduction, &frame, rows.length <= self->wave_max) ||
            !frame_is_sound(&frame) || !frame_next(&rest, &frame))
            return 0;
    }
    if (!frame_is_sound(&frame) || !wave_end_is_plain(self, &frame, rows.length > 0))
        return 0;
    if (tables.length) {
        buffer_replace(&self->tables, tables);
        self->admitted = true;
        self->tables_told = false;
    }
    output_open(self, true);
    self->pass(self->owner, self->wave_count++, buffer_span(&self->tables), rows);
    return bytes.length - rest.length;
}

static bool wave_open(struct in_node_reducer *self)
{
    struct span tables = buffer_span(&self->tables);
    struct frame frame;
    struct error unused;
    if (!self->reducer)
        self->reducer =
            in_process_reducer_new(self->reduction, self->leaf.in_tree ? &self->leaf : NULL);
    bool is_due = !self->tables_told && frame_next(&tables, &frame);
    self->wave.is_open = self->tables_told = true;
    self->wave.batches = 0;
    return !is_due || in_process_reducer_take(self->reducer, &frame, &unused) == 0;
}

static bool wave_answer(struct in_node_reducer *self, const struct frame *end)
{
    struct span answer;
    struct error unused;
    if (!wave_end_is_plain(self, end, self->wave.batches) ||
        in_process_reducer_answer(self->reducer, self->wave_count, &answer, &unused) < 0)
        return false;
    if (self->wave.tables.length)
        buffer_replace(&self->tables, buffer_span(&self->wave.tables));
    self->wave.tables.length = 0;
    self->wave.is_open = false;
    self->wave_count++;
    output_open(self, true);
    self->output(self->owner, answer);
    return true;
}

static bool segment_mark_take(struct in_node_reducer *self, const struct frame *frame)
{
    bool starts = frame->kind == FRAME_START;
    if (starts ? self->state != IN_NODE_NEW || !frame->live
               : self->state != IN_NODE_STARTED || self->wave_count == 0 || self->wave.is_open)
        return false;
    self->state = starts ? IN_NODE_STARTED : IN_NODE_ENDED;
    output_open(self, false);
    return true;
}

static bool frame_take(struct in_node_reducer *self, struct frame *frame)
{
    struct error unused;
    /* Admitted rows come to the node's reducer only from its own leaves, which checked them. */
    bool was_checked = self->admitted && !self->leaf.in_tree && frame->kind == FRAME_ROWS;
    if (!was_checked && !frame_is_sound(frame))
        return false;
    if (frame->kind == FRAME_START || frame->kind == FRAME_END)
        return segment_mark_take(self, frame);
    if (self->state != IN_NODE_STARTED || (frame->flags & FRAME_DEFLATED) ||
        frame->kind == FRAME_FAILED || frame->kind >= FRAME_ABORT ||
        (!self->wave.is_open && !wave_open(self)))
        return false;
    if (frame->kind == FRAME_WAVE)
        return wave_answer(self, frame);
    if ((uintptr_t)frame->whole.data % FRAME_ALIGNMENT) {
        buffer_replace(&self->aligned, frame->whole);
        frame_measure(buffer_span(&self->aligned), frame, &unused);
    }
    self->wave.batches += frame->kind == FRAME_ROWS;
    if (frame->kind == FRAME_TABLES) {
        buffer_replace(&self->wave.tables, frame->whole);
        self->admitted = span_equal(frame->whole, plain_reduction_tables(self->reduction));
    }
    return in_process_reducer_take(self->reducer, frame, &unused) == 0;
}

/* Answers the unit at the front of `bytes`, and returns its length; or 0, as unit_measure does. */
static size_t unit_take(struct in_node_reducer *self, struct span bytes)
{
    size_t length = self->scanned ? 0 : wave_pass(self, bytes);
    if (length)
        return length;
    bool was_begun = self->scanned;
    length = unit_measure(self, bytes);
    if (length == 0 || (was_begun && wave_pass(self, bytes)))
        return length;
    struct span unit = {bytes.data, length};
    self->declined = length > MAX(self->wave_max, HELD_STEP);
    for (struct frame frame; !self->declined && frame_next(&unit, &frame);)
        self->declined = !frame_take(self, &frame);
    return self->declined ? 0 : length;
}

/* Only a unit that straddles two pieces is copied. */
bool in_node_write(struct in_node_reducer *self, struct span bytes)
{
    struct buffer *pending = &self->pending;
    while (bytes.length && !self->declined) {
        size_t held = pending->length;
        size_t added = held ? MIN(bytes.length, MAX(self->need - held, HELD_STEP)) : 0;
        buffer_put(pending, bytes.data, added);
        size_t length = unit_take(self, held ? buffer_span(pending) : bytes);
        if (!length && !held)
            break;
        bytes = span_after(bytes, length ? length - held : added);
        if (length)
            pending->length = 0;
    }
    buffer_put(pending, bytes.data, bytes.length);
    return !self->declined;
}

/* Puts a frame that is not all in one page together. Returns an empty span if there is none. */
static struct span frame_assemble(struct in_node_reducer *self, const struct spool *spool,
                                  uint64_t at)
{
    char header[2 * FRAME_HEADER];
    size_t length = MIN(spool->end - at, sizeof header);
    struct frame frame;
    struct error unused;
    spool_read(spool, at, header, length);
    if (frame_measure((struct span){header, length}, &frame, &unused) <= 0 ||
        frame.whole.length > spool->end - at)
        return (struct span){0};
    return spool_view(spool, at, at + frame.whole.length, &self->aligned);
}

uint64_t in_node_drain(struct in_node_reducer *self, const struct spool *spool)
{
    uint64_t answered = spool->start;
    struct span page = {0};
    struct error unused;
    self->declined |= spool_size(spool) > self->wave_max;
    for (uint64_t at = answered; at < spool->end && !self->declined;) {
        struct frame frame;
        if (page.length == 0)
            page = spool_peek(spool, at, spool->end);
        if (!frame_next(&page, &frame)) {
            page = frame_assemble(self, spool, at);
            self->declined = !frame_next(&page, &frame);
        }
        self->declined = self->declined || spool_check(&unused) < 0 || !frame_take(self, &frame);
        if (self->declined)
            break;
        at += frame.whole.length;
        /* An answer goes into a spool, which is the end of what was peeked at. */
        if (frame_ends_unit(&frame)) {
            answered = at;
            page.length = 0;
        }
    }
    self->declined |= answered < spool->end;
    return answered - spool->start;
}

bool in_node_is_complete(const struct in_node_reducer *self)
{
    return self->state == IN_NODE_ENDED && self->pending.length == 0;
}

void in_node_hand_over(struct in_node_reducer *self, struct buffer *out)
{
    output_open(self, false);
    if (self->state != IN_NODE_NEW)
        frame_put_start(out, true);
    if (self->reducer)
        in_process_reducer_put_reading(self->reducer, out);
    buffer_put(out, self->tables.data, self->tables.length);
    if (self->wave_count && self->leaf.in_tree)
        frame_put_wave(out, &(struct wave_mark){.number = self->wave_count - 1, .leaf_count = 1});
    if (self->state == IN_NODE_ENDED)
        frame_put_end(out);
    buffer_put(out, self->pending.data, self->pending.length);
}

void in_node_free(struct in_node_reducer *self)
{
    in_process_reducer_free(self->reducer);
    buffer_free(&self->pending);
    buffer_free(&self->tables);
    buffer_free(&self->wave.tables);
    buffer_free(&self->aligned);
    *self = (struct in_node_reducer){0};
}
