/* The one set of columns that rows from several heads must fit. */
#include "table/layout.h"

#include <strings.h>

int layout_offer(struct layout *layout, const struct table *table, struct error *error)
{
    layout->encoding.length = 0;
    head_encode(&(struct head){"", 1, table}, &layout->encoding);
    struct span encoding = buffer_span(&layout->encoding);
    if (span_equal(encoding, buffer_span(&layout->offered.payload)))
        return 0;
    layout->matched = false;
    if (!layout->settled && table->field_count >= layout->own.field_count &&
        head_decode(&layout->own, encoding, error) < 0)
        return -1;
    return head_decode(&layout->offered, encoding, error);
}

static int fields_compare(const void *a, const void *b, void *fields)
{
    const struct field *all = fields;
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    int order = strcasecmp(all[first].name, all[second].name);
    return order ? order : (first > second) - (first < second);
}

static size_t *indexes_by_name(const struct table *table)
{
    size_t *indexes = memory_new(table->field_count, sizeof *indexes);
    for (size_t i = 0; i < table->field_count; i++)
        indexes[i] = i;
    qsort_r(indexes, table->field_count, sizeof *indexes, fields_compare, (void *)table->fields);
    return indexes;
}

/* Columns of the same name pair off in their order. */
static bool columns_pair(const struct table *own, const struct table *offered, size_t *order)
{
    size_t *ours = indexes_by_name(own), *theirs = indexes_by_name(offered);
    bool paired = own->field_count == offered->field_count;
    for (size_t i = 0; paired && i < own->field_count; i++) {
        paired = strcasecmp(own->fields[ours[i]].name, offered->fields[theirs[i]].name) == 0;
        order[ours[i]] = theirs[i];
    }
    free(ours);
    free(theirs);
    return paired;
}

static int mismatch_describe(struct layout *layout, const struct batch *batch, struct error *error)
{
    struct buffer text = {0};
    if (batch->origin) {
        origin_put_name(batch->origin, &text);
        buffer_put_text(&text, ": ");
    }
    buffer_put_text(&text, "the columns are ");
    table_put_names(layout->offered.tables, &text);
    buffer_printf(&text, "; but in %s they are ",
                  layout->settler.length ? buffer_string(&layout->settler) : "earlier rows");
    table_put_names(layout->own.tables, &text);
    error_describe(error, false, "%s", buffer_string(&text));
    buffer_free(&text);
    return -1;
}

int layout_fit(struct layout *layout, const struct batch *batch, struct error *error)
{
    if (layout->matched)
        return 0;
    if (!layout->settled) {
        if (head_decode(&layout->own, buffer_span(&layout->offered.payload), error) < 0)
            return -1;
        layout->settled = true;
        layout->order = memory_new(layout->own.field_count, sizeof *layout->order);
        if (batch->origin)
            origin_put_name(batch->origin, &layout->settler);
    }
    layout->matched = columns_pair(layout->own.tables, layout->offered.tables, layout->order);
    return layout->matched ? 0 : mismatch_describe(layout, batch, error);
}

const struct table *layout_table(const struct layout *layout)
{
    return layout->own.tables;
}

void layout_free(struct layout *layout)
{
    stored_head_free(&layout->own);
    stored_head_free(&layout->offered);
    free(layout->order);
    buffer_free(&layout->settler);
    buffer_free(&layout->encoding);
    *layout = (struct layout){0};
}
