/* A stream's life at one node: its branches, how its leaves end, and its own end. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "tree/internal.h"

enum { LEAF_WINDOW = 8 << 10 };

static struct branch *branch_add(struct stream *stream, uint32_t first, uint32_t end)
{
    stream->branches = memory_grow(stream->branches, &stream->branch_capacity,
                                   stream->branch_count + 1, sizeof(struct branch *));
    size_t at = stream->branch_count++;
    for (; at > 0 && stream->branches[at - 1]->first_rank > first; at--)
        stream->branches[at] = stream->branches[at - 1];
    struct branch *branch = stream->branches[at] = memory_new(1, sizeof *branch);
    branch->first_rank = first;
    branch->end_rank = end;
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
    bool all_came = before->ended;
    const struct spool *inbox = &before->inboxes[LANE_WAVES].spool;
    struct item item;
    for (uint64_t at = inbox->start; item_at(inbox, at, &item); at = item.end) {
        struct cursor description = item_description(inbox, &item, &stream->scratch);
        uint64_t after = cursor_varint(&description) + 1;
        if (item.kind == ITEM_WAVE)
            branch->next_wave = MAX(branch->next_wave, after);
        all_came |= item.kind == ITEM_DONE;
    }
    /* Such a child is no longer needed here, but keeps its waves in case this node dies too. */
    branch->closed = branch->ended = all_came;
}

void stream_add_child(struct stream *stream, struct link *link, const struct branch *before)
{
    uint32_t first = link->plan->first_rank, end = link->plan->end_rank;
    if (!rank_set_touches(&stream->job.selected, first, end))
        return;
    bool handed_up = link->history == HISTORY_NEW;
    if (!handed_up && *stream->job.down_filter && before && (before->opened || before->inherited)) {
        /* What it has read came through another node's filter, and cannot be taken up midway. */
        stream_leaves_absent(stream, STATE_LOST, first, end);
        return;
    }
    struct branch *branch = branch_add(stream, first, end);
    branch->link = link;
    if (before && !handed_up)
        branch_inherit(stream, branch, before);
    branch->closed = branch->ended |= stream->done;
}

void branch_close(struct stream *stream, struct branch *branch)
{
    if (branch->link)
        branch->link->keep_stale = true;
    branch->link = NULL;
    branch->closed = true;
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
            branch_add(stream, rank, rank + 1)->local = true;
    bool only_own = true;
    for (struct link *link = node->links; link; link = link->next) {
        if (!link->upward && link->state != LINK_CLOSED) {
            size_t count = stream->branch_count;
            stream_add_child(stream, link, NULL);
            only_own &= stream->branch_count == count;
        }
    }
    stream->reduces = *stream->job.reducer && !(only_own && stream->branch_count == 1);
    const struct rank_set *unreachable = &node->census.unreachable, *lost = &node->census.lost;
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
    stream->files_ready = !(job->flags & JOB_FILES);
    stream->permit = job->at_once ? 0 : UINT32_MAX;
    stream->next = node->streams;
    node->streams = stream;
    rank_set_add(&node->stream_ids, id, id + 1);
    merge_start(stream);
    if (runs)
        branches_add(stream);
    else
        stream_leaves_absent(stream, STATE_LOST, 0, UINT32_MAX);
    node->driver.stream_begin(node->driver.context, stream);
    return stream;
}

void stream_close(struct stream *stream)
{
    struct node *node = stream->node;
    node->driver.stream_end(node->driver.context, stream);
    struct stream **at = &node->streams;
    while (*at != stream)
        at = &(*at)->next;
    *at = stream->next;
    for (size_t i = 0; i < stream->branch_count; i++) {
        branch_close(stream, stream->branches[i]);
        branch_free(stream->branches[i]);
    }
    struct spool *spools[] = {&stream->lanes[LANE_WAVES].kept,
                              &stream->lanes[LANE_NOTES].kept,
                              &stream->reducer.bytes,
                              &stream->down_filter.bytes,
                              &stream->asked,
                              &stream->usages,
                              &stream->down_log};
    for (size_t i = 0; i < COUNT_OF(spools); i++)
        spool_free(spools[i]);
    job_free(&stream->job);
    free(stream->branches);
    free(stream->tallies);
    marks_free(&stream->wave_ends);
    cutter_free(&stream->answers);
    splice_free(&stream->splice);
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

bool stream_leaf_may_start(const struct stream *stream, const struct branch *leaf)
{
    return stream->files_ready && !stream->done && leaf->first_rank < stream->permit;
}

bool stream_leaf_is_ahead(const struct branch *leaf)
{
    return spool_size(&leaf->inboxes[LANE_WAVES].spool) >= LEAF_WINDOW;
}

void stream_leaf_end(struct stream *stream, struct branch *leaf, int exit, struct usage *usage)
{
    uint32_t rank = leaf->first_rank;
    struct outcome outcome = {0};
    rank_set_add(outcome_ranks(&outcome, usage->state, exit), rank, rank + 1);
    usage->id = usage_leaf_id(rank);
    usage->clock_offset = stream->clock_offset;
    usage->clock_error = stream->clock_foreign ? INFINITY : stream->clock_error;
    done_put(stream, &leaf->inboxes[LANE_WAVES].spool, &(struct spool){0}, usage, &outcome);
    outcome_free(&outcome);
    leaf->closed = true;
    rank_set_add(&stream->finished, rank, rank + 1);
    if (usage->state != STATE_OK)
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
                          node->driver.stream_cpu(node->driver.context, stream),
                          node->now - stream->opened_at,
                          stream->clock_offset,
                          stream->clock_foreign ? INFINITY : stream->clock_error};
    done_put(stream, &waves->kept, &stream->usages, &usage, &stream->outcome);
    spool_free(&stream->usages);
    stream->done = true;
    node_wake(node, node->now);
}

void stream_break(struct stream *stream, const char *format, ...)
{
    if (stream->done)
        return;
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    stream_warn(stream, stream->node->name, "%s", reason);
    outcome_ranks(&stream->outcome, STATE_OK, 0)->count = 0;
    for (size_t i = 0; i < stream->branch_count; i++) {
        branch_close(stream, stream->branches[i]);
        stream->branches[i]->ended = true;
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
        if (!branch->ended || item_at(notes, notes->start, &item))
            return false;
    }
    return !stream->reducer.wanted || stream->reducer.ended;
}

/* The root lets the first few leaves that have not finished run. */
static void permit_step(struct stream *stream)
{
    struct rank_set unfinished = {0};
    rank_set_copy(&unfinished, &stream->job.selected);
    rank_set_subtract(&unfinished, &stream->finished);
    stream->permit = rank_set_at(&unfinished, stream->job.at_once);
    rank_set_free(&unfinished);
}

void stream_step(struct stream *stream)
{
    if (!stream->done) {
        notes_step(stream);
        merge_step(stream);
    }
    if (!stream->done && stream_is_drained(stream))
        stream_finish(stream, STATE_OK);
    if (stream->job.at_once && node_is_root(stream->node))
        permit_step(stream);
    for (size_t i = 0; i < stream->branch_count; i++)
        if (stream->branches[i]->link && stream->branches[i]->link->state == LINK_READY)
            stream_send_down(stream, stream->branches[i]);
    stream_send_up(stream);
}
