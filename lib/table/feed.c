/* Turns one stream's frames into a consumer's offers and batches, in the types that it wants. */
#include "table/feed.h"

#include "table/text_value.h"

static void origin_set(struct feed *feed, const struct origin *origin)
{
    feed->origin = *origin;
    if (feed->audience->speaker == feed)
        feed->audience->speaker = NULL;
}

void feed_start(struct feed *feed, const struct origin *own, bool live)
{
    feed->own = *own;
    feed->live = live;
    feed->has_tables = false;
    origin_set(feed, own);
}

static int offer_make(struct feed *feed, struct error *error)
{
    struct audience *audience = feed->audience;
    feed->tables_due = feed->origin_due = false;
    if (!feed->has_tables || audience->absent)
        return 0;
    enum want *wants = feed->offer.wants;
    memset(wants, 0, feed->head.tables[0].field_count * sizeof *wants);
    feed->offer = (struct offer){.head = &feed->head.head,
                                 .origin = &feed->origin,
                                 .wants = wants,
                                 .live = feed->live || audience->live};
    audience->speaker = feed;
    if (audience->consumer->offer(audience->consumer->context, &feed->offer, error) < 0)
        return -1;
    feed->raw = !feed->offer.want_state && !feed->offer.keep_waves;
    return 0;
}

static int offer_settle(struct feed *feed, struct error *error)
{
    return feed->tables_due || feed->origin_due ? offer_make(feed, error) : 0;
}

static int offer_renew(struct feed *feed, struct error *error)
{
    return feed->audience->speaker != feed ? offer_make(feed, error) : offer_settle(feed, error);
}

static void columns_free(struct feed *feed)
{
    for (size_t i = 0; i < feed->converted_count; i++)
        cells_free(&feed->converted[i]);
    free(feed->converted);
    free(feed->columns);
    free(feed->slice);
    free(feed->offer.wants);
}

static int tables_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    bool same = feed->head.tables && span_equal(frame->payload, buffer_span(&feed->head.payload));
    if (!same && feed->head.tables && feed->tables_due && offer_make(feed, error) < 0)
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
    feed->offer.wants = memory_new(feed->converted_count, sizeof *feed->offer.wants);
    feed->columns = memory_new(feed->head.field_count, sizeof *feed->columns);
    feed->slice = memory_new(feed->head.field_count, sizeof *feed->slice);
    return 0;
}

static int origin_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    struct origin origin = {.file = feed->own.file, .in_tree = true};
    if (offer_settle(feed, error) < 0)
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
    if (offer_renew(feed, error) < 0)
        return -1;
    bool is_state = feed->batch.table > 0;
    if (feed->offer.want_both || feed->offer.want_state == is_state)
        feed->waiting = feed->batch.row_count;
    return 0;
}

static int fault_take(struct feed *feed, const struct frame *frame, struct error *error)
{
    const struct consumer *consumer = feed->audience->consumer;
    if (offer_renew(feed, error) < 0)
        return -1;
    if (feed->audience->absent || (feed->offer.want_state && !feed->offer.want_both))
        return 0;
    char *reason = memory_copy(frame->payload.data, frame->payload.length);
    int status = consumer->fault ? consumer->fault(consumer->context, reason, error)
                                 : error_set(error, "%s: %s", feed->own.file, reason);
    free(reason);
    return status;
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
    default:
        if (offer_settle(feed, error) < 0)
            return -1;
        if (feed->origin.host != feed->own.host)
            origin_set(feed, &feed->own);
        return 0;
    }
}

/* The cells stay integers for as long as the values are, unless floats are wanted. */
static int numbers_parse(const struct batch *batch, size_t index, const char *name, enum want want,
                         struct cells *cells, struct error *error)
{
    const struct column *column = &batch->columns[index];
    cells_reset(cells, want == WANT_NUMBER ? COLUMN_INT : COLUMN_FLOAT);
    for (size_t row = 0; row < batch->row_count; row++) {
        struct number number;
        struct span text = column_text(column, row);
        enum number_kind kind = column_is_missing(column, row)
                                    ? NUMBER_MISSING
                                    : batch_number(batch, text, want, &number);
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

static bool type_suits(enum column_type type, enum want want)
{
    switch (want) {
    case WANT_TEXT:
        return type == COLUMN_TEXT;
    case WANT_NUMBER:
        return type != COLUMN_TEXT && type != COLUMN_FLOAT32;
    case WANT_FLOAT:
    case WANT_SHARE:
        return type == COLUMN_FLOAT;
    default:
        return true;
    }
}

/* Puts a converted column in the place of a batch's own. */
static int column_convert(struct feed *feed, const struct batch *batch, size_t index,
                          struct error *error)
{
    struct column *column = &feed->slice[index];
    struct cells *cells = &feed->converted[index];
    enum want want = feed->offer.wants[index];
    const char *name = feed->head.tables[0].fields[index].name;
    if (column->type == COLUMN_TEXT) {
        if (numbers_parse(batch, index, name, want, cells, error) < 0)
            return -1;
    } else if (want != WANT_TEXT && column_type_is_array(column->type)) {
        return batch_error(batch, 0, error, "column '%s' holds arrays, not single numbers", name);
    } else {
        cells_reset(cells, want == WANT_TEXT ? COLUMN_TEXT : COLUMN_FLOAT);
        cells_append(cells, column, 0, batch->row_count);
    }
    *column = cells_column(cells);
    return 0;
}

static int values_prepare(struct feed *feed, const struct batch *batch, struct error *error)
{
    const struct table *table = &feed->head.tables[0];
    const enum want *wants = feed->offer.wants;
    feed->rows_before += batch->row_count;
    if (agreement_check(&feed->audience->agreement, table, wants, batch, feed->retyped, error) < 0)
        return -1;
    for (size_t i = 0; i < table->field_count; i++)
        if (!type_suits(table->fields[i].type, wants[i]) &&
            column_convert(feed, batch, i, error) < 0)
            return -1;
    return 0;
}

int feed_deliver(struct feed *feed, uint64_t most, struct error *error)
{
    const struct consumer *consumer = feed->audience->consumer;
    size_t first = feed->batch.row_count - feed->waiting;
    struct batch batch = {feed->batch.table, (size_t)MIN(feed->waiting, most), feed->slice,
                          &feed->origin, &feed->place};
    feed->waiting -= batch.row_count;
    if (feed->audience->absent)
        return 0;
    if (offer_renew(feed, error) < 0)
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
    if (feed->audience->speaker == feed)
        feed->audience->speaker = NULL;
    columns_free(feed);
    stored_head_free(&feed->head);
    buffer_free(&feed->host);
    buffer_free(&feed->inflated);
}
