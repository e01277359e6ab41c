/*
 * Any bytes as what a relay hears from its parent and its children, or a root from its client.
 * The input is pieces: a byte that picks the link and lets time pass, a length, and the bytes.
 */
#include "../unit/check.h"
#include "tree/message.h"
#include "tree/stream.h"

enum { LINKS_MAX = 64 };

static void link_ignore(struct link *link)
{
    (void)link;
}

static void link_begin(void *context, struct link *link)
{
    (void)context;
    (void)link;
}

static void stream_ignore(struct stream *stream)
{
    (void)stream;
}

static void *stream_begin(void *context, struct stream *stream)
{
    (void)stream;
    return context;
}

static void file_ignore(struct stream *stream, struct span piece)
{
    (void)piece;
    stream_ignore(stream);
}

static double cpu_fake(struct stream *stream)
{
    stream_ignore(stream);
    return 0;
}

static double clock_fake(void)
{
    return 1;
}

static bool link_is_held_up(const struct link *link)
{
    return link->plan->first_rank % 2;
}

static const struct node_driver driver = {
    NULL,        link_begin, link_ignore, stream_begin,    stream_ignore,
    file_ignore, cpu_fake,   clock_fake,  link_is_held_up, false};

static struct node *node_make(bool is_root)
{
    static char none[] = "";
    struct hostlist *hosts = hostlist_new();
    struct error error;
    CHECK(hostlist_add(hosts, "n[1-7]", &error) == 0, "%s", error.text);
    struct hello hello = {.epoch = 1,
                          .parent_name = none,
                          .settings = {.tree_id = 1,
                                       .heartbeat = 2.5,
                                       .grace = 60,
                                       .connect_timeout = 20,
                                       .rsh = none,
                                       .user = none},
                          .plan = plan_of_hosts(hosts, 1, 2)};
    hostlist_free(hosts);
    hello.plan->depth = is_root ? 0 : 2;
    struct buffer greeting = {0};
    hello_put(&hello, &greeting);
    struct node *node = is_root ? node_new_root(&driver, &hello.settings, hello.plan, 60, 0)
                                : node_new(&driver, &hello, 0);
    struct link *link = node_accept(node, NULL);
    if (!is_root)
        node_receive(node, link, buffer_span(&greeting), 0);
    buffer_free(&greeting);
    return node;
}

/* Whatever was heard, what the node says must be messages. Returns the number of its links. */
static size_t links_tend(struct node *node, double now)
{
    size_t count = 0;
    for (struct link *link = node->links; link; link = link->next, count++) {
        if (!link->upward && link->state == LINK_CONNECTING)
            node_link_opened(node, link, now);
        for (struct message message; link->out.length;
             buffer_drop(&link->out, message.whole.length))
            CHECK(message_parse(buffer_span(&link->out), &message) == 1, "a damaged message");
    }
    return count;
}

/* Millions of hosts are within the limits, but would take all of the fuzzer's time. */
static bool tree_is_small(const struct node *node, size_t link_count)
{
    return link_count > 0 && link_count <= LINKS_MAX && node->plan->end_rank < 1000;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct cursor input = cursor_of((struct span){(const char *)bytes, length});
    struct node *node = node_make(cursor_u8(&input) & 1);
    double now = 0;
    for (size_t count; input.left && node->exit_reason == NODE_RUNNING &&
                       tree_is_small(node, count = links_tend(node, now));) {
        uint8_t choice = cursor_u8(&input), size = cursor_u8(&input);
        struct link *link = node->links;
        for (size_t skip = (choice & 7) % count; skip > 0; skip--)
            link = link->next;
        now += choice >> 5;
        if (choice & 8)
            link = node_accept(node, NULL);
        if (size == 0)
            node_link_lost(node, link);
        else
            node_receive(node, link, cursor_take(&input, MIN(size, input.left)), now);
        node_step(node, now);
    }
    node_free(node);
    return 0;
}
