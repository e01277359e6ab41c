/* The one set of columns that the rows of several inputs must have. */
#include "table/layout.h"

#include <strings.h>

static void table_replace(struct table **held, const struct table *table)
{
    free(*held);
    *held = table_copy(table);
}

void layout_set_input(struct layout *layout, const struct table *table)
{
    if (table_equal(layout->input, table))
        return;
    layout->matched = false;
    table_replace(&layout->input, table);
    if (!layout->settled && (!layout->own || table->field_count >= layout->own->field_count))
        table_replace(&layout->own, layout->input);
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
static bool columns_pair(const struct table *own, const struct table *input, size_t *order)
{
    size_t *ours = indexes_by_name(own), *theirs = indexes_by_name(input);
    bool paired = own->field_count == input->field_count;
    for (size_t i = 0; paired && i < own->field_count; i++) {
        paired = strcasecmp(own->fields[ours[i]].name, input->fields[theirs[i]].name) == 0;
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
    table_put_names(layout->input, &text);
    buffer_printf(&text, "; but in %s they are ",
                  layout->first_origin.length ? buffer_string(&layout->first_origin)
                                              : "earlier rows");
    table_put_names(layout->own, &text);
    error_describe(error, false, "%s", buffer_string(&text));
    buffer_free(&text);
    return -1;
}

int layout_fit(struct layout *layout, const struct batch *batch, struct error *error)
{
    if (layout->matched)
        return 0;
    if (!layout->settled) {
        table_replace(&layout->own, layout->input);
        layout->settled = true;
        layout->order = memory_new(layout->own->field_count, sizeof *layout->order);
        if (batch->origin)
            origin_put_name(batch->origin, &layout->first_origin);
    }
    layout->matched = columns_pair(layout->own, layout->input, layout->order);
    return layout->matched ? 0 : mismatch_describe(layout, batch, error);
}

void layout_free(struct layout *layout)
{
    free(layout->own);
    free(layout->input);
    free(layout->order);
    buffer_free(&layout->first_origin);
    *layout = (struct layout){0};
}
