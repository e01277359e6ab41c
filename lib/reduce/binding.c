/* Finding a plan's columns in an input, and reading its conditions and groups from a row. */
#include "reduce/binding.h"

#include <strings.h>

#include "reduce/key.h"

static bool is_bound_to(const struct binding *binding, const struct table *table)
{
    if (!binding->names || binding->name_count != table->field_count)
        return false;
    for (size_t i = 0; i < table->field_count; i++)
        if (strcmp(binding->names[i], table->fields[i].name) != 0)
            return false;
    return true;
}

/* A column that is really called _host, as in the result of concat, comes before the origin's. */
static int field_find(const struct table *table, const char *name, size_t *field,
                      struct error *error)
{
    if (table_find(table, name, field, error) == 0)
        return 0;
    *field = strcasecmp(name, "_host") == 0 ? FIELD_HOST : FIELD_RANK;
    return *field == FIELD_HOST || strcasecmp(name, "_rank") == 0 ? 0 : -1;
}

static int choice_demand(const struct table *table, const struct origin *origin,
                         struct error *error)
{
    struct buffer names = {0};
    table_put_names(table, &names);
    error_describe(error, true, "%s has several columns, so write OP:COL with one of %s",
                   origin->file, buffer_string(&names));
    buffer_free(&names);
    return -1;
}

static int bind_table(struct binding *binding, const struct offer *offer, struct error *error)
{
    const struct table *table = &offer->head->tables[0];
    struct plan *plan = binding->plan;
    binding_free(binding);
    if (plan->takes_only_column && table->field_count > 1)
        return choice_demand(table, offer->origin, error);
    binding->fields = memory_new(plan->input_count, sizeof *binding->fields);
    for (size_t i = 0; i < plan->input_count; i++) {
        if (field_find(table, plan->inputs[i].name, &binding->fields[i], error) < 0)
            return error_prefix(error, "%s", offer->origin->file);
        if (binding->fields[i] < FIELD_RANK)
            plan_spell(plan, i, table->fields[binding->fields[i]].name);
    }
    binding->names = memory_new(table->field_count, sizeof *binding->names);
    for (; binding->name_count < table->field_count; binding->name_count++)
        binding->names[binding->name_count] =
            memory_string(table->fields[binding->name_count].name);
    binding->changes++;
    return 0;
}

int binding_offer(struct binding *binding, struct offer *offer, struct error *error)
{
    if (!is_bound_to(binding, &offer->head->tables[0]) && bind_table(binding, offer, error) < 0)
        return -1;
    const struct plan *plan = binding->plan;
    for (size_t i = 0; i < plan->input_count; i++) {
        if (binding->fields[i] >= FIELD_RANK)
            continue;
        /* Under --where, numbers are read from the chosen rows only: the others may hold anything.
         */
        enum want *want = &offer->wants[binding->fields[i]];
        bool as_text = plan->inputs[i].as_text || plan->condition_count || *want == WANT_TEXT;
        *want = !offer->is_text ? WANT_ANY : as_text ? WANT_TEXT : WANT_NUMBER;
    }
    return 0;
}

void binding_free(struct binding *binding)
{
    for (size_t i = 0; i < binding->name_count; i++)
        free(binding->names[i]);
    free(binding->names);
    free(binding->fields);
    *binding = (struct binding){.plan = binding->plan, .changes = binding->changes};
}

int binding_selects(const struct binding *binding, const struct batch *batch, size_t row,
                    struct buffer *scratch, struct error *error)
{
    int passes = 1;
    for (size_t i = 0; i < binding->plan->condition_count && passes == 1; i++) {
        const struct condition *condition = &binding->plan->conditions[i];
        struct operand operand = binding_operand(binding, batch, condition->input);
        passes = condition_test(condition, &operand, row, scratch, error);
    }
    return passes;
}

void binding_put_key(const struct binding *binding, const struct batch *batch, size_t row,
                     size_t part_count, struct buffer *key, struct buffer *scratch)
{
    for (size_t i = 0; i < binding->plan->key_count; i++) {
        struct operand operand = binding_operand(binding, batch, binding->plan->keys[i]);
        key_put_part(key, operand_text(&operand, row, scratch), i + 1 == part_count);
    }
}
