/* Reading any result, as text or records, into what tbon-plot draws from. */
#include "plot/input.h"

#include "table/maker.h"

/* Reads the op OP:COLUMN:NUMBER, unless `column` is set: copies its column, returns its number. */
static double op_read(const char *maker, const char *op, char **column)
{
    struct span value = maker_value(maker, op);
    const char *colon = value.data ? memchr(value.data, ':', value.length) : NULL;
    if (!colon || *column)
        return 0;
    *column = memory_copy(value.data, (size_t)(colon - value.data));
    return strtod(colon + 1, NULL);
}

static void reduction_describe(struct plot_extras *extras, const char *maker)
{
    if (!maker_is(maker, "tbon-reduce"))
        return;
    extras->bin_width += op_read(maker, "hist", &extras->binned);
    op_read(maker, "top", &extras->ranked);
    extras->aligned = maker_value(maker, "align").data != NULL;
}

static enum projection projection_choose(const struct field *field, bool is_text)
{
    if (field->type > COLUMN_TEXT)
        return PROJECT_NONE;
    /* Names stay as they were written, even those that look like numbers. */
    if (strcasecmp(field->name, "host") == 0 || strcasecmp(field->name, "parent") == 0 ||
        strcasecmp(field->name, "node") == 0)
        return PROJECT_TEXT;
    if (is_text && field->type != COLUMN_TEXT && strcasecmp(field->name, "load") == 0)
        return PROJECT_SHARE;
    return PROJECT_ANY;
}

static bool target_is_taken(const struct plot_input *input, size_t field)
{
    for (size_t i = 0; i < field; i++)
        if (input->targets[i] == input->targets[field])
            return true;
    return false;
}

static int input_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct plot_input *input = context;
    const struct head *head = schema->head;
    input->field_count = head->table_count ? head->tables[0].field_count : 0;
    input->targets = memory_resize(input->targets, input->field_count + 1, sizeof(void *));
    for (size_t i = 0; i < input->field_count; i++) {
        const struct field *field = &head->tables[0].fields[i];
        schema->projections[i] = projection_choose(field, schema->is_text);
        input->targets[i] =
            schema->projections[i] ? sheet_declare(&input->sheet, field->name) : NULL;
        if (input->targets[i] && target_is_taken(input, i))
            return error_set(error, "%s: two columns are called %s", schema->origin->file,
                             field->name);
    }
    reduction_describe(&input->extras, head->maker);
    if (!head_has_parameters(head))
        return 0;
    schema->want_both = true;
    return part_on_schema(&input->part, head, error);
}

static int input_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    (void)worker;
    struct plot_input *input = context;
    if (batch->table > 0)
        return part_rows(&input->part, batch, error);
    for (size_t i = 0; i < input->field_count; i++)
        if (input->targets[i] && batch->columns[i].type <= COLUMN_TEXT)
            sheet_put(&input->sheet, input->targets[i], &batch->columns[i], batch->row_count);
    input->sheet.row_count += batch->row_count;
    return 0;
}

/* The rows of a series get the columns that they would have as text. */
static int input_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    (void)error;
    struct plot_input *input = context;
    struct sheet *sheet = &input->sheet;
    if ((mark->live || mark->followed) && sheet->column_count && !sheet_column(sheet, "wave")) {
        input->wave = sheet_declare(sheet, "wave");
        input->leaves = sheet_column(sheet, "leaves") ? NULL : sheet_declare(sheet, "leaves");
    }
    if (input->wave)
        sheet_fill(sheet, input->wave, input->wave_start, (double)mark->number);
    if (input->leaves)
        sheet_fill(sheet, input->leaves, input->wave_start, (double)mark->leaf_count);
    input->wave_start = sheet->row_count;
    return 0;
}

struct consumer plot_input_consumer(struct plot_input *input)
{
    return (struct consumer){.context = input,
                             .schema = input_on_schema,
                             .rows = input_rows,
                             .wave = input_wave,
                             .wants_numbers = true};
}

void plot_input_close(struct plot_input *input)
{
    static const double METRES_IN_DEGREE = 111195;
    const struct parameters *parameters = &input->part.parameters;
    struct plot_extras *extras = &input->extras;
    sheet_close(&input->sheet);
    if (!input->part.begun || (parameters->goal != GOAL_PEAKS && parameters->goal != GOAL_MODES))
        return;
    extras->density = part_values(&input->part);
    extras->geo = parameters->space.geo;
    extras->bandwidth = parameters->kernel.bandwidth;
    extras->sigmas = memory_new(parameters->space.column_count, sizeof(double));
    for (size_t j = 0; j < parameters->space.column_count; j++)
        extras->sigmas[j] = kernel_spread(parameters->kernel) *
                            (input->part.space.scales ? input->part.space.scales[j] : 1) /
                            (parameters->space.geo ? METRES_IN_DEGREE : 1);
}

void plot_input_free(struct plot_input *input)
{
    sheet_free(&input->sheet);
    point_set_free(&input->extras.density);
    free(input->extras.sigmas);
    free(input->extras.binned);
    free(input->extras.ranked);
    free(input->targets);
    part_free(&input->part);
}
