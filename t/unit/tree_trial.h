/* One job in the simulated world: its leaves, its reducer, and a client that checks the result. */
#pragma once

#include <stdio.h>

#include "tree_world.h"

#define REQUIRE(condition) ((condition) ? (void)0 : trial_fail(#condition, __FILE__, __LINE__))

struct total {
    uint64_t count, sum;
};

struct actor {
    const void *started_in; /* No leaf may start in a second opening of the stream. */
    uint64_t waves, heard;  /* that it has given; and bytes of input */
    uint64_t notes_seen, waves_seen;
    double next_at;
};

static struct {
    uint64_t seed, waves, bulk;
    bool loops, silent;
    double grace; /* 0 for the default */
    struct actor *actors;
    struct end *client;
    struct buffer in, out, scratch;
    struct spool lanes[LANE_COUNT];
    uint64_t next_wave, opening_count;
    struct outcome outcome;
    bool done;
} trial;

static _Noreturn void trial_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "seed %llu, at %.3f s: %s:%d: %s\n", (unsigned long long)trial.seed, world.now,
            file, line, condition);
    exit(1);
}

static uint64_t value_of(uint32_t rank, uint64_t wave)
{
    return hash_mix(wave << 32 | rank);
}

/* Bulk after the total fills windows, so that waves also wait for credit. */
static void total_put(struct buffer *out, struct total total)
{
    size_t opened = frame_open(out);
    buffer_put(out, &total, sizeof total);
    memset(buffer_reserve(out, trial.bulk), 0, trial.bulk);
    out->length += trial.bulk;
    frame_close(out, opened, FRAME_ROWS, 0);
}

static void total_add(struct total *total, const struct frame *frame)
{
    struct cursor cursor = cursor_of(frame->payload);
    total->count += frame->kind == FRAME_ROWS ? cursor_u64(&cursor) : 0;
    total->sum += frame->kind == FRAME_ROWS ? cursor_u64(&cursor) : 0;
}

static struct span spool_copy(const struct spool *spool, uint64_t start, uint64_t end)
{
    trial.scratch.length = 0;
    spool_read(spool, start, buffer_reserve(&trial.scratch, end - start), end - start);
    return (struct span){trial.scratch.data, end - start};
}

static bool frame_next(struct span *bytes, struct frame *frame)
{
    struct error error;
    if (bytes->length == 0)
        return false;
    REQUIRE(frame_parse(*bytes, frame, &error) == 1);
    *bytes = (struct span){bytes->data + frame->whole.length, bytes->length - frame->whole.length};
    return true;
}

static bool reducer_turn(struct stream *stream)
{
    const struct spool *given = &stream->reducer.bytes;
    if (spool_size(given) == 0)
        return false;
    struct span bytes = spool_copy(given, given->start, given->end);
    stream_queue_drop(stream, &stream->reducer, bytes.length);
    struct buffer answer = {0};
    struct total total = {0};
    struct wave_mark mark = {0};
    struct error error;
    for (struct frame frame; frame_next(&bytes, &frame);) {
        total_add(&total, &frame);
        if (frame.kind == FRAME_WAVE) {
            REQUIRE(frame_read_wave(&frame, &mark, &error) == 0 && mark.leaf_count == total.count);
            total_put(&answer, total);
            total = (struct total){0};
        }
        if (frame.kind != FRAME_ROWS)
            buffer_put(&answer, frame.whole.data, frame.whole.length);
    }
    stream_reducer_output(stream, buffer_span(&answer));
    if (stream->reducer.state == QUEUE_CLOSED)
        stream_reducer_end(stream, 0, false);
    wave_mark_free(&mark);
    buffer_free(&answer);
    return true;
}

/* The client answers each wave with one byte: its number. */
static bool input_read(struct stream *stream, struct branch *leaf, struct actor *actor)
{
    bool at_end = false;
    struct span bytes = stream_leaf_input(stream, leaf, &at_end);
    for (size_t i = 0; i < bytes.length; i++)
        REQUIRE((uint8_t)bytes.data[i] == (uint8_t)actor->heard++);
    stream_leaf_input_used(leaf, bytes.length);
    return bytes.length > 0;
}

static void wave_give(struct stream *stream, struct branch *leaf, struct actor *actor)
{
    struct portion portion = {.number = actor->waves, .records = true, .live = true};
    struct spool body = {0};
    trial.scratch.length = 0;
    total_put(&trial.scratch, (struct total){1, value_of(leaf->first_rank, actor->waves)});
    spool_put(&body, trial.scratch.data, trial.scratch.length);
    stream_leaf_wave(stream, leaf, &portion, &body, body.start, body.end);
    if (!trial.silent)
        stream_note(stream, NOTE_RAW, leaf->first_rank, "",
                    (struct span){(const char *)&actor->waves, sizeof actor->waves});
    spool_free(&body);
    portion_free(&portion);
    actor->waves++;
}

static bool leaf_turn(struct machine *machine, struct stream *stream, struct branch *leaf)
{
    struct actor *actor = &trial.actors[leaf->first_rank];
    if (leaf->state != BRANCH_LIVE || !stream_leaf_may_start(stream, leaf))
        return false;
    if (!actor->started_in)
        actor->started_in = stream->driver;
    REQUIRE(actor->started_in == stream->driver);
    if (input_read(stream, leaf, actor))
        return true;
    if ((trial.loops && actor->heard < actor->waves) || stream_notes_are_full(stream) ||
        (stream_leaf_is_ahead(leaf) && !stream->job.at_once))
        return false;
    if (world.now < actor->next_at) {
        turn_ask(machine, actor->next_at);
        return false;
    }
    actor->next_at = world.now + pow(chance(), 3);
    if (actor->waves < trial.waves)
        wave_give(stream, leaf, actor);
    else
        stream_leaf_end(stream, leaf, 0, &(struct usage){.state = STATE_OK});
    return true;
}

static bool processes_turn(struct machine *machine)
{
    struct stream *stream = machine->node->streams;
    if (!stream || stream->state == STREAM_DONE)
        return false;
    bool moved = reducer_turn(stream);
    for (size_t i = 0; i < stream->branch_count && stream->branches[i]->local; i++)
        moved |= leaf_turn(machine, stream, stream->branches[i]);
    return moved;
}

/* A wave's value is that of just the leaves that it says it covers. */
static void wave_check(const struct spool *lane, const struct item *item,
                       struct cursor *description)
{
    struct portion portion = {0};
    portion_decode(&portion, description);
    struct total found = {0}, expected = {0};
    struct span bytes = spool_copy(lane, item->body, item->body_end);
    for (struct frame frame; frame_next(&bytes, &frame);)
        total_add(&found, &frame);
    for (size_t i = 0; i < portion.covered.count; i++) {
        for (uint32_t rank = portion.covered.runs[i].first; rank < portion.covered.runs[i].end;
             rank++) {
            expected.count++;
            expected.sum += value_of(rank, portion.number);
            REQUIRE(++trial.actors[rank].waves_seen <= portion.number + 1);
        }
    }
    REQUIRE(found.count == expected.count && found.sum == expected.sum);
    REQUIRE(portion.ended.count == 0);
    REQUIRE(item->kind == NOTE_WAVE || portion.number >= trial.next_wave);
    trial.next_wave = portion.number + 1;
    if (trial.loops)
        down_put(&trial.out, 0, portion.number, DOWN_ALL,
                 (struct span){(char *)&portion.number, 1});
    portion_free(&portion);
}

static void item_check(const struct spool *lane, const struct item *item)
{
    struct cursor description = item_description(lane, item, &trial.scratch);
    struct note note = {0};
    if (item->kind > ITEM_DONE)
        note_decode(&note, &description);
    REQUIRE(item->kind != NOTE_WARNING && !trial.done);
    if (item->kind == ITEM_DONE) {
        outcome_merge(&trial.outcome, &description);
        trial.done = true;
    } else if (item->kind == NOTE_RAW) {
        struct cursor body = cursor_of(spool_copy(lane, item->body, item->body_end));
        REQUIRE(cursor_u64(&body) == trial.actors[note.rank].notes_seen++);
    } else {
        wave_check(lane, item, &description);
    }
}

static void client_hear(struct span bytes)
{
    buffer_put(&trial.in, bytes.data, bytes.length);
    for (struct message message; message_parse(buffer_span(&trial.in), &message) > 0;
         buffer_drop(&trial.in, message.whole.length)) {
        if (message.type != MESSAGE_WAVES && message.type != MESSAGE_NOTES)
            continue;
        struct spool *lane = &trial.lanes[message.type == MESSAGE_WAVES ? LANE_WAVES : LANE_NOTES];
        spool_put(lane, message.payload.at, message.payload.left);
        for (struct item item; item_at(lane, lane->start, &item); spool_drop(lane, item.end))
            item_check(lane, &item);
        size_t start = message_begin(&trial.out, MESSAGE_ACK, 0);
        buffer_put_varint(&trial.out, trial.lanes[LANE_WAVES].start);
        buffer_put_varint(&trial.out, trial.lanes[LANE_NOTES].start);
        message_end(&trial.out, start);
    }
    end_send(trial.client, &trial.out);
}

static void stream_ignore(struct stream *stream)
{
    (void)stream;
}

/* Gives each opening of a stream an identity that is not used again. */
static void *stream_begin(void *context, struct stream *stream)
{
    static char openings[1 << 20];
    (void)context;
    (void)stream;
    REQUIRE(trial.opening_count < sizeof openings);
    return &openings[trial.opening_count++];
}

static double cpu_ignore(struct stream *stream)
{
    stream_ignore(stream);
    return 0;
}

static struct plan *hosts_plan(size_t count, uint32_t per_host, uint32_t fanout)
{
    struct hostlist *hosts = hostlist_new();
    char list[32];
    struct error error;
    snprintf(list, sizeof list, "n[1-%zu]", count);
    REQUIRE(hostlist_add(hosts, list, &error) == 0);
    struct plan *plan = plan_of_hosts(hosts, per_host, fanout);
    hostlist_free(hosts);
    return plan;
}

/* Takes the plan. */
static void trial_start(struct plan *plan, struct job job, bool reduces)
{
    static char none[] = "", reducer[] = "sum";
    job.command = job.down_filter = job.directory = none;
    job.reducer = reduces ? reducer : none;
    job.size = plan->end_rank;
    rank_set_add(&job.selected, 0, job.size);
    trial.actors = memory_new(job.size, sizeof *trial.actors);
    world.by_rank = memory_new(job.size, sizeof(struct machine *));
    world.now = 1;
    world.root = machine_of(plan);
    world.driver =
        (struct node_driver){world.root, link_begin, link_end, stream_begin,    stream_ignore,
                             NULL,       cpu_ignore, NULL,     link_is_held_up, false};
    struct settings settings = {.heartbeat = 2.5,
                                .grace = trial.grace ? trial.grace : 60,
                                .connect_timeout = 20,
                                .rsh = none,
                                .user = none};
    world.root->node = node_new_root(&world.driver, &settings, plan, 0, world.now);
    struct end *end = end_new(world.root, NULL);
    end->link = node_accept(world.root->node, end);
    trial.client = end_new(machine_new(0), end);
    trial.client->machine->is_client = true;
    size_t start = message_begin(&trial.out, MESSAGE_OPEN, 0);
    job_encode(&job, 0, job.size, &trial.out);
    message_end(&trial.out, start);
    end_send(trial.client, &trial.out);
    rank_set_free(&job.selected);
}

/* Whether the machine that runs, or would have run, a leaf was killed, stalled or refused. */
static bool leaf_was_hurt(uint32_t rank, const struct plan *plan)
{
    if (rank < plan_own_end(plan))
        return machine_of(plan)->hurt;
    bool hurt = false;
    struct plan **children = plan_children(plan);
    for (struct plan **child = children; *child; plan_free(*child++))
        if (rank >= (*child)->first_rank && rank < (*child)->end_rank)
            hurt = leaf_was_hurt(rank, *child);
    free(children);
    return hurt;
}

/* Returns the number of leaves that are named as not having succeeded. */
static uint32_t trial_finish(bool drops_late_waves)
{
    world_run(world.now + 1000, &trial.done);
    REQUIRE(trial.done && !trial.outcome.fault);
    const struct plan *plan = world.root->node->plan;
    uint32_t absent = 0;
    for (uint32_t rank = 0; rank < plan->end_rank; rank++) {
        const struct actor *actor = &trial.actors[rank];
        const struct outcome_group *group = outcome_find(&trial.outcome, rank);
        if (group && group->state == STATE_OK) {
            REQUIRE(actor->waves_seen == trial.waves || drops_late_waves);
            REQUIRE(actor->notes_seen == trial.waves || trial.silent);
        } else {
            REQUIRE(leaf_was_hurt(rank, plan));
            REQUIRE(!group || group->state != STATE_UNREACHABLE || !actor->started_in);
            absent++;
        }
    }
    return absent;
}

/* Once the client has gone, every node ends by itself. */
static void trial_free(void)
{
    end_close(trial.client);
    world_run(world.now + 1000, &(bool){false});
    for (size_t i = 0; i < world.count; i++)
        REQUIRE(!world.all[i]->node);
    world_free();
    free(trial.actors);
    buffer_free(&trial.in);
    buffer_free(&trial.out);
    buffer_free(&trial.scratch);
    spool_free(&trial.lanes[LANE_WAVES]);
    spool_free(&trial.lanes[LANE_NOTES]);
    outcome_free(&trial.outcome);
    memset(&trial, 0, sizeof trial);
}
