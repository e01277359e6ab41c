/*
 * The protocol under seeded schedules of delays, refusals, broken links, stalls and kills.
 *
 *     tree faults FIRST_SEED COUNT     every result is whole, or lacks only leaves that were hurt
 *     tree scale LEAVES                prints the root's bytes of heap and of traffic
 *     tree SCENARIO NUMBER             plays one scripted failure: see main
 */
#include <malloc.h>

#include "tree_trial.h"

static void parent_link_break(struct machine *machine, bool silently)
{
    struct link *parent = machine->node->parent;
    if (!parent)
        return;
    struct end *end = parent->driver;
    for (int side = 0; side < 2; side++, end = end->peer) {
        end->muted |= silently;
        end_sever(end);
    }
}

/*
 * Only a kill, or a stall that outlasts the grace, may cost a machine its leaves. Other faults may
 * come one upon another, and are short enough that together they leave some of the grace.
 */
static void fault_strike(void)
{
    struct machine *machine = world.all[below(world.count)];
    double kind = chance();
    if (machine->is_client)
        machine->stalled_until = world.now + 200 * chance();
    if (!machine->node || machine == world.root)
        return;
    if (kind < 0.3) {
        machine->hurt = true;
        machine_kill(machine);
    } else if (kind < 0.35) {
        machine->hurt = true;
        machine->stalled_until = world.now + 50 + 50 * chance();
    } else if (kind < 0.65) {
        machine->held_up = chance() < 0.3;
        machine->stalled_until = MAX(machine->stalled_until, world.now + 25 * chance());
    } else {
        if (kind < 0.75)
            machine->unreachable_until = world.now + 20 * chance();
        parent_link_break(machine, kind > 0.9);
    }
}

static uint32_t faults_try(uint64_t seed)
{
    static const enum sync_kind policies[] = {SYNC_ALL, SYNC_ALL, SYNC_TIMEOUT, SYNC_NONE};
    trial.seed = seed;
    world.seed = hash_mix(seed);
    trial.waves = 1 + below(12);
    trial.bulk = chance() < 0.1 ? below(40000) : 0;
    world.delay = chance() < 0.5 ? 0.01 : 1;
    world.refusals = chance() < 0.3 ? 15 : 0;
    struct job job = {.sync = {policies[below(COUNT_OF(policies))], 0.5}};
    trial.loops = job.sync.kind == SYNC_ALL && chance() < 0.4;
    job.flags = JOB_STATS | JOB_PROGRESS | (trial.loops ? JOB_STDIN | JOB_LOOP : 0);
    job.at_once = !trial.loops && chance() < 0.15 ? 1 + (uint32_t)below(6) : 0;
    uint32_t size = 2 + (uint32_t)below(30), fanout = 2 + (uint32_t)below(3);
    uint32_t per_host = 1 + (uint32_t)below(2);
    struct plan *plan =
        chance() < 0.5 ? plan_of_local(size, fanout) : hosts_plan(size, per_host, fanout - 1);
    trial_start(plan, job, chance() < 0.8);
    /* A later fault comes at once, or while an earlier one is being noticed or repaired. */
    for (size_t left = below(5); left > 0 && !trial.done; left--) {
        double pause = chance();
        world_run(world.now + (pause < 0.2 ? 10 + pause * 5 : 4 * pow(chance(), 3)), &trial.done);
        fault_strike();
    }
    uint32_t absent = trial_finish(job.sync.kind == SYNC_TIMEOUT);
    trial_free();
    return absent;
}

/* The bytes that malloc has handed out, or 0 if this C library does not say. */
static size_t heap_size(void)
{
#if defined __GLIBC__ && __GLIBC_MINOR__ >= 33
    return mallinfo2().uordblks;
#else
    return 0;
#endif
}

/* Notes go to the root one by one by their nature, so here the leaves write none. */
static void scale_try(size_t leaves)
{
    trial.waves = 3;
    trial.silent = true;
    trial.grace = 12;
    world.delay = 0.01;
    trial_start(hosts_plan(leaves, 1, 32), (struct job){0}, true);
    world_run(1.8, &trial.done);
    world.all[2]->hurt = true;
    machine_kill(world.all[2]);
    REQUIRE(trial_finish(false) == 1);
    size_t with_root = heap_size();
    machine_kill(world.root);
    printf("%zu %lld\n", with_root - heap_size(), (long long)world.root_bytes);
    trial_free();
}

/* Runs the world until the condition holds, which it must within two minutes. */
#define RUN_UNTIL(condition)                                                                       \
    for (double limit = world.now + 120; !(condition); world_run(world.now + 0.001, &trial.done))  \
    REQUIRE(world.now < limit && !trial.done)

/*
 * Starts a long loop of waves on a chain of hosts, in which each rank is the parent of the next.
 * Packets take no time, so the order of events is the script's alone.
 */
static void chain_start(size_t hosts)
{
    trial.waves = 100;
    trial.loops = true;
    trial_start(hosts_plan(hosts, 1, 1), (struct job){.flags = JOB_STDIN | JOB_LOOP}, true);
    RUN_UNTIL(trial.next_wave > 0);
}

static struct machine *host(uint32_t rank)
{
    struct machine *machine = world.by_rank[rank];
    while (machine == world.root)
        machine = machine->next;
    return machine;
}

static void host_kill(uint32_t rank)
{
    host(rank)->hurt = true;
    machine_kill(host(rank));
}

static void host_stall(uint32_t rank)
{
    host(rank)->stalled_until = world.now + 1000;
}

static void host_wake(uint32_t rank)
{
    host(rank)->stalled_until = 0;
    turn_ask(host(rank), world.now);
}

/* The parent's link to a host, if it has one in that state. */
static struct link *link_to(const struct machine *parent, uint32_t rank, enum link_state state)
{
    struct link *link = parent->node->links;
    while (link && (link->upward || link->plan->first_rank != rank || link->state != state))
        link = link->next;
    return link;
}

/* Both sides see the connection end, and neither gets what was on its way. */
static void connection_cut(struct end *end)
{
    for (int side = 0; side < 2; side++, end = end->peer) {
        while (end->peer->first)
            packet_drop(end->peer);
        packet_send(end, NULL, 0);
    }
}

static void chain_finish(uint32_t lost)
{
    REQUIRE(trial_finish(false) == lost);
    trial_free();
}

/* Orphan 1 is stalled for all of the grace, and wakes to find its children gone to the root. */
static void late_answer_try(size_t hosts)
{
    chain_start(hosts);
    host(1)->hurt = true;
    host_stall(1);
    host_kill(0);
    RUN_UNTIL(link_to(world.root, 1, LINK_GREETED));
    RUN_UNTIL(link_to(world.root, 2, LINK_READY));
    RUN_UNTIL(rank_set_has(&world.root->node->membership.lost, 1));
    host_wake(1);
    chain_finish(2);
}

/* A host is stalled for 40 s. Its child is adopted meanwhile, and nothing is lost. */
static void stall_try(size_t rank)
{
    chain_start(4);
    host_stall((uint32_t)rank);
    world_run(world.now + 40, &trial.done);
    REQUIRE(link_to(rank ? host((uint32_t)rank - 1) : world.root, (uint32_t)rank + 1, LINK_READY));
    host_wake((uint32_t)rank);
    chain_finish(0);
}

/* Host 0 is stalled while nothing else can reach host 1, which must then stay its child. */
static void gateway_try(size_t seconds)
{
    chain_start(3);
    host(1)->unreachable_until = INFINITY;
    host_stall(0);
    world_run(world.now + (double)seconds, &trial.done);
    host_wake(0);
    chain_finish(0);
}

/*
 * Host 0 gives up host 1, which lives and never hears of it, and the waves go on. Then host 0 dies.
 * The root must adopt the hosts under 1 but not 1 itself, whose input it no longer has.
 */
static void given_up_try(size_t hosts)
{
    chain_start(hosts);
    host(1)->hurt = true;
    host_stall(1);
    struct end *end = link_to(host(0), 1, LINK_READY)->driver;
    link_to(host(0), 1, LINK_READY)->holds_node = true;
    RUN_UNTIL(rank_set_has(&world.root->node->membership.lost, 1));
    end->closed = false;
    connection_cut(end);
    end->closed = true;
    uint64_t wave = trial.next_wave;
    RUN_UNTIL(trial.next_wave > wave + 3);
    host_kill(0);
    host_wake(1);
    chain_finish(2);
}

/* Host 1 dies, and so many connections from host 0 to orphan 2 break before it has answered. */
static void broken_greetings_try(size_t count)
{
    chain_start(4);
    host_stall(2);
    host_kill(1);
    for (size_t i = 0; i < count; i++) {
        RUN_UNTIL(link_to(host(0), 2, LINK_GREETED));
        connection_cut(link_to(host(0), 2, LINK_GREETED)->driver);
        RUN_UNTIL(!link_to(host(0), 2, LINK_GREETED));
    }
    host_wake(2);
    chain_finish(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(size_t number);
    } scenarios[] = {{"scale", scale_try},       {"late-answer", late_answer_try},
                     {"stall", stall_try},       {"gateway", gateway_try},
                     {"given-up", given_up_try}, {"broken-greetings", broken_greetings_try}};
    for (size_t i = 0; argc == 3 && i < COUNT_OF(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(strtoul(argv[2], NULL, 10));
            return 0;
        }
    }
    if (argc != 4)
        return 2;
    unsigned long first = strtoul(argv[2], NULL, 10), count = strtoul(argv[3], NULL, 10), whole = 0;
    for (unsigned long seed = first; seed < first + count; seed++)
        whole += faults_try(seed) == 0;
    printf("%lu whole, %lu naming what is missing\n", whole, count - whole);
    return 0;
}
