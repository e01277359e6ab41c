/* The hosts of a held tree: choosing among them, adding, dropping and listing. */
#include "cli/front.h"
#include "cli/front_report.h"
#include "table/builder.h"

static void members_get(const struct front *front, struct rank_set *ranks)
{
    rank_set_add(ranks, 0, front->plan->end_rank);
    rank_set_subtract(ranks, &front->dropped);
}

static void ranks_find(const struct front *front, const struct hostlist *names,
                       struct rank_set *ranks)
{
    plan_ranks_of(front->plan, names, ranks);
    rank_set_subtract(ranks, &front->dropped);
}

/* As ranks_find, but a name that is not the tree's is an error, not a smaller answer. */
static void ranks_require(const struct front *front, const struct hostlist *names,
                          struct rank_set *ranks)
{
    ranks_find(front, names, ranks);
    struct hostlist *found = plan_names_of(front->plan, ranks), *strangers = hostlist_new();
    struct buffer name = {0};
    for (size_t i = 0; i < hostlist_count(found); i++) {
        name.length = 0;
        hostlist_name(found, i, &name);
        const char *at = strchr(buffer_string(&name), '@');
        if (at)
            hostlist_append(found, span_of(at + 1));
    }
    hostlist_append_slice(strangers, names, 0, hostlist_count(names));
    hostlist_remove(strangers, found);
    name.length = 0;
    hostlist_fold(strangers, &name);
    hostlist_free(found);
    hostlist_free(strangers);
    if (name.length)
        cli_fail("not in the tree: %s", buffer_string(&name));
    buffer_free(&name);
}

void front_select(const struct front *front, const struct hostlist *wanted,
                  const struct hostlist *excluded, struct rank_set *ranks)
{
    if (hostlist_count(wanted))
        ranks_require(front, wanted, ranks);
    else
        members_get(front, ranks);
    struct rank_set left_out = {0};
    if (hostlist_count(excluded))
        ranks_find(front, excluded, &left_out);
    rank_set_subtract(ranks, &left_out);
    rank_set_free(&left_out);
    if (ranks->count == 0)
        cli_fail("no host is left to run on");
}

enum status front_settle(struct front *front, uint32_t first_rank)
{
    front_await_settled(front);
    uint32_t end = front->plan->end_rank;
    struct rank_set down = {0};
    rank_set_add(&down, first_rank, end);
    rank_set_subtract(&down, &front->census.up);
    uint32_t count = rank_set_size(&down);
    if (count) {
        struct buffer names = {0};
        report_put_hosts(front->plan, &down, &names);
        cli_warn("%u of %u leaves are not up: %s", count, end - first_rank, buffer_string(&names));
        buffer_free(&names);
    }
    rank_set_free(&down);
    return count == 0 ? STATUS_COMPLETE : count < end - first_rank ? STATUS_PARTIAL : STATUS_FAILED;
}

static void ranks_drop(struct front *front, const struct rank_set *ranks)
{
    size_t start = message_begin(&front->out, MESSAGE_DROP, 0);
    rank_set_encode(ranks, &front->out);
    message_end(&front->out, start);
    front_await_roster(front);
}

/* A host that is up already is left as it is. One that is down joins anew, under another rank. */
enum status front_add(struct front *front, struct hostlist *hosts)
{
    const struct plan *plan = front->plan;
    if (plan->kind != PLAN_HOSTS)
        cli_fail("only a tree that was held with a list of hosts can be added to");
    if (plan->end_rank + hostlist_count(hosts) * plan->per_host > LEAVES_MOST)
        cli_fail("a tree has at most %d leaves", LEAVES_MOST);
    front_await_settled(front);
    struct rank_set known = {0}, down = {0};
    ranks_find(front, hosts, &known);
    rank_set_copy(&down, &known);
    rank_set_subtract(&down, &front->census.up);
    rank_set_subtract(&known, &down);
    struct hostlist *up = plan_names_of(front->plan, &known);
    hostlist_remove(hosts, up);
    hostlist_free(up);
    if (down.count)
        ranks_drop(front, &down);
    rank_set_free(&known);
    rank_set_free(&down);
    if (hostlist_count(hosts) == 0)
        return STATUS_COMPLETE;
    size_t start = message_begin(&front->out, MESSAGE_ADD, 0);
    hostlist_encode(hosts, &front->out);
    message_end(&front->out, start);
    front_await_roster(front);
    plan = front->plan;
    return front_settle(front, plan->end_rank - (uint32_t)hostlist_count(hosts) * plan->per_host);
}

void front_drop(struct front *front, const struct hostlist *hosts)
{
    struct rank_set ranks = {0};
    ranks_require(front, hosts, &ranks);
    ranks_drop(front, &ranks);
    rank_set_free(&ranks);
}

static const char *member_state(const struct census *census, uint32_t rank)
{
    if (rank_set_has(&census->up, rank))
        return "up";
    if (rank_set_has(&census->unreachable, rank))
        return state_name(STATE_UNREACHABLE);
    return rank_set_has(&census->lost, rank) ? state_name(STATE_LOST) : "connecting";
}

int front_list(const struct front *front, struct tables *tables)
{
    static const struct field fields[] = {
        {"host", COLUMN_TEXT}, {"rank", COLUMN_INT}, {"state", COLUMN_TEXT}};
    struct builder *rows = builder_new(&(struct table){"hosts", COUNT_OF(fields), fields});
    struct buffer name = {0};
    for (uint32_t rank = 0, count = 0; rank < front->plan->end_rank; rank++) {
        if (rank_set_has(&front->dropped, rank))
            continue;
        name.length = 0;
        plan_leaf_name(front->plan, rank, true, &name);
        builder_text(rows, 0, buffer_span(&name));
        builder_int(rows, 1, count++);
        builder_text(rows, 2, span_of(member_state(&front->census, rank)));
    }
    buffer_free(&name);
    tables->text_by_default = true;
    return report_write(tables, rows);
}
