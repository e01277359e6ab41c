/* Joining the portions of one wave. */
#include "tree/internal.h"

static void text_refuse(struct stream *stream, const struct branch *branch)
{
    struct hostlist *names = plan_names_of(stream->node->plan, &branch->portion.covered);
    struct buffer folded = {0};
    hostlist_fold(names, &folded);
    stream_warn(stream, buffer_string(&folded), "left out: no records, where others gave records");
    buffer_free(&folded);
    hostlist_free(names);
}

/* Ends an open last line, which would run into the next text. Bytes with a NUL are not lines. */
static void last_line_end(struct spool *text, uint64_t start)
{
    char first[4096], last = '\n';
    size_t length = MIN(text->end - start, sizeof first);
    if (length)
        spool_read(text, text->end - 1, &last, 1);
    if (last == '\n')
        return;
    spool_read(text, start, first, length);
    if (!memchr(first, '\0', length))
        spool_put(text, "\n", 1);
}

static void specimen_keep(struct stream *stream, const struct spool *text, uint64_t start,
                          uint64_t end)
{
    struct buffer *first = stream->specimens, *kept = first + (first->length > 0);
    size_t length = MIN(end - start, SPECIMEN_BYTES_MAX);
    if (kept->length || !length || stream->node->plan->depth > 0)
        return;
    spool_read(text, start, buffer_reserve(kept, length), length);
    bool is_cut = length < end - start, is_binary = memchr(kept->data, '\0', length);
    while (is_cut && length && kept->data[length - 1] != '\n')
        length--;
    if (!is_binary && !span_equal(buffer_span(first), (struct span){kept->data, length}))
        kept->length = length;
    if (kept == first)
        stream->specimen_is_cut = is_cut;
}

static void portion_join(struct stream *stream, const struct branch *branch, struct spool *target,
                         uint64_t start)
{
    struct portion *whole = &stream->portion;
    const struct portion *portion = &branch->portion;
    const struct spool *inbox = &branch->inboxes[LANE_WAVES].spool;
    const struct item *item = &branch->item;
    uint64_t from = splice_next(&stream->splice, portion, inbox, item->body, item->body_end);
    if (target->end == start)
        whole->head_length = portion->head_length;
    else
        whole->head_changes |= portion->head_length && from == item->body;
    whole->head_changes |= portion->head_changes;
    whole->refuted |= portion->refuted;
    portion_add_inner(whole, portion);
    if (!whole->records && (stream->job.flags & JOB_CHECKED)) {
        last_line_end(target, start);
        specimen_keep(stream, inbox, from, item->body_end);
    }
    spool_put_spooled(target, inbox, from, item->body_end);
    rank_set_union(&whole->ended, &portion->ended);
}

void portions_join(struct stream *stream, struct spool *target)
{
    struct portion *whole = &stream->portion;
    uint64_t start = target->end;
    bool after_rows = false;
    for (size_t i = 0; i < stream->branch_count; i++) {
        struct branch *branch = stream->branches[i];
        const struct portion *portion = &branch->portion;
        if (!branch_is_in(branch, whole->number))
            continue;
        if (portion->records != whole->records) {
            text_refuse(stream, branch);
        } else if (!rank_set_overlaps(&whole->covered, &portion->covered)) {
            bool is_rows = branch->item.kind == ITEM_ROWS && branch->local;
            if (is_rows && !after_rows)
                splice_put_head(&stream->splice, buffer_span(&stream->rows_head), target);
            if (is_rows)
                spool_put_spooled(target, &branch->inboxes[LANE_WAVES].spool, branch->item.body,
                                  branch->item.body_end);
            else
                portion_join(stream, branch, target, start);
            after_rows = is_rows;
            whole->live |= portion->live;
            rank_set_union(&whole->covered, &portion->covered);
        }
        portion_consume(branch);
    }
}
