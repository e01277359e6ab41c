/*
 * What a node does about a child that is silent, or whose link has failed. A link is not a host:
 * the child is tried again until the grace is over, and meanwhile its children are adopted.
 */
#include <math.h>

#include "tree/internal.h"

/* How often a child that may never have run is tried again when its connection breaks. */
enum { TRIES_MAX = 3 };
static const double first_pause = 0.25, longest_pause = 8;

static bool child_may_have_run(const struct link *link)
{
    enum link_state state = link->state == LINK_FAILED ? link->failed_in : link->state;
    return state == LINK_READY || link->history != HISTORY_NEW;
}

static bool is_open_child(const struct link *link)
{
    return !link->upward && link->state != LINK_CLOSED;
}

static double child_deadline(const struct node *node, const struct link *link)
{
    return link->heard_at + MAX(node->settings.grace, node_silence(node));
}

void adoption_confirm(struct link *link)
{
    if (link->adopted_from)
        link->retry_at = 0;
    link->adopted_from = 0;
}

/* Records the child's own leaves as lost or unreachable, and adopts its children for good. */
static void child_give_up(struct node *node, struct link *link)
{
    const struct plan *plan = link->plan;
    bool may_have_run = child_may_have_run(link) || link->failure == FAILURE_GONE;
    enum state state = may_have_run ? STATE_LOST : STATE_UNREACHABLE;
    membership_set(&node->membership, state, plan->first_rank, plan_own_end(plan));
    node->membership_stale = link->given_up = true;
    struct buffer usage = {0};
    usage_encode(
        &(struct usage){.id = plan_id(plan), .state = state, .parent = span_of(node->name)},
        &usage);
    for (struct stream *stream = node->streams; stream; stream = stream->next) {
        stream_leaves_absent(stream, state, plan->first_rank, plan_own_end(plan));
        if ((stream->job.flags & JOB_STATS) && stream_branch(stream, link))
            spool_put(&stream->usages, usage.data, usage.length);
    }
    buffer_free(&usage);
    for (struct link *other = node->links; other; other = other->next)
        if (other->adopted_from == plan_id(plan))
            adoption_confirm(other);
    children_adopt(node, plan, may_have_run ? HISTORY_UNKNOWN : HISTORY_NEW, link, 0);
}

static void hand_up_put(struct node *node, const struct link *link)
{
    struct buffer *record = &node->handed_up;
    size_t start = message_begin(record, MESSAGE_HAND_UP, 0);
    buffer_put_u8(record, child_may_have_run(link) || link->failure == FAILURE_TAKEN);
    plan_encode(link->plan, record);
    message_end(record, start);
    buffer_put(&node->parent->out, record->data + start, record->length - start);
}

/*
 * The child will send its waves to another node, so none of them, or of any node under it, may be
 * used here any more: a wave that had a part of the child's could not be joined with the whole.
 */
static void child_hand_up(struct node *node, const struct link *link)
{
    const struct plan *plan = link->plan;
    hand_up_put(node, link);
    if (!child_may_have_run(link) && link->failure != FAILURE_TAKEN)
        return;
    for (struct link *other = node->links; other; other = other->next) {
        if (is_open_child(other) && plan_is_above(plan, other->plan)) {
            hand_up_put(node, other);
            child_close(node, other);
        }
    }
    for (struct stream *stream = node->streams; stream; stream = stream->next)
        for (size_t i = 0; i < stream->branch_count; i++) {
            struct branch *branch = stream->branches[i];
            if (branch->depth >= plan->depth && branch->first_rank >= plan->first_rank &&
                branch->end_rank <= plan->end_rank) {
                branch_enter(branch, BRANCH_ENDED);
                branch->has_portion = false;
            }
        }
}

/* Input that came through a node's filter cannot be taken up by another, so adoption must wait. */
static bool input_is_filtered(const struct node *node, const struct link *link)
{
    for (const struct stream *stream = node->streams; stream; stream = stream->next)
        if (*stream->job.down_filter && stream_branch(stream, link))
            return true;
    return false;
}

static void child_suspect(struct node *node, struct link *link)
{
    if (link->suspect || input_is_filtered(node, link))
        return;
    link->suspect = true;
    children_adopt(node, link->plan, HISTORY_UNKNOWN, link, plan_id(link->plan));
}

/* A suspect that has been heard again keeps the children that have not been reached yet. */
static void adoptions_call_off(struct node *node, uint64_t suspect)
{
    for (struct link *link = node->links; link; link = link->next) {
        if (link->adopted_from != suspect || link->state == LINK_CLOSED)
            continue;
        uint64_t id = plan_id(link->plan);
        *(bool *)map_get(&node->known, MAP_KEY(id)) = false;
        child_close(node, link);
        adoptions_call_off(node, id);
    }
}

/* A suspect that runs no leaf is needed only for the nodes under it that are still to be reached.
 */
static bool child_is_needed(const struct node *node, const struct link *link)
{
    /* Under Slurm, the end of its step would be the end of its children's. */
    if (!link->suspect || node->settings.slurm || plan_own_end(link->plan) > link->plan->first_rank)
        return true;
    for (const struct link *other = node->links; other; other = other->next)
        if (is_open_child(other) && other->state != LINK_READY &&
            plan_is_above(link->plan, other->plan))
            return true;
    return false;
}

static void child_retry(struct node *node, struct link *link)
{
    bool was_ready = link->failed_in == LINK_READY;
    if (link->failed_in == LINK_CONNECTING)
        child_suspect(node, link);
    struct plan *plan = link->plan;
    link->plan = NULL;
    struct link *next = child_begin(node, plan, was_ready ? HISTORY_STARTED : link->history, link);
    next->tries = was_ready ? 0 : link->tries + 1;
    next->heard_at = link->heard_at;
    next->suspect = link->suspect;
    next->adopted_from = link->adopted_from;
    if (link->failure == FAILURE_REFUSED)
        next->retry_at = INFINITY;
    else if (link->failed_in == LINK_CONNECTING || next->tries > TRIES_MAX)
        next->retry_at =
            node->now + MIN(ldexp(first_pause, (int)MIN(link->tries, 8)), longest_pause);
}

/* A child that this node is refused by is still waited for while its old parent may come back. */
static bool child_is_worth_retrying(const struct node *node, const struct link *link)
{
    if (link->failure != FAILURE_ENDED && link->failure != FAILURE_REFUSED)
        return false;
    if (link->failed_in == LINK_READY || link->adopted_from)
        return true;
    if (link->failure == FAILURE_REFUSED)
        return false;
    if (link->history == HISTORY_STARTED)
        return node->now < child_deadline(node, link);
    return link->failed_in == LINK_GREETED && link->tries < TRIES_MAX;
}

static void child_replace(struct node *node, struct link *link)
{
    bool is_for_parent = link->failure == FAILURE_TAKEN ||
                         (link->failure == FAILURE_REFUSED && !link->adopted_from) ||
                         (!child_may_have_run(link) && link->failure != FAILURE_GONE);
    if (is_for_parent && !node_is_root(node)) {
        child_hand_up(node, link);
    } else if (child_is_worth_retrying(node, link)) {
        child_retry(node, link);
    } else {
        if (link->failure == FAILURE_SILENT || link->failure == FAILURE_DAMAGED)
            message_put(&link->out, MESSAGE_FENCE, 0, (struct span){0});
        child_give_up(node, link);
    }
    child_close(node, link);
}

/* Returns whether the time has come, and otherwise has the node woken then. */
static bool is_due(struct node *node, double at)
{
    if (node->now < at)
        node_wake(node, at);
    return node->now >= at;
}

/* A child that has not yet answered its first greeting runs no command, and can be left. */
static void greeting_judge(struct node *node, struct link *link)
{
    if (link->state == LINK_GREETED &&
        is_due(node, link->heard_at + node->settings.connect_timeout) &&
        (!node->driver.link_is_held_up(link) || is_due(node, child_deadline(node, link))))
        child_fail(link, FAILURE_SILENT);
}

static void silence_judge(struct node *node, struct link *link)
{
    double suspect_at = link->heard_at + node_silence(node), deadline = child_deadline(node, link);
    /* However short the grace, a connection that is being made has its own timeout. */
    if (link->state != LINK_READY && link->tries == 0 && !link->suspect)
        deadline = MAX(deadline, link->heard_at + node->settings.connect_timeout);
    bool is_silent = is_due(node, suspect_at);
    if (!is_silent && link->state == LINK_READY && link->suspect) {
        link->suspect = false;
        adoptions_call_off(node, plan_id(link->plan));
    }
    if (is_due(node, deadline)) {
        child_fail(link, FAILURE_SILENT);
        return;
    }
    if (is_silent && !node->driver.link_is_held_up(link))
        child_suspect(node, link);
    if (!child_is_needed(node, link))
        child_fail(link, FAILURE_SILENT);
    /* A connection may be dead without having ended, so half way a new one is tried. */
    else if (is_silent && link->state == LINK_READY && !link->holds_node &&
             is_due(node, (link->heard_at + deadline) / 2))
        child_fail(link, FAILURE_ENDED);
}

void child_watch(struct node *node, struct link *link)
{
    if (link->state < LINK_FAILED)
        (child_may_have_run(link) ? silence_judge : greeting_judge)(node, link);
    if (link->state == LINK_FAILED)
        child_replace(node, link);
}
