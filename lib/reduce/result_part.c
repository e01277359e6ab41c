/*
 * Making a result on several threads. Each makes a part, and logs where its rows and entries end.
 * When its turn comes, it replays the log on the whole, so that batches end where they always do.
 */
#include "reduce/result_part.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/threads.h"

/* A part that holds this much waits for its turn. */
enum { PART_BYTES_MAX = 1 << 23 };

struct event {
    enum { EVENT_ROW, EVENT_HEADER, EVENT_ENTRY } kind;
    struct span bytes; /* a header; or just the length of an entry, or of a row's text */
};

struct assembly {
    struct result *whole;
    result_filler *fill;
    void *context;
    struct result *parts; /* one for each worker */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn;
    atomic_bool has_failed;
    struct error *error; /* of the first part that failed */
};

struct result_part {
    struct assembly *assembly;
    size_t index;
    struct buffer log;
    size_t logged_entries, text_bytes;
    struct column *slice;
};

static void turn_await(struct assembly *assembly, size_t index)
{
    pthread_mutex_lock(&assembly->lock);
    while (assembly->turn != index)
        pthread_cond_wait(&assembly->turn_passed, &assembly->lock);
    pthread_mutex_unlock(&assembly->lock);
}

static void turn_pass(struct assembly *assembly)
{
    pthread_mutex_lock(&assembly->lock);
    assembly->turn++;
    pthread_cond_broadcast(&assembly->turn_passed);
    pthread_mutex_unlock(&assembly->lock);
}

/* Copies the part's rows from `*first` up to `end` into the whole. */
static void rows_move(struct result *self, size_t *first, size_t end)
{
    struct batch batch = builder_batch(self->values);
    for (size_t i = 0; i < self->field_count && end > *first; i++)
        self->part->slice[i] = column_from_row(&batch.columns[i], *first);
    if (end > *first)
        builder_append(self->part->assembly->whole->values,
                       &(struct batch){.row_count = end - *first, .columns = self->part->slice},
                       NULL);
    *first = end;
}

static int log_replay(struct result *self, struct error *error)
{
    struct result *whole = self->part->assembly->whole;
    const struct event *events = (const void *)self->part->log.data;
    size_t moved = 0, rows = 0, entry_bytes = 0;
    int status = 0;
    for (size_t i = 0; i < self->part->log.length / sizeof *events && status == 0; i++) {
        struct span bytes = events[i].bytes;
        if (events[i].kind == EVENT_HEADER) {
            result_entry_header(whole, bytes);
        } else if (events[i].kind == EVENT_ROW) {
            rows++;
            whole->pending_bytes += bytes.length;
            if (!result_count_row(whole))
                continue;
            rows_move(self, &moved, rows);
            status = result_write_rows(whole, error);
        } else {
            buffer_put(&whole->entries, self->entries.data + entry_bytes, bytes.length);
            entry_bytes += bytes.length;
            if (result_entries_are_full(whole))
                rows_move(self, &moved, rows);
            status = result_end_entry(whole, error);
        }
    }
    rows_move(self, &moved, rows);
    return status;
}

static int part_pass_on(struct result *self, struct error *error)
{
    struct result_part *part = self->part;
    turn_await(part->assembly, part->index);
    int status = part->assembly->has_failed ? -1 : log_replay(self, error);
    builder_clear(self->values);
    self->entries.length = part->log.length = part->logged_entries = part->text_bytes = 0;
    return status;
}

static void event_log(struct result *self, struct event event)
{
    buffer_put(&self->part->log, &event, sizeof event);
}

static int part_limit(struct result *self, struct error *error)
{
    const struct result_part *part = self->part;
    return part->text_bytes + self->entries.length + part->log.length < PART_BYTES_MAX
               ? 0
               : part_pass_on(self, error);
}

int result_part_end_row(struct result *self, struct error *error)
{
    event_log(self, (struct event){EVENT_ROW, {NULL, self->pending_bytes}});
    self->part->text_bytes += self->pending_bytes + self->field_count * sizeof(double);
    self->pending_bytes = 0;
    return part_limit(self, error);
}

void result_part_header(struct result *self, struct span header)
{
    event_log(self, (struct event){EVENT_HEADER, header});
}

int result_part_end_entry(struct result *self, struct error *error)
{
    size_t length = self->entries.length - self->part->logged_entries;
    event_log(self, (struct event){EVENT_ENTRY, {NULL, length}});
    self->part->logged_entries += length;
    return part_limit(self, error);
}

static void part_start(struct result *self, struct assembly *assembly)
{
    const struct result *whole = assembly->whole;
    *self = (struct result){.writer = whole->writer,
                            .maker = whole->maker,
                            .values = builder_new(builder_table(whole->values)),
                            .fields = whole->fields,
                            .field_count = whole->field_count,
                            .part = memory_new(1, sizeof *self->part)};
    self->part->assembly = assembly;
    self->part->slice = memory_new(whole->field_count, sizeof *self->part->slice);
}

static void part_free(struct result *self)
{
    builder_free(self->values);
    buffer_free(&self->entries);
    buffer_free(&self->part->log);
    free(self->part->slice);
    free(self->part);
}

static void part_make(void *context, unsigned worker, size_t index)
{
    struct assembly *assembly = context;
    struct result *self = assembly->whole ? &assembly->parts[worker] : NULL;
    struct error error;
    if (self)
        self->part->index = index;
    bool failed = assembly->has_failed ||
                  assembly->fill(assembly->context, worker, index, self, &error) < 0 ||
                  (self && part_pass_on(self, &error) < 0);
    turn_await(assembly, index);
    if (failed && !assembly->has_failed) {
        *assembly->error = error;
        assembly->has_failed = true;
    }
    turn_pass(assembly);
}

int result_in_parts(struct result *result, size_t count, result_filler *fill, void *context,
                    struct error *error)
{
    struct assembly assembly = {.whole = result,
                                .fill = fill,
                                .context = context,
                                .parts = memory_new(threads_count(), sizeof *result),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .turn_passed = PTHREAD_COND_INITIALIZER,
                                .error = error};
    for (unsigned i = 0; result && i < threads_count(); i++)
        part_start(&assembly.parts[i], &assembly);
    threads_for(count, part_make, &assembly);
    for (unsigned i = 0; result && i < threads_count(); i++)
        part_free(&assembly.parts[i]);
    free(assembly.parts);
    return assembly.has_failed ? -1 : 0;
}
