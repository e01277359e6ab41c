/* A program's inputs as the children of one node: whose turn it is, and when a wave ends. */
#include "input/gather.h"

#include <inttypes.h>
#include <math.h>

#include "base/io.h"
#include "input/child.h"

/* If the input never pauses, the waves that --every cuts from it are flushed this often. */
static const double FLUSH_SECONDS = 0.05;

struct gather {
    struct input_set set;
    struct sync_policy sync;
    struct child *children; /* those that have not ended, in order */
    double tick;            /* when --every's clock next cuts, or INFINITY */
    double idled_at;
    bool partial;

    size_t part_count; /* the parts that the current wave has so far */
    double deadline;   /* when that wave goes on without the others */
};

/* What one pass over the children found. */
struct child_scan {
    size_t on_clock;    /* children whose part lasts until the tick */
    size_t awaited;     /* others whose part has not arrived */
    size_t written_off; /* those of them that are late already, and have no more waves to give */
    bool busy;
    double wake_at;
};

static int idle_notify(struct gather *gather, struct error *error)
{
    const struct consumer *consumer = gather->set.sink.consumer;
    return consumer->idle ? consumer->idle(consumer->context, error) : 0;
}

static int input_await(struct gather *gather, double deadline, struct error *error)
{
    if (idle_notify(gather, error) < 0)
        return -1;
    return inputs_wait(&gather->set.inputs, deadline, error);
}

static bool is_on_clock(const struct gather *gather, const struct child *child)
{
    return gather->tick != INFINITY && child_is_cut(child);
}

/* A single input of records blocks in read, which saves a call of poll for each wave. */
static bool child_may_block(const struct gather *gather, const struct child *child)
{
    return gather->set.inputs.count == 1 && child->state == CHILD_READING &&
           child->format->has_waves && gather->tick == INFINITY;
}

static int child_await(struct gather *gather, struct child *child, struct error *error)
{
    child->reader.may_block = child_may_block(gather, child);
    return child->reader.may_block ? idle_notify(gather, error)
                                   : input_await(gather, child->wake_at, error);
}

/* Steps a child to the end of its part, unless it turns out that the clock ends its parts. */
static enum read_step part_take(struct gather *gather, struct child *child, struct error *error)
{
    if (child->reader.is_drained && child_may_block(gather, child) &&
        child_await(gather, child, error) < 0)
        return READ_FAILED;
    for (;;) {
        enum read_step step = child_step(child, error);
        if ((step != READ_MORE && step != READ_PAUSED) || is_on_clock(gather, child))
            return step;
        if (step == READ_PAUSED && child_await(gather, child, error) < 0)
            return READ_FAILED;
    }
}

static bool part_has_arrived(const struct gather *gather, const struct child *child)
{
    return gather->sync.kind == SYNC_ALL || input_has_part(child->input) || child->reader.has_rows;
}

static int late_parts_drop(struct gather *gather, struct child *child, struct error *error)
{
    while (child->late_parts && child->state != CHILD_ENDED && part_has_arrived(gather, child)) {
        gather->set.sink.discarding = true;
        enum read_step step = part_take(gather, child, error);
        gather->set.sink.discarding = false;
        if (step == READ_FAILED)
            return -1;
        child->late_parts--;
    }
    return 0;
}

static void part_note(struct gather *gather, struct child *child)
{
    child->gave_part = true;
    gather->part_count++;
}

static int child_visit(struct gather *gather, struct child *child, struct child_scan *scan,
                       struct error *error)
{
    if (late_parts_drop(gather, child, error) < 0)
        return -1;
    if (child->state == CHILD_ENDED)
        return 0;
    enum read_step step;
    if (is_on_clock(gather, child)) {
        step = child_step(child, error);
    } else if (part_has_arrived(gather, child)) {
        double arrived = gather->sync.kind == SYNC_ALL ? 0 : input_part_time(child->input);
        step = part_take(gather, child, error);
        if (step == READ_PART)
            gather->deadline = MIN(gather->deadline, sync_deadline(&gather->sync, arrived, 1));
    } else {
        child->input->awaited = false;
        scan->awaited++;
        scan->written_off +=
            child->late_parts && !child->input->arrivals.live && !gather->set.inputs.cuts;
        return 0;
    }
    if (step == READ_PART)
        part_note(gather, child);
    if (step == READ_MORE || step == READ_PAUSED) {
        scan->on_clock += is_on_clock(gather, child);
        scan->awaited += !is_on_clock(gather, child);
        scan->busy |= step == READ_MORE || !is_on_clock(gather, child);
        scan->wake_at = MIN(scan->wake_at, child->wake_at);
    }
    return step == READ_FAILED ? -1 : 0;
}

static int children_scan(struct gather *gather, struct child_scan *scan, struct error *error)
{
    struct input_set *set = &gather->set;
    *scan = (struct child_scan){.wake_at = INFINITY};
    for (struct child *child = gather->children; child; child = child->next) {
        if (child->gave_part || child->state == CHILD_ENDED)
            continue;
        if (child->state == CHILD_SNIFFING && !child->reader.origin.in_tree)
            child->reader.origin.rank =
                child->input - set->inputs.each + (set->in_order ? set->extra_leaves : 0);
        if (child_visit(gather, child, scan, error) < 0)
            return -1;
        if (gather->sync.kind == SYNC_NONE && child->gave_part)
            break;
    }
    return 0;
}

/* The children that have given nothing yet are cut by the clock, or else are late. */
static void stragglers_settle(struct gather *gather, bool ticked)
{
    for (struct child *child = gather->children; child; child = child->next) {
        if (child->gave_part || child->state == CHILD_ENDED)
            continue;
        if (is_on_clock(gather, child)) {
            if (!ticked)
                continue;
            child_cut(child);
            part_note(gather, child);
        } else if (gather->sync.kind == SYNC_TIMEOUT) {
            child->late_parts++;
            coverage_add_missing(&gather->set.coverage, child_leaf_count(child),
                                 child->reader.origin.host);
        }
    }
}

/* Takes the parts of one wave; there are none when the input has ended. */
static int wave_fill(struct gather *gather, struct error *error)
{
    for (bool overdue = false;;) {
        struct child_scan scan;
        if (children_scan(gather, &scan, error) < 0)
            return -1;
        if (scan.on_clock == 0 && scan.awaited == (gather->part_count ? 0 : scan.written_off))
            return 0;
        double now = io_now();
        bool ticked = now >= gather->tick;
        if (gather->sync.kind == SYNC_NONE && gather->part_count && scan.on_clock == 0)
            return 0;
        if ((scan.on_clock == 0 || ticked) && (scan.awaited == 0 || overdue)) {
            stragglers_settle(gather, ticked);
            return 0;
        }
        if (ticked && scan.on_clock)
            gather->deadline = MIN(gather->deadline, sync_deadline(&gather->sync, gather->tick, 1));
        /* After the deadline, the pipes are read once more before their parts count as late. */
        bool was_overdue = overdue;
        overdue = now >= gather->deadline;
        double until = MIN(scan.wake_at, was_overdue ? INFINITY : gather->deadline);
        if (scan.on_clock && !ticked)
            until = MIN(until, gather->tick);
        if (!scan.busy && input_await(gather, until, error) < 0)
            return -1;
    }
}

/* Frees ended children. With --sync none, the one that gave a part goes last, for fairness. */
static void children_reset(struct gather *gather)
{
    struct child **link = &gather->children, *moved = NULL;
    while (*link) {
        struct child *child = *link;
        bool moves = child->gave_part && gather->sync.kind == SYNC_NONE && !moved;
        child->gave_part = false;
        child->last_deferred = NULL;
        if (child->state != CHILD_ENDED && !moves) {
            link = &child->next;
            continue;
        }
        *link = child->next;
        child->next = NULL;
        if (child->state == CHILD_ENDED)
            child_free(child);
        else
            moved = child;
    }
    *link = moved;
}

static int expect_check(const struct input_set *set, struct error *error)
{
    const struct wave_mark *mark = &set->coverage.mark;
    uint64_t expect = set->options->expect;
    if (expect && set->empty_name)
        return error_set(error, "%s: empty, so --expect does not count it; did its command fail?",
                         set->empty_name);
    if (!expect || mark->leaf_count == expect)
        return 0;
    return error_set(
        error, "wave %" PRIu64 " covers %" PRIu64 " %s, but --expect says %" PRIu64 "%s%s",
        mark->number, mark->leaf_count, mark->leaf_count == 1 ? "leaf" : "leaves", expect,
        mark->missing_hosts ? "; missing: " : "", mark->missing_hosts ? mark->missing_hosts : "");
}

/* Sets the next tick, skipping any that were missed, and flushes the output if that is due. */
static int after_cut(struct gather *gather, struct error *error)
{
    double now = io_now(), interval = gather->set.options->every_seconds;
    if (now >= gather->tick)
        gather->tick += interval * (floor((now - gather->tick) / interval) + 1);
    if (now - gather->idled_at < FLUSH_SECONDS)
        return 0;
    gather->idled_at = now;
    return idle_notify(gather, error);
}

static int wave_release(struct gather *gather, struct error *error)
{
    struct input_set *set = &gather->set;
    const struct consumer *consumer = set->sink.consumer;
    struct wave_mark *mark = &set->coverage.mark;
    mark->number = set->number++;
    mark->live |= set->sink.live;
    mark->reading = agreement_reading(&set->sink.agreement);
    for (const struct child *child = gather->children; child; child = child->next)
        mark->followed |= child->is_deferred;
    gather->partial |= wave_mark_is_partial(mark);
    if (expect_check(set, error) < 0 ||
        (!consumer->defers_keys && agreement_check_keys(&set->sink.agreement, error) < 0) ||
        (consumer->wave && consumer->wave(consumer->context, mark, error) < 0))
        return -1;
    coverage_clear(&set->coverage);
    agreement_next_wave(&set->sink.agreement);
    return set->inputs.cuts ? after_cut(gather, error) : 0;
}

int gather_wave(struct gather *gather, struct error *error)
{
    gather->part_count = 0;
    gather->deadline = INFINITY;
    if (wave_fill(gather, error) < 0)
        return -1;
    if (gather->part_count == 0)
        return 0;
    children_reset(gather);
    return wave_release(gather, error) < 0 ? -1 : 1;
}

/* In a tree, a program's inputs take the host and rank of its leaf. */
static struct origin origin_make(const struct input *input)
{
    const char *rank = getenv("TBON_RANK"), *host = getenv("TBON_HOST");
    if (!rank || !*rank)
        return (struct origin){.file = input->name, .host = input->name};
    return (struct origin){input->name, host ? host : input->name, strtoll(rank, NULL, 10), true};
}

struct gather *gather_new(char *const *paths, size_t path_count,
                          const struct gather_options *options, const struct consumer *consumer,
                          struct error *error)
{
    bool on_clock = options->every_seconds > 0;
    struct gather *gather = memory_new(1, sizeof *gather);
    struct input_set *set = &gather->set;
    if (path_count > 1)
        gather->sync = options->sync;
    gather->tick = on_clock ? io_now() + options->every_seconds : INFINITY;
    set->options = options;
    set->sink.consumer = consumer;
    set->sink.live = gather->sync.kind == SYNC_NONE;
    set->in_order = gather->sync.kind == SYNC_ALL && !on_clock;
    if (inputs_start(&set->inputs, paths, path_count, options, error) < 0) {
        gather_free(gather);
        return NULL;
    }
    struct child **link = &gather->children;
    for (size_t i = 0; i < set->inputs.count; i++, link = &(*link)->next) {
        struct origin origin = origin_make(&set->inputs.each[i]);
        *link = child_new(set, &set->inputs.each[i], &origin);
    }
    return gather;
}

void gather_free(struct gather *gather)
{
    if (!gather)
        return;
    for (struct child *child = gather->children, *next; child; child = next) {
        next = child->next;
        child_free(child);
    }
    inputs_free(&gather->set.inputs);
    coverage_free(&gather->set.coverage);
    agreement_free(&gather->set.sink.agreement);
    free(gather);
}

int gather_run(char *const *paths, size_t path_count, const struct gather_options *options,
               const struct consumer *consumer, struct error *error)
{
    struct gather *gather = gather_new(paths, path_count, options, consumer, error);
    int status = gather ? 1 : -1;
    while (status > 0)
        status = gather_wave(gather, error);
    if (status == 0)
        status = gather->partial;
    gather_free(gather);
    return status;
}
