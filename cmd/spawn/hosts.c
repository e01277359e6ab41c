/* Choosing, adding, dropping and listing the hosts of a running tree. */
#include "cmd/spawn/hosts.h"

#include "cli/selection.h"
#include "cmd/spawn/report.h"

static void ranks_find(const struct client *client, const struct hostlist *names,
                       struct rank_set *ranks)
{
    plan_ranks_of(client->plan, names, ranks);
    rank_set_subtract(ranks, &client->dropped);
}

/* As ranks_find, but fails if a name is not in the tree. */
static void ranks_require(const struct client *client, const struct hostlist *names,
                          struct rank_set *ranks)
{
    ranks_find(client, names, ranks);
    struct hostlist *found = plan_names_of(client->plan, ranks), *unknown = hostlist_new();
    struct buffer name = {0};
    for (size_t i = 0; i < hostlist_count(found); i++) {
        const char *at = strchr(hostlist_get(found, i, &name).data, '@');
        if (at)
            hostlist_append(found, span_of(at + 1));
    }
    hostlist_append_slice(unknown, names, 0, hostlist_count(names));
    hostlist_remove(unknown, found);
    name.length = 0;
    hostlist_fold(unknown, &name);
    hostlist_free(found);
    hostlist_free(unknown);
    if (name.length)
        cli_fail("not in the tree: %s", buffer_string(&name));
    buffer_free(&name);
}

void hosts_select(const struct client *client, const struct hostlist *wanted,
                  const struct hostlist *excluded, struct rank_set *ranks)
{
    if (hostlist_count(wanted))
        ranks_require(client, wanted, ranks);
    else
        rank_set_add(ranks, 0, client->plan->end_rank);
    rank_set_subtract(ranks, &client->dropped);
    struct rank_set left_out = {0};
    if (hostlist_count(excluded))
        ranks_find(client, excluded, &left_out);
    rank_set_subtract(ranks, &left_out);
    rank_set_free(&left_out);
    if (ranks->count == 0)
        cli_fail("no host is left to run on");
}

void hosts_check_excluded(const struct client *client, const struct hostlist *excluded)
{
    if (hostlist_count(excluded) == 0)
        return;
    struct rank_set all = {0};
    rank_set_add(&all, 0, client->plan->end_rank);
    struct hostlist *names = plan_names_of(client->plan, &all);
    selection_check_excluded(names, excluded);
    hostlist_free(names);
    rank_set_free(&all);
}

enum status hosts_await(struct client *client, uint32_t first_rank)
{
    client_await_settled(client);
    uint32_t end = client->plan->end_rank;
    struct rank_set down = {0};
    rank_set_add(&down, first_rank, end);
    rank_set_subtract(&down, &client->membership.up);
    uint32_t count = rank_set_size(&down);
    if (count) {
        struct buffer names = {0};
        report_put_hosts(client->plan, &down, &names);
        cli_warn("%u of %u leaves are not up: %s", count, end - first_rank, buffer_string(&names));
        buffer_free(&names);
    }
    rank_set_free(&down);
    return count == 0 ? STATUS_COMPLETE : count < end - first_rank ? STATUS_PARTIAL : STATUS_FAILED;
}

static void ranks_drop(struct client *client, const struct rank_set *ranks)
{
    size_t start = message_begin(&client->out, MESSAGE_DROP, 0);
    rank_set_encode(ranks, &client->out);
    message_end(&client->out, start);
    client_await_roster(client);
}

enum status hosts_add(struct client *client, struct hostlist *hosts)
{
    const struct plan *plan = client->plan;
    if (plan->kind != PLAN_HOSTS)
        cli_fail("only a tree that was held with a list of hosts can be added to");
    if (plan->end_rank + hostlist_count(hosts) * plan->per_host > LEAVES_MAX)
        cli_fail("a tree has at most %d leaves", LEAVES_MAX);
    client_await_settled(client);
    struct rank_set known = {0}, down = {0};
    ranks_find(client, hosts, &known);
    rank_set_copy(&down, &known);
    rank_set_subtract(&down, &client->membership.up);
    rank_set_subtract(&known, &down);
    struct hostlist *up = plan_names_of(client->plan, &known);
    hostlist_remove(hosts, up);
    hostlist_free(up);
    if (down.count)
        ranks_drop(client, &down);
    rank_set_free(&known);
    rank_set_free(&down);
    if (hostlist_count(hosts) == 0)
        return STATUS_COMPLETE;
    size_t start = message_begin(&client->out, MESSAGE_ADD, 0);
    hostlist_encode(hosts, &client->out);
    message_end(&client->out, start);
    client_await_roster(client);
    plan = client->plan;
    return hosts_await(client, plan->end_rank - (uint32_t)hostlist_count(hosts) * plan->per_host);
}

void hosts_drop(struct client *client, const struct hostlist *hosts)
{
    struct rank_set ranks = {0};
    ranks_require(client, hosts, &ranks);
    ranks_drop(client, &ranks);
    rank_set_free(&ranks);
}

static const char *member_state(const struct membership *membership, uint32_t rank)
{
    if (rank_set_has(&membership->up, rank))
        return "up";
    if (rank_set_has(&membership->unreachable, rank))
        return state_name(STATE_UNREACHABLE);
    return rank_set_has(&membership->lost, rank) ? state_name(STATE_LOST) : "connecting";
}

int hosts_list(const struct client *client, struct tables *tables)
{
    static const struct field fields[] = {
        {"host", COLUMN_TEXT}, {"rank", COLUMN_INT}, {"state", COLUMN_TEXT}};
    struct builder *rows = builder_new(&(struct table){"hosts", COUNT_OF(fields), fields});
    struct buffer name = {0};
    for (uint32_t rank = 0, count = 0; rank < client->plan->end_rank; rank++) {
        if (rank_set_has(&client->dropped, rank))
            continue;
        name.length = 0;
        plan_leaf_name(client->plan, rank, true, &name);
        builder_text(rows, 0, buffer_span(&name));
        builder_int(rows, 1, count++);
        builder_text(rows, 2, span_of(member_state(&client->membership, rank)));
    }
    buffer_free(&name);
    tables->text_by_default = true;
    return report_write(tables, rows);
}
