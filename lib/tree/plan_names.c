/* What the nodes and leaves of a plan are called. */
#include "tree/plan.h"

static const char local_host[] = "localhost";

void plan_host(const struct plan *plan, struct buffer *out)
{
    if (plan->kind == PLAN_SHAPE || (plan->kind == PLAN_HOSTS && plan->depth > 0))
        hostlist_name(plan->hosts, 0, out);
}

/* Nodes on one machine share a host name, so there the id is always added. */
static void place_name(const struct plan *plan, size_t at, bool unique, struct buffer *out)
{
    size_t start = out->length;
    hostlist_name(plan->hosts, at, out);
    bool local = strcmp(buffer_string(out) + start, local_host) == 0;
    if (plan->places[at].shared && (unique || local))
        buffer_printf(out, ":%u", plan->places[at].id);
}

void plan_node_name(const struct plan *plan, struct buffer *out)
{
    if (plan->kind == PLAN_SHAPE)
        place_name(plan, 0, true, out);
    else if (plan->depth == 0)
        buffer_put_text(out, "root");
    else if (plan->kind == PLAN_LOCAL)
        buffer_printf(out, "relay:%u.%u", plan->depth, plan->first_rank);
    else
        plan_host(plan, out);
}

/* The place of the leaf that comes `skip` leaves after the first at or after `at`. */
static size_t place_of_leaf(const struct plan *plan, size_t at, uint32_t skip)
{
    while (plan->places[at].size != 1 || skip-- > 0)
        at++;
    return at;
}

void plan_leaf_name(const struct plan *plan, uint32_t rank, bool unique, struct buffer *out)
{
    uint32_t index = rank - plan->first_rank;
    if (plan->kind == PLAN_LOCAL) {
        buffer_printf(out, "%s:%u", local_host, rank);
    } else if (plan->kind == PLAN_SHAPE) {
        place_name(plan, place_of_leaf(plan, 0, index), unique, out);
    } else {
        hostlist_name(plan->hosts, index / plan->per_host, out);
        if (unique && plan->per_host > 1)
            buffer_printf(out, ":%u", index % plan->per_host);
    }
}

static void hosts_append(struct hostlist *names, const struct plan *plan,
                         const struct rank_set *ranks)
{
    size_t next = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        size_t first = (ranks->runs[i].first - plan->first_rank) / plan->per_host;
        size_t end = (ranks->runs[i].end - 1 - plan->first_rank) / plan->per_host + 1;
        first = MAX(first, next);
        hostlist_append_slice(names, plan->hosts, first, end - first);
        next = end;
    }
}

static void leaves_append(struct hostlist *names, const struct plan *plan,
                          const struct rank_set *ranks)
{
    struct buffer name = {0};
    size_t at = 0;
    uint32_t rank_at = plan->first_rank;
    for (size_t i = 0; i < ranks->count; i++) {
        for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++) {
            name.length = 0;
            if (plan->kind == PLAN_SHAPE) {
                at = place_of_leaf(plan, at, rank - rank_at);
                rank_at = rank;
                place_name(plan, at, false, &name);
            } else {
                plan_leaf_name(plan, rank, false, &name);
            }
            hostlist_append(names, buffer_span(&name));
        }
    }
    buffer_free(&name);
}

struct hostlist *plan_names_of(const struct plan *plan, const struct rank_set *ranks)
{
    struct rank_set within = {0};
    rank_set_add_within(&within, ranks, plan->first_rank, plan->end_rank);
    struct hostlist *names = hostlist_new();
    if (plan->kind == PLAN_HOSTS)
        hosts_append(names, plan, &within);
    else
        leaves_append(names, plan, &within);
    rank_set_free(&within);
    return names;
}

void plan_ranks_of(const struct plan *root, const struct hostlist *names, struct rank_set *ranks)
{
    struct rank_set indexes = {0};
    rank_set_add(&indexes, root->first_rank, root->end_rank);
    struct hostlist *all = plan_names_of(root, &indexes);
    indexes.count = 0;
    hostlist_match(all, names, &indexes);
    for (size_t i = 0; i < indexes.count; i++)
        rank_set_add(ranks, indexes.runs[i].first * root->per_host,
                     indexes.runs[i].end * root->per_host);
    hostlist_free(all);
    rank_set_free(&indexes);
}
