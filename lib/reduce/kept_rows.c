/* Rows that are kept whole: from batches and entries, and to the result. */
#include "reduce/kept_rows.h"

#include "reduce/cell.h"
#include "reduce/written.h"

void kept_rows_init(struct kept_rows *kept, struct reduce_plan *plan)
{
    *kept = (struct kept_rows){.plan = plan,
                               .binding.plan = plan,
                               .rowset = rowset_empty(),
                               .form = {plan->key_count, plan->follows_sql},
                               .key_traits = memory_new(plan->key_count, sizeof(atomic_uint))};
    kept->rowset.reads_percents = !plan->follows_sql;
}

void kept_rows_free(struct kept_rows *kept)
{
    binding_free(&kept->binding);
    rowset_free(&kept->rowset);
    free((void *)kept->key_traits);
    free(kept->fields);
}

static bool field_is_among(const struct kept_rows *kept, size_t field, const size_t *inputs,
                           size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (kept->binding.fields[inputs[i]] == field)
            return true;
    return false;
}

/* The group columns are in a row's key, and so not among its cells. */
static void field_offer(struct kept_rows *kept, const struct table *table, size_t field,
                        bool by_default, struct buffer *names)
{
    const struct reduce_plan *plan = kept->plan;
    if (!(by_default || field_is_among(kept, field, plan->kept, plan->kept_count)) ||
        field_is_among(kept, field, plan->keys, plan->key_count))
        return;
    kept->fields[kept->field_count++] = field;
    buffer_put_span(names, span_of(table_field(table, field).name));
}

static void layout_choose(struct kept_rows *kept, const struct table *table)
{
    const struct reduce_plan *plan = kept->plan;
    struct buffer names = {0};
    kept->fields = memory_resize(kept->fields, table->field_count + 3, sizeof *kept->fields);
    kept->field_count = 0;
    bool names_host =
        kept->in_tree && plan->shape == OP_CONCAT && plan->keeps_all && !plan->follows_sql;
    for (size_t i = 0; i < table->field_count; i++)
        names_host &= strcmp(table->fields[i].name, "_host") != 0;
    field_offer(kept, table, FIELD_HOST, names_host, &names);
    field_offer(kept, table, FIELD_RANK, false, &names);
    field_offer(kept, table, FIELD_FILE, false, &names);
    for (size_t i = 0; i < table->field_count; i++)
        field_offer(kept, table, i, plan->keeps_all, &names);
    rowset_layout(&kept->rowset, buffer_span(&names), &kept->raw_layout);
    buffer_free(&names);
}

int kept_rows_on_schema(struct kept_rows *kept, struct schema *schema, struct error *error)
{
    const struct table *table = &schema->head->tables[0];
    if (binding_on_schema(&kept->binding, schema, error) < 0)
        return -1;
    for (size_t i = 0; kept->plan->keeps_all && i < table->field_count; i++)
        schema->projections[i] = schema->is_text ? PROJECT_TEXT : PROJECT_ANY;
    schema->want_rest = true;
    kept->is_text = schema->is_text;
    if (kept->binding_changes != kept->binding.changes ||
        kept->in_tree != schema->origin->in_tree) {
        kept->binding_changes = kept->binding.changes;
        kept->in_tree = schema->origin->in_tree;
        layout_choose(kept, table);
    }
    return 0;
}

void kept_rows_encode(const struct kept_rows *kept, const struct batch *batch, size_t row,
                      struct buffer *out, struct buffer *scratch)
{
    for (size_t i = 0; i < kept->field_count; i++) {
        struct operand operand = operand_of(batch, kept->fields[i], "");
        cell_encode(&operand, row, kept->is_text, out, scratch);
    }
}

bool kept_rows_begin_entry(struct kept_rows *kept, struct cursor *entries, struct kept_row *row)
{
    if (cursor_bounded(entries, ENTRY_ROW) == ENTRY_LAYOUT) {
        if (!rowset_layout(&kept->rowset, cursor_span(entries), &kept->state_layout))
            cursor_fail(entries);
        return false;
    }
    *row = (struct kept_row){.key = cursor_span(entries), .layout = kept->state_layout};
    return true;
}

bool kept_rows_end_entry(const struct kept_rows *kept, struct cursor *entries, struct kept_row *row)
{
    row->cells = cursor_span(entries);
    if (!rowset_fits(&kept->rowset, row->layout, row->cells))
        cursor_fail(entries);
    return !entries->failed;
}

void kept_rows_survey(const struct kept_rows *kept, const struct kept_row *row,
                      struct buffer *scratch)
{
    key_survey(kept->form, row->key, kept->plan->key_count, kept->key_traits, scratch);
    rowset_survey(&kept->rowset, row->layout, row->cells, scratch);
}

int kept_rows_begin_result(struct kept_rows *kept, struct result *result, struct error *error)
{
    const struct reduce_plan *plan = kept->plan;
    for (size_t i = 0; i < plan->key_count; i++)
        result_column(result, "", plan->inputs[plan->keys[i]].label,
                      written_type(atomic_exchange(&kept->key_traits[i], 0)));
    if (rowset_declare(&kept->rowset, result, error) < 0)
        return -1;
    if (plan->number)
        result_column(result, "", plan->number, COLUMN_INT);
    if (result_begin(result, error) < 0)
        return -1;
    /* Layouts without rows are passed on too: they give an empty result its columns. */
    size_t *layouts = map_sort(&kept->rowset.layouts, NULL);
    for (size_t i = 0; i < kept->rowset.layouts.count && result_keeps_state(result); i++)
        result_entry_header(result, rowset_layout_entry(&kept->rowset, layouts[i]));
    free(layouts);
    return 0;
}

int kept_rows_put(const struct kept_rows *kept, const struct kept_row *row, struct result *result,
                  struct buffer *scratch, struct error *error)
{
    struct cursor parts = cursor_of(row->key);
    key_put_columns(kept->form, &parts, kept->plan->key_count, result);
    rowset_put(&kept->rowset, row->layout, row->cells, result, scratch);
    if (kept->plan->number)
        builder_int(result->values, result->field_count - 1, (int64_t)row->number);
    if (result_end_row(result, error) < 0)
        return -1;
    if (!result_keeps_state(result))
        return 0;
    /* Each batch of entries stands alone, since batches of other leaves may come between. */
    result_entry_header(result, rowset_layout_entry(&kept->rowset, row->layout));
    buffer_put_u8(&result->entries, ENTRY_ROW);
    buffer_put_span(&result->entries, row->key);
    buffer_put(&result->entries, row->place.data, row->place.length);
    buffer_put_span(&result->entries, row->cells);
    return result_end_entry(result, error);
}
