/* Finding a plan's columns in an input, and reading the keys of rows. */
#include "reduce/binding.h"

static int ambiguous_column_error(const struct table *table, const struct origin *origin,
                                  struct error *error)
{
    struct buffer names = {0};
    table_put_names(table, &names);
    error_describe(error, true, "%s has several columns, so write OP:COL with one of %s",
                   origin->file, buffer_string(&names));
    buffer_free(&names);
    return -1;
}

static int bind_table(struct binding *binding, const struct schema *schema, struct error *error)
{
    const struct table *table = &schema->head->tables[0];
    struct reduce_plan *plan = binding->plan;
    binding_free(binding);
    if (plan->takes_only_column && table->field_count > 1)
        return ambiguous_column_error(table, schema->origin, error);
    binding->fields = memory_new(plan->input_count, sizeof *binding->fields);
    for (size_t i = 0; i < plan->input_count; i++) {
        if (table_resolve(table, plan->inputs[i].name, &binding->fields[i], error) < 0)
            return plan->follows_sql ? -1 : error_prefix(error, "%s", schema->origin->file);
        if (!field_is_virtual(binding->fields[i]))
            plan_spell(plan, i, table->fields[binding->fields[i]].name);
    }
    binding->table = table_copy(table);
    binding->changes++;
    return 0;
}

int binding_on_schema(struct binding *binding, struct schema *schema, struct error *error)
{
    if (!table_equal(binding->table, schema->head->tables) &&
        bind_table(binding, schema, error) < 0)
        return -1;
    const struct reduce_plan *plan = binding->plan;
    for (size_t i = 0; i < plan->input_count; i++) {
        if (field_is_virtual(binding->fields[i]))
            continue;
        enum projection *projection = &schema->projections[binding->fields[i]];
        bool as_text = plan->inputs[i].as_text || *projection == PROJECT_TEXT;
        bool is_text = schema->head->tables->fields[binding->fields[i]].type == COLUMN_TEXT;
        *projection = as_text && (schema->is_text || is_text) ? PROJECT_TEXT
                      : schema->is_text                       ? PROJECT_NUMBER
                                                              : PROJECT_ANY;
    }
    return 0;
}

void binding_free(struct binding *binding)
{
    free(binding->table);
    free(binding->fields);
    *binding = (struct binding){.plan = binding->plan, .changes = binding->changes};
}

struct key_part {
    struct span texts[SLICE_ROWS];
    struct buffer scratch;
};

/* Keys are mostly short, and a call of memcpy would cost more than the copying. */
static inline char *text_copy(char *at, struct span text)
{
    size_t length = text.length;
    if (length >= 4 && length <= 8) {
        memcpy(at, text.data, 4);
        memcpy(at + length - 4, text.data + length - 4, 4);
    } else if (length - 1 < 3) {
        at[0] = text.data[0];
        at[length / 2] = text.data[length / 2];
        at[length - 1] = text.data[length - 1];
    } else if (length) {
        memcpy(at, text.data, length);
    }
    return at + length;
}

/* Joins the parts of each row as reduce/key.h says. */
static void parts_join(struct key_maker *maker, size_t part_count, size_t count, struct span *keys)
{
    enum { LENGTH_BYTES_MAX = 5 };
    const struct key_part *parts = maker->parts, *last = parts + part_count - 1;
    size_t room = count * part_count * LENGTH_BYTES_MAX;
    for (const struct key_part *part = parts; part <= last; part++)
        for (size_t i = 0; i < count; i++)
            room += part->texts[i].length;
    char *at = buffer_reserve(&maker->bytes, room);
    for (size_t i = 0; i < count; i++) {
        char *start = at;
        for (const struct key_part *part = parts; part < last; part++) {
            size_t length = part->texts[i].length;
            for (; length >= 0x80; length >>= 7)
                *at++ = (char)(length | 0x80);
            *at++ = (char)length;
            at = text_copy(at, part->texts[i]);
        }
        at = text_copy(at, last->texts[i]);
        keys[i] = (struct span){start, (size_t)(at - start)};
    }
}

void binding_make_keys(const struct binding *binding, struct key_maker *maker,
                       const struct batch *batch, const size_t *rows, const int64_t *bins,
                       size_t count, struct span *keys)
{
    const struct reduce_plan *plan = binding->plan;
    size_t part_count = maker->part_count = plan->key_count + (bins != NULL);
    if (!maker->parts)
        maker->parts = memory_new(part_count, sizeof *maker->parts);
    for (size_t i = 0; i < part_count; i++) {
        struct key_part *part = &maker->parts[i];
        struct span *texts = part_count == 1 ? keys : part->texts;
        if (i < plan->key_count) {
            struct operand operand = binding_operand(binding, batch, plan->keys[i]);
            operand_texts(&operand, rows, count, texts, &part->scratch);
            continue;
        }
        part->scratch.length = 0;
        buffer_reserve(&part->scratch, (count + 1) * 32); /* so that the digits do not move */
        for (size_t row = 0, start = 0; row < count; row++, start = part->scratch.length) {
            number_put_int(&part->scratch, bins[row]);
            texts[row] = (struct span){part->scratch.data + start, part->scratch.length - start};
        }
    }
    if (part_count > 1)
        parts_join(maker, part_count, count, keys);
    for (size_t i = 0; part_count == 0 && i < count; i++)
        keys[i] = span_of("");
}

void key_maker_free(struct key_maker *maker)
{
    for (size_t i = 0; i < maker->part_count; i++)
        buffer_free(&maker->parts[i].scratch);
    free(maker->parts);
    buffer_free(&maker->bytes);
}
