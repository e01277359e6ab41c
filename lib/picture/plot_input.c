/* Reading any result, as text or records, into what tbon-plot draws from. */
#include "picture/plot_input.h"

/* Of the first "OP:COLUMN:NUMBER" that is seen, copies the column and returns the number. */
static double op_read(const char *maker, const char *op, char **column)
{
    const char *start = strstr(maker, op), *colon = start ? strchr(start += strlen(op), ':') : NULL;
    if (!colon || *column)
        return 0;
    *column = memory_copy(start, (size_t)(colon - start));
    return strtod(colon + 1, NULL);
}

static void reduction_describe(struct plot_extras *extras, const char *maker)
{
    if (!maker || strncmp(maker, "tbon-reduce ", 12) != 0)
        return;
    extras->bin_width += op_read(maker, "hist:", &extras->binned);
    op_read(maker, "top:", &extras->ranked);
    extras->aligned = strstr(maker, "align:") != NULL;
}

static enum want want_choose(const struct field *field, bool is_text)
{
    if (field->type > COLUMN_TEXT)
        return WANT_NOTHING;
    /* Names stay as they were written, even those that look like numbers. */
    if (strcasecmp(field->name, "host") == 0 || strcasecmp(field->name, "parent") == 0 ||
        strcasecmp(field->name, "node") == 0)
        return WANT_TEXT;
    if (is_text && field->type != COLUMN_TEXT && strcasecmp(field->name, "load") == 0)
        return WANT_SHARE;
    return WANT_ANY;
}

static bool target_is_taken(const struct plot_input *input, size_t field)
{
    for (size_t i = 0; i < field; i++)
        if (input->targets[i] == input->targets[field])
            return true;
    return false;
}

static int input_offer(void *context, struct offer *offer, struct error *error)
{
    struct plot_input *input = context;
    const struct head *head = offer->head;
    input->field_count = head->table_count ? head->tables[0].field_count : 0;
    input->targets = memory_resize(input->targets, input->field_count + 1, sizeof(void *));
    for (size_t i = 0; i < input->field_count; i++) {
        const struct field *field = &head->tables[0].fields[i];
        offer->wants[i] = want_choose(field, offer->is_text);
        input->targets[i] = offer->wants[i] ? sheet_declare(&input->sheet, field->name) : NULL;
        if (input->targets[i] && target_is_taken(input, i))
            return error_set(error, "%s: two columns are called %s", offer->origin->file,
                             field->name);
    }
    reduction_describe(&input->extras, head->maker);
    if (!head_has_recipe(head))
        return 0;
    offer->want_both = true;
    return part_offer(&input->part, head, error);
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
    return (struct consumer){
        .context = input, .offer = input_offer, .rows = input_rows, .wave = input_wave};
}

void plot_input_close(struct plot_input *input)
{
    static const double METRES_IN_DEGREE = 111195;
    const struct recipe *recipe = &input->part.recipe;
    struct plot_extras *extras = &input->extras;
    sheet_close(&input->sheet);
    if (!input->part.begun || recipe->goal != GOAL_PEAKS)
        return;
    extras->density = part_values(&input->part);
    extras->geo = recipe->space.geo;
    extras->bandwidth = recipe->kernel.bandwidth;
    extras->sigmas = memory_new(recipe->space.column_count, sizeof(double));
    for (size_t j = 0; j < recipe->space.column_count; j++)
        extras->sigmas[j] = kernel_spread(recipe->kernel) *
                            (recipe->space.scales ? recipe->space.scales[j] : 1) /
                            (recipe->space.geo ? METRES_IN_DEGREE : 1);
}

void plot_input_free(struct plot_input *input)
{
    sheet_free(&input->sheet);
    cloud_free(&input->extras.density);
    free(input->extras.sigmas);
    free(input->extras.binned);
    free(input->extras.ranked);
    free(input->targets);
    part_free(&input->part);
}
