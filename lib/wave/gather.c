/* A program's inputs as the children of one node: whose turn it is, and when a wave ends. */
#include "wave/gather.h"

#include <inttypes.h>
#include <math.h>

#include "base/io.h"
#include "wave/child.h"

/* Waves that are cut from input that never pauses wait so long at most to be flushed. */
static const double FLUSH_SECONDS = 0.05;

struct gather {
    struct family family;
    struct sync_policy sync;
    struct child *children; /* that have not ended, in order */
    double tick;            /* at which --every's clock next cuts, or INFINITY */
    double idled_at;
    bool partial;

    size_t part_count; /* of this wave */
    double deadline;   /* for its other parts */
};

/* What a look at each child found. */
struct round {
    size_t on_clock;    /* children whose part lasts until the tick */
    size_t awaited;     /* others whose part has not arrived */
    size_t written_off; /* those of them that are late already, and have no more waves to give */
    bool busy;
    double wake_at;
};

static int idle_tell(struct gather *gather, struct error *error)
{
    const struct consumer *consumer = gather->family.audience.consumer;
    return consumer->idle ? consumer->idle(consumer->context, error) : 0;
}

static int input_await(struct gather *gather, double deadline, struct error *error)
{
    if (idle_tell(gather, error) < 0)
        return -1;
    return inputs_wait(&gather->family.inputs, deadline, error);
}

static bool is_on_clock(const struct gather *gather, const struct child *child)
{
    return gather->tick != INFINITY && child_is_cut(child);
}

/* An only input waits in read, which spares a call of poll for each wave. */
static int child_await(struct gather *gather, struct child *child, struct error *error)
{
    child->patient = gather->family.inputs.count == 1 && child->form == CHILD_RECORDS &&
                     gather->tick == INFINITY;
    return child->patient ? idle_tell(gather, error) : input_await(gather, child->wake_at, error);
}

/* Steps a child to the end of its part, unless its rows turn out to be for the clock. */
static enum child_step part_take(struct gather *gather, struct child *child, struct error *error)
{
    for (;;) {
        enum child_step step = child_step(child, error);
        if ((step != CHILD_MORE && step != CHILD_PAUSED) || is_on_clock(gather, child))
            return step;
        if (step == CHILD_PAUSED && child_await(gather, child, error) < 0)
            return CHILD_FAILED;
    }
}

static bool part_has_arrived(const struct gather *gather, const struct child *child)
{
    return gather->sync.kind == SYNC_ALL || input_has_part(child->input) || child->feed.waiting;
}

static int debts_drop(struct gather *gather, struct child *child, struct error *error)
{
    while (child->debts && !child->ended && part_has_arrived(gather, child)) {
        gather->family.audience.absent = true;
        enum child_step step = part_take(gather, child, error);
        gather->family.audience.absent = false;
        if (step == CHILD_FAILED)
            return -1;
        child->debts--;
    }
    return 0;
}

static void part_count(struct gather *gather, struct child *child)
{
    child->gave = true;
    gather->part_count++;
}

static int child_visit(struct gather *gather, struct child *child, struct round *round,
                       struct error *error)
{
    if (debts_drop(gather, child, error) < 0)
        return -1;
    if (child->ended)
        return 0;
    enum child_step step;
    if (is_on_clock(gather, child)) {
        step = child_step(child, error);
    } else if (part_has_arrived(gather, child)) {
        double arrived = gather->sync.kind == SYNC_ALL ? 0 : input_part_time(child->input);
        step = part_take(gather, child, error);
        if (step == CHILD_PART)
            gather->deadline = MIN(gather->deadline, sync_deadline(&gather->sync, arrived, 1));
    } else {
        child->input->awaited = false;
        round->awaited++;
        round->written_off += child->debts && !child->input->arrivals.live && !gather->family.cuts;
        return 0;
    }
    if (step == CHILD_PART)
        part_count(gather, child);
    if (step == CHILD_MORE || step == CHILD_PAUSED) {
        round->on_clock += is_on_clock(gather, child);
        round->awaited += !is_on_clock(gather, child);
        round->busy |= step == CHILD_MORE || !is_on_clock(gather, child);
        round->wake_at = MIN(round->wake_at, child->wake_at);
    }
    return step == CHILD_FAILED ? -1 : 0;
}

static int round_make(struct gather *gather, struct round *round, struct error *error)
{
    struct family *family = &gather->family;
    *round = (struct round){.wake_at = INFINITY};
    for (struct child *child = gather->children; child; child = child->next) {
        if (child->gave || child->ended)
            continue;
        if (child->form == CHILD_UNKNOWN && !child->is_shelf && !child->origin.in_tree)
            child->origin.rank =
                child->input - family->inputs.each + (family->in_order ? family->extra_leaves : 0);
        if (child_visit(gather, child, round, error) < 0)
            return -1;
        if (gather->sync.kind == SYNC_NONE && child->gave)
            break;
    }
    return 0;
}

/* The children that have given nothing yet are cut by the clock, or else are late. */
static void stragglers_settle(struct gather *gather, bool ticked)
{
    for (struct child *child = gather->children; child; child = child->next) {
        if (child->gave || child->ended)
            continue;
        if (is_on_clock(gather, child)) {
            if (!ticked)
                continue;
            child_cut(child);
            part_count(gather, child);
        } else if (gather->sync.kind == SYNC_TIMEOUT) {
            child->debts++;
            coverage_add_missing(&gather->family.coverage, child_leaf_count(child),
                                 child->origin.host);
        }
    }
}

/* Takes the parts of one wave; there are none when the input has ended. */
static int wave_fill(struct gather *gather, struct error *error)
{
    for (bool overdue = false;;) {
        struct round round;
        if (round_make(gather, &round, error) < 0)
            return -1;
        if (round.on_clock == 0 && round.awaited == (gather->part_count ? 0 : round.written_off))
            return 0;
        double now = io_now();
        bool ticked = now >= gather->tick;
        if (gather->sync.kind == SYNC_NONE && gather->part_count && round.on_clock == 0)
            return 0;
        if ((round.on_clock == 0 || ticked) && (round.awaited == 0 || overdue)) {
            stragglers_settle(gather, ticked);
            return 0;
        }
        if (ticked && round.on_clock)
            gather->deadline = MIN(gather->deadline, sync_deadline(&gather->sync, gather->tick, 1));
        /* What is already in the pipes gets one more look before it is called late. */
        bool was_overdue = overdue;
        overdue = now >= gather->deadline;
        double until = MIN(round.wake_at, was_overdue ? INFINITY : gather->deadline);
        if (round.on_clock && !ticked)
            until = MIN(until, gather->tick);
        if (!round.busy && input_await(gather, until, error) < 0)
            return -1;
    }
}

/* Frees those that ended. With --sync none, one that gave goes last, so that all get turns. */
static void children_renew(struct gather *gather)
{
    struct child **link = &gather->children, *moved = NULL;
    while (*link) {
        struct child *child = *link;
        bool moves = child->gave && gather->sync.kind == SYNC_NONE && !moved;
        child->gave = false;
        child->last_shelf = NULL;
        if (!child->ended && !moves) {
            link = &child->next;
            continue;
        }
        *link = child->next;
        child->next = NULL;
        if (child->ended)
            child_free(child);
        else
            moved = child;
    }
    *link = moved;
}

static int expectation_check(const struct family *family, struct error *error)
{
    const struct wave_mark *mark = &family->coverage.mark;
    uint64_t expect = family->options->expect;
    if (!expect || mark->leaf_count == expect)
        return 0;
    return error_set(
        error, "wave %" PRIu64 " covers %" PRIu64 " %s, but --expect says %" PRIu64 "%s%s",
        mark->number, mark->leaf_count, mark->leaf_count == 1 ? "leaf" : "leaves", expect,
        mark->missing_hosts ? "; missing: " : "", mark->missing_hosts ? mark->missing_hosts : "");
}

/* The clock keeps its beat, unless the process was held up for longer than an interval. */
static int cut_follow(struct gather *gather, struct error *error)
{
    double now = io_now(), interval = gather->family.options->every_seconds;
    if (now >= gather->tick)
        gather->tick += interval * (floor((now - gather->tick) / interval) + 1);
    if (now - gather->idled_at < FLUSH_SECONDS)
        return 0;
    gather->idled_at = now;
    return idle_tell(gather, error);
}

static int wave_release(struct gather *gather, struct error *error)
{
    struct family *family = &gather->family;
    const struct consumer *consumer = family->audience.consumer;
    struct wave_mark *mark = &family->coverage.mark;
    mark->number = family->number++;
    mark->live |= family->audience.live;
    for (const struct child *child = gather->children; child; child = child->next)
        mark->followed |= child->is_shelf;
    gather->partial |= mark->missing_count > 0;
    if (expectation_check(family, error) < 0 ||
        (consumer->wave && consumer->wave(consumer->context, mark, error) < 0))
        return -1;
    coverage_clear(&family->coverage);
    agreement_next_wave(&family->audience.agreement);
    return family->cuts ? cut_follow(gather, error) : 0;
}

int gather_wave(struct gather *gather, struct error *error)
{
    gather->part_count = 0;
    gather->deadline = INFINITY;
    if (wave_fill(gather, error) < 0)
        return -1;
    if (gather->part_count == 0)
        return 0;
    children_renew(gather);
    return wave_release(gather, error) < 0 ? -1 : 1;
}

/* The only input of a process in a tree is that leaf's. */
static struct origin origin_make(const struct inputs *inputs, const struct input *input)
{
    const char *rank = getenv("TBON_RANK"), *host = getenv("TBON_HOST");
    if (inputs->count > 1 || !rank || !*rank)
        return (struct origin){.file = input->name, .host = input->name};
    return (struct origin){input->name, host ? host : input->name, strtoll(rank, NULL, 10), true};
}

struct gather *gather_new(char *const *paths, size_t path_count,
                          const struct gather_options *options, const struct consumer *consumer,
                          struct error *error)
{
    bool on_clock = options->every_seconds > 0;
    struct gather *gather = memory_new(1, sizeof *gather);
    struct family *family = &gather->family;
    if (path_count > 1)
        gather->sync = options->sync;
    gather->tick = on_clock ? io_now() + options->every_seconds : INFINITY;
    family->options = options;
    family->audience.consumer = consumer;
    family->audience.live = gather->sync.kind == SYNC_NONE;
    family->cuts = on_clock || options->every_rows;
    family->in_order = gather->sync.kind == SYNC_ALL && !on_clock;
    if (inputs_start(&family->inputs, paths, path_count, options, error) < 0) {
        gather_free(gather);
        return NULL;
    }
    struct child **link = &gather->children;
    for (size_t i = 0; i < family->inputs.count; i++, link = &(*link)->next) {
        struct origin origin = origin_make(&family->inputs, &family->inputs.each[i]);
        *link = child_new(family, &family->inputs.each[i], &origin);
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
    inputs_free(&gather->family.inputs);
    coverage_free(&gather->family.coverage);
    agreement_free(&gather->family.audience.agreement);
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
