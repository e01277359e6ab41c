/* Cuts what a process writes into waves. */
#include "wave/cutter.h"

struct piece {
    uint64_t number, start, end;
    uint32_t head_length;
    bool head_changes;
    struct inner_leaves missing, failed;
};

static struct span hosts_span(const char *hosts)
{
    return span_of(hosts ? hosts : "");
}

/* Adds the leaves that the writer's own mark says are missing or failed. */
static void mark_use(struct wave_mark *mark, struct inner_leaves *missing,
                     struct inner_leaves *failed)
{
    if (mark->missing_count)
        inner_leaves_add(missing, mark->missing_count, hosts_span(mark->missing_hosts));
    if (mark->failed_count) {
        inner_leaves_add(failed, mark->failed_count, hosts_span(mark->failed_hosts));
        wave_mark_forget_failed(mark);
    }
}

/* Every wave begins with the head in force, so that it can be read without those before it. */
static void wave_open(struct cutter *cutter)
{
    if (cutter->in_wave)
        return;
    cutter->in_wave = true;
    cutter->wave_start = cutter->held.end;
    cutter->portion.head_length = (uint32_t)cutter->head.length;
    cutter->portion.head_changes = false;
    spool_put(&cutter->held, cutter->head.data, cutter->head.length);
    spool_put(&cutter->held, cutter->origin.data, cutter->origin.length);
}

static int wave_close(struct cutter *cutter, const struct frame *frame, struct error *error)
{
    if (frame_read_wave(frame, &cutter->mark, error) < 0)
        return -1;
    wave_open(cutter);
    cutter->in_wave = false;
    struct portion *portion = &cutter->portion;
    portion->number = cutter->mark.number;
    if (!cutter->live && !cutter->at_once && cutter->next_number == 0) {
        cutter->pieces = memory_grow(cutter->pieces, &cutter->piece_capacity,
                                     cutter->piece_count + 1, sizeof *cutter->pieces);
        struct piece *piece = &cutter->pieces[cutter->piece_count++];
        *piece = (struct piece){.number = portion->number,
                                .start = cutter->wave_start,
                                .end = cutter->held.end,
                                .head_length = portion->head_length,
                                .head_changes = portion->head_changes};
        mark_use(&cutter->mark, &piece->missing, &piece->failed);
        return 0;
    }
    if (portion->number < cutter->next_number || cutter->piece_count)
        return error_set(error, "a live segment of records cannot be merged with another");
    cutter->next_number = portion->number + 1;
    portion->live = cutter->live;
    portion_clear_inner(portion);
    mark_use(&cutter->mark, &portion->inner_missing, &portion->inner_failed);
    cutter->wave(cutter->context, portion, &cutter->held, cutter->wave_start, cutter->held.end);
    spool_drop(&cutter->held, cutter->held.end);
    return 0;
}

static int frame_take(struct cutter *cutter, const struct frame *frame, struct error *error)
{
    if (cutter->aborting ? frame->kind == FRAME_ABORT
                         : cutter->in_segment && frame->kind == FRAME_START && !frame->live) {
        cutter->aborting = true;
        return 0;
    }
    if (cutter->aborting || cutter->in_segment == (frame->kind == FRAME_START) ||
        (frame->kind == FRAME_END && cutter->in_wave))
        return error_set(error, "damaged records: a frame is out of place");
    switch (frame->kind) {
    case FRAME_START:
        cutter->live = frame->live;
        cutter->head.length = 0;
        cutter->in_segment = true;
        return 0;
    case FRAME_END:
        cutter->in_segment = false;
        return 0;
    case FRAME_WAVE:
        return wave_close(cutter, frame, error);
    case FRAME_FAILED:
        return frame_read_failed(frame, &cutter->mark, error);
    case FRAME_TABLES:
        cutter->head.length = 0;
        buffer_put(&cutter->head, frame->whole.data, frame->whole.length);
        cutter->portion.head_changes = true;
        break;
    case FRAME_UNKNOWN:
        break;
    default:
        wave_open(cutter);
    }
    if (cutter->in_wave)
        spool_put(&cutter->held, frame->whole.data, frame->whole.length);
    return 0;
}

/* A writer puts the magic as it starts, and again before its ABORT if it then fails. */
static void early_magic_skip(struct span *bytes)
{
    if (bytes->length >= 2 * sizeof FRAME_MAGIC &&
        memcmp(bytes->data, FRAME_MAGIC "\0" FRAME_MAGIC, 2 * sizeof FRAME_MAGIC) == 0)
        *bytes =
            (struct span){bytes->data + sizeof FRAME_MAGIC, bytes->length - sizeof FRAME_MAGIC};
}

/* Takes from the front of `bytes` all that can be used yet. */
static int bytes_take(struct cutter *cutter, struct span *bytes, struct error *error)
{
    if (cutter->form == SNIFF_NEED_MORE)
        cutter->form = frame_sniff(*bytes);
    if (cutter->form == SNIFF_OTHER) {
        if (cutter->text)
            cutter->text(cutter->context, *bytes);
        else
            spool_put(&cutter->held, bytes->data, bytes->length);
        bytes->length = 0;
    }
    cutter->portion.records = cutter->form == SNIFF_RECORDS;
    while (cutter->portion.records && bytes->length) {
        if (!cutter->in_segment)
            early_magic_skip(bytes);
        struct frame frame;
        int found = frame_measure(*bytes, &frame, error);
        if (found > 0 && cutter->trusts_rows && frame.kind == FRAME_ROWS)
            found = frame.whole.length <= bytes->length;
        else if (found > 0)
            found = frame_parse(*bytes, &frame, error);
        if (found <= 0)
            return found;
        if (frame_take(cutter, &frame, error) < 0)
            return -1;
        *bytes =
            (struct span){bytes->data + frame.whole.length, bytes->length - frame.whole.length};
    }
    return 0;
}

int cutter_feed(struct cutter *cutter, struct span bytes, struct error *error)
{
    struct buffer *pending = &cutter->pending;
    bool joined = pending->length > 0;
    if (joined) {
        buffer_put(pending, bytes.data, bytes.length);
        bytes = buffer_span(pending);
    }
    if (bytes.length && bytes_take(cutter, &bytes, error) < 0)
        return -1;
    if (joined)
        buffer_drop(pending, pending->length - bytes.length);
    else
        buffer_put(pending, bytes.data, bytes.length);
    return 0;
}

static int piece_compare(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* Segments stand side by side, so their waves of equal number are joined. */
static void pieces_pass_on(struct cutter *cutter)
{
    struct piece *pieces = cutter->pieces;
    struct portion *portion = &cutter->portion;
    qsort(pieces, cutter->piece_count, sizeof *pieces, piece_compare);
    for (size_t first = 0, end; first < cutter->piece_count; first = end) {
        for (end = first + 1; end < cutter->piece_count; end++)
            if (pieces[end].number != pieces[first].number)
                break;
        portion->number = pieces[first].number;
        portion->head_length = pieces[first].head_length;
        portion->head_changes = pieces[first].head_changes || end > first + 1;
        portion_clear_inner(portion);
        for (size_t i = first; i < end; i++)
            portion_add_inner(portion, &(struct portion){.inner_missing = pieces[i].missing,
                                                         .inner_failed = pieces[i].failed});
        if (end == first + 1) {
            cutter->wave(cutter->context, portion, &cutter->held, pieces[first].start,
                         pieces[first].end);
            continue;
        }
        struct spool joined = {0};
        for (size_t i = first; i < end; i++)
            spool_put_spooled(&joined, &cutter->held, pieces[i].start, pieces[i].end);
        cutter->wave(cutter->context, portion, &joined, joined.start, joined.end);
        spool_free(&joined);
    }
}

int cutter_finish(struct cutter *cutter, struct error *error)
{
    if (cutter->in_segment || cutter->pending.length)
        return error_set(error, "the records are cut short");
    if (cutter->form != SNIFF_RECORDS)
        cutter->wave(cutter->context, &cutter->portion, &cutter->held, cutter->held.start,
                     cutter->held.end);
    else if (cutter->piece_count)
        pieces_pass_on(cutter);
    return 0;
}

void cutter_free(struct cutter *cutter)
{
    buffer_free(&cutter->origin);
    buffer_free(&cutter->pending);
    buffer_free(&cutter->head);
    portion_free(&cutter->portion);
    wave_mark_free(&cutter->mark);
    spool_free(&cutter->held);
    for (size_t i = 0; i < cutter->piece_count; i++) {
        buffer_free(&cutter->pieces[i].missing.hosts);
        buffer_free(&cutter->pieces[i].failed.hosts);
    }
    free(cutter->pieces);
    *cutter = (struct cutter){0};
}
