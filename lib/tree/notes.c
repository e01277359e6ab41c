/* Notes: what goes up without being merged. Each reaches the root once, in its origin's order. */
#include <stdarg.h>
#include <stdio.h>

#include "tree/internal.h"

/* An adopted child sends again notes that may have come already, through the relay that died. */
static bool note_is_new(struct stream *stream, const struct note *note)
{
    uint64_t *next = map_get(&stream->next_notes, MAP_KEY(note->origin));
    if (note->number < *next)
        return false;
    *next = note->number + 1;
    return true;
}

void note_decode(struct note *note, struct cursor *cursor)
{
    note->origin = cursor_u64(cursor);
    note->number = cursor_bounded(cursor, INT64_MAX);
    note->rank = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    note->name = cursor_span(cursor);
}

static struct buffer *note_describe(struct stream *stream, uint32_t rank, const char *name)
{
    struct buffer *out = &stream->description;
    out->length = 0;
    buffer_put_u64(out, plan_id(stream->node->plan));
    buffer_put_varint(out, stream->note_count++);
    buffer_put_varint(out, rank);
    buffer_put_span(out, span_of(name));
    return out;
}

bool stream_notes_are_full(const struct stream *stream)
{
    return spool_size(&stream->lanes[LANE_NOTES].kept) >=
           NOTE_WINDOW + window_growth(stream->node->settings.delay);
}

void stream_note(struct stream *stream, enum item_kind kind, uint32_t rank, const char *name,
                 struct span bytes)
{
    if (stream->state == STREAM_DONE)
        return;
    struct spool *lane = &stream->lanes[LANE_NOTES].kept;
    uint64_t position = item_begin(lane);
    spool_put(lane, bytes.data, bytes.length);
    item_end(lane, position, kind, buffer_span(note_describe(stream, rank, name)));
}

void stream_warn(struct stream *stream, const char *name, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    stream_note(stream, NOTE_WARNING, 0, name, span_of(text));
}

void notes_put_wave(struct stream *stream, const struct branch *leaf)
{
    struct spool *lane = &stream->lanes[LANE_NOTES].kept;
    uint64_t position = item_begin(lane);
    spool_put_spooled(lane, &leaf->inboxes[LANE_WAVES].spool, leaf->item.body, leaf->item.body_end);
    struct buffer *description = note_describe(stream, leaf->first_rank, "");
    portion_encode(&leaf->portion, description);
    item_end(lane, position, NOTE_WAVE, buffer_span(description));
}

static bool note_pass(struct stream *stream, struct branch *branch)
{
    struct inbox *inbox = &branch->inboxes[LANE_NOTES];
    struct spool *lane = &stream->lanes[LANE_NOTES].kept;
    struct item item;
    if (stream_notes_are_full(stream) || !item_at(&inbox->spool, inbox->spool.start, &item))
        return false;
    struct cursor description = item_description(&inbox->spool, &item, &stream->scratch);
    struct note note;
    note_decode(&note, &description);
    if (note_is_new(stream, &note))
        spool_put_spooled(lane, &inbox->spool, inbox->spool.start, item.end);
    marks_push(&inbox->receipts, lane->end, item.end);
    spool_drop(&inbox->spool, item.end);
    return true;
}

/* The branches take turns, so that one with endless output does not starve the others. */
void notes_step(struct stream *stream)
{
    for (size_t idle = 0; idle < stream->branch_count && !stream_notes_are_full(stream);) {
        stream->note_turn = (stream->note_turn + 1) % stream->branch_count;
        idle = note_pass(stream, stream->branches[stream->note_turn]) ? 0 : idle + 1;
    }
}
