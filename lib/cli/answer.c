/* Writing a result that is one table, without state. */
#include "cli/answer.h"

#include <math.h>
#include <stdio.h>

void answer_number(struct builder *builder, size_t column, double value)
{
    if (isnan(value))
        builder_missing(builder, column);
    else if (builder_table(builder)->fields[column].type == COLUMN_INT)
        builder_int(builder, column, (int64_t)value);
    else
        builder_float(builder, column, value);
}

double digits_keep(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

void answer_begin(struct tables *tables, const struct table *table)
{
    struct error error;
    if (writer_head(tables_writer(tables), &(struct head){"", 1, table}, &error) < 0)
        cli_die(&error);
}

void answer_add(struct tables *tables, const struct batch *batch)
{
    struct error error;
    if (writer_rows(tables_writer(tables), batch, &error) < 0)
        cli_die(&error);
}

void answer_write(struct tables *tables, struct builder *builder)
{
    struct batch batch = builder_batch(builder);
    answer_begin(tables, builder_table(builder));
    answer_add(tables, &batch);
    builder_free(builder);
}
