/* A node's children: beginning links to them, and what they say of the tree. */
#include "tree/internal.h"

static bool plan_is_dropped(const struct node *node, const struct plan *plan)
{
    return rank_set_below(&node->dropped, plan->end_rank) -
               rank_set_below(&node->dropped, plan->first_rank) ==
           plan->end_rank - plan->first_rank;
}

struct link *child_begin(struct node *node, struct plan *plan, enum history history,
                         const struct link *before)
{
    struct link *link = link_new(node);
    link->plan = plan;
    link->history = history;
    for (struct stream *stream = node->streams; before && stream; stream = stream->next) {
        const struct branch *branch = stream_branch(stream, before);
        if (branch)
            stream_add_child(stream, link, branch);
    }
    node->driver.link_begin(node->driver.context, link);
    return link;
}

static struct link *child_find(const struct node *node, uint64_t id)
{
    struct link *link = node->links;
    while (link && (link->upward || link->state == LINK_CLOSED || plan_id(link->plan) != id))
        link = link->next;
    return link;
}

/*
 * Takes the plan. A node that was handed up or adopted earlier keeps the link that it has. A node
 * that was given up is not taken back even if it lives, because its input is no longer kept; its
 * children are adopted instead.
 */
static void child_adopt(struct node *node, struct plan *plan, enum history history,
                        const struct link *before, uint64_t suspect)
{
    uint32_t first = plan->first_rank, own_end = plan_own_end(plan);
    if (history != HISTORY_NEW && own_end > first && rank_set_has(&node->membership.up, first))
        history = HISTORY_STARTED;
    uint64_t id = plan_id(plan);
    bool *known = map_get(&node->known, MAP_KEY(id)), was_known = *known;
    *known = true;
    if (was_known || plan_is_dropped(node, plan)) {
        struct link *link = suspect ? NULL : child_find(node, id);
        if (link)
            adoption_confirm(link);
        plan_free(plan);
    } else if (own_end > first && rank_set_has(&node->membership.lost, first)) {
        *known = !suspect;
        for (struct stream *stream = node->streams; stream; stream = stream->next)
            stream_leaves_absent(stream, STATE_LOST, first, own_end);
        children_adopt(node, plan, HISTORY_UNKNOWN, before, suspect);
        plan_free(plan);
    } else {
        child_begin(node, plan, history, before)->adopted_from = suspect;
    }
}

void children_adopt(struct node *node, const struct plan *parent, enum history history,
                    const struct link *before, uint64_t suspect)
{
    struct plan **plans = plan_children(parent);
    for (struct plan **plan = plans; *plan; plan++)
        child_adopt(node, *plan, history, before, suspect);
    free(plans);
}

void children_add(struct node *node, const struct plan *parent)
{
    children_adopt(node, parent, HISTORY_NEW, NULL, 0);
}

void node_link_opened(struct node *node, struct link *link, double now)
{
    if (link->state != LINK_CONNECTING)
        return;
    hello_put(&(struct hello){EPOCH_OF_ROOT - node->plan->depth, link->history, now - node->born_at,
                              node->name, node->settings, link->plan},
              &link->out);
    link_enter(link, LINK_GREETED);
    if (link->history == HISTORY_NEW)
        link->heard_at = now;
}

void child_fail(struct link *link, enum link_failure failure)
{
    link->failed_in = link->state;
    link_enter(link, LINK_FAILED);
    link->failure = failure;
    link->settled = false;
}

void child_close(struct node *node, struct link *link)
{
    for (struct stream *stream = node->streams; stream; stream = stream->next) {
        struct branch *branch = stream_branch(stream, link);
        if (branch)
            branch_close(stream, branch);
    }
    link_enter(link, LINK_CLOSED);
}

static void keep_put(const struct node *node, struct link *link)
{
    struct rank_set kept = {0};
    for (const struct stream *stream = node->streams; stream; stream = stream->next)
        if (stream_branch(stream, link))
            rank_set_add(&kept, stream->id, stream->id + 1);
    size_t start = message_begin(&link->out, MESSAGE_KEEP, 0);
    rank_set_encode(&kept, &link->out);
    message_end(&link->out, start);
    rank_set_free(&kept);
    link->keep_stale = false;
}

void children_step(struct node *node)
{
    for (struct link *link = node->links; link; link = link->next) {
        if (link->upward)
            continue;
        child_watch(node, link);
        if (link->state == LINK_READY && link->keep_stale)
            keep_put(node, link);
    }
}

static void dropped_put(const struct node *node, struct link *link)
{
    if (!rank_set_touches(&node->dropped, link->plan->first_rank, link->plan->end_rank))
        return;
    size_t start = message_begin(&link->out, MESSAGE_DROP, 0);
    rank_set_encode(&node->dropped, &link->out);
    message_end(&link->out, start);
}

/* A dropped host goes on relaying until every host under it has been dropped too. */
void children_drop(struct node *node, struct cursor *ranks)
{
    ranks_merge(&node->dropped, ranks);
    for (struct link *link = node->links; link; link = link->next) {
        if (link->upward || link->state == LINK_CLOSED)
            continue;
        if (plan_is_dropped(node, link->plan)) {
            if (link->state != LINK_CONNECTING)
                message_put_number(&link->out, MESSAGE_QUIT, 0, true);
            for (struct stream *stream = node->streams; stream; stream = stream->next)
                stream_leaves_absent(stream, STATE_LOST, link->plan->first_rank,
                                     link->plan->end_rank);
            child_close(node, link);
        } else if (link->state == LINK_READY) {
            dropped_put(node, link);
        }
    }
}

static void hand_up_take(struct node *node, struct link *link, struct cursor *payload)
{
    bool has_run = cursor_u8(payload);
    struct plan *plan = plan_decode(payload);
    if (!plan)
        return;
    if (plan->kind != link->plan->kind || !plan_is_above(link->plan, plan)) {
        cursor_fail(payload);
        plan_free(plan);
        return;
    }
    bool is_new = !has_run && link->history == HISTORY_NEW;
    child_adopt(node, plan, is_new ? HISTORY_NEW : HISTORY_UNKNOWN, link, 0);
}

static bool greeting_answer_take(struct node *node, struct link *link, enum message_type type)
{
    if (type == MESSAGE_GONE) {
        child_fail(link, FAILURE_GONE);
    } else if (type == MESSAGE_READY) {
        link_enter(link, LINK_READY);
        link->keep_stale = link->history != HISTORY_NEW;
        adoption_confirm(link);
        dropped_put(node, link);
    }
    return type == MESSAGE_GONE || type == MESSAGE_READY;
}

bool child_message(struct node *node, struct link *link, struct message *message)
{
    struct cursor *payload = &message->payload;
    if (message->type == MESSAGE_FENCE && !node_is_root(node)) {
        child_fail(link, FAILURE_TAKEN);
        return true;
    }
    if (link->state != LINK_READY)
        return greeting_answer_take(node, link, message->type);
    if (message->stream) {
        struct stream *stream = stream_find(node, message->stream);
        struct branch *branch = stream ? stream_branch(stream, link) : NULL;
        return !branch || stream_message_from_below(stream, branch, message);
    }
    if (message->type == MESSAGE_HAND_UP) {
        hand_up_take(node, link, payload);
    } else if (message->type == MESSAGE_MEMBERSHIP) {
        link->settled = cursor_u8(payload);
        membership_merge(&node->membership, payload);
        node->membership_stale = true;
    } else if (message->type == MESSAGE_SAY) {
        char *text = memory_copy(payload->at, payload->left);
        node_say(node, text);
        free(text);
        return true;
    } else {
        return false;
    }
    return cursor_done(payload);
}
