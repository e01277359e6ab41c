/* MRNet's topology files: statements "host:id => host:id ... ;" and "host:id ;". */
#include <ctype.h>

#include "topo/host_run.h"
#include "topo/shape_links.h"
#include "topo/text_file.h"

struct parser {
    struct cursor rest, line;
    uint32_t line_number;
    uint32_t error_line; /* the line that an error names: by default, that of the last token */
    struct hostlist *labels;
    struct shape_links links;
    uint32_t *lines; /* where each node was made a child, or else first named */
    size_t line_capacity;
    struct buffer label;
};

/* Skips white space and comments. Returns false at the end of the file. */
static bool token_seek(struct parser *parser)
{
    for (;;) {
        text_skip(&parser->line, " \t\v\f");
        if (parser->line.left || !parser->rest.left)
            return parser->line.left > 0;
        parser->line = cursor_of(text_file_line(&parser->rest));
        parser->line_number++;
    }
}

static bool token_accept(struct parser *parser, const char *text)
{
    if (!token_seek(parser) || !text_accept(&parser->line, text))
        return false;
    parser->error_line = parser->line_number;
    return true;
}

static void word_take(struct parser *parser)
{
    if (token_seek(parser))
        parser->error_line = parser->line_number;
    while (parser->line.left && !isspace((unsigned char)*parser->line.at) &&
           !text_begins(&parser->line, ";") && !text_begins(&parser->line, "=>"))
        buffer_put_u8(&parser->label, cursor_u8(&parser->line));
}

/* There may be white space on either side of the colon; two colons begin an IPv6 address. */
static void label_take(struct parser *parser)
{
    parser->label.length = 0;
    word_take(parser);
    if (token_seek(parser) && text_begins(&parser->line, ":") && !text_begins(&parser->line, "::"))
        word_take(parser);
    if (parser->label.length && parser->label.data[parser->label.length - 1] == ':')
        word_take(parser);
}

static bool label_split(struct buffer *label, struct span *host, uint64_t *id)
{
    const char *colon = strrchr(buffer_string(label), ':');
    if (!colon)
        return false;
    *host = (struct span){label->data, (size_t)(colon - label->data)};
    unsigned digits = host_number_read(buffer_span(label), host->length + 1, id);
    return digits && host->length + 1 + digits == label->length && *id <= UINT32_MAX;
}

static int node_read(struct parser *parser, uint32_t *node, struct error *error)
{
    struct span host;
    uint64_t id = 0;
    label_take(parser);
    if (!parser->label.length)
        return error_set(error, "expected host:id %s",
                         parser->line.left ? "before ';' or '=>'" : "or ';' before the end");
    if (!label_split(&parser->label, &host, &id))
        return error_set(error, "expected host:id, not '%.80s'", parser->label.data);
    if (hostlist_check_name(host, error) < 0)
        return -1;
    parser->label.length = host.length + 1;
    host_number_put(&parser->label, id, 1);
    size_t index = hostlist_intern(parser->labels, buffer_span(&parser->label));
    if (index == HOSTS_MAX)
        return error_set(error, "more than the limit of %d nodes", HOSTS_MAX);
    if (index == parser->links.count) {
        parser->lines =
            memory_grow(parser->lines, &parser->line_capacity, index + 1, sizeof *parser->lines);
        parser->lines[shape_links_add(&parser->links)] = parser->error_line;
    }
    *node = (uint32_t)index;
    return 0;
}

static int statement_read(struct parser *parser, struct error *error)
{
    uint32_t parent = 0, child = 0;
    if (node_read(parser, &parent, error) < 0)
        return -1;
    if (token_accept(parser, ";"))
        return 0;
    if (!token_accept(parser, "=>"))
        return error_set(error, "expected '=>' or ';' after %s", buffer_string(&parser->label));
    do {
        if (node_read(parser, &child, error) < 0)
            return -1;
        if (token_accept(parser, "=>"))
            return error_set(error, "expected ';' before %s", buffer_string(&parser->label));
        if (parser->links.nodes[child].parent != NO_NODE)
            return error_set(error, "%s is reached twice; it is already a child on line %u",
                             buffer_string(&parser->label), parser->lines[child]);
        shape_links_join(&parser->links, parent, child);
        parser->lines[child] = parser->error_line;
    } while (!token_accept(parser, ";"));
    return 0;
}

/* Returns a node's label for a message, and makes its line the one that the error names. */
static const char *node_blame(struct parser *parser, uint32_t node)
{
    parser->error_line = parser->lines[node];
    return hostlist_get(parser->labels, node, &parser->label).data;
}

static int root_find(struct parser *parser, uint32_t *root, struct error *error)
{
    *root = NO_NODE;
    for (uint32_t node = 0; node < parser->links.count; node++) {
        if (parser->links.nodes[node].parent != NO_NODE)
            continue;
        if (*root != NO_NODE)
            return error_set(error, "two roots: %s is no node's child, nor is the root on line %u",
                             node_blame(parser, node), parser->lines[*root]);
        *root = node;
    }
    if (!parser->links.count)
        return error_set(error, "no root: the file has no nodes");
    if (*root == NO_NODE)
        return error_set(error, "no root: every node is a child, even %s", node_blame(parser, 0));
    return 0;
}

static int reach_check(struct parser *parser, const struct shape *shape, const uint32_t *order,
                       struct error *error)
{
    bool *reached = memory_new(parser->links.count, sizeof *reached);
    uint32_t *depths = shape_depths(shape);
    int status = 0;
    for (size_t node = 0; status == 0 && node < shape->count; node++) {
        reached[order[node]] = true;
        if (depths[node] > SHAPE_DEPTH_MAX)
            status = error_set(error, "%s is deeper than the limit of %d levels",
                               node_blame(parser, order[node]), SHAPE_DEPTH_MAX);
    }
    for (uint32_t node = 0; status == 0 && node < parser->links.count; node++)
        if (!reached[node])
            status = error_set(error, "%s is never reached from the root: it hangs on a cycle",
                               node_blame(parser, node));
    free(reached);
    free(depths);
    return status;
}

static void hosts_fill(struct parser *parser, struct shape *shape, const uint32_t *order)
{
    shape->hosts = hostlist_new();
    shape->ids = memory_new(shape->count, sizeof *shape->ids);
    for (size_t node = 0; node < shape->count; node++) {
        struct span host = {0};
        uint64_t id = 0;
        hostlist_get(parser->labels, order[node], &parser->label);
        label_split(&parser->label, &host, &id);
        hostlist_append(shape->hosts, host);
        shape->ids[node] = (uint32_t)id;
    }
}

static int tree_read(struct parser *parser, struct shape *shape, struct error *error)
{
    while (token_seek(parser))
        if (statement_read(parser, error) < 0)
            return -1;
    uint32_t root = 0;
    if (root_find(parser, &root, error) < 0)
        return -1;
    uint32_t *order = shape_links_arrange(&parser->links, root, shape);
    int status = reach_check(parser, shape, order, error);
    if (status == 0)
        hosts_fill(parser, shape, order);
    free(order);
    return status;
}

int shape_read(struct shape *shape, const char *path, struct error *error)
{
    *shape = (struct shape){0};
    struct buffer contents = {0};
    struct parser parser = {.error_line = 1, .labels = hostlist_new()};
    int status = text_file_read(path, &contents, error);
    parser.rest = cursor_of(buffer_span(&contents));
    if (status == 0 && tree_read(&parser, shape, error) < 0) {
        status = error_prefix(error, "%s:%u", text_file_name(path), parser.error_line);
        error->usage = false;
        shape_free(shape);
    }
    hostlist_free(parser.labels);
    free(parser.links.nodes);
    free(parser.lines);
    buffer_free(&parser.label);
    buffer_free(&contents);
    return status;
}

void shape_label(const struct shape *shape, size_t node, struct buffer *out)
{
    hostlist_name(shape->hosts, node, out);
    buffer_put_u8(out, ':');
    host_number_put(out, shape->ids[node], 1);
}

void shape_write(const struct shape *shape, struct buffer *out)
{
    struct shape_links links = {0};
    shape_links_add(&links);
    for (size_t node = 1; node < shape->count; node++)
        shape_links_join(&links, shape->parents[node], shape_links_add(&links));
    for (size_t node = 0; node < shape->count; node++) {
        uint32_t child = links.nodes[node].first_child;
        if (child == NO_NODE && node > 0)
            continue;
        shape_label(shape, node, out);
        if (child != NO_NODE)
            buffer_put_text(out, " =>");
        for (; child != NO_NODE; child = links.nodes[child].next_sibling) {
            buffer_put_text(out, "\n    ");
            shape_label(shape, child, out);
        }
        buffer_put_text(out, " ;\n");
    }
    free(links.nodes);
}
