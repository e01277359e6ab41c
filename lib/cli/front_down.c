/* Sending files, stdin and looped waves down a stream, no faster than the leaves use them. */
#include "cli/front_down.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/run.h"

enum { PIECE_BYTES = CHUNK_BYTES / 2 };

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void front_check_files(const struct errand *errand)
{
    for (size_t i = 0; i < errand->file_count; i++) {
        const char *path = errand->files[i];
        struct stat found;
        if (stat(path, &found) != 0 || access(path, R_OK) != 0)
            cli_fail("%s: %s", path, strerror(errno));
        if (S_ISDIR(found.st_mode))
            cli_fail("%s: is a directory; send a tar file of it", path);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(file_name(errand->files[earlier]), file_name(path)) == 0)
                cli_usage("--file: %s and %s have the same name", errand->files[earlier], path);
    }
}

/* Reading rows blocks, and the front must not: so the dealer is a process. */
static void dealer_start(struct downward *down)
{
    bool loops = down->errand->job.flags & JOB_LOOP;
    int rows[2] = {STDIN_FILENO, -1}, dealt[2];
    if ((loops && pipe2(rows, O_CLOEXEC) != 0) || pipe2(dealt, O_CLOEXEC) != 0 ||
        (down->dealer = fork()) < 0)
        cli_fail("cannot start the dealer: %s", strerror(errno));
    if (down->dealer == 0) {
        dup2(rows[0], STDIN_FILENO);
        dup2(dealt[1], STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        deal_run(down->front->plan, down->errand);
    }
    front_set_helper(1, down->dealer);
    close(dealt[1]);
    down->input = dealt[0];
    down->dealer_input = rows[1];
    if (loops) {
        close(rows[0]);
        fcntl(rows[1], F_SETFL, O_NONBLOCK);
    }
}

void downward_start(struct downward *down, struct front *front, const struct errand *errand)
{
    *down = (struct downward){.front = front,
                              .errand = errand,
                              .file = -1,
                              .files_sent = errand->file_count == 0,
                              .input = -1,
                              .dealer_input = -1};
    if (errand->dealing > DEAL_ALL)
        dealer_start(down);
    else if (errand->dealing == DEAL_ALL && !(errand->job.flags & JOB_LOOP))
        down->input = STDIN_FILENO;
}

static void down_send_piece(struct downward *down, uint32_t target, struct span bytes)
{
    struct buffer *out = &down->front->out;
    size_t before = out->length;
    down_put(out, 0, down->number++, target, bytes);
    down->sent += out->length - before;
    marks_push(&down->totals, down->number, down->sent);
}

void downward_acknowledge(struct downward *down, uint64_t number)
{
    marks_pop(&down->totals, number, &down->used);
}

/* Input must wait in the nodes for commands that have not started, or that write before they read.
 */
static bool window_is_open(const struct downward *down)
{
    const struct job *job = &down->errand->job;
    bool unbounded = down->files_sent && (job->at_once || (job->flags & JOB_LOOP));
    return down->front->out.length < DOWN_WINDOW &&
           (unbounded || down->sent - down->used < DOWN_WINDOW);
}

static void file_piece_send(struct downward *down)
{
    if (down->file_index == down->errand->file_count) {
        down_send_piece(down, DOWN_FILES_END, (struct span){0});
        down->files_sent = true;
        return;
    }
    const char *path = down->errand->files[down->file_index];
    if (down->file < 0)
        down->file = open(path, O_RDONLY | O_CLOEXEC);
    char bytes[PIECE_BYTES];
    struct stat found;
    ssize_t got = 0;
    if (down->file < 0 || fstat(down->file, &found) != 0 ||
        (got = io_read(down->file, bytes, sizeof bytes)) < 0)
        cli_fail("%s: %s", path, strerror(errno));
    struct buffer piece = {0};
    run_file_describe(&piece, file_name(path), found.st_mode & S_IXUSR, got == 0);
    buffer_put(&piece, bytes, (size_t)got);
    down_send_piece(down, DOWN_FILE, buffer_span(&piece));
    buffer_free(&piece);
    if (got == 0) {
        close(down->file);
        down->file = -1;
        down->file_index++;
    }
}

static void echo_send(struct downward *down)
{
    struct spool *echo = &down->echo;
    while (spool_size(echo) > 0 && (down->dealer || window_is_open(down))) {
        struct span piece = spool_peek(echo, echo->start, echo->end);
        ssize_t put = (ssize_t)piece.length;
        if (!down->dealer)
            down_send_piece(down, DOWN_ALL, piece);
        else if ((put = write(down->dealer_input, piece.data, piece.length)) < 0)
            return;
        spool_drop(echo, echo->start + (size_t)put);
    }
}

void downward_step(struct downward *down, struct pollfd polls[DOWN_POLLS])
{
    while (!down->files_sent && window_is_open(down))
        file_piece_send(down);
    echo_send(down);
    polls[0] =
        (struct pollfd){down->files_sent && window_is_open(down) ? down->input : -1, POLLIN, 0};
    polls[1] = (struct pollfd){spool_size(&down->echo) ? down->dealer_input : -1, POLLOUT, 0};
}

/* A dealer that failed has said why. */
static void dealer_await(struct downward *down)
{
    int status = 0;
    waitpid(down->dealer, &status, 0);
    front_set_helper(1, down->dealer = 0);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > STATUS_PARTIAL)
        cli_fail("the dealer of rows was killed");
    if (WEXITSTATUS(status) != STATUS_COMPLETE)
        exit(WEXITSTATUS(status));
}

static void dealt_send(struct downward *down)
{
    struct span left = buffer_span(&down->bytes);
    for (struct message message; message_parse(left, &message) > 0;) {
        cursor_varint(&message.payload);
        uint32_t target = cursor_u32(&message.payload);
        down_send_piece(down, target, cursor_take(&message.payload, message.payload.left));
        left = (struct span){left.data + message.whole.length, left.length - message.whole.length};
    }
    buffer_drop(&down->bytes, down->bytes.length - left.length);
}

void downward_read(struct downward *down)
{
    struct buffer *bytes = &down->bytes;
    ssize_t got = io_read(down->input, buffer_reserve(bytes, PIECE_BYTES), PIECE_BYTES);
    if (got < 0)
        cli_fail("stdin: %s", strerror(errno));
    if (got == 0) {
        if (down->dealer)
            dealer_await(down);
        down_send_piece(down, DOWN_END, (struct span){0});
        down->input = -1;
    } else if (down->dealer) {
        bytes->length += (size_t)got;
        dealt_send(down);
    } else {
        down_send_piece(down, DOWN_ALL, (struct span){bytes->data, (size_t)got});
    }
}

void downward_finish(struct downward *down)
{
    if (down->dealer) {
        kill(down->dealer, SIGTERM);
        waitpid(down->dealer, NULL, 0);
        front_set_helper(1, 0);
    }
    marks_free(&down->totals);
    spool_free(&down->echo);
    buffer_free(&down->bytes);
}
