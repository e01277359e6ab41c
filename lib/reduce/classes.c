/* The reduction that sorts leaves into classes by their whole output. */
#include "reduce/diff.h"
#include "reduce/leaves.h"
#include "reduce/reduction.h"

enum { OUTPUT_MAX = 32 << 20 };

struct classes {
    const struct reduce_plan *plan;
    struct leaves leaves;
    struct map outputs; /* the host_bag of the leaves that wrote each */
    struct buffer scratch;
};

static void *classes_create(struct reduce_plan *plan)
{
    struct classes *classes = memory_new(1, sizeof *classes);
    classes->plan = plan;
    classes->outputs.value_size = sizeof(struct host_bag);
    return classes;
}

static void outputs_clear(struct map *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        host_bag_free(map_value(outputs, i));
    map_free(outputs);
}

static void classes_destroy(void *self)
{
    struct classes *classes = self;
    outputs_clear(&classes->outputs);
    leaves_clear(&classes->leaves);
    buffer_free(&classes->scratch);
    free(classes);
}

static int classes_bytes(void *self, const struct origin *origin, struct span bytes,
                         struct error *error)
{
    struct leaves *leaves = &((struct classes *)self)->leaves;
    struct leaf_output *leaf = map_value(&leaves->all, leaves_add(leaves, origin));
    if (leaf->text.length + bytes.length > OUTPUT_MAX)
        return error_set(error, "%s: classes takes up to %d MiB from a leaf; compare checksums",
                         origin->file, OUTPUT_MAX >> 20);
    buffer_put(&leaf->text, bytes.data, bytes.length);
    return 0;
}

static int classes_on_schema(void *self, struct schema *schema, struct error *error)
{
    leaves_on_schema(&((struct classes *)self)->leaves, schema);
    return classes_bytes(self, schema->origin, span_of(""), error);
}

static int classes_rows(void *self, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct span lines = leaves_lines(&((struct classes *)self)->leaves, batch);
    return classes_bytes(self, batch->origin, lines, error);
}

static int classes_merge(void *self, struct cursor *entries, const struct origin *origin,
                         struct error *error)
{
    (void)origin;
    (void)error;
    host_bag_merge(map_get(&((struct classes *)self)->outputs, cursor_span(entries)), entries);
    return 0;
}

/* The larger class comes first. */
static int sizes_compare(const void *a, const void *b)
{
    return (host_bag_count(a) < host_bag_count(b)) - (host_bag_count(a) > host_bag_count(b));
}

static struct span without_last_newline(struct span text)
{
    text.length -= text.length && text.data[text.length - 1] == '\n';
    return text;
}

static int class_write(struct classes *classes, size_t number, size_t largest,
                       struct result *result, struct error *error)
{
    const struct host_bag *bag = map_value(&classes->outputs, number);
    struct span output = map_key(&classes->outputs, number), text = output;
    result_text(result, 0, host_bag_names(bag, &classes->scratch));
    builder_int(result->values, 1, (int64_t)host_bag_count(bag));
    if (classes->plan->shows_diff) {
        classes->scratch.length = 0;
        diff_put(map_key(&classes->outputs, largest), output, &classes->scratch);
        text = buffer_span(&classes->scratch);
    }
    result_text(result, 2, without_last_newline(text));
    if (result_keeps_state(result)) {
        buffer_put_span(&result->entries, output);
        host_bag_encode(bag, &result->entries);
    }
    return result_end_row(result, error) < 0 ? -1 : result_end_entry(result, error);
}

static int classes_finish(void *self, struct result *result, struct error *error)
{
    struct classes *classes = self;
    struct map *outputs = &classes->outputs;
    for (size_t i = 0; i < classes->leaves.all.count; i++) {
        const struct leaf_output *leaf = map_value(&classes->leaves.all, i);
        host_bag_add(map_get(outputs, buffer_span(&leaf->text)), leaf);
    }
    leaves_clear(&classes->leaves);
    size_t *order = map_sort(outputs, sizes_compare);
    result_column(result, "", "hosts", COLUMN_TEXT);
    result_column(result, "", "count", COLUMN_INT);
    result_column(result, "", classes->plan->shows_diff ? "diff" : "output", COLUMN_TEXT);
    int status = result_begin(result, error);
    for (size_t i = 0; i < outputs->count && status == 0; i++)
        status = class_write(classes, order[i], order[0], result, error);
    free(order);
    outputs_clear(outputs);
    return status;
}

const struct reduction classes_reduction = {.create = classes_create,
                                            .destroy = classes_destroy,
                                            .schema = classes_on_schema,
                                            .rows = classes_rows,
                                            .bytes = classes_bytes,
                                            .merge = classes_merge,
                                            .finish = classes_finish};
