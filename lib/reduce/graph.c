/* Writing a folded graph as stacks for flame graphs, or in Graphviz's language. */
#include "reduce/graph.h"

#include "base/number.h"
#include "output/escape.h"

const char *graph_find_arrow(struct span text)
{
    if (memchr(text.data, ';', text.length))
        return NULL;
    return memmem(text.data, text.length, GRAPH_ARROW, strlen(GRAPH_ARROW));
}

static void count_put(const struct exact_sum *count, struct buffer *out)
{
    int64_t whole;
    if (exact_sum_integer(count, &whole))
        number_put_int(out, whole);
    else
        number_put_double(out, exact_sum_value(count));
}

void graph_put_folded(const struct map *parts, const size_t *order, struct buffer *out)
{
    for (size_t i = 0; i < parts->count; i++) {
        const struct graph_part *part = map_value(parts, order[i]);
        if (exact_sum_value(&part->self) == 0)
            continue;
        escape_terminal(out, map_key(parts, order[i]));
        buffer_put_u8(out, ' ');
        count_put(&part->self, out);
        buffer_put_u8(out, '\n');
    }
}

/* For the inside of a quoted string, where dot reads both backslashes and entities. */
static void dot_put_text(struct span text, struct buffer *out)
{
    struct buffer plain = {0};
    escape_terminal(&plain, text);
    for (size_t i = 0; i < plain.length; i++) {
        if (plain.data[i] == '"' || plain.data[i] == '\\')
            buffer_put_u8(out, '\\');
        buffer_put_u8(out, (uint8_t)plain.data[i]);
        if (plain.data[i] == '&')
            buffer_put_text(out, "amp;");
    }
    buffer_free(&plain);
}

static void dot_put_label(struct span name, const struct graph_part *part, struct buffer *out)
{
    struct buffer hosts = {0};
    buffer_put_text(out, " [label=\"");
    dot_put_text(name, out);
    buffer_put_text(out, name.length ? "\\n" : "");
    count_put(&part->count, out);
    buffer_put_text(out, " on ");
    dot_put_text(host_bag_names(&part->bag, &hosts), out);
    buffer_put_text(out, "\"];\n");
    buffer_free(&hosts);
}

/* Nodes are known by their numbers in a map, so that no name need be an identifier. */
static size_t vertex_put(struct map *vertices, struct span name, struct buffer *out)
{
    size_t known = vertices->count, number = map_add(vertices, name);
    if (number == known) {
        buffer_printf(out, "    v%zu [label=\"", number);
        dot_put_text(name, out);
        buffer_put_text(out, "\"];\n");
    }
    return number;
}

static void edge_put(struct map *vertices, struct span text, const struct graph_part *part,
                     struct buffer *out)
{
    size_t before = (size_t)(graph_find_arrow(text) - text.data);
    size_t after = before + strlen(GRAPH_ARROW);
    size_t from = vertex_put(vertices, (struct span){text.data, before}, out);
    size_t to = vertex_put(vertices, (struct span){text.data + after, text.length - after}, out);
    buffer_printf(out, "    v%zu -> v%zu", from, to);
    dot_put_label(span_of(""), part, out);
}

static void frame_put(struct map *paths, struct span path, const struct graph_part *part,
                      struct buffer *out)
{
    const char *last = memrchr(path.data, ';', path.length);
    size_t start = last ? (size_t)(last - path.data) + 1 : 0, number = map_add(paths, path);
    buffer_printf(out, "    p%zu", number);
    dot_put_label((struct span){path.data + start, path.length - start}, part, out);
    if (last)
        buffer_printf(out, "    p%zu -> p%zu;\n",
                      (size_t)map_add(paths, (struct span){path.data, start - 1}), number);
}

void graph_put_dot(const struct map *parts, const size_t *order, struct buffer *out)
{
    struct map paths = {0}, vertices = {0};
    buffer_put_text(out, "digraph fold {\n    node [shape=box];\n");
    for (size_t i = 0; i < parts->count; i++) {
        const struct graph_part *part = map_value(parts, order[i]);
        struct span text = map_key(parts, order[i]);
        /* If longer paths begin with it, it is a root frame that has an arrow in its name. */
        if (graph_find_arrow(text) && exact_sum_value(&part->self) == exact_sum_value(&part->count))
            edge_put(&vertices, text, part, out);
        else
            frame_put(&paths, text, part, out);
    }
    buffer_put_text(out, "}\n");
    map_free(&paths);
    map_free(&vertices);
}
