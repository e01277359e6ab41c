/* Each line is a run by a client of its own, so that its failure or interruption ends only that. */
#include "cmd/spawn/prompt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/spawn/hosts.h"
#include "cmd/spawn/lasting.h"
#include "cmd/spawn/report.h"
#include "cmd/spawn/root.h"
#include "cmd/spawn/signals.h"
#include "launch/shell.h"
#include "launch/unix_socket.h"

static void interrupt_note(int number)
{
    (void)number;
}

static _Noreturn void line_execute(struct spawn_options *options, const char *socket, char *line)
{
    static struct client client;
    signal(SIGINT, SIG_DFL);
    root_connect(&client, socket);
    run_prepare(&options->run, (char *[]){line, NULL}, true);
    hosts_select(&client, options->where.hosts, options->where.excluded,
                 &options->run.job.selected);
    int status = run_execute(&options->run, &client);
    client_disconnect(&client);
    exit(status);
}

/* Leaves no trace of a run, on the screen or in the files that the options name. */
static void results_discard(struct run_options *run)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    *run = (struct run_options){
        .shell = run->shell, .sudo_user = run->sudo_user, .job.timeout = run->job.timeout};
}

static int line_run(struct spawn_options *options, const char *socket, char *line, bool is_quiet)
{
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start the run: %s", strerror(errno));
    if (child == 0 && is_quiet)
        results_discard(&options->run);
    if (child == 0)
        line_execute(options, socket, line);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

enum typed { TYPED_LINE, TYPED_INTERRUPT, TYPED_END };

/* Appends a line, with its newline. */
static enum typed line_read(struct client *client, const char *prompt, struct buffer *line)
{
    enum { TYPED_MAX = 4096 };
    struct pollfd polls[] = {{STDIN_FILENO, POLLIN, 0}, {client->fd, POLLIN, 0}};
    fputs(prompt, stderr);
    while (!polls[0].revents) {
        if (poll(polls, COUNT_OF(polls), -1) < 0)
            return TYPED_INTERRUPT;
        if (polls[1].revents)
            client_receive(client);
        for (struct message message; client_message(client, &message);)
            continue;
        client_send(client);
    }
    ssize_t got = io_read(STDIN_FILENO, buffer_reserve(line, TYPED_MAX), TYPED_MAX);
    line->length += got > 0 ? (size_t)got : 0;
    return got > 0 ? TYPED_LINE : TYPED_END;
}

/* Whether a shell would ask for more, as inside quotes, an `if` or a here-document. */
static bool command_is_open(struct buffer *command)
{
    size_t end = command->length - 1, backslashes = 0;
    while (backslashes < end && command->data[end - 1 - backslashes] == '\\')
        backslashes++;
    if (command->data[end] != '\n' || backslashes % 2)
        return true;
    struct buffer check = {0};
    buffer_put_text(&check, "LC_ALL=C \"$(command -v bash || echo sh)\" -n -c -- ");
    shell_quote(&check, buffer_string(command));
    buffer_put_text(&check, " 2>&1 | grep -Eq 'end.of.file|unexpected EOF|Unterminated'");
    bool is_open = system(buffer_string(&check)) == 0; /* NOLINT(cert-env33-c) */
    buffer_free(&check);
    return is_open;
}

/* Reads lines until they are a whole command, so that no part of one runs by itself. */
static enum typed command_read(struct client *client, struct buffer *command)
{
    command->length = 0;
    enum typed typed;
    do
        typed = line_read(client, command->length ? "> " : "tbon> ", command);
    while (typed == TYPED_LINE && command_is_open(command));
    if (typed != TYPED_LINE)
        fputs("\n", stderr);
    return typed;
}

static void folders_copy(struct folders *to, const struct folders *from)
{
    to->current.length = to->previous.length = 0;
    buffer_put(&to->current, from->current.data, from->current.length);
    buffer_put(&to->previous, from->previous.data, from->previous.length);
}

/* A move holds if any host can make it. One that cannot then runs nothing in another folder. */
static int move_run(const struct spawn_options *options, const char *socket, struct folders *next,
                    struct folders *folders, bool is_quiet)
{
    struct spawn_options own = *options;
    own.run.gives_worst_exit = false;
    int status = line_run(&own, socket, buffer_string(&next->current), is_quiet);
    if (status != STATUS_COMPLETE && status != STATUS_PARTIAL)
        return status;
    folders_copy(folders, next);
    return is_quiet ? STATUS_COMPLETE : status;
}

static void script_put(struct folders *folders, struct span command, struct buffer *script)
{
    bool looks_back = folders->current.length && memmem(command.data, command.length, "cd -", 4);
    if (looks_back)
        buffer_printf(script, "tbon_back=$(\n%spwd) || exit 125\n",
                      buffer_string(&folders->previous));
    buffer_put(script, folders->current.data, folders->current.length);
    buffer_put_text(script, looks_back ? "OLDPWD=$tbon_back\n" : "");
    buffer_put(script, command.data, command.length);
}

/* A command that does more than cd runs as it was typed, and its cd is then tried alone. */
static int command_run(struct spawn_options *options, const char *socket, struct span command,
                       struct folders *folders)
{
    static struct folders next;
    struct buffer script = {0};
    script_put(folders, command, &script);
    folders_copy(&next, folders);
    struct lasting lasting =
        lasting_find(buffer_string(&script) + script.length - command.length, &next);
    int status = STATUS_USAGE;
    if (lasting.only_sets) {
        cli_warn("not run: it would not last; put it on one line with the command that needs it");
    } else if (lasting.moves && !lasting.does_more) {
        status = move_run(options, socket, &next, folders, false);
    } else {
        status = line_run(options, socket, script.data, false);
        if (lasting.loses_move ||
            (lasting.moves && move_run(options, socket, &next, folders, true)))
            cli_warn("that change of folder does not last; give cd a line of its own");
    }
    buffer_free(&script);
    return status;
}

static enum status tree_share(struct client *client, struct where *where, struct buffer *socket)
{
    struct error error;
    struct plan *plan = where_plan(where);
    if (unix_socket_directory(socket, &error) < 0)
        cli_die(&error);
    buffer_printf(socket, "/prompt-%d", getpid());
    root_share(client, &where->settings, plan, buffer_string(socket));
    return hosts_await(client, 0);
}

static void hosts_announce(const struct client *client, const struct where *where)
{
    struct rank_set ranks = {0};
    struct buffer names = {0};
    hosts_select(client, where->hosts, where->excluded, &ranks);
    report_put_hosts(client->plan, &ranks, &names);
    fprintf(stderr, "Each line runs on %s, in a new shell; only cd lasts. Ctrl-D ends.\n",
            buffer_string(&names));
    rank_set_free(&ranks);
    buffer_free(&names);
}

int prompt_run(struct spawn_options *options)
{
    static struct client client;
    static struct buffer socket, line;
    static struct folders folders;
    if (options->via) {
        buffer_put_text(&socket, options->via);
        root_connect(&client, options->via);
    } else if (tree_share(&client, &options->where, &socket) == STATUS_FAILED) {
        client_disconnect(&client);
        return STATUS_FAILED;
    }
    hosts_announce(&client, &options->where);
    signal(SIGINT, interrupt_note);
    int status = STATUS_COMPLETE;
    for (enum typed typed; (typed = command_read(&client, &line)) != TYPED_END;) {
        struct span command = span_of(buffer_string(&line));
        command.length -= command.length > 0;
        command = span_trim(command);
        if (typed == TYPED_INTERRUPT || command.length == 0)
            continue;
        if (span_equal(command, span_of("exit")) || span_equal(command, span_of("quit")))
            break;
        if (memchr(command.data, '\033', command.length))
            cli_warn("not run: the line has an arrow or Esc key in it; rlwrap adds line editing");
        else
            status = command_run(options, buffer_string(&socket), command, &folders);
    }
    client_disconnect(&client);
    client_free(&client);
    return status;
}
