/* --watch: asking a query again and again on one held tree. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/query/request.h"
#include "cmd/query/runner.h"
#include "output/view.h"
#include "query/words.h"

/* Leaves a process that closes the tree when this one has ended, however that happens. */
static void closer_start(const char *folder, const char *socket)
{
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        cli_fail("cannot start a process: %s", strerror(errno));
    close(ends[pid ? 0 : 1]);
    if (pid)
        return;
    setsid();
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    io_read(ends[0], &(char){0}, 1);
    struct buffer command = {0};
    buffer_put_text(&command, "tbon-spawn --close --via");
    shell_put_word(&command, socket);
    program_run(&command);
    unlink(socket);
    rmdir(folder);
    _exit(STATUS_COMPLETE);
}

/* Starts a held tree, and changes the request to one that uses it. */
static void tree_hold(struct query_request *request)
{
    const char *parent = getenv("TMPDIR");
    struct buffer folder = {0}, socket = {0}, command = {0};
    buffer_printf(&folder, "%s/tbon-watch-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(buffer_string(&folder)))
        cli_fail("%s: %s", folder.data, strerror(errno));
    buffer_printf(&socket, "%s/tree", folder.data);
    closer_start(folder.data, buffer_string(&socket));
    buffer_printf(&command, "tbon-spawn%s --idle %.0f --hold", buffer_string(&request->tree),
                  ceil(2 * request->watch_seconds) + 3600);
    shell_put_word(&command, socket.data);
    enum status status = program_run(&command);
    if (status == STATUS_FAILED || status == STATUS_USAGE)
        exit((int)status);
    request->tree.length = 0;
    shell_put_word(&request->tree, "--via");
    shell_put_word(&request->tree, socket.data);
    buffer_free(&folder);
    buffer_free(&socket);
    buffer_free(&command);
}

struct showing {
    struct view *view;
    uint64_t round;
};

static int shown_on_schema(void *context, struct schema *schema, struct error *error)
{
    return view_on_schema(((struct showing *)context)->view, schema, error);
}

static int shown_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    return view_rows(((struct showing *)context)->view, worker, batch, error);
}

static int shown_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct showing *showing = context;
    struct wave_mark renumbered = *mark;
    renumbered.number = showing->round++;
    renumbered.live = true;
    return view_wave(showing->view, &renumbered, error);
}

/* Appends a result's records to the output, as its next wave. */
static void wave_show(struct tables *tables, struct showing *showing, int result)
{
    static const struct view_options everything = {.limit = UINT64_MAX};
    char path[32], *paths[] = {path};
    snprintf(path, sizeof path, "/proc/self/fd/%d", result);
    struct writer *writer = tables_writer(tables);
    if (!showing->view) {
        writer_set_live(writer, true);
        showing->view = view_new(&everything, writer);
    }
    struct consumer consumer = {
        .context = showing, .schema = shown_on_schema, .rows = shown_rows, .wave = shown_wave};
    struct error error;
    if (gather_run(paths, 1, &(struct gather_options){0}, &consumer, &error) < 0 ||
        writer_flush(writer, &error) < 0)
        cli_die(&error);
}

static void screen_draw(const struct query_request *request, int result, int messages)
{
    char clock[16];
    struct tm now;
    strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){time(NULL)}, &now));
    dprintf(STDOUT_FILENO, "\033[H\033[J%s, every %g s\n\n", clock, request->watch_seconds);
    scratch_file_copy(result, STDOUT_FILENO);
    scratch_file_copy(messages, STDERR_FILENO);
}

void request_watch(struct query_request *request)
{
    bool redraws = isatty(STDOUT_FILENO) && request->format == FORMAT_TABLE;
    if (!redraws) {
        request->output.length = 0;
        buffer_put_text(&request->output, " --to rec");
    }
    if (request->tree.length && !request->is_held)
        tree_hold(request);
    struct showing showing = {0};
    for (double due = io_now();;) {
        struct pipeline pipeline = request_plan(request);
        int result = scratch_file_open(), messages = scratch_file_open();
        enum status status = pipeline_run(&pipeline, result, redraws ? messages : STDERR_FILENO);
        pipeline_free(&pipeline);
        if (status == STATUS_FAILED || status == STATUS_USAGE) {
            scratch_file_copy(messages, STDERR_FILENO);
            exit((int)status);
        }
        if (redraws)
            screen_draw(request, result, messages);
        else
            wave_show(&request->tables, &showing, result);
        close(result);
        close(messages);
        due = fmax(due + request->watch_seconds, io_now());
        while (io_now() < due)
            poll(NULL, 0, (int)fmin(fmax((due - io_now()) * 1000, 1), 1e6));
    }
}
