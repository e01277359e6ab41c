/* Partitioning rows among leaves, in turn or by the host that each names. Text stays as written. */
#include "cmd/spawn/partition.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/spawn/down.h"
#include "cmd/spawn/host_index.h"
#include "cmd/spawn/sniff.h"
#include "records/recorder.h"
#include "table/builder.h"

enum { PENDING_MAX = 1 << 20 };

/* The rows of one leaf that have not been sent yet. */
struct partition {
    uint32_t rank;
    struct buffer bytes;
    struct recorder recorder;
    size_t first_row; /* the first of its rows in the batch; `next_rows` links the others */
};

struct partitioner {
    const struct run_options *run;
    struct host_index hosts;
    struct partition *partitions;
    size_t count, turn, column;
    size_t pending; /* roughly, the bytes in the partitions; not 0 if there are any */
    enum { FORM_UNKNOWN, FORM_TEXT, FORM_RECORDS } form;
    size_t field_count;
    struct builder *rows;
    size_t *targets, *next_rows, capacity; /* for each row of the batch */
    uint64_t wave_count;
    struct buffer out;
};

static int partitions_flush(void *context, struct error *error)
{
    struct partitioner *self = context;
    for (size_t i = 0; i < self->count && self->pending; i++) {
        struct buffer *bytes = &self->partitions[i].bytes;
        for (size_t at = 0; at < bytes->length; at += DOWN_PIECE_BYTES)
            down_put(&self->out, 0, 0, self->partitions[i].rank,
                     (struct span){bytes->data + at, MIN(bytes->length - at, DOWN_PIECE_BYTES)});
        buffer_free(bytes);
    }
    size_t length = self->out.length;
    self->pending = self->out.length = 0;
    return io_write(STDOUT_FILENO, self->out.data, length) < 0 ? error_errno(error, "partitioning")
                                                               : 0;
}

static void records_begin(struct partitioner *self, bool live)
{
    for (size_t i = 0; i < self->count && self->form == FORM_UNKNOWN; i++)
        frame_put_start(&self->partitions[i].bytes, live);
    self->form = FORM_RECORDS;
}

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    struct partitioner *self = context;
    const struct table *table = &schema->head->tables[0];
    const char *column = self->run->partition_column;
    self->field_count = table->field_count;
    if (column && table_find(table, column, &self->column, error) < 0)
        return error_prefix(error, "--stdin by:%s", column);
    if (schema->is_text) {
        schema->want_lines = true;
        if (column)
            schema->projections[self->column] = PROJECT_TEXT;
        for (size_t i = 0; i < self->count && self->form == FORM_UNKNOWN; i++)
            buffer_put(&self->partitions[i].bytes, schema->header_line.data,
                       schema->header_line.length);
        self->form = FORM_TEXT;
        self->pending++;
        return 0;
    }
    records_begin(self, schema->live);
    for (size_t i = 0; i < table->field_count; i++)
        schema->projections[i] = PROJECT_ANY;
    builder_free(self->rows);
    self->rows = builder_new(table);
    for (size_t i = 0; i < self->count; i++)
        if (recorder_head(&self->partitions[i].recorder, &(struct head){"", 1, table}, error) < 0)
            return -1;
    return 0;
}

static int target_find(struct partitioner *self, const struct batch *batch, size_t row,
                       struct error *error)
{
    if (!self->run->partition_column) {
        self->targets[row] = self->turn++ % self->count;
        return 0;
    }
    const struct column *column = &batch->columns[self->column];
    char number[32];
    struct span name = {"", 0};
    if (column_is_missing(column, row) || column_type_is_array(column->type))
        return batch_error(batch, row, error, "this row names no host");
    if (column->type == COLUMN_TEXT)
        name = column_text(column, row);
    else
        name = (struct span){
            number, (size_t)snprintf(number, sizeof number, "%.17g", column_double(column, row))};
    if (!host_index_find(&self->hosts, name, &self->targets[row]))
        return batch_error(batch, row, error, "'%.*s' is not a host or a rank of this run",
                           (int)MIN(name.length, HOST_LENGTH_MAX), name.data);
    return 0;
}

static int partition_record(struct partitioner *self, struct partition *partition,
                            const struct batch *batch, struct error *error)
{
    builder_clear(self->rows);
    for (size_t row = partition->first_row; row != SIZE_MAX; row = self->next_rows[row])
        for (size_t column = 0; column < self->field_count; column++)
            builder_copy(self->rows, column, &batch->columns[column], row);
    partition->first_row = SIZE_MAX;
    struct batch share = builder_batch(self->rows);
    size_t before = partition->bytes.length;
    for (size_t first = 0; first < share.row_count;)
        if (recorder_rows(&partition->recorder, &share, &first, &partition->bytes, error) < 0)
            return -1;
    self->pending += partition->bytes.length - before;
    return 0;
}

static int records_partition(struct partitioner *self, const struct batch *batch,
                             struct error *error)
{
    for (size_t row = batch->row_count; row-- > 0;) {
        struct partition *partition = &self->partitions[self->targets[row]];
        self->next_rows[row] = partition->first_row;
        partition->first_row = row;
    }
    for (size_t row = 0; row < batch->row_count; row++) {
        struct partition *partition = &self->partitions[self->targets[row]];
        if (partition->first_row == row && partition_record(self, partition, batch, error) < 0)
            return -1;
    }
    return 0;
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct partitioner *self = context;
    self->targets =
        memory_grow(self->targets, &self->capacity, 2 * batch->row_count, sizeof(size_t));
    self->next_rows = self->targets + batch->row_count;
    for (size_t row = 0; row < batch->row_count; row++)
        if (target_find(self, batch, row, error) < 0)
            return -1;
    if (self->form == FORM_RECORDS && records_partition(self, batch, error) < 0)
        return -1;
    for (size_t row = 0; row < batch->row_count && self->form == FORM_TEXT; row++) {
        struct span line = column_text(&batch->columns[self->field_count], row);
        buffer_put(&self->partitions[self->targets[row]].bytes, line.data, line.length);
        self->pending += line.length;
    }
    return self->pending >= PENDING_MAX ? partitions_flush(self, error) : 0;
}

/* Every leaf gets every wave, even if it has no rows in it. */
static int wave_take(void *context, const struct wave_mark *mark, struct error *error)
{
    struct partitioner *self = context;
    if (self->form == FORM_TEXT || (self->form == FORM_UNKNOWN && !mark->live))
        return 0;
    records_begin(self, mark->live);
    struct wave_mark share = {.number = self->wave_count++,
                              .leaf_count = mark->leaf_count,
                              .missing_count = mark->missing_count,
                              .missing_hosts = mark->missing_hosts,
                              .failed_count = mark->failed_count,
                              .failed_hosts = mark->failed_hosts};
    for (size_t i = 0; i < self->count; i++)
        recorder_wave(&self->partitions[i].recorder, &share, &self->partitions[i].bytes);
    self->pending += self->count * 4 * FRAME_ALIGNMENT;
    return self->pending >= PENDING_MAX ? partitions_flush(self, error) : 0;
}

static int partition_all(struct partitioner *self, struct error *error)
{
    const struct run_options *run = self->run;
    struct gather_options options = {.text = run->tables.input.text, .prompt = true};
    FILE *filter = NULL, *replay = NULL;
    if (run->down_filter && !(filter = stdin_through(run->down_filter, error)))
        return -1;
    bool guesses = run->partitioning == PARTITION_SPLIT && !(run->job.flags & JOB_LOOP) &&
                   !options.text.delimiter && !options.text.from &&
                   options.text.header != HEADER_PRESENT;
    if (guesses && !(replay = stdin_sniff(&options.text, error)))
        return -1;
    const char *names[] = {run->partition_column, NULL};
    struct consumer consumer = {self,      schema_take,      rows_take,
                                wave_take, partitions_flush, .names = names};
    int status = gather_run(NULL, 0, &options, &consumer, error);
    if (status < 0)
        return -1;
    if (replay && pclose(replay) != 0)
        return error_set(error, "stdin could not be read");
    if (filter && pclose(filter) != 0)
        return error_set(error, "the downward filter failed");
    for (size_t i = 0; i < self->count && self->form == FORM_RECORDS; i++)
        recorder_end(&self->partitions[i].recorder, &self->partitions[i].bytes);
    self->pending++;
    return partitions_flush(self, error);
}

static char children_path[64];

/*
 * Kills the processes of --down, and exits. They are in the terminal's process group, so they are
 * found one by one among this process's children, which include their orphans.
 */
static _Noreturn void partitioner_exit(int status)
{
    for (bool found = true; found;) {
        char list[32] = "";
        int fd = open(children_path, O_RDONLY);
        pid_t child = 0;
        found = fd >= 0 && read(fd, list, sizeof list - 1) > 0;
        for (const char *digit = list; *digit >= '0'; digit++)
            child = child * 10 + (*digit - '0');
        found = found && kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) > 0;
        close(fd);
    }
    _exit(status);
}

static void partitioner_stop(int number)
{
    partitioner_exit(128 + number);
}

void partition_run(const struct plan *plan, const struct run_options *run)
{
    snprintf(children_path, sizeof children_path, "/proc/self/task/%d/children", getpid());
    signal(SIGTERM, partitioner_stop);
    signal(SIGPIPE, partitioner_stop);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const struct job *job = &run->job;
    struct partitioner self = {.run = run, .count = job->size};
    self.partitions = memory_new(self.count, sizeof *self.partitions);
    for (uint32_t i = 0; i < job->size; i++)
        self.partitions[i] =
            (struct partition){rank_set_at(&job->selected, i), .first_row = SIZE_MAX};
    if (run->partition_column)
        host_index_make(&self.hosts, plan, &job->selected);
    struct error error;
    if (partition_all(&self, &error) == 0)
        _exit(STATUS_COMPLETE);
    cli_warn("%s", error.text);
    partitioner_exit(error.usage ? STATUS_USAGE : STATUS_FAILED);
}
