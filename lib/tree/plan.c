/* Subtrees: how each kind divides among a node's children. */
#include "tree/plan.h"

static struct plan *plan_new(struct plan model)
{
    struct plan *plan = memory_copy(&model, sizeof model);
    plan->hosts = hostlist_new();
    plan->places = NULL;
    plan->routes = (struct buffer){0};
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    hostlist_free(plan->hosts);
    free(plan->places);
    buffer_free(&plan->routes);
    free(plan);
}

struct plan *plan_of_local(uint32_t leaf_count, uint32_t fanout)
{
    return plan_new(
        (struct plan){.kind = PLAN_LOCAL, .end_rank = leaf_count, .fanout = fanout, .per_host = 1});
}

struct plan *plan_of_hosts(const struct hostlist *hosts, uint32_t per_host, uint32_t fanout)
{
    struct plan *plan =
        plan_new((struct plan){.kind = PLAN_HOSTS, .fanout = fanout, .per_host = per_host});
    hostlist_append_slice(plan->hosts, hosts, 0, hostlist_count(hosts));
    plan->end_rank = (uint32_t)hostlist_count(hosts) * per_host;
    return plan;
}

struct plan *plan_extend(struct plan *root, const struct hostlist *hosts)
{
    struct plan *added = plan_of_hosts(hosts, root->per_host, root->fanout);
    added->first_rank = root->end_rank;
    added->end_rank += root->end_rank;
    root->end_rank = added->end_rank;
    hostlist_append_slice(root->hosts, hosts, 0, hostlist_count(hosts));
    return added;
}

static uint32_t places_leaf_count(const struct plan_place *places)
{
    uint32_t count = 0;
    for (size_t i = 0; i < places[0].size; i++)
        count += places[i].size == 1;
    return count;
}

struct named_place {
    char *host;
    struct plan_place *place;
};

static int named_place_compare(const void *left, const void *right)
{
    const struct named_place *a = left, *b = right;
    return strcmp(a->host, b->host);
}

static void places_mark_shared(struct plan *plan, size_t count)
{
    struct named_place *named = memory_new(count, sizeof *named);
    for (size_t i = 0; i < count; i++) {
        struct buffer host = {0};
        hostlist_name(plan->hosts, i, &host);
        named[i] = (struct named_place){buffer_string(&host), &plan->places[i]};
    }
    qsort(named, count, sizeof *named, named_place_compare);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && named_place_compare(&named[i], &named[i + 1]) == 0)
            named[i].place->shared = named[i + 1].place->shared = true;
        free(named[i].host);
    }
    free(named);
}

struct plan *plan_of_shape(const struct shape *shape)
{
    struct plan *plan = plan_new((struct plan){.kind = PLAN_SHAPE, .per_host = 1});
    hostlist_append_slice(plan->hosts, shape->hosts, 0, shape->count);
    plan->places = memory_new(shape->count, sizeof *plan->places);
    for (size_t i = shape->count; i-- > 0;) {
        plan->places[i].id = shape->ids[i];
        plan->places[i].size++;
        if (i > 0)
            plan->places[shape->parents[i]].size += plan->places[i].size;
    }
    places_mark_shared(plan, shape->count);
    plan->end_rank = places_leaf_count(plan->places);
    return plan;
}

uint32_t plan_own_end(const struct plan *plan)
{
    uint32_t leaf_count = plan->end_rank - plan->first_rank;
    if (plan->kind == PLAN_LOCAL)
        return plan->fanout < 2 || leaf_count <= plan->fanout ? plan->end_rank : plan->first_rank;
    if (plan->kind == PLAN_HOSTS)
        return plan->first_rank + (plan->depth ? plan->per_host : 0);
    return plan->first_rank + (plan->places[0].size == 1);
}

/* How many children share `count` hosts, or local leaves. */
static uint32_t group_count(const struct plan *plan, uint32_t count)
{
    if (plan->fanout == 0)
        return count;
    if (plan->kind == PLAN_LOCAL)
        count = (count + plan->fanout - 1) / plan->fanout;
    return MIN(count, plan->fanout);
}

static size_t lines_skip(const struct buffer *text, size_t at, size_t count)
{
    for (const char *end; count-- && at < text->length; at = (size_t)(end - text->data) + 1)
        if (!(end = memchr(text->data + at, '\n', text->length - at)))
            break;
    return at;
}

struct span plan_routes(const struct plan *plan, size_t first, size_t count)
{
    size_t start = lines_skip(&plan->routes, 0, first),
           end = lines_skip(&plan->routes, start, count);
    return end > start ? (struct span){plan->routes.data + start, end - start} : span_of("");
}

/* The child that has the leaves [first, end) and, counted in this plan, `count` hosts from `at`. */
static struct plan *plan_child(const struct plan *plan, uint32_t first, uint32_t end, size_t at,
                               size_t count)
{
    struct plan *child = plan_new(*plan);
    child->depth++;
    child->first_rank = first;
    child->end_rank = end;
    if (plan->kind != PLAN_LOCAL)
        hostlist_append_slice(child->hosts, plan->hosts, at, count);
    if (plan->kind == PLAN_SHAPE)
        child->places = memory_copy(plan->places + at, count * sizeof *plan->places);
    struct span routes = plan_routes(plan, at, count);
    buffer_put(&child->routes, routes.data, routes.length);
    return child;
}

static struct plan **shape_children(const struct plan *plan)
{
    const struct plan_place *places = plan->places;
    struct plan **children = memory_new(places[0].size, sizeof(struct plan *)), **next = children;
    uint32_t rank = plan->first_rank;
    for (size_t at = 1; at < places[0].size; at += places[at].size) {
        uint32_t end = rank + places_leaf_count(places + at);
        *next++ = plan_child(plan, rank, end, at, places[at].size);
        rank = end;
    }
    return children;
}

struct plan **plan_children(const struct plan *plan)
{
    if (plan->kind == PLAN_SHAPE)
        return shape_children(plan);
    uint32_t rank = plan_own_end(plan), left = (plan->end_rank - rank) / plan->per_host;
    uint32_t groups = group_count(plan, left);
    struct plan **children = memory_new(groups + 1, sizeof(struct plan *));
    for (uint32_t i = 0; i < groups; i++) {
        uint32_t count = (left + (groups - i) - 1) / (groups - i);
        uint32_t end = rank + count * plan->per_host;
        children[i] =
            plan_child(plan, rank, end, (rank - plan->first_rank) / plan->per_host, count);
        rank = end;
        left -= count;
    }
    return children;
}

static unsigned shape_height(const struct plan_place *places)
{
    unsigned height = 0;
    for (size_t at = 1; at < places[0].size; at += places[at].size) {
        unsigned through = shape_height(places + at) + 1;
        height = MAX(height, through);
    }
    return height;
}

unsigned plan_height(const struct plan *plan)
{
    if (plan->kind == PLAN_SHAPE)
        return shape_height(plan->places);
    /* The first child is the largest. */
    struct plan largest = *plan;
    unsigned height = 0;
    for (uint32_t left;
         (left = (largest.end_rank - plan_own_end(&largest)) / plan->per_host) > 0;) {
        uint32_t groups = group_count(plan, left);
        largest.end_rank = largest.first_rank + (left + groups - 1) / groups * plan->per_host;
        largest.depth++;
        height++;
    }
    return height + (largest.end_rank - largest.first_rank > 1);
}

void plan_encode(const struct plan *plan, struct buffer *out)
{
    const uint32_t numbers[] = {plan->kind,     plan->depth,  plan->first_rank,
                                plan->end_rank, plan->fanout, plan->per_host};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_varint(out, numbers[i]);
    hostlist_encode(plan->hosts, out);
    for (size_t i = 0; plan->places && i < plan->places[0].size; i++) {
        buffer_put_varint(out, plan->places[i].size);
        buffer_put_varint(out, plan->places[i].id);
        buffer_put_u8(out, plan->places[i].shared);
    }
    buffer_put_span(out, buffer_span(&plan->routes));
}

/* Whether each subtree lies within its parent's, no deeper than a shape may be. */
static bool places_nest(const struct plan_place *places, unsigned depth)
{
    for (size_t at = 1; at < places[0].size; at += places[at].size)
        if (places[at].size == 0 || places[at].size > places[0].size - at ||
            depth > SHAPE_DEPTH_MAX || !places_nest(places + at, depth + 1))
            return false;
    return true;
}

static bool places_decode(struct plan *plan, struct cursor *cursor)
{
    size_t count = hostlist_count(plan->hosts);
    if (count == 0 || count > cursor->left)
        return false;
    plan->places = memory_new(count, sizeof *plan->places);
    for (size_t i = 0; i < count; i++) {
        plan->places[i].size = (uint32_t)cursor_bounded(cursor, count);
        plan->places[i].id = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
        plan->places[i].shared = cursor_u8(cursor);
    }
    return plan->places[0].size == count && places_nest(plan->places, 0) && plan->per_host == 1 &&
           places_leaf_count(plan->places) == plan->end_rank - plan->first_rank;
}

struct plan *plan_decode(struct cursor *cursor)
{
    struct plan *plan = plan_new((struct plan){0});
    plan->kind = (enum plan_kind)cursor_bounded(cursor, PLAN_SHAPE);
    uint32_t *numbers[] = {&plan->depth, &plan->first_rank, &plan->end_rank, &plan->fanout,
                           &plan->per_host};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = (uint32_t)cursor_bounded(cursor, LEAVES_MAX);
    hostlist_decode(plan->hosts, cursor);
    bool sound = plan->first_rank < plan->end_rank && plan->per_host > 0;
    if (plan->kind == PLAN_SHAPE)
        sound = sound && places_decode(plan, cursor);
    else if (plan->kind == PLAN_HOSTS)
        sound = sound &&
                hostlist_count(plan->hosts) * plan->per_host == plan->end_rank - plan->first_rank;
    else
        sound = sound && plan->per_host == 1;
    struct span routes = cursor_span(cursor);
    buffer_put(&plan->routes, routes.data, routes.length);
    if (sound && !cursor->failed)
        return plan;
    cursor_fail(cursor);
    plan_free(plan);
    return NULL;
}
