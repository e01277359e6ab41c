/* One-row live waves on their way past a leaf's reducer, and the reducer inside the node. */
#include "launch/shortcut.h"

/* So a wave's work inside the node is bounded, and an empty pipe takes a head in one write. */
enum { ROWS_BYTES_MOST = 64 << 10, OTHER_BYTES_MOST = 4000 };

/* Every frame in the feed was checked by a shortcut or made by the node. */
static void frame_fetch(struct junction *junction, const struct spool *feed, struct frame *frame)
{
    struct error unused;
    struct span bytes = spool_peek(feed, feed->start, feed->end);
    size_t length = 2 * (size_t)FRAME_HEADER;
    for (;;) {
        if (frame_measure(bytes, frame, &unused) > 0)
            length = frame->whole.length;
        if (bytes.length >= length)
            return;
        spool_read(feed, feed->start, buffer_reserve(&junction->frame, length), length);
        bytes = (struct span){junction->frame.data, length};
    }
}

static void frame_reduce(struct junction *junction, struct stream *stream,
                         const struct frame *frame)
{
    struct error error;
    if (resident_take(junction->resident, frame, &error) < 0)
        stream_break(stream, "the reducer failed: %s", error.text);
    else if (frame->kind == FRAME_WAVE || frame->kind == FRAME_END)
        stream_reducer_output(stream, resident_answers(junction->resident));
}

bool junction_step(struct junction *junction, struct stream *stream)
{
    struct supply *feed = &stream->reducer;
    uint64_t start = feed->bytes.start;
    struct error unused;
    while (spool_size(&feed->bytes) > 0 && !stream->done) {
        struct frame frame = {.kind = FRAME_UNKNOWN};
        frame_fetch(junction, &feed->bytes, &frame);
        if (spool_check(&unused) < 0)
            break;
        frame_reduce(junction, stream, &frame);
        spool_drop(&feed->bytes, feed->bytes.start + frame.whole.length);
        junction->used = true;
        if (frame.kind == FRAME_END)
            stream_reducer_end(stream, 0, false);
    }
    return feed->bytes.start > start;
}

void junction_hand_over(struct junction *junction, struct stream *stream, struct buffer *out)
{
    if (!junction->used)
        return;
    junction->used = false;
    frame_reduce(junction, stream, &(struct frame){.kind = FRAME_END});
    struct span tables = resident_tables(junction->resident);
    frame_put_start(out, true);
    buffer_put(out, tables.data, tables.length);
}

void junction_free(struct junction *junction)
{
    resident_free(junction->resident);
    buffer_free(&junction->frame);
}

/* Each of these returns the length that `bytes` must have at least, or 0 if it needs a reducer. */

static size_t frame_need(struct span bytes, struct frame *frame)
{
    struct error unused;
    int measured = frame_measure(bytes, frame, &unused);
    if (measured <= 0)
        return measured < 0 ? 0 : bytes.length + FRAME_HEADER - bytes.length % FRAME_HEADER;
    if (frame->whole.length > (frame->kind == FRAME_ROWS ? ROWS_BYTES_MOST : OTHER_BYTES_MOST))
        return 0;
    return frame->whole.length;
}

static bool frame_is_sound(struct frame *frame)
{
    struct error unused;
    return frame_parse(frame->whole, frame, &unused) > 0;
}

static bool is_one_row(const struct frame *rows)
{
    struct cursor cursor = cursor_of(rows->payload);
    return !rows->flags && cursor_varint(&cursor) == 0 && cursor_varint(&cursor) == 1;
}

static bool wave_pass(struct shortcut *shortcut, struct span rows, const struct frame *end)
{
    struct error unused;
    int64_t batches = frame_wave_batches(end);
    if (!shortcut->has_tables || (batches >= 0 && batches != (rows.length > 0)) ||
        frame_read_wave(end, &shortcut->mark, &unused) < 0 ||
        shortcut->mark.number != shortcut->wave_count || shortcut->mark.missing_count)
        return false;
    struct portion *portion = &shortcut->portion;
    portion->number = shortcut->wave_count++;
    portion->records = portion->live = true;
    stream_leaf_rows(shortcut->stream, shortcut->branch, portion,
                     resident_tables(shortcut->junction->resident), rows);
    shortcut->bytes_out += rows.length + end->whole.length;
    return true;
}

static bool frame_pass(struct shortcut *shortcut, struct span rows, const struct frame *frame)
{
    if (shortcut->started == (frame->kind == FRAME_START) ||
        (rows.length && frame->kind != FRAME_WAVE))
        return false;
    switch (frame->kind) {
    case FRAME_START:
        return shortcut->started = frame->live;
    case FRAME_TABLES:
        if (!resident_admits(shortcut->junction->resident, frame))
            return false;
        return shortcut->has_tables = true;
    case FRAME_WAVE:
        return wave_pass(shortcut, rows, frame);
    case FRAME_END:
        return shortcut->ended = shortcut->wave_count > 0;
    default:
        return false;
    }
}

/* A unit is one frame, or a row with its wave's end. It is passed on if it is all there. */
static size_t unit_take(struct shortcut *shortcut, struct span bytes)
{
    if (shortcut->ended || (!shortcut->started && frame_sniff(bytes) == SNIFF_OTHER))
        return 0;
    struct frame rows = {0}, frame;
    size_t need = frame_need(bytes, &frame);
    if (need && need <= bytes.length && frame.kind == FRAME_ROWS) {
        rows = frame;
        if (!is_one_row(&rows))
            return 0;
        size_t more = frame_need((struct span){bytes.data + need, bytes.length - need}, &frame);
        need = more ? need + more : 0;
    }
    if (need == 0 || need > bytes.length)
        return need;
    bool sound = (!rows.whole.length || frame_is_sound(&rows)) && frame_is_sound(&frame);
    return sound && frame_pass(shortcut, rows.whole, &frame) ? need : 0;
}

static void bytes_hold(struct shortcut *shortcut, struct span *bytes, size_t length)
{
    buffer_put(&shortcut->pending, bytes->data, length);
    *bytes = (struct span){bytes->data + length, bytes->length - length};
}

/* Only a unit that straddles two reads is copied. */
bool shortcut_feed(struct shortcut *shortcut, struct span bytes)
{
    struct buffer *pending = &shortcut->pending;
    size_t need = 1;
    while (need && pending->length) {
        need = unit_take(shortcut, buffer_span(pending));
        if (need && need <= pending->length)
            buffer_drop(pending, need);
        else if (bytes.length == 0)
            break;
        else if (need)
            bytes_hold(shortcut, &bytes, MIN(need - pending->length, bytes.length));
    }
    while (need && bytes.length && (need = unit_take(shortcut, bytes)) && need <= bytes.length)
        bytes = (struct span){bytes.data + need, bytes.length - need};
    bytes_hold(shortcut, &bytes, bytes.length);
    return need > 0;
}

bool shortcut_is_complete(const struct shortcut *shortcut)
{
    return shortcut->ended && shortcut->pending.length == 0;
}

void shortcut_leave(struct shortcut *shortcut, struct spool *out)
{
    struct buffer lead = {0};
    struct span tables = resident_tables(shortcut->junction->resident);
    if (shortcut->started)
        frame_put_start(&lead, true);
    if (shortcut->has_tables)
        buffer_put(&lead, tables.data, tables.length);
    if (shortcut->wave_count)
        frame_put_wave(&lead,
                       &(struct wave_mark){.number = shortcut->wave_count - 1, .leaf_count = 1});
    if (shortcut->ended)
        frame_put_end(&lead);
    spool_put(out, lead.data, lead.length);
    spool_put(out, shortcut->pending.data, shortcut->pending.length);
    buffer_free(&lead);
    shortcut_free(shortcut);
}

void shortcut_free(struct shortcut *shortcut)
{
    shortcut->junction = NULL;
    buffer_free(&shortcut->pending);
    portion_free(&shortcut->portion);
    wave_mark_free(&shortcut->mark);
}
