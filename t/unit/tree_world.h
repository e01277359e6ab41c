/*
 * A world for tree.c: real nodes on made-up machines, joined by connections that take time, in one
 * process and on one clock. It stands where lib/launch does, and makes the same decisions.
 */
#pragma once

#include <math.h>

#include "base/hash.h"
#include "tree/message.h"
#include "tree/stream.h"

/* Empty bytes are the end of input. */
struct packet {
    struct packet *next;
    double at;
    struct buffer bytes;
};

struct end {
    struct end *next, *peer;
    struct machine *machine;
    struct link *link;
    double opens_at, last_at; /* of a connection being made, or 0; of the last packet sent */
    struct packet *first, *last;
    bool closed;
    bool muted; /* What it sends is dropped, and so is the end of the connection. */
};

struct machine {
    struct machine *next; /* with the same first rank */
    uint64_t id;
    struct node *node;
    struct end *ends;
    bool started, hurt, is_client;
    double turn_at, stalled_until;
    double unreachable_until; /* No new connection to it can be made before then. */
    bool held_up;             /* its stall is of the kind that the parent that started it can see */
};

static struct {
    uint64_t seed;
    double now, delay;
    unsigned refusals; /* in a hundred, of first contacts */
    struct machine **by_rank, **all, *root;
    size_t count, capacity;
    struct turn {
        double at;
        struct machine *machine;
    } * turns;
    size_t turn_count, turn_capacity;
    struct node_driver driver;
    int64_t root_bytes;
} world;

/* The test's own: the work of a node's processes, and of the client. */
static bool processes_turn(struct machine *machine);
static void client_hear(struct span bytes);

static double chance(void)
{
    return random_unit(&world.seed);
}

static size_t below(size_t bound)
{
    return (size_t)(chance() * (double)bound);
}

static void turn_ask(struct machine *machine, double at)
{
    at = MAX(at, MAX(world.now, machine->stalled_until));
    if (at >= machine->turn_at)
        return;
    machine->turn_at = at;
    world.turns =
        memory_grow(world.turns, &world.turn_capacity, world.turn_count + 1, sizeof *world.turns);
    size_t i = world.turn_count++;
    for (; i > 0 && world.turns[(i - 1) / 2].at > at; i = (i - 1) / 2)
        world.turns[i] = world.turns[(i - 1) / 2];
    world.turns[i] = (struct turn){at, machine};
}

static struct turn turn_next(void)
{
    struct turn *turns = world.turns, first = turns[0], last = turns[--world.turn_count];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < world.turn_count; i = child) {
        child += child + 1 < world.turn_count && turns[child + 1].at < turns[child].at;
        if (turns[child].at >= last.at)
            break;
        turns[i] = turns[child];
    }
    turns[i] = last;
    return first;
}

static struct machine *machine_new(uint64_t id)
{
    struct machine *machine = memory_new(1, sizeof *machine);
    *machine = (struct machine){.id = id, .turn_at = INFINITY};
    world.all = memory_grow(world.all, &world.capacity, world.count + 1, sizeof(struct machine *));
    return world.all[world.count++] = machine;
}

static struct machine *machine_of(const struct plan *plan)
{
    struct machine **at = &world.by_rank[plan->first_rank];
    while (*at && (*at)->id != plan_id(plan))
        at = &(*at)->next;
    return *at ? *at : (*at = machine_new(plan_id(plan)));
}

static struct end *end_new(struct machine *machine, struct end *peer)
{
    struct end *end = memory_new(1, sizeof *end);
    *end = (struct end){.next = machine->ends, .peer = peer, .machine = machine};
    if (peer)
        peer->peer = end;
    return machine->ends = end;
}

static void packet_send(struct end *end, const char *bytes, size_t length)
{
    struct end *peer = end->peer;
    if (!peer || end->closed || end->muted)
        return;
    struct packet *packet = memory_new(1, sizeof *packet);
    packet->at = end->last_at = MAX(end->last_at, world.now + world.delay * pow(chance(), 4));
    buffer_put(&packet->bytes, bytes, length);
    *(peer->first ? &peer->last->next : &peer->first) = packet;
    peer->last = packet;
    turn_ask(peer->machine, packet->at);
    if (end->machine == world.root || peer->machine == world.root)
        world.root_bytes += (int64_t)length;
}

/* Bytes may be cut anywhere, except in a greeting. */
static void end_send(struct end *end, struct buffer *out)
{
    size_t cut = end->last_at > 0 && chance() < 0.2 ? below(out->length) : 0;
    if (cut)
        packet_send(end, out->data, cut);
    if (out->length)
        packet_send(end, out->data + cut, out->length - cut);
    out->length = 0;
}

static void packet_drop(struct end *end)
{
    struct packet *packet = end->first;
    end->first = packet->next;
    buffer_free(&packet->bytes);
    free(packet);
}

static void end_close(struct end *end)
{
    packet_send(end, NULL, 0);
    end->closed = true;
}

/* What was on its way from this end, from some packet on, never arrives. */
static void end_sever(struct end *end)
{
    for (struct packet *packet = end->peer ? end->peer->first : NULL; packet; packet = packet->next)
        if (chance() < 0.5)
            packet->bytes.length = 0;
    packet_send(end, NULL, 0);
}

static void link_begin(void *context, struct link *link)
{
    struct end *end = link->driver = end_new(context, NULL);
    end->link = link;
    end->opens_at = world.now + 0.01 + 0.3 * chance();
}

static void link_end(struct link *link)
{
    struct end *end = link->driver;
    end_send(end, &link->out);
    end_close(end);
    end->link = NULL;
}

static bool link_is_held_up(const struct link *link)
{
    const struct end *far = ((const struct end *)link->driver)->peer;
    if (!far || !far->machine->held_up || world.now > far->machine->stalled_until + world.delay)
        return false;
    return link->history == HISTORY_NEW;
}

static void machine_kill(struct machine *machine)
{
    for (struct end *end = machine->ends; end; end = end->next) {
        end_sever(end);
        end->closed = true;
    }
    if (machine->node)
        node_free(machine->node);
    machine->node = NULL;
}

/* A refusal by the root is final, and so hurts the host; one by a relay must not. */
static void end_connect(struct end *end)
{
    struct node *node = end->machine->node;
    struct link *link = end->link;
    if (!link->plan || link->state != LINK_CONNECTING ||
        (node->plan->depth > 0 && node->alone_since < INFINITY))
        return;
    end->opens_at = MAX(end->opens_at, MIN(link->retry_at, world.now + 1));
    if (world.now < end->opens_at) {
        turn_ask(end->machine, end->opens_at);
        return;
    }
    end->opens_at = 0;
    struct machine *far = machine_of(link->plan);
    if (link->history == HISTORY_NEW && below(100) < world.refusals) {
        far->hurt |= end->machine == world.root;
        node_link_lost(node, link);
    } else if (world.now < far->unreachable_until) {
        far->hurt |= link->history != HISTORY_STARTED;
        node_link_lost(node, link);
    } else if (link->history != HISTORY_NEW && node->plan->depth > 0 &&
               below(100) < world.refusals) {
        node_link_refused(link);
    } else {
        end_new(far, end);
        node_link_opened(node, link, world.now);
    }
    turn_ask(end->machine, world.now);
}

/* Decides as launch/handshake.c does. Returns whether a node takes the connection. */
static bool end_greet(struct end *end, struct span bytes)
{
    struct machine *machine = end->machine;
    struct message message;
    struct hello hello = {0};
    if (message_parse(bytes, &message) <= 0 || !hello_decode(&hello, &message.payload))
        abort();
    if (!machine->started && hello.history < HISTORY_STARTED) {
        world.driver.context = machine;
        machine->node = node_new(&world.driver, &hello, world.now);
        machine->started = true;
    }
    hello_free(&hello);
    if (machine->node)
        return (end->link = node_accept(machine->node, end));
    struct buffer gone = {0};
    message_put(&gone, MESSAGE_GONE, 0, (struct span){0});
    end_send(end, &gone);
    end_close(end);
    buffer_free(&gone);
    return false;
}

static void end_receive(struct end *end)
{
    for (; end->first && end->first->at <= world.now; packet_drop(end)) {
        struct span bytes = buffer_span(&end->first->bytes);
        if (end->closed)
            continue;
        if (bytes.length == 0) {
            end_close(end);
            if (end->link)
                node_link_lost(end->machine->node, end->link);
        } else if (end->machine->is_client) {
            client_hear(bytes);
        } else if (end->link || end_greet(end, bytes)) {
            node_receive(end->machine->node, end->link, bytes, world.now);
        }
    }
    if (end->first)
        turn_ask(end->machine, end->first->at);
}

static void machine_turn(struct machine *machine)
{
    for (struct end *end = machine->ends; end; end = end->next)
        end_receive(end);
    struct node *node = machine->node;
    if (!node)
        return;
    do
        node_step(node, world.now);
    while (node->exit_reason == NODE_RUNNING && processes_turn(machine));
    if (node->exit_reason != NODE_RUNNING) {
        node_free(node);
        machine->node = NULL;
        return;
    }
    for (struct end *end = machine->ends; end; end = end->next) {
        if (end->link && end->opens_at > 0)
            end_connect(end);
        if (end->link)
            end_send(end, &end->link->out);
    }
    turn_ask(machine, node->backlog ? world.now : node->wake_at);
}

/* Runs until nothing is left to happen, `*stop` is true, or the clock reaches `limit`. */
static void world_run(double limit, const bool *stop)
{
    while (world.turn_count && !*stop && world.turns[0].at <= limit) {
        struct turn turn = turn_next();
        if (turn.at != turn.machine->turn_at)
            continue;
        world.now = turn.at;
        turn.machine->turn_at = INFINITY;
        if (world.now < turn.machine->stalled_until)
            turn_ask(turn.machine, world.now);
        else
            machine_turn(turn.machine);
    }
    if (!*stop)
        world.now = MAX(world.now, limit);
}

static void world_free(void)
{
    for (size_t i = 0; i < world.count; i++)
        machine_kill(world.all[i]);
    for (size_t i = 0; i < world.count; i++) {
        for (struct end *end; (end = world.all[i]->ends); free(end)) {
            world.all[i]->ends = end->next;
            while (end->first)
                packet_drop(end);
        }
        free(world.all[i]);
    }
    free(world.all);
    free(world.by_rank);
    free(world.turns);
    memset(&world, 0, sizeof world);
}
