/* Counts what has arrived of a stream, and when, without reading it. */
#include "input/arrivals.h"

#include "base/io.h"
#include "text/split.h"

struct stamp {
    uint64_t units;
    double time;
};

static void units_set(struct arrivals *arrivals, uint64_t units)
{
    if (units > arrivals->units && arrivals->timed)
        buffer_put(&arrivals->stamps, &(struct stamp){units, io_now()}, sizeof(struct stamp));
    arrivals->units = units;
}

/* Takes bytes of a frame's header; once it is whole, sets how much of the frame is left. */
static int header_add(struct arrivals *arrivals, struct cursor *cursor)
{
    size_t length = MIN(cursor->left, FRAME_HEADER - arrivals->header_length % FRAME_HEADER);
    cursor_copy(cursor, arrivals->header + arrivals->header_length, length);
    arrivals->header_length += length;
    struct frame frame;
    struct error unused;
    int measured =
        frame_measure((struct span){arrivals->header, arrivals->header_length}, &frame, &unused);
    if (measured <= 0)
        return measured;
    if (frame.kind == FRAME_START)
        arrivals->live = frame.live;
    arrivals->frame_counts = arrivals_frame_counts(&frame, arrivals->live, arrivals->cuts);
    arrivals->frame_left = frame.whole.length - arrivals->header_length;
    arrivals->header_length = 0;
    return 1;
}

static uint64_t frames_count(struct arrivals *arrivals, struct span bytes)
{
    uint64_t units = arrivals->units;
    for (struct cursor cursor = cursor_of(bytes); cursor.left;) {
        if (arrivals->frame_left) {
            arrivals->frame_left -=
                cursor_take(&cursor, MIN(cursor.left, arrivals->frame_left)).length;
            units += arrivals->frame_left == 0 && arrivals->frame_counts;
        } else if (header_add(arrivals, &cursor) < 0) {
            return UINT64_MAX;
        }
    }
    return units;
}

void arrivals_add(struct arrivals *arrivals, struct span bytes)
{
    if (arrivals->units == UINT64_MAX)
        return;
    /* Records whose magic is damaged pass for text here: they fail when they are read. */
    if (arrivals->form == SNIFF_NEED_MORE)
        arrivals->form = frame_sniff(bytes) == SNIFF_RECORDS ? SNIFF_RECORDS : SNIFF_OTHER;
    if (arrivals->form == SNIFF_RECORDS)
        units_set(arrivals, frames_count(arrivals, bytes));
    else if (arrivals->cuts)
        units_set(arrivals, arrivals->units + lines_count(bytes));
}

void arrivals_end(struct arrivals *arrivals)
{
    units_set(arrivals, UINT64_MAX);
}

double arrivals_time(struct arrivals *arrivals, uint64_t units)
{
    struct stamp stamp = {0};
    for (; arrivals->stamps_passed < arrivals->stamps.length;
         arrivals->stamps_passed += sizeof stamp) {
        memcpy(&stamp, arrivals->stamps.data + arrivals->stamps_passed, sizeof stamp);
        if (stamp.units >= units)
            break;
    }
    if (arrivals->stamps_passed > arrivals->stamps.length / 2) {
        buffer_drop(&arrivals->stamps, arrivals->stamps_passed);
        arrivals->stamps_passed = 0;
    }
    return stamp.time;
}

void arrivals_free(struct arrivals *arrivals)
{
    buffer_free(&arrivals->stamps);
}
