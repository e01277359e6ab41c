/* Turns one stream's frames into a consumer's schemas and batches, in its projection's types. */
#include "records/feed.h"

#include "table/value.h"

static void origin_set(struct feed *feed, const struct origin *origin)
{
    feed->origin = *origin;
    if (feed->sink->schema_owner == feed)
        feed->sink->schema_owner = NULL;
}

void feed_start(struct feed *feed, const struct origin *own, bool live)
{
    feed->own = *own;
    feed->live = live;
    feed->has_tables = false;
    origin_set(feed, own);
}

static int schema_give(struct feed *feed, struct error *error)
{
    struct sink *sink = feed->sink;
    feed->tables_due = feed->origin_due = false;
    if (!feed->has_tables || sink->discarding)
        return 0;
    enum projection *projections = feed->schema.projections;
    memset(projections, 0, feed->head.tables[0].field_count * sizeof *projections);
    feed->schema = (struct schema){.head = &feed->head.head,
                                   .origin = &feed->origin,
                                   .projections = projections,
                                   .live = feed->live || sink->live};
    sink->schema_owner = feed;
    if (sink->consumer->schema(sink->consumer->context, &feed->schema, error) < 0)
        return -1;
    feed->raw = !feed->schema.want_state && !feed->schema.keep_waves;
    return 0;
}

static int schema_give_if_due(struct feed *feed, struct error *error)
{
    return feed->tables_due || feed->origin_due ? schema_give(feed, error) : 0;
}

static int schema_ensure(struct feed *feed, struct error *error)
{
    return feed->sink->schema_owner != feed ? schema_give(feed, error)
                                            : schema_give_if_due(feed, error);
}

static void columns_free(struct feed *feed)
{
    for (size_t i = 0; i < feed->converted_count; i++)
        cells_free(&feed->converted[i]);
    free(feed->converted);
    free(feed->columns);
    free(feed->slice);
    free(feed->schema.projections);
}

static int tables_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    bool same = feed->head.tables && span_equal(frame->payload, buffer_span(&feed->head.payload));
    if (!same && feed->head.tables && feed->tables_due && schema_give(feed, error) < 0)
        return -1;
    feed->tables_due |= !same || !feed->has_tables;
    feed->has_tables = true;
    feed->retyped = frame->flags & FRAME_RETYPED;
    if (same)
        return 0;
    if (head_decode(&feed->head, frame->payload, error) < 0)
        return error_prefix(error, "%s", feed->own.file);
    columns_free(feed);
    feed->converted_count = feed->head.tables[0].field_count;
    feed->converted = memory_new(feed->converted_count, sizeof *feed->converted);
    feed->schema.projections = memory_new(feed->converted_count, sizeof *feed->schema.projections);
    feed->columns = memory_new(feed->head.field_count, sizeof *feed->columns);
    feed->slice = memory_new(feed->head.field_count, sizeof *feed->slice);
    return 0;
}

static int origin_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    struct origin origin = {.file = feed->own.file, .in_tree = true};
    if (schema_give_if_due(feed, error) < 0)
        return -1;
    if (frame_read_origin(frame, &origin.rank, &origin.host, error) < 0)
        return error_prefix(error, "%s", feed->own.file);
    feed->host.length = 0;
    buffer_put_text(&feed->host, origin.host);
    origin.host = buffer_string(&feed->host);
    origin_set(feed, &origin);
    feed->origin_due = true;
    feed->rows_before = 0;
    return 0;
}

static int rows_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    static const struct head none;
    struct span payload;
    if (frame_inflate(frame, &feed->inflated, &payload, error) < 0 ||
        rows_decode(payload, feed->has_tables ? &feed->head.head : &none, feed->columns,
                    &feed->batch, error) < 0)
        return error_prefix(error, "%s", feed->own.file);
    if (schema_ensure(feed, error) < 0)
        return -1;
    bool is_state = feed->batch.table > 0;
    if (feed->schema.want_both || feed->schema.want_state == is_state)
        feed->waiting = feed->batch.row_count;
    return 0;
}

static int fault_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    const struct consumer *consumer = feed->sink->consumer;
    if (schema_ensure(feed, error) < 0)
        return -1;
    if (feed->sink->discarding || (feed->schema.want_state && !feed->schema.want_both))
        return 0;
    char *reason = memory_copy(frame->payload.data, frame->payload.length);
    int status = consumer->fault ? consumer->fault(consumer->context, reason, error)
                                 : error_set(error, "%s: %s", feed->own.file, reason);
    free(reason);
    return status;
}

/* Only state that is merged must have been read alike; other results may be unrelated. */
static int reading_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    if (schema_ensure(feed, error) < 0)
        return -1;
    if (feed->sink->discarding)
        return 0;
    if (!feed->schema.want_state)
        return agreement_add_keys(&feed->sink->agreement, frame->payload, &feed->origin, error);
    return agreement_add_reading(&feed->sink->agreement, frame->payload, &feed->origin, error);
}

int feed_frame(struct feed *feed, const struct frame *frame, struct error *error)
{
    switch (frame->kind) {
    case FRAME_TABLES:
        return tables_take(feed, frame, error);
    case FRAME_ORIGIN:
        return origin_take(feed, frame, error);
    case FRAME_ROWS:
        return rows_take(feed, frame, error);
    case FRAME_FAULT:
        return fault_take(feed, frame, error);
    case FRAME_FAILED:
        return 0;
    case FRAME_READING:
        return reading_take(feed, frame, error);
    default:
        if (schema_give_if_due(feed, error) < 0)
            return -1;
        if (feed->origin.host != feed->own.host)
            origin_set(feed, &feed->own);
        return 0;
    }
}

/* Parses a text column. The result is of integers if all values are, unless floats are wanted. */
static int numbers_parse(const struct batch *batch, size_t index, const char *name,
                         enum projection projection, struct cells *cells, struct error *error)
{
    const struct column *column = &batch->columns[index];
    cells_reset(cells, projection == PROJECT_NUMBER ? COLUMN_INT : COLUMN_FLOAT);
    for (size_t row = 0; row < batch->row_count; row++) {
        struct number number;
        struct span text = column_text(column, row);
        enum number_kind kind = column_is_missing(column, row)
                                    ? NUMBER_MISSING
                                    : batch_number(batch, text, projection, &number);
        if (kind == NUMBER_INVALID)
            return batch_error(batch, row, error, "column '%s': '%.*s' %s", name,
                               (int)MIN(text.length, 60), text.data,
                               text_number_fault(text, (struct decimal_marks){0}));
        if (kind == NUMBER_FLOAT)
            cells_retype(cells, COLUMN_FLOAT);
        if (kind == NUMBER_MISSING)
            cells_put_missing(cells);
        else if (cells->type == COLUMN_INT)
            cells_put(cells, &number.integer, 1);
        else
            cells_put(cells, &number.real, 1);
    }
    return 0;
}

static bool type_suits(enum column_type type, enum projection projection)
{
    switch (projection) {
    case PROJECT_TEXT:
        return type == COLUMN_TEXT;
    case PROJECT_NUMBER:
        return type != COLUMN_TEXT && type != COLUMN_FLOAT32;
    case PROJECT_FLOAT:
    case PROJECT_SHARE:
        return type == COLUMN_FLOAT;
    default:
        return true;
    }
}

/* Replaces a column of the batch with a copy in the type that the projection asks for. */
static int column_convert(struct feed *feed, const struct batch *batch, size_t index,
                          struct error *error)
{
    struct column *column = &feed->slice[index];
    struct cells *cells = &feed->converted[index];
    enum projection projection = feed->schema.projections[index];
    const char *name = feed->head.tables[0].fields[index].name;
    if (column->type == COLUMN_TEXT) {
        if (numbers_parse(batch, index, name, projection, cells, error) < 0)
            return -1;
    } else if (projection != PROJECT_TEXT && column_type_is_array(column->type)) {
        return batch_error(batch, 0, error, "column '%s' holds arrays, not single numbers", name);
    } else {
        cells_reset(cells, projection == PROJECT_TEXT ? COLUMN_TEXT : COLUMN_FLOAT);
        cells_append(cells, column, 0, batch->row_count);
    }
    *column = cells_column(cells);
    return 0;
}

static int values_prepare(struct feed *feed, const struct batch *batch, struct error *error)
{
    const struct table *table = &feed->head.tables[0];
    const enum projection *projections = feed->schema.projections;
    feed->rows_before += batch->row_count;
    if (agreement_check(&feed->sink->agreement, table, projections, batch, feed->retyped, error) <
        0)
        return -1;
    for (size_t i = 0; i < table->field_count; i++)
        if (!type_suits(table->fields[i].type, projections[i]) &&
            column_convert(feed, batch, i, error) < 0)
            return -1;
    return 0;
}

int feed_deliver(struct feed *feed, uint64_t limit, struct error *error)
{
    const struct consumer *consumer = feed->sink->consumer;
    size_t first = feed->batch.row_count - feed->waiting;
    struct batch batch = {feed->batch.table, (size_t)MIN(feed->waiting, limit), feed->slice,
                          &feed->origin, &feed->place};
    feed->waiting -= batch.row_count;
    if (feed->sink->discarding)
        return 0;
    if (schema_ensure(feed, error) < 0)
        return -1;
    for (size_t i = 0; i < feed->head.tables[batch.table].field_count; i++)
        feed->slice[i] = column_from_row(&feed->columns[i], first);
    feed->place.first = 1 + (batch.table == 0 ? feed->rows_before : first);
    if (batch.table == 0 && values_prepare(feed, &batch, error) < 0)
        return -1;
    return consumer->rows(consumer->context, 0, &batch, error);
}

void feed_free(struct feed *feed)
{
    if (feed->sink->schema_owner == feed)
        feed->sink->schema_owner = NULL;
    columns_free(feed);
    stored_head_free(&feed->head);
    buffer_free(&feed->host);
    buffer_free(&feed->inflated);
}
