/* Starting the commands of a pipeline, and judging how they ended. */
#include "cmd/query/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

enum { PIPE_BYTES = 1 << 20, PATIENCE_MS = 500, POLL_MS = 5, KILLED = 128 };

struct running {
    pid_t pid;
    int messages; /* a scratch file, or -1 if they are not held back */
    int status;   /* as a shell gives it, or -1 while it runs */
};

static volatile sig_atomic_t interrupted;

/* A terminal interrupts the commands too, so they are awaited. Otherwise they end with us. */
static void interrupt_note(int number, siginfo_t *info, void *context)
{
    (void)context;
    interrupted = number;
    if (info->si_pid)
        _exit(KILLED + number);
}

int scratch_file_open(void)
{
    int file = memfd_create("tbon-query", MFD_CLOEXEC);
    if (file < 0)
        cli_fail("cannot make a file in memory: %s", strerror(errno));
    return file;
}

void scratch_file_copy(int file, int to)
{
    char block[1 << 12];
    ssize_t got;
    for (off_t at = 0; (got = pread(file, block, sizeof block, at)) > 0; at += got)
        io_write(to, block, (size_t)got);
}

/* Our programs are this very file, whatever the PATH holds. A command ends with this process. */
static pid_t command_start(const char *text, bool is_ours, const int fds[3])
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        cli_fail("/proc/self/exe: %s", strerror(errno));
    struct buffer script = {0};
    buffer_printf(&script, "exec %s%s", is_ours ? "\"$0\" " : "", text);
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        cli_fail("cannot start a stage: %s", strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        for (int i = 0; i < 3; i++)
            if (getppid() != parent || dup2(fds[i], i) < 0)
                _exit(STATUS_FAILED);
        execl("/bin/sh", "sh", "-c", buffer_string(&script), self, (char *)NULL);
        perror("tbon-query: /bin/sh");
        _exit(STATUS_FAILED);
    }
    buffer_free(&script);
    return pid;
}

static void command_wait(struct running *command, int flags)
{
    while (command->status < 0) {
        int status;
        pid_t ended = waitpid(command->pid, &status, flags);
        if (ended > 0)
            command->status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
        else if (ended == 0 || errno != EINTR)
            return;
    }
}

/* Ends a command whose output is no longer read. That is no failure of its own. */
static void command_dismiss(struct running *command)
{
    command_wait(command, WNOHANG);
    for (int waited = 0; command->status < 0 && waited < PATIENCE_MS; waited += POLL_MS) {
        poll(NULL, 0, POLL_MS);
        command_wait(command, WNOHANG);
    }
    if (command->status >= 0)
        return;
    kill(command->pid, SIGTERM);
    command_wait(command, 0);
    command->status = 0;
}

static bool has_failed(const struct running *command)
{
    return command->status != STATUS_COMPLETE && command->status != STATUS_PARTIAL;
}

/* Waits for a command's first byte. Nothing may take the silence of a failure for an empty table.
 */
static bool output_awaited(struct running *command, int pipe_fd, bool is_ours)
{
    struct pollfd poller = {pipe_fd, POLLIN, 0};
    while (poll(&poller, 1, -1) < 0 && errno == EINTR)
        continue;
    if (poller.revents & POLLIN)
        return true;
    command_wait(command, 0);
    return is_ours ? !has_failed(command) : command->status == 0;
}

/* Returns how many commands were started. */
static size_t commands_start(const struct pipeline *pipeline, struct running *commands, int output,
                             int messages)
{
    int input = STDIN_FILENO;
    for (size_t i = 0;; i++) {
        bool is_last = i + 1 == pipeline->count, is_ours = i || !pipeline->starts_with_user_command;
        int ends[2] = {-1, output};
        if (!is_last && pipe2(ends, O_CLOEXEC) < 0)
            cli_fail("cannot make a pipe: %s", strerror(errno));
        if (!is_last)
            fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES);
        int held = i > pipeline->starts_with_user_command ? scratch_file_open() : -1;
        pid_t pid = command_start(buffer_string(&pipeline->commands[i]), is_ours,
                                  (int[]){input, ends[1], held < 0 ? messages : held});
        commands[i] = (struct running){pid, held, -1};
        if (i)
            close(input);
        if (is_last)
            return i + 1;
        close(ends[1]);
        input = ends[0];
        if (!output_awaited(&commands[i], input, is_ours)) {
            close(input);
            return i + 1;
        }
    }
}

static enum status user_command_judge(int status, bool gave_output, int messages)
{
    if (status == 0 || status == KILLED + SIGPIPE)
        return STATUS_COMPLETE;
    dprintf(messages, "tbon-query: the command failed with exit %d%s\n", status,
            gave_output ? ", so the result may lack rows" : "");
    return gave_output ? STATUS_PARTIAL : STATUS_FAILED;
}

static enum status commands_judge(const struct pipeline *pipeline, const struct running *commands,
                                  size_t count, int messages)
{
    enum status status = STATUS_COMPLETE;
    for (size_t i = 0; i < count && status != STATUS_FAILED && status != STATUS_USAGE; i++) {
        const struct running *command = &commands[i];
        if (i == 0 && pipeline->starts_with_user_command) {
            status = user_command_judge(command->status, count > 1, messages);
            continue;
        }
        if (command->messages >= 0 && (status == STATUS_COMPLETE || has_failed(command)))
            scratch_file_copy(command->messages, messages);
        if (command->status > KILLED)
            dprintf(messages, "tbon-query: a stage was killed: %s\n",
                    strsignal(command->status - KILLED));
        if (command->status != STATUS_COMPLETE)
            status =
                command->status <= STATUS_PARTIAL ? (enum status)command->status : STATUS_FAILED;
    }
    return status;
}

enum status pipeline_run(const struct pipeline *pipeline, int output, int messages)
{
    struct sigaction noting = {.sa_sigaction = interrupt_note, .sa_flags = SA_SIGINFO}, former;
    sigaction(SIGINT, NULL, &former);
    if (former.sa_handler != SIG_IGN)
        sigaction(SIGINT, &noting, NULL);
    struct running *commands = memory_new(pipeline->count, sizeof *commands);
    size_t count = commands_start(pipeline, commands, output, messages);
    bool unread = false;
    for (size_t i = count; i-- > 0;) {
        if (!interrupted && (unread || (i == 0 && pipeline->stops)))
            command_dismiss(&commands[i]);
        command_wait(&commands[i], 0);
        unread |= has_failed(&commands[i]);
    }
    sigaction(SIGINT, &former, NULL);
    if (interrupted)
        raise(SIGINT);
    enum status status = commands_judge(pipeline, commands, count, messages);
    for (size_t i = 0; i < count; i++)
        if (commands[i].messages >= 0)
            close(commands[i].messages);
    free(commands);
    return status;
}

enum status program_run(struct buffer *command)
{
    return pipeline_run(&(struct pipeline){.commands = command, .count = 1}, STDOUT_FILENO,
                        STDERR_FILENO);
}
