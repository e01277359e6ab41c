/* Each line is a run by a client of its own, so that its failure or interruption ends only that. */
#include "cmd/spawn/prompt.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/spawn/hosts.h"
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

static int line_run(struct spawn_options *options, const char *socket, char *line)
{
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start the run: %s", strerror(errno));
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

static bool command_is_cd(struct span command)
{
    return strncmp(command.data, "cd", 2) == 0 && isspace((unsigned char)command.data[2]) &&
           strcspn(command.data, ";&|\n") >= command.length;
}

/* `moves` has the cd commands so far. A host where one fails runs nothing in another folder. */
static int command_run(struct spawn_options *options, const char *socket, struct span command,
                       struct buffer *moves)
{
    bool is_cd = command_is_cd(command);
    const char *target = is_cd ? command.data + 2 + strspn(command.data + 2, " \t") : "";
    bool starts_anew = is_cd && strchr("/~\n", *target);
    struct buffer script = {0};
    buffer_put(&script, moves->data, starts_anew ? 0 : moves->length);
    buffer_put(&script, "{ ", is_cd ? 2 : 0);
    buffer_put(&script, command.data, command.length);
    buffer_put_text(&script, is_cd ? "\n} > /dev/null || exit 125\n" : "");
    struct spawn_options own = *options;
    own.run.gives_worst_exit &= !is_cd;
    int status = line_run(&own, socket, buffer_string(&script));
    if (is_cd && (status == STATUS_COMPLETE || status == STATUS_PARTIAL)) {
        moves->length = 0;
        buffer_put(moves, script.data, script.length);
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
    static struct buffer socket, line, moves;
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
            status = command_run(options, buffer_string(&socket), command, &moves);
    }
    client_disconnect(&client);
    client_free(&client);
    return status;
}
