/* Opening and ending a stream at one node, with its branches and the outcomes of its leaves. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "tree/internal.h"

enum { LEAF_WINDOW = 8 << 10 };

/* Branches go by rank, and a relay comes before a child that was adopted from it. */
static bool branch_is_after(const struct branch *branch, uint32_t first, uint32_t depth)
{
    return branch->first_rank != first ? branch->first_rank > first : branch->depth > depth;
}

static struct branch *branch_add(struct stream *stream, uint32_t first, uint32_t end,
                                 uint32_t depth)
{
    stream->branches = memory_grow(stream->branches, &stream->branch_capacity,
                                   stream->branch_count + 1, sizeof(struct branch *));
    size_t at = stream->branch_count++;
    for (; at > 0 && branch_is_after(stream->branches[at - 1], first, depth); at--)
        stream->branches[at] = stream->branches[at - 1];
    struct branch *branch = stream->branches[at] = memory_new(1, sizeof *branch);
    branch->first_rank = first;
    branch->end_rank = end;
    branch->depth = depth;
    branch->down_at = stream->down_log.start;
    return branch;
}

static void branch_free(struct branch *branch)
{
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        spool_free(&branch->inboxes[lane].spool);
        marks_free(&branch->inboxes[lane].receipts);
    }
    portion_free(&branch->portion);
    marks_free(&branch->arrivals);
    free(branch);
}

struct branch *stream_branch(const struct stream *stream, const struct link *link)
{
    for (size_t i = 0; i < stream->branch_count; i++)
        if (stream->branches[i]->link == link)
            return stream->branches[i];
    return NULL;
}

/* Gives the new branch what is known from the old one's whole items, used or not. */
static void branch_inherit(struct stream *stream, struct branch *branch,
                           const struct branch *before)
{
    branch->inherited = before->opened || before->inherited;
    branch->next_wave = before->next_wave;
    bool all_came = before->state == BRANCH_ENDED;
    const struct spool *inbox = &before->inboxes[LANE_WAVES].spool;
    struct item item;
    for (uint64_t at = inbox->start; item_at(inbox, at, &item); at = item.end) {
        struct cursor description = item_description(inbox, &item, &stream->scratch);
        uint64_t after = cursor_varint(&description) + 1;
        if (item.kind == ITEM_WAVE)
            branch->next_wave = MAX(branch->next_wave, after);
        all_came |= item.kind == ITEM_DONE;
    }
    /* Such a child is not needed here any more, but keeps its waves in case this node dies too. */
    if (all_came)
        branch_enter(branch, BRANCH_ENDED);
}

void stream_add_child(struct stream *stream, struct link *link, const struct branch *before)
{
    uint32_t first = link->plan->first_rank, end = link->plan->end_rank;
    if (!rank_set_touches(&stream->job.selected, first, end))
        return;
    bool handed_up = link->history == HISTORY_NEW;
    if (!handed_up && *stream->job.down_filter && before && (before->opened || before->inherited) &&
        before->depth != link->plan->depth) {
        /* What it has read came through another node's filter, and cannot be taken up midway. */
        stream_leaves_absent(stream, STATE_LOST, first, end);
        return;
    }
    struct branch *branch = branch_add(stream, first, end, link->plan->depth);
    branch->link = link;
    if (before && !handed_up)
        branch_inherit(stream, branch, before);
    if (stream->state == STREAM_DONE)
        branch_enter(branch, BRANCH_ENDED);
}

void branch_close(struct stream *stream, struct branch *branch)
{
    if (branch->link)
        branch->link->keep_stale = true;
    branch->link = NULL;
    if (branch->state == BRANCH_LIVE)
        branch_enter(branch, BRANCH_DRAINING);
    node_wake(stream->node, stream->node->now);
}

void stream_leaves_absent(struct stream *stream, enum state state, uint32_t first, uint32_t end)
{
    const struct rank_set *selected = &stream->job.selected;
    if (state == STATE_UNREACHABLE)
        rank_set_add_within(outcome_ranks(&stream->outcome, state, EXIT_NONE), selected, first,
                            end);
    rank_set_add_within(&stream->finished, selected, first, end);
    rank_set_add_within(&stream->failed, selected, first, end);
    stream->progress_stale = true;
}

static void branches_add(struct stream *stream)
{
    struct node *node = stream->node;
    uint32_t own_end = plan_own_end(node->plan);
    for (uint32_t rank = node->plan->first_rank; rank < own_end; rank++)
        if (rank_set_has(&stream->job.selected, rank))
            branch_add(stream, rank, rank + 1, 0)->local = true;
    bool only_own = true;
    for (struct link *link = node->links; link; link = link->next) {
        if (!link->upward && link->state != LINK_CLOSED) {
            size_t count = stream->branch_count;
            stream_add_child(stream, link, NULL);
            only_own &= stream->branch_count == count;
        }
    }
    stream->reduces = *stream->job.reducer && !(only_own && stream->branch_count == 1);
    const struct rank_set *unreachable = &node->membership.unreachable,
                          *lost = &node->membership.lost;
    for (size_t i = 0; i < unreachable->count; i++)
        stream_leaves_absent(stream, STATE_UNREACHABLE, unreachable->runs[i].first,
                             unreachable->runs[i].end);
    for (size_t i = 0; i < lost->count; i++)
        stream_leaves_absent(stream, STATE_LOST, lost->runs[i].first, lost->runs[i].end);
}

struct stream *stream_open(struct node *node, uint32_t id, struct job *job, bool runs)
{
    struct stream *stream = memory_new(1, sizeof *stream);
    stream->node = node;
    stream->id = id;
    stream->job = *job;
    stream->opened_at = stream->progress_sent_at = node->now;
    stream->state = job->flags & JOB_FILES ? STREAM_AWAITING_FILES : STREAM_RUNNING;
    stream->permit = job->at_once ? 0 : UINT32_MAX;
    stream->next_notes.value_size = sizeof(uint64_t);
    stream->next = node->streams;
    node->streams = stream;
    rank_set_add(&node->stream_ids, id, id + 1);
    merge_start(stream);
    if (runs)
        branches_add(stream);
    else
        stream_leaves_absent(stream, STATE_LOST, 0, UINT32_MAX);
    stream->driver = node->driver.stream_begin(node->driver.context, stream);
    return stream;
}

void stream_close(struct stream *stream)
{
    struct node *node = stream->node;
    node->driver.stream_end(stream);
    struct stream **at = &node->streams;
    while (*at != stream)
        at = &(*at)->next;
    *at = stream->next;
    for (size_t i = 0; i < stream->branch_count; i++) {
        branch_close(stream, stream->branches[i]);
        branch_free(stream->branches[i]);
    }
    spool_free(&stream->lanes[LANE_WAVES].kept);
    spool_free(&stream->lanes[LANE_NOTES].kept);
    spool_free(&stream->reducer.bytes);
    spool_free(&stream->down_filter.bytes);
    spool_free(&stream->asked);
    buffer_free(&stream->specimens[0]);
    buffer_free(&stream->specimens[1]);
    spool_free(&stream->usages);
    spool_free(&stream->down_log);
    job_free(&stream->job);
    free(stream->password);
    free(stream->branches);
    map_free(&stream->next_notes);
    marks_free(&stream->wave_ends);
    cutter_free(&stream->answers);
    splice_free(&stream->splice);
    buffer_free(&stream->rows_head);
    portion_free(&stream->portion);
    outcome_free(&stream->outcome);
    rank_set_free(&stream->finished);
    rank_set_free(&stream->failed);
    buffer_free(&stream->scratch);
    buffer_free(&stream->description);
    free(stream);
}

/* Puts an item that has the usages in `earlier`, then one more, and the outcome. */
static void done_put(struct stream *stream, struct spool *spool, const struct spool *earlier,
                     const struct usage *usage, const struct outcome *outcome)
{
    struct buffer *bytes = &stream->description;
    uint64_t position = item_begin(spool);
    if (stream->job.flags & JOB_STATS) {
        spool_put_spooled(spool, earlier, earlier->start, earlier->end);
        bytes->length = 0;
        usage_encode(usage, bytes);
        spool_put(spool, bytes->data, bytes->length);
    }
    bytes->length = 0;
    outcome_encode(outcome, bytes);
    item_end(spool, position, ITEM_DONE, buffer_span(bytes));
}

bool stream_leaf_is_ahead(const struct branch *leaf)
{
    return spool_size(&leaf->inboxes[LANE_WAVES].spool) >= LEAF_WINDOW;
}

void stream_queue_drop(struct stream *stream, const struct stdin_queue *queue, uint64_t length)
{
    struct spool *bytes =
        queue == &stream->reducer ? &stream->reducer.bytes : &stream->down_filter.bytes;
    assert(bytes == &queue->bytes && length <= spool_size(bytes));
    spool_drop(bytes, bytes->start + length);
}

void stream_leaf_end(struct stream *stream, struct branch *leaf, int exit, struct usage *usage)
{
    uint32_t rank = leaf->first_rank;
    struct outcome outcome = {0};
    rank_set_add(outcome_ranks(&outcome, usage->state, exit), rank, rank + 1);
    usage->id = usage_leaf_id(rank);
    usage->clock_offset = stream->clock_offset;
    usage->clock_error = stream->node->driver.clock_foreign ? INFINITY : stream->clock_error;
    done_put(stream, &leaf->inboxes[LANE_WAVES].spool, &(struct spool){0}, usage, &outcome);
    outcome_free(&outcome);
    if (stream->state != STREAM_DONE)
        branch_enter(leaf, BRANCH_DRAINING);
    rank_set_add(&stream->finished, rank, rank + 1);
    if (usage->state != STATE_OK && usage->state != STATE_SKIPPED)
        rank_set_add(&stream->failed, rank, rank + 1);
    stream->progress_stale = true;
}

static void stream_finish(struct stream *stream, enum state state)
{
    struct node *node = stream->node;
    struct lane *waves = &stream->lanes[LANE_WAVES];
    struct usage usage = {plan_id(node->plan),
                          state,
                          span_of(node->parent_name),
                          stream->bytes_in,
                          waves->kept.end + stream->lanes[LANE_NOTES].kept.end,
                          node->driver.stream_cpu(stream),
                          node->now - stream->opened_at,
                          stream->clock_offset,
                          node->driver.clock_foreign ? INFINITY : stream->clock_error};
    done_put(stream, &waves->kept, &stream->usages, &usage, &stream->outcome);
    spool_free(&stream->usages);
    assert(stream->state != STREAM_DONE);
    stream->state = STREAM_DONE;
    node_wake(node, node->now);
}

void stream_break(struct stream *stream, const char *format, ...)
{
    if (stream->state == STREAM_DONE)
        return;
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    stream_warn(stream, stream->node->name, "%s", reason);
    for (size_t i = 0; i < stream->outcome.count; i++)
        if (stream->outcome.groups[i].state == STATE_OK)
            stream->outcome.groups[i].ranks.count = 0;
    for (size_t i = 0; i < stream->branch_count; i++) {
        branch_close(stream, stream->branches[i]);
        branch_enter(stream->branches[i], BRANCH_ENDED);
    }
    stream_leaves_absent(stream, STATE_LOST, 0, UINT32_MAX);
    stream_finish(stream, STATE_FAILED);
}

static bool stream_is_drained(const struct stream *stream)
{
    for (size_t i = 0; i < stream->branch_count; i++) {
        const struct branch *branch = stream->branches[i];
        const struct spool *notes = &branch->inboxes[LANE_NOTES].spool;
        struct item item;
        if (branch->state != BRANCH_ENDED || item_at(notes, notes->start, &item))
            return false;
    }
    return stream->reducer.state == QUEUE_UNUSED || stream->reducer.state == QUEUE_READER_GONE;
}

void stream_step(struct stream *stream)
{
    if (stream->state != STREAM_DONE) {
        notes_step(stream);
        merge_step(stream);
    }
    if (stream->state != STREAM_DONE && stream_is_drained(stream))
        stream_finish(stream, STATE_OK);
    permit_step(stream);
    for (size_t i = 0; i < stream->branch_count; i++)
        if (stream->branches[i]->link && stream->branches[i]->link->state == LINK_READY)
            stream_send_down(stream, stream->branches[i]);
    stream_send_up(stream);
}
