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

/* Columns of the same name pair off in their order. */
static bool columns_pair(const struct table *own, const struct table *offered, size_t *order)
{
    size_t count = own->field_count, paired = 0;
    if (offered->field_count != count)
        return false;
    bool *taken = memory_new(count, sizeof *taken);
    for (size_t first_free = 0; paired < count; paired++) {
        while (taken[first_free])
            first_free++;
        size_t i = first_free;
        while (i < count && (taken[i] || strcasecmp(offered->fields[i].name,
                                                    own->fields[paired].name) != 0))
            i++;
        if (i == count)
            break;
        taken[i] = true;
        order[paired] = i;
    }
    free(taken);
    return paired == count;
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
