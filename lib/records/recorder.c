/* Heads, batches and waves as the frames of one segment. */
#include "records/recorder.h"

#include "records/frame.h"

/* Frames of this size stay in a processor's cache, and keep every reader's memory small. */
enum { FRAME_USUAL_BYTES = 1 << 17, FRAME_USUAL_ROWS = 1 << 16 };

int recorder_head(struct recorder *recorder, const struct head *head, struct error *error)
{
    recorder->scratch.length = 0;
    head_encode(head, &recorder->scratch);
    struct span encoding = buffer_span(&recorder->scratch);
    if (span_equal(encoding, buffer_span(&recorder->declared.payload)))
        return 0;
    if (encoding.length > FRAME_MAX)
        return error_set(error, "the columns' names are over the limit of %d bytes", FRAME_MAX);
    recorder->head_due = true;
    return head_decode(&recorder->declared, encoding, error);
}

/* Writes the head if it is due. This is put off because the first batch may change its types. */
static void head_put(struct recorder *recorder, struct buffer *out)
{
    if (!recorder->head_due)
        return;
    recorder->head_due = false;
    recorder->scratch.length = 0;
    head_encode(&recorder->declared.head, &recorder->scratch);
    struct span encoding = buffer_span(&recorder->scratch);
    if (span_equal(encoding, buffer_span(&recorder->written)))
        return;
    frame_put(out, FRAME_TABLES, recorder->batches ? FRAME_RETYPED : 0, encoding);
    recorder->written.length = 0;
    buffer_put(&recorder->written, encoding.data, encoding.length);
}

static void types_follow(struct recorder *recorder, const struct table *table,
                         const struct batch *batch)
{
    struct field *fields = recorder->declared.fields + (table->fields - recorder->declared.fields);
    for (size_t i = 0; i < table->field_count; i++) {
        recorder->head_due |= fields[i].type != batch->columns[i].type;
        fields[i].type = batch->columns[i].type;
    }
}

int recorder_rows(struct recorder *recorder, const struct batch *batch, size_t *first,
                  struct buffer *out, struct error *error)
{
    const struct table *table = &recorder->declared.tables[batch->table];
    types_follow(recorder, table, batch);
    head_put(recorder, out);
    size_t count = MIN(batch->row_count - *first, FRAME_USUAL_ROWS);
    while (count > 1 && rows_size(batch, table->field_count, *first, count) > FRAME_USUAL_BYTES)
        count = (count + 1) / 2;
    size_t opened = frame_open(out);
    rows_encode(batch, table->field_count, *first, count, out);
    if (out->length - opened - FRAME_HEADER > FRAME_MAX) {
        out->length = opened;
        return error_set(error, "a row is over the limit of %d bytes", FRAME_MAX);
    }
    unsigned flags = recorder->deflate ? frame_deflate(out, opened, &recorder->scratch) : 0;
    frame_close(out, opened, FRAME_ROWS, flags);
    recorder->batches++;
    *first += count;
    return 0;
}

void recorder_fault(struct recorder *recorder, const char *reason, struct buffer *out)
{
    head_put(recorder, out);
    frame_put(out, FRAME_FAULT, 0, span_of(reason));
}

/* A reading goes with state or a part of a result, whose reducer remembers it from wave to wave. */
static void reading_put(struct recorder *recorder, struct span reading, struct buffer *out)
{
    const struct head *head = &recorder->declared.head;
    if (reading.length == 0 || !head->table_count ||
        (head->table_count < 2 && !strstr(head->maker, " --partial")) ||
        span_equal(reading, buffer_span(&recorder->reading)))
        return;
    frame_put(out, FRAME_READING, FRAME_OPTIONAL, reading);
    recorder->reading.length = 0;
    buffer_put(&recorder->reading, reading.data, reading.length);
}

void recorder_wave(struct recorder *recorder, const struct wave_mark *mark, struct buffer *out)
{
    head_put(recorder, out);
    reading_put(recorder, mark->reading, out);
    frame_put_counted_wave(out, mark, recorder->batches);
    recorder->batches = 0;
}

void recorder_end(struct recorder *recorder, struct buffer *out)
{
    head_put(recorder, out);
    frame_put_end(out);
}

void recorder_free(struct recorder *recorder)
{
    stored_head_free(&recorder->declared);
    buffer_free(&recorder->written);
    buffer_free(&recorder->scratch);
    buffer_free(&recorder->reading);
}
