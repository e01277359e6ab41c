/* The hosts' ends of --copy and --rcopy, and the process that sudo starts. */
#include "cmd/spawn/leaf_helper.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/cli.h"
#include "cmd/spawn/transfer.h"
#include "launch/copy.h"
#include "launch/shell.h"
#include "launch/sudo.h"

enum { READ_BYTES = 1 << 18 };

static void problem_say(void *context, const char *text)
{
    (void)context;
    fprintf(stderr, "%s\n", text);
}

/* Returns the length of the $NAME or ${NAME} that the text begins with, or 0. */
static size_t variable_length(const char *text, struct span *name)
{
    if (*text != '$')
        return 0;
    bool is_braced = text[1] == '{';
    *name = (struct span){text + 1 + is_braced, 0};
    while (isalnum((unsigned char)name->data[name->length]) || name->data[name->length] == '_')
        name->length++;
    if (!name->length || (is_braced && name->data[name->length] != '}'))
        return 0;
    return name->length + (is_braced ? 3 : 1);
}

/* Returns the path with a leading ~ and a few variables replaced; and whether others are left. */
static char *path_expand(const char *path, bool *has_others)
{
    static const char *const names[] = {"HOME", "TBON_HOST", "TBON_RANK"};
    struct buffer out = {0};
    const char *home = getenv("HOME");
    *has_others = path[0] == '~';
    if (home && path[0] == '~' && (path[1] == '/' || !path[1])) {
        buffer_put_text(&out, home);
        *has_others = false;
        path++;
    }
    while (*path) {
        struct span name = {0};
        size_t length = variable_length(path, &name);
        const char *value = NULL;
        for (size_t i = 0; length && i < COUNT_OF(names); i++)
            if (span_equal(name, span_of(names[i])))
                value = getenv(names[i]);
        *has_others |= length && !value;
        buffer_put(&out, value ? value : path, value ? strlen(value) : 1);
        path += value ? length : 1;
    }
    return buffer_string(&out);
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether a user of scp would have meant the destination as the name of this file. */
static bool is_named_like(const char *destination, const char *file)
{
    const char *theirs = last_name(destination), *ours = last_name(file);
    const char *their_ending = strrchr(theirs, '.'), *our_ending = strrchr(ours, '.');
    return strcmp(theirs, ours) == 0 ||
           (their_ending && our_ending && strcmp(their_ending, our_ending) == 0);
}

/* A folder is not made under a name that was meant as something else. Returns why not, or NULL. */
static const char *destination_make(const char *folder, bool has_variables, const char *only_file)
{
    struct stat found;
    bool exists = stat(folder, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        return NULL;
    if (has_variables)
        return "no such folder; only ~, $HOME, $TBON_HOST and $TBON_RANK are replaced";
    if (exists || (only_file && is_named_like(folder, only_file)))
        return "--dest is the folder to copy into, not a file's name; end a new folder's name with "
               "/";
    return folders_make(folder) ? NULL : strerror(errno);
}

static void stdout_flush(struct buffer *out)
{
    if (out->length && io_write(STDOUT_FILENO, out->data, out->length) < 0)
        cli_fail("stdout: %s", strerror(errno));
    out->length = 0;
}

/* It ends when its stdin does, and not on SIGTERM, so that it can remove half a file. */
static int copy_receive(const char *destination, const char *only_file)
{
    signal(SIGTERM, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool has_variables;
    char *folder = path_expand(destination, &has_variables);
    struct transfer_receiver receiver = {.log = {.say = problem_say}, .folder = folder};
    struct buffer reply = {0};
    const char *refusal = destination_make(folder, has_variables, only_file);
    if (refusal)
        transfer_fail(&receiver.log, folder, refusal);
    bool goes_on = !receiver.log.failed;
    while (goes_on && receiver.state != RECEIVER_DONE) {
        static char bytes[READ_BYTES];
        ssize_t got = io_read(STDIN_FILENO, bytes, sizeof bytes);
        if ((goes_on = got > 0))
            transfer_receiver_take(&receiver, (struct span){bytes, (size_t)got}, &reply);
        stdout_flush(&reply);
    }
    transfer_receiver_free(&receiver);
    buffer_free(&reply);
    free(folder);
    return receiver.log.failed || !goes_on ? STATUS_FAILED : STATUS_COMPLETE;
}

static void pattern_add(struct transfer_sender *sender, const char *pattern)
{
    bool has_variables;
    char *path = path_expand(pattern, &has_variables);
    struct stat literal;
    glob_t found = {0};
    if (lstat(path, &literal) == 0 || glob(path, 0, NULL, &found) != 0)
        transfer_sender_add(sender, path);
    for (size_t i = 0; i < found.gl_pathc; i++)
        transfer_sender_add(sender, found.gl_pathv[i]);
    globfree(&found);
    free(path);
}

static void messages_send(struct transfer_sender *sender)
{
    struct buffer out = {0};
    while (transfer_sender_next(sender, &out))
        if (out.length >= TRANSFER_BLOCK)
            stdout_flush(&out);
    stdout_flush(&out);
    buffer_free(&out);
}

static int copy_send(char *const *patterns)
{
    struct transfer_sender sender = {.log = {.say = problem_say}, .sends_latest = true};
    for (; *patterns; patterns++)
        pattern_add(&sender, *patterns);
    messages_send(&sender);
    struct buffer in = {0};
    int answers = 0;
    while (answers == 0) {
        ssize_t got = io_read(STDIN_FILENO, buffer_reserve(&in, READ_BYTES), READ_BYTES);
        in.length += got > 0 ? (size_t)got : 0;
        answers = got > 0 ? transfer_sender_take(&sender, &in) : -1;
    }
    if (answers > 0)
        messages_send(&sender);
    buffer_free(&in);
    transfer_sender_free(&sender);
    return sender.log.failed || answers < 0 ? STATUS_FAILED : STATUS_COMPLETE;
}

/* The PATH is sudo's, which has sbin, after the run's files and our programs. */
static _Noreturn void command_exec(char *const *words)
{
    const char *input = words[0], *shell = words[1], *command = words[2];
    for (char *const *variable = words + 3; *variable; variable++)
        putenv(*variable);
    const char *files = getenv("TBON_FILES"), *inherited = getenv("PATH");
    struct buffer path = {0}, program = {0};
    if (files)
        buffer_printf(&path, "%s:", files);
    buffer_printf(&path, "%s:%s", copy_directory(), inherited ? inherited : "/usr/bin:/bin");
    setenv("PATH", buffer_string(&path), 1);
    shell_words_put(path.data, shell, command, &program);
    if (strcmp(input, "copy") == 0)
        buffer_put(&program, copy_path(), strlen(copy_path()) + 1);
    if (strcmp(input, "no-stdin") == 0 && !freopen("/dev/null", "r", stdin))
        cli_fail("/dev/null: %s", strerror(errno));
    char **index = shell_words_index(&program);
    execv(index[0], index + 1);
    cli_fail("cannot start %s: %s", index[0], strerror(errno));
}

static volatile sig_atomic_t told_to_stop;

static void signal_note(int number)
{
    if (number != SIGCHLD)
        told_to_stop = true;
}

/* Runs the command in a process group of its own, and ends that group if stderr's reader goes. */
static int sudo_supervise(char *const *words)
{
    setsid();
    sigset_t watched, usual;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigprocmask(SIG_BLOCK, &watched, &usual);
    fputs(SUDO_BEGUN, stderr);
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start the command: %s", strerror(errno));
    setpgid(child, child);
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &usual, NULL);
        command_exec(words);
    }
    /* The node sees the command's own ends of these pipes close. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    signal(SIGCHLD, signal_note);
    signal(SIGTERM, signal_note);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (told_to_stop || ppoll(&(struct pollfd){STDERR_FILENO, 0, 0}, 1, NULL, &usual) > 0) {
            kill(-child, SIGTERM);
            sleep(1);
            kill(-child, SIGKILL);
            return 128 + SIGTERM;
        }
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int leaf_helper_run(const char *kind, char *const *words)
{
    if (strcmp(kind, "receive") == 0 && words[0])
        return copy_receive(words[0], words[1]);
    if (strcmp(kind, "send") == 0)
        return copy_send(words);
    if (strcmp(kind, "sudo") == 0 && words[0] && words[1] && words[2])
        return sudo_supervise(words);
    cli_usage("--helper is only for the nodes of a tree");
}
