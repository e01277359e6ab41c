/* Trees from short descriptions: mrnet_topgen's three kinds, or a fan-out. */
#include "topo/host_run.h"
#include "topo/shape_links.h"
#include "topo/text_file.h"

/* A tree that grows by levels. Without links it is only counted, to refuse a large one cheaply. */
struct growth {
    struct shape_links *links;
    uint64_t count;
};

static int too_large(struct error *error)
{
    return error_usage(error, "more than the limit of %d nodes", HOSTS_MAX);
}

static int too_deep(struct error *error)
{
    return error_usage(error, "deeper than the limit of %d levels", SHAPE_DEPTH_MAX);
}

/* Gives `each` new children to the nodes from `first` up to, and without, `end`. */
static int grow(struct growth *growth, uint64_t first, uint64_t end, uint64_t each,
                struct error *error)
{
    if (each > HOSTS_MAX || growth->count + (end - first) * each > HOSTS_MAX)
        return too_large(error);
    growth->count += (end - first) * each;
    for (uint64_t parent = first; growth->links && parent < end; parent++)
        for (uint64_t i = 0; i < each; i++)
            shape_links_join(growth->links, (uint32_t)parent, shape_links_add(growth->links));
    return 0;
}

static int number_read(struct cursor *text, uint64_t min, uint64_t *value, struct error *error)
{
    unsigned digits = host_number_read((struct span){text->at, text->left}, 0, value);
    if (!digits || *value < min)
        return error_usage(error, "expected a number of at least %u at '%.20s'", (unsigned)min,
                           text->at);
    cursor_take(text, digits);
    return *value > HOSTS_MAX ? too_large(error) : 0;
}

/* Reads FANOUT^DEPTH or FANOUTxFANOUT... */
static int balanced_grow(struct growth *growth, struct cursor *text, struct error *error)
{
    uint64_t level = 0, depth = 0;
    do {
        uint64_t fanout = 0, repeats = 1;
        if (number_read(text, 1, &fanout, error) < 0 ||
            (text_accept(text, "^") && number_read(text, 1, &repeats, error) < 0))
            return -1;
        depth += repeats;
        if (depth > SHAPE_DEPTH_MAX)
            return too_deep(error);
        for (; repeats > 0; repeats--) {
            uint64_t end = growth->count;
            if (grow(growth, level, end, fanout, error) < 0)
                return -1;
            level = end;
        }
    } while (text_accept(text, "x"));
    return 0;
}

/* Reads K@NODES. */
static int knomial_grow(struct growth *growth, struct cursor *text, struct error *error)
{
    uint64_t k = 0, total = 0;
    if (number_read(text, 2, &k, error) < 0)
        return -1;
    if (!text_accept(text, "@"))
        return error_usage(error, "expected k:K@NODES");
    if (number_read(text, 2, &total, error) < 0)
        return -1;
    while (growth->count < total) {
        uint64_t old = growth->count, full = MIN(old, (total - old) / (k - 1));
        if (grow(growth, 0, full, k - 1, error) < 0 ||
            (full < old && grow(growth, full, full + 1, total - growth->count, error) < 0))
            return -1;
    }
    return 0;
}

/* Reads a list of CHILDREN or NODESxCHILDREN for a level's first nodes; its others are leaves. */
static int level_grow(struct growth *growth, uint64_t first, struct cursor *text,
                      struct error *error)
{
    uint64_t end = growth->count, next = first;
    do {
        uint64_t nodes = 1, children = 0;
        if (number_read(text, 0, &children, error) < 0)
            return -1;
        if (text_accept(text, "x")) {
            nodes = children;
            if (number_read(text, 0, &children, error) < 0)
                return -1;
        }
        if (nodes > end - next)
            return error_usage(error, "too many child counts for a level of %u",
                               (unsigned)(end - first));
        if (grow(growth, next, next + nodes, children, error) < 0)
            return -1;
        next += nodes;
    } while (text_accept(text, ","));
    return growth->count > end ? 0 : error_usage(error, "a level has no nodes");
}

static int generic_grow(struct growth *growth, struct cursor *text, struct error *error)
{
    uint64_t level = 0, depth = 0;
    do {
        uint64_t end = growth->count;
        if (++depth > SHAPE_DEPTH_MAX)
            return too_deep(error);
        if (level_grow(growth, level, text, error) < 0)
            return -1;
        level = end;
    } while (text_accept(text, ":"));
    return 0;
}

static int spec_grow(struct shape_links *links, const char *spec, struct error *error)
{
    static const struct {
        const char *prefix;
        int (*grow)(struct growth *growth, struct cursor *text, struct error *error);
    } kinds[] = {{"b:", balanced_grow}, {"k:", knomial_grow}, {"g:", generic_grow}};
    struct cursor text = cursor_of(span_of(spec));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_accept(&text, kinds[i].prefix))
            continue;
        if (kinds[i].grow(&(struct growth){links, 1}, &text, error) < 0)
            return -1;
        return text.left ? error_usage(error, "unexpected '%.20s'", text.at) : 0;
    }
    return error_usage(error, "a shape looks like b:4^2, b:2x3, k:2@8 or g:2:3,1");
}

int shape_from_spec(struct shape *shape, const char *spec, struct error *error)
{
    *shape = (struct shape){0};
    if (spec_grow(NULL, spec, error) < 0)
        return error_prefix(error, "%.80s", spec);
    struct shape_links links = {0};
    uint32_t root = shape_links_add(&links);
    int status = spec_grow(&links, spec, error);
    free(shape_links_arrange(&links, root, shape));
    free(links.nodes);
    return status;
}

static size_t parents_needed(size_t children, size_t fanout)
{
    return fanout ? (children + fanout - 1) / fanout : 1;
}

int shape_from_fanout(struct shape *shape, size_t leaves, size_t fanout, struct error *error)
{
    *shape = (struct shape){0};
    if (leaves == 0)
        return error_usage(error, "a tree needs a leaf");
    if (fanout == 1 && leaves > 1)
        return error_usage(error, "a fan-out of 1 reaches only one leaf");
    size_t total = leaves, width = leaves;
    do {
        width = parents_needed(width, fanout);
        total += width;
    } while (width > 1);
    if (total > HOSTS_MAX)
        return too_large(error);
    struct shape_links links = {0};
    while (links.count < total)
        shape_links_add(&links);
    width = leaves;
    for (size_t level = 0; level + 1 < total;) {
        size_t above = level + width, parents = parents_needed(width, fanout);
        for (uint64_t i = 0; i < width; i++)
            shape_links_join(&links, (uint32_t)(above + i * parents / width),
                             (uint32_t)(level + i));
        level = above;
        width = parents;
    }
    free(shape_links_arrange(&links, (uint32_t)total - 1, shape));
    free(links.nodes);
    return 0;
}
