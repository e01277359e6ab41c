/* The reduction that sorts leaves into classes by their whole output. */
#include "reduce/diff.h"
#include "reduce/leaves.h"
#include "reduce/order.h"
#include "reduce/reduction.h"

enum { OUTPUT_MOST = 32 << 20 };

struct classes {
    const struct plan *plan;
    struct leaves leaves;
    struct groups crowds; /* by output */
    struct order order;
    struct buffer scratch;
};

static void *classes_create(struct plan *plan)
{
    struct classes *classes = memory_new(1, sizeof *classes);
    classes->plan = plan;
    classes->leaves = leaves_empty();
    classes->crowds = groups_empty(sizeof(struct crowd));
    return classes;
}

static void crowds_clear(struct groups *crowds)
{
    for (size_t i = 0; i < crowds->count; i++)
        crowd_free(groups_cells(crowds, i));
    groups_clear(crowds);
}

static void classes_destroy(void *self)
{
    struct classes *classes = self;
    crowds_clear(&classes->crowds);
    groups_release(&classes->crowds);
    leaves_free(&classes->leaves);
    order_free(&classes->order);
    buffer_free(&classes->scratch);
    free(classes);
}

static int classes_bytes(void *self, const struct origin *origin, struct span bytes,
                         struct error *error)
{
    struct leaf *leaf = leaves_get(&((struct classes *)self)->leaves, origin);
    if (leaf->text.length + bytes.length > OUTPUT_MOST)
        return error_set(error, "%s: classes takes up to %d MiB from a leaf; compare checksums",
                         origin->file, OUTPUT_MOST >> 20);
    buffer_put(&leaf->text, bytes.data, bytes.length);
    return 0;
}

static int classes_offer(void *self, struct offer *offer, struct error *error)
{
    leaves_offer(&((struct classes *)self)->leaves, offer);
    return classes_bytes(self, offer->origin, span_of(""), error);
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
    crowd_merge(groups_get(&((struct classes *)self)->crowds, cursor_span(entries)), entries);
    return 0;
}

static int crowd_compare(const void *left, const void *right, void *crowds)
{
    const struct crowd *a = *(void *const *)left, *b = *(void *const *)right;
    if (crowd_count(a) != crowd_count(b))
        return crowd_count(a) > crowd_count(b) ? -1 : 1;
    return span_compare(groups_key(crowds, a), groups_key(crowds, b));
}

static struct span without_last_newline(struct span text)
{
    text.length -= text.length && text.data[text.length - 1] == '\n';
    return text;
}

static int class_write(struct classes *classes, const struct crowd *crowd, struct result *result,
                       struct error *error)
{
    struct span output = groups_key(&classes->crowds, crowd), shown = output;
    result_text(result, 0, crowd_names(crowd, &classes->scratch));
    builder_int(result->values, 1, (int64_t)crowd_count(crowd));
    if (classes->plan->shows_diff) {
        classes->scratch.length = 0;
        diff_put(groups_key(&classes->crowds, classes->order.cells[0]), output, &classes->scratch);
        shown = buffer_span(&classes->scratch);
    }
    result_text(result, 2, without_last_newline(shown));
    if (writer_keeps_state(result->writer)) {
        buffer_put_span(&result->entries, output);
        crowd_encode(crowd, &result->entries);
    }
    return result_end_row(result, error) < 0 ? -1 : result_end_entry(result, error);
}

static int classes_finish(void *self, struct result *result, struct error *error)
{
    struct classes *classes = self;
    struct groups *crowds = &classes->crowds;
    for (size_t i = 0; i < classes->leaves.all.count; i++) {
        const struct leaf *leaf = groups_cells(&classes->leaves.all, i);
        crowd_add(groups_get(crowds, buffer_span(&leaf->text)), leaf);
    }
    leaves_clear(&classes->leaves);
    order_groups_by(&classes->order, crowds, crowd_compare);
    result_column(result, "", "hosts", COLUMN_TEXT);
    result_column(result, "", "count", COLUMN_INT);
    result_column(result, "", classes->plan->shows_diff ? "diff" : "output", COLUMN_TEXT);
    int status = result_begin(result, error);
    for (size_t i = 0; i < crowds->count && status == 0; i++)
        status = class_write(classes, classes->order.cells[i], result, error);
    crowds_clear(crowds);
    return status;
}

const struct reduction classes_reduction = {.create = classes_create,
                                            .destroy = classes_destroy,
                                            .offer = classes_offer,
                                            .rows = classes_rows,
                                            .bytes = classes_bytes,
                                            .merge = classes_merge,
                                            .finish = classes_finish};
