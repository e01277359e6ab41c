/* A node's children: reaching them, noticing that one has failed, and adopting what it leaves. */
#include "tree/internal.h"

/* Connections to an orphan that may break in a row before it has answered. */
enum { TRIES_MOST = 3 };

static bool known_add(struct node *node, uint64_t id)
{
    for (size_t i = 0; i < node->known_count; i++)
        if (node->known[i] == id)
            return false;
    node->known =
        memory_grow(node->known, &node->known_capacity, node->known_count + 1, sizeof *node->known);
    node->known[node->known_count++] = id;
    return true;
}

static bool plan_is_dropped(const struct node *node, const struct plan *plan)
{
    return rank_set_below(&node->dropped, plan->end_rank) -
               rank_set_below(&node->dropped, plan->first_rank) ==
           plan->end_rank - plan->first_rank;
}

/* Takes the plan. In each stream, the new child goes on from where `before` got to. */
static struct link *child_begin(struct node *node, struct plan *plan, enum history history,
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

static void children_adopt(struct node *node, const struct plan *parent, enum history history,
                           const struct link *before);

/*
 * Takes the plan. A node that was handed up earlier is another link's business already. One that
 * was given up stays so, even if it lives: what has come down since is no longer kept for it.
 */
static void child_adopt(struct node *node, struct plan *plan, enum history history,
                        const struct link *before)
{
    uint32_t first = plan->first_rank, own_end = plan_own_end(plan);
    if (history != HISTORY_NEW && own_end > first && rank_set_has(&node->census.up, first))
        history = HISTORY_STARTED;
    if (plan_is_dropped(node, plan) || !known_add(node, plan_id(plan))) {
        plan_free(plan);
    } else if (own_end > first && rank_set_has(&node->census.lost, first)) {
        for (struct stream *stream = node->streams; stream; stream = stream->next)
            stream_leaves_absent(stream, STATE_LOST, first, own_end);
        children_adopt(node, plan, HISTORY_UNKNOWN, before);
        plan_free(plan);
    } else {
        child_begin(node, plan, history, before);
    }
}

static void children_adopt(struct node *node, const struct plan *parent, enum history history,
                           const struct link *before)
{
    struct plan **plans = plan_children(parent);
    for (struct plan **plan = plans; *plan; plan++)
        child_adopt(node, *plan, history, before);
    free(plans);
}

void children_add(struct node *node, const struct plan *parent)
{
    children_adopt(node, parent, HISTORY_NEW, NULL);
}

void node_link_opened(struct node *node, struct link *link, double now)
{
    if (link->state != LINK_REACHING)
        return;
    hello_put(&(struct hello){EPOCH_OF_ROOT - node->plan->depth, link->history, now - node->born_at,
                              node->name, node->settings, link->plan},
              &link->out);
    link->state = LINK_GREETED;
    link->was_greeted = true;
    link->heard_at = now;
}

void child_fail(struct link *link, enum link_failure failure)
{
    if (failure == FAILURE_SILENT && link->state != LINK_REACHING)
        message_put(&link->out, MESSAGE_FENCE, 0, (struct span){0});
    link->state = LINK_FAILED;
    link->failure = failure;
    link->settled = false;
}

/* The child's own leaves are out, and its children become this node's. */
static void child_bury(struct node *node, struct link *link)
{
    const struct plan *plan = link->plan;
    bool may_have_run =
        link->was_ready || link->history != HISTORY_NEW || link->failure == FAILURE_GONE;
    enum state state = may_have_run ? STATE_LOST : STATE_UNREACHABLE;
    census_set(&node->census, state, plan->first_rank, plan_own_end(plan));
    node->census_stale = true;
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
    children_adopt(node, plan, may_have_run ? HISTORY_UNKNOWN : HISTORY_NEW, link);
}

static void child_hand_up(struct node *node, const struct link *link)
{
    struct buffer *record = &node->handed_up;
    size_t start = message_begin(record, MESSAGE_HAND_UP, 0);
    plan_encode(link->plan, record);
    message_end(record, start);
    buffer_put(&node->parent->out, record->data + start, record->length - start);
}

static void child_close(struct node *node, struct link *link)
{
    for (struct stream *stream = node->streams; stream; stream = stream->next) {
        struct branch *branch = stream_branch(stream, link);
        if (branch)
            branch_close(stream, branch);
    }
    link->state = LINK_CLOSED;
}

static void child_replace(struct node *node, struct link *link)
{
    bool never_ran = !link->was_ready && link->history == HISTORY_NEW;
    if (never_ran && link->failure != FAILURE_GONE && !node_is_root(node)) {
        child_hand_up(node, link);
    } else if (link->was_greeted && link->failure == FAILURE_ENDED && !node_is_root(node) &&
               (link->was_ready || link->tries < TRIES_MOST)) {
        /* It may be only the connection that died. The root's children do not outlive theirs. */
        struct plan *plan = link->plan;
        link->plan = NULL;
        child_begin(node, plan, link->was_ready ? HISTORY_STARTED : link->history, link)->tries =
            link->was_ready ? 0 : link->tries + 1;
    } else {
        child_bury(node, link);
    }
    child_close(node, link);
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

/* A child that is held up has until the grace, which leaves its orphans the time to be adopted. */
static void silence_judge(struct node *node, struct link *link)
{
    const struct settings *settings = &node->settings;
    double patience = link->state == LINK_READY ? node_silence(node) : settings->connect_timeout;
    if (node->now < link->heard_at + patience)
        node_wake(node, link->heard_at + patience);
    else if (node->now < link->heard_at + settings->grace &&
             node->driver.link_is_held_up(node->driver.context, link))
        node_wake(node, link->heard_at + settings->grace);
    else
        child_fail(link, FAILURE_SILENT);
}

void children_step(struct node *node)
{
    for (struct link *link = node->links; link; link = link->next) {
        if (link->upward)
            continue;
        if (link->state == LINK_GREETED || link->state == LINK_READY)
            silence_judge(node, link);
        if (link->state == LINK_FAILED)
            child_replace(node, link);
        else if (link->state == LINK_READY && link->keep_stale)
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

/* A host that has left goes on relaying for as long as any under it has not. */
void children_drop(struct node *node, struct cursor *ranks)
{
    struct rank_set dropped = {0};
    rank_set_decode(&dropped, ranks);
    rank_set_union(&node->dropped, &dropped);
    rank_set_free(&dropped);
    for (struct link *link = node->links; link; link = link->next) {
        if (link->upward || link->state == LINK_CLOSED)
            continue;
        if (plan_is_dropped(node, link->plan)) {
            if (link->state != LINK_REACHING)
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
    struct plan *plan = plan_decode(payload);
    if (!plan)
        return;
    if (plan->kind != link->plan->kind || plan->depth <= link->plan->depth ||
        plan->first_rank < link->plan->first_rank || plan->end_rank > link->plan->end_rank) {
        cursor_fail(payload);
        plan_free(plan);
        return;
    }
    child_adopt(node, plan, link->history == HISTORY_NEW ? HISTORY_NEW : HISTORY_UNKNOWN, link);
}

static bool greeting_answer_take(struct node *node, struct link *link, enum message_type type)
{
    if (type == MESSAGE_GONE) {
        child_fail(link, FAILURE_GONE);
    } else if (type == MESSAGE_READY) {
        link->state = LINK_READY;
        link->was_ready = true;
        link->keep_stale = link->history != HISTORY_NEW;
        dropped_put(node, link);
    }
    return type == MESSAGE_GONE || type == MESSAGE_READY;
}

bool child_message(struct node *node, struct link *link, struct message *message)
{
    struct cursor *payload = &message->payload;
    if (message->type == MESSAGE_FENCE && !node_is_root(node)) {
        node_quit(node, FATE_FENCED);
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
    } else if (message->type == MESSAGE_CENSUS) {
        link->settled = cursor_u8(payload);
        census_merge(&node->census, payload);
        node->census_stale = true;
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
