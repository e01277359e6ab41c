/* The reduction that merges call paths, or edges, into one graph. */
#include <math.h>

#include "base/number.h"
#include "reduce/graph.h"
#include "reduce/reduction.h"

enum { LINE_LENGTH_MAX = 1 << 20, FRAMES_MAX = 2048 };

/* A whole path or an edge, as raw lines had it. */
struct sample {
    struct exact_sum count;
    struct rank_set leaves;
};

struct fold {
    struct leaves leaves;
    struct map samples, parts;
    size_t *order; /* of the parts, once the wave is complete */
    struct buffer scratch;
};

/* A line, split into its text and its count. */
struct line {
    struct span text;
    enum number_kind kind;
    struct number count;
    uint32_t leaf;
};

static void *fold_create(struct reduce_plan *plan)
{
    (void)plan;
    struct fold *fold = memory_new(1, sizeof *fold);
    fold->samples.value_size = sizeof(struct sample);
    fold->parts.value_size = sizeof(struct graph_part);
    return fold;
}

static void fold_clear(struct fold *fold)
{
    for (size_t i = 0; i < fold->samples.count; i++) {
        struct sample *sample = map_value(&fold->samples, i);
        exact_sum_free(&sample->count);
        rank_set_free(&sample->leaves);
    }
    for (size_t i = 0; i < fold->parts.count; i++) {
        struct graph_part *part = map_value(&fold->parts, i);
        exact_sum_free(&part->count);
        exact_sum_free(&part->self);
        host_bag_free(&part->bag);
        rank_set_free(&part->raw_leaves);
    }
    map_free(&fold->samples);
    map_free(&fold->parts);
    leaves_clear(&fold->leaves);
    free(fold->order);
    fold->order = NULL;
}

static void fold_destroy(void *self)
{
    struct fold *fold = self;
    fold_clear(fold);
    buffer_free(&fold->scratch);
    free(fold);
}

/* The last word is the count if it is a number, unless an arrow points to it. */
static struct line line_parse(struct span text, uint32_t leaf)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (text.length >= 3 && memcmp(text.data, byte_order_mark, 3) == 0)
        text = (struct span){text.data + 3, text.length - 3};
    text.length -= text.length && text.data[text.length - 1] == '\r';
    text = span_trim(text);
    size_t word = text.length;
    while (word > 0 && text.data[word - 1] != ' ' && text.data[word - 1] != '\t')
        word--;
    struct line line = {.text = span_trim((struct span){text.data, word}), .leaf = leaf};
    line.kind = number_parse((struct span){text.data + word, text.length - word}, &line.count);
    size_t length = line.text.length;
    if (line.kind >= NUMBER_INT && isfinite(line.count.real) && length > 0 &&
        (length < 3 || memcmp(line.text.data + length - 3, GRAPH_ARROW, 3) != 0))
        return line;
    return (struct line){text, NUMBER_INT, {.integer = 1}, leaf};
}

static void sample_add(struct fold *fold, struct span key, const struct line *line)
{
    struct sample *sample = map_get(&fold->samples, key);
    if (line->kind == NUMBER_INT)
        exact_sum_add_int(&sample->count, line->count.integer);
    else
        exact_sum_add(&sample->count, line->count.real);
    rank_set_add(&sample->leaves, line->leaf, line->leaf + 1);
}

/* a -> b -> c is two edges. */
static void edges_add(struct fold *fold, const struct line *line)
{
    struct span rest = line->text, from = {NULL, 0};
    for (const char *arrow = rest.data; arrow;) {
        arrow = memmem(rest.data, rest.length, GRAPH_ARROW, strlen(GRAPH_ARROW));
        size_t length = arrow ? (size_t)(arrow - rest.data) : rest.length;
        struct span to = span_trim((struct span){rest.data, length});
        if (from.data) {
            fold->scratch.length = 0;
            buffer_put(&fold->scratch, from.data, from.length);
            buffer_put_text(&fold->scratch, GRAPH_ARROW);
            buffer_put(&fold->scratch, to.data, to.length);
            sample_add(fold, buffer_span(&fold->scratch), line);
        }
        from = to;
        length += arrow ? strlen(GRAPH_ARROW) : 0;
        rest = (struct span){rest.data + length, rest.length - length};
    }
}

static void line_add(struct fold *fold, struct span text, uint32_t leaf)
{
    struct line line = line_parse(text, leaf);
    if (line.text.length == 0 || line.text.data[0] == '#')
        return;
    if (graph_find_arrow(line.text))
        edges_add(fold, &line);
    else
        sample_add(fold, line.text, &line);
}

static int fold_bytes(void *self, const struct origin *origin, struct span bytes,
                      struct error *error)
{
    struct fold *fold = self;
    uint32_t number = leaves_add(&fold->leaves, origin);
    struct leaf_output *leaf = map_value(&fold->leaves.all, number);
    if (bytes.length && memchr(bytes.data, '\0', bytes.length))
        return error_set(
            error,
            "%s: fold takes lines of text, and this has NULs: if it is UTF-16, save it as UTF-8",
            origin->file);
    while (bytes.length) {
        const char *end = memchr(bytes.data, '\n', bytes.length);
        size_t length = end ? (size_t)(end - bytes.data) : bytes.length;
        if (leaf->text.length + length > LINE_LENGTH_MAX)
            return error_set(error, "%s: fold takes lines of up to %d bytes", origin->file,
                             LINE_LENGTH_MAX);
        buffer_put(&leaf->text, bytes.data, length);
        if (!end)
            break;
        if (leaf->text.length)
            line_add(fold, buffer_span(&leaf->text), number);
        leaf->text.length = 0;
        bytes = (struct span){end + 1, bytes.length - length - 1};
    }
    return 0;
}

static int fold_on_schema(void *self, struct schema *schema, struct error *error)
{
    (void)error;
    leaves_on_schema(&((struct fold *)self)->leaves, schema);
    return 0;
}

static int fold_rows(void *self, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct span lines = leaves_lines(&((struct fold *)self)->leaves, batch);
    return fold_bytes(self, batch->origin, lines, error);
}

static int fold_merge(void *self, struct cursor *entries, const struct origin *origin,
                      struct error *error)
{
    (void)origin;
    (void)error;
    struct graph_part *part = map_get(&((struct fold *)self)->parts, cursor_span(entries));
    exact_sum_add_encoded(&part->count, entries);
    exact_sum_add_encoded(&part->self, entries);
    host_bag_merge(&part->bag, entries);
    return 0;
}

/* Adds a sample to the part for each prefix of its path. */
static int sample_spread(struct fold *fold, size_t number, struct error *error)
{
    const struct sample *sample = map_value(&fold->samples, number);
    struct span path = map_key(&fold->samples, number);
    size_t frames = 0;
    for (size_t end = 0; end <= path.length; end++) {
        if (end < path.length && path.data[end] != ';')
            continue;
        if (++frames > FRAMES_MAX)
            return error_set(error, "fold takes paths of up to %d frames: %.60s...", FRAMES_MAX,
                             path.data);
        struct graph_part *part = map_get(&fold->parts, (struct span){path.data, end});
        exact_sum_merge(&part->count, &sample->count);
        if (end == path.length)
            exact_sum_merge(&part->self, &sample->count);
        rank_set_union(&part->raw_leaves, &sample->leaves);
    }
    return 0;
}

/* Turns what the raw leaves gave into parts, and orders the parts. */
static int graph_complete(struct fold *fold, struct error *error)
{
    for (uint32_t i = 0; i < fold->leaves.all.count; i++) {
        const struct leaf_output *leaf = map_value(&fold->leaves.all, i);
        if (leaf->text.length)
            line_add(fold, buffer_span(&leaf->text), i);
    }
    for (size_t i = 0; i < fold->samples.count; i++)
        if (sample_spread(fold, i, error) < 0)
            return -1;
    for (size_t i = 0; i < fold->parts.count; i++) {
        struct graph_part *part = map_value(&fold->parts, i);
        const struct rank_set *leaves = &part->raw_leaves;
        for (size_t run = 0; run < leaves->count; run++)
            for (uint32_t leaf = leaves->runs[run].first; leaf < leaves->runs[run].end; leaf++)
                host_bag_add(&part->bag, map_value(&fold->leaves.all, leaf));
    }
    fold->order = map_sort(&fold->parts, NULL);
    return 0;
}

static enum column_type counts_type(const struct map *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        const struct graph_part *part = map_value(parts, i);
        int64_t whole;
        if (!exact_sum_integer(&part->count, &whole) || !exact_sum_integer(&part->self, &whole))
            return COLUMN_FLOAT;
    }
    return COLUMN_INT;
}

static void count_put(const struct exact_sum *count, struct result *result, size_t column)
{
    int64_t whole;
    if (result->fields[column].type == COLUMN_INT && exact_sum_integer(count, &whole))
        builder_int(result->values, column, whole);
    else
        builder_float(result->values, column, exact_sum_value(count));
}

static int part_write(struct fold *fold, size_t number, struct result *result, struct error *error)
{
    const struct graph_part *part = map_value(&fold->parts, number);
    struct span path = map_key(&fold->parts, number);
    result_text(result, 0, path);
    count_put(&part->count, result, 1);
    count_put(&part->self, result, 2);
    builder_int(result->values, 3, (int64_t)host_bag_count(&part->bag));
    result_text(result, 4, host_bag_names(&part->bag, &fold->scratch));
    if (result_keeps_state(result)) {
        buffer_put_span(&result->entries, path);
        exact_sum_encode(&part->count, &result->entries);
        exact_sum_encode(&part->self, &result->entries);
        host_bag_encode(&part->bag, &result->entries);
    }
    return result_end_row(result, error) < 0 ? -1 : result_end_entry(result, error);
}

static int fold_finish(void *self, struct result *result, struct error *error)
{
    struct fold *fold = self;
    if (graph_complete(fold, error) < 0)
        return -1;
    enum column_type type = counts_type(&fold->parts);
    result_column(result, "", "path", COLUMN_TEXT);
    result_column(result, "", "count", type);
    result_column(result, "", "self", type);
    result_column(result, "", "host_count", COLUMN_INT);
    result_column(result, "", "hosts", COLUMN_TEXT);
    int status = result_begin(result, error);
    for (size_t i = 0; i < fold->parts.count && status == 0; i++)
        status = part_write(fold, fold->order[i], result, error);
    fold_clear(fold);
    return status;
}

static int fold_draw(void *self, enum drawing drawing, struct buffer *out, struct error *error)
{
    struct fold *fold = self;
    if (graph_complete(fold, error) < 0)
        return -1;
    (drawing == DRAWING_DOT ? graph_put_dot : graph_put_folded)(&fold->parts, fold->order, out);
    fold_clear(fold);
    return 0;
}

const struct reduction fold_reduction = {.create = fold_create,
                                         .destroy = fold_destroy,
                                         .schema = fold_on_schema,
                                         .rows = fold_rows,
                                         .bytes = fold_bytes,
                                         .merge = fold_merge,
                                         .finish = fold_finish,
                                         .draw = fold_draw};
