/* Showing keys as numbers where nothing is lost by it: 200 is one, and 007 and 1.10 are not. */
#include "reduce/key_column.h"

#include "base/number.h"
#include "reduce/key.h"

static bool reads_back_as(struct span part, enum column_type type, struct buffer *scratch)
{
    struct number number;
    enum number_kind kind = number_parse(part, &number);
    scratch->length = 0;
    if (type == COLUMN_INT && kind == NUMBER_INT)
        number_put_int(scratch, number.integer);
    else if (type == COLUMN_FLOAT && kind >= NUMBER_INT && __builtin_isfinite(number.real))
        number_put_double(scratch, number.real);
    return span_equal(part, buffer_span(scratch));
}

static enum column_type part_type(const struct groups *groups, size_t index, size_t part_count,
                                  struct buffer *scratch)
{
    static const enum column_type types[] = {COLUMN_INT, COLUMN_FLOAT};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        bool fits = true, has_value = false;
        for (size_t group = 0; group < groups->count && fits; group++) {
            struct span key = groups_key(groups, groups_cells(groups, group));
            struct span part = key_part(key, index, part_count);
            fits = reads_back_as(part, types[i], scratch);
            has_value |= part.length > 0;
        }
        if (fits && has_value)
            return types[i];
    }
    return COLUMN_TEXT;
}

void key_columns_declare(const struct plan *plan, const struct groups *groups, size_t part_count,
                         struct result *result, struct buffer *scratch)
{
    for (size_t i = 0; i < plan->key_count; i++)
        result_column(result, "", plan->inputs[plan->keys[i]].label,
                      part_type(groups, i, part_count, scratch));
}

void key_columns_put(struct cursor *key, size_t count, size_t part_count, struct result *result)
{
    for (size_t column = 0; column < count; column++)
        result_written(result, column, key_take_part(key, column + 1 == part_count));
}
