/* Sending files, stdin and looped waves down a stream, no faster than the leaves use them. */
#include "cmd/spawn/down.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/spawn/partition.h"
#include "cmd/spawn/signals.h"
#include "launch/run.h"

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void down_check_files(const struct run_options *run)
{
    for (size_t i = 0; i < run->file_count; i++) {
        const char *path = run->files[i];
        struct stat found;
        if (stat(path, &found) != 0 || access(path, R_OK) != 0)
            cli_fail("%s: %s", path, strerror(errno));
        if (S_ISDIR(found.st_mode))
            cli_fail("%s: is a directory; send a tar file of it", path);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(file_name(run->files[earlier]), file_name(path)) == 0)
                cli_usage("--file: %s and %s have the same name", run->files[earlier], path);
    }
}

/* The partitioner is a process of its own, because reading rows blocks and the client must not. */
static void partitioner_start(struct downward *down)
{
    bool loops = down->run->job.flags & JOB_LOOP;
    int rows[2] = {STDIN_FILENO, -1}, messages[2];
    if (loops)
        helper_pipe(HELPER_PARTITIONER, rows);
    helper_pipe(HELPER_PARTITIONER, messages);
    if (helper_fork(HELPER_PARTITIONER, rows[0], messages[1])) {
        io_close_from(STDERR_FILENO + 1);
        partition_run(down->client->plan, down->run);
    }
    close(messages[1]);
    down->input = messages[0];
    down->partitioner_input = rows[1];
    if (loops) {
        close(rows[0]);
        fcntl(rows[1], F_SETFL, O_NONBLOCK);
    }
}

void downward_start(struct downward *down, struct client *client, const struct run_options *run)
{
    *down = (struct downward){.client = client,
                              .run = run,
                              .file = -1,
                              .files_sent = run->file_count == 0,
                              .input = -1,
                              .partitioner_input = -1};
    if (run->partitioning > PARTITION_ALL)
        partitioner_start(down);
    else if (run->partitioning == PARTITION_ALL && !(run->job.flags & JOB_LOOP))
        down->input = STDIN_FILENO;
}

void downward_send(struct downward *down, uint32_t target, struct span bytes)
{
    struct buffer *out = &down->client->out;
    size_t before = out->length;
    down_put(out, 0, down->number++, target, bytes);
    down->sent += out->length - before;
    marks_push(&down->totals, down->number, down->sent);
}

void downward_acknowledge(struct downward *down, uint64_t number)
{
    marks_pop(&down->totals, number, &down->used);
}

/*
 * There is no limit on unacknowledged input under --at-once and --loop: there it must wait in the
 * nodes, for commands that have not started or that write before they read.
 */
bool downward_has_room(const struct downward *down)
{
    const struct job *job = &down->run->job;
    bool unbounded = down->files_sent && (job->at_once || (job->flags & JOB_LOOP));
    return down->client->out.length < DOWN_WINDOW &&
           (unbounded ||
            down->sent - down->used < DOWN_WINDOW + window_growth(down->client->membership.delay));
}

static void file_piece_send(struct downward *down)
{
    if (down->file_index == down->run->file_count) {
        downward_send(down, DOWN_FILES_END, (struct span){0});
        down->files_sent = true;
        return;
    }
    const char *path = down->run->files[down->file_index];
    if (down->file < 0)
        down->file = open(path, O_RDONLY | O_CLOEXEC);
    char bytes[DOWN_PIECE_BYTES];
    struct stat found;
    ssize_t got = 0;
    if (down->file < 0 || fstat(down->file, &found) != 0 ||
        (got = io_read(down->file, bytes, sizeof bytes)) < 0)
        cli_fail("%s: %s", path, strerror(errno));
    struct buffer piece = {0};
    run_file_describe(&piece, file_name(path), &found, got == 0);
    buffer_put(&piece, bytes, (size_t)got);
    downward_send(down, DOWN_FILE, buffer_span(&piece));
    buffer_free(&piece);
    if (got == 0) {
        close(down->file);
        down->file = -1;
        down->file_index++;
    }
}

static void looped_send(struct downward *down)
{
    struct spool *looped = &down->looped;
    bool is_partitioned = helper_is_running(HELPER_PARTITIONER);
    while (spool_size(looped) > 0 && (is_partitioned || downward_has_room(down))) {
        struct span piece = spool_peek(looped, looped->start, looped->end);
        ssize_t put = (ssize_t)piece.length;
        if (!is_partitioned)
            downward_send(down, DOWN_ALL, piece);
        else if ((put = write(down->partitioner_input, piece.data, piece.length)) < 0)
            return;
        spool_drop(looped, looped->start + (size_t)put);
    }
}

void downward_step(struct downward *down, struct pollfd polls[DOWN_POLLS])
{
    while (!down->files_sent && downward_has_room(down))
        file_piece_send(down);
    looped_send(down);
    polls[0] =
        (struct pollfd){down->files_sent && downward_has_room(down) ? down->input : -1, POLLIN, 0};
    polls[1] =
        (struct pollfd){spool_size(&down->looped) ? down->partitioner_input : -1, POLLOUT, 0};
}

/* Sends on the whole messages that the partitioner has written. */
static void partitions_send(struct downward *down)
{
    struct span left = buffer_span(&down->bytes);
    for (struct message message; message_parse(left, &message) > 0;) {
        cursor_varint(&message.payload);
        uint32_t target = cursor_u32(&message.payload);
        downward_send(down, target, cursor_take(&message.payload, message.payload.left));
        left = (struct span){left.data + message.whole.length, left.length - message.whole.length};
    }
    buffer_drop(&down->bytes, down->bytes.length - left.length);
}

void downward_read(struct downward *down)
{
    struct buffer *bytes = &down->bytes;
    bool is_partitioned = helper_is_running(HELPER_PARTITIONER);
    ssize_t got = io_read(down->input, buffer_reserve(bytes, DOWN_PIECE_BYTES), DOWN_PIECE_BYTES);
    if (got < 0)
        cli_fail("stdin: %s", strerror(errno));
    if (got == 0) {
        /* A partitioner that failed has printed why. */
        int status = is_partitioned ? helper_wait(HELPER_PARTITIONER) : STATUS_COMPLETE;
        if (status != STATUS_COMPLETE)
            exit(status);
        downward_send(down, DOWN_END, (struct span){0});
        down->input = -1;
    } else if (is_partitioned) {
        bytes->length += (size_t)got;
        partitions_send(down);
    } else {
        downward_send(down, DOWN_ALL, (struct span){bytes->data, (size_t)got});
    }
}

void downward_finish(struct downward *down)
{
    helper_stop(HELPER_PARTITIONER);
    marks_free(&down->totals);
    spool_free(&down->looped);
    buffer_free(&down->bytes);
}
