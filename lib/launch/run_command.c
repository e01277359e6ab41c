/* How a stream's commands are run: their environment, their directory, and by which shell. */
#include <sys/stat.h>
#include <unistd.h>

#include "launch/channel.h"
#include "launch/copy.h"
#include "launch/run.h"
#include "launch/shell.h"
#include "launch/sudo.h"

static bool path_has(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    for (const char *at = path; at; at = strchr(at, ':'), at += at != NULL)
        if (strncmp(at, directory, length) == 0 && (at[length] == ':' || at[length] == '\0'))
            return true;
    return false;
}

static void path_put(const struct run *run, struct buffer *out)
{
    const char *path = getenv("PATH"), *files = run_files_path(run);
    if (!path)
        path = "/usr/bin:/bin";
    buffer_put_text(out, "PATH=");
    if (files)
        buffer_printf(out, "%s:", files);
    if (!path_has(path, copy_directory()))
        buffer_printf(out, "%s:", copy_directory());
    buffer_printf(out, "%s%c", path, 0);
    if (files)
        buffer_printf(out, "TBON_FILES=%s%c", files, 0);
}

void run_variables(const struct run *run, const char *host, const struct branch *leaf,
                   struct buffer *out)
{
    const struct stream *stream = run->stream;
    buffer_printf(out, "TBON_HOST=%s%cTBON_SIZE=%u%c", host, 0, stream->job.size, 0);
    if (leaf)
        buffer_printf(out, "TBON_RANK=%u%c", job_rank(&stream->job, leaf->first_rank), 0);
    if ((stream->job.flags & JOB_CLOCKS) && !stream->node->driver.clock_foreign)
        buffer_printf(out, "TBON_CLOCK_OFFSET=%.6f%cTBON_CLOCK_ERROR=%.6f%c", stream->clock_offset,
                      0, stream->clock_error + 1e-6, 0);
}

/* Copies the environment, without the variables that an enclosing tree may have set. */
static void inherited_put(struct buffer *out)
{
    static const char *const ours[] = {"PATH=",      "TBON_HOST=",         "TBON_SIZE=",
                                       "TBON_RANK=", "TBON_CLOCK_OFFSET=", "TBON_CLOCK_ERROR=",
                                       "TBON_LOOP=", "TBON_FILES=",        "TBON_LEVEL="};
    for (char **variable = environ; *variable; variable++) {
        bool kept = true;
        for (size_t i = 0; i < COUNT_OF(ours); i++)
            kept &= strncmp(*variable, ours[i], strlen(ours[i])) != 0;
        if (kept)
            buffer_put(out, *variable, strlen(*variable) + 1);
    }
}

/* A program with plain arguments needs no shell, which would double its start-up. */
static bool plain_words_put(const char *path, const char *command, struct buffer *out)
{
    struct buffer words = {0};
    bool is_plain = shell_split(command, &words) && shell_find(path, span_of(words.data), out);
    buffer_put_u8(out, '\0');
    buffer_put(out, words.data, words.length);
    buffer_free(&words);
    return is_plain;
}

bool run_own_words(const struct run *run, const char *command, const char *name,
                   struct buffer *words)
{
    struct buffer path = {0}, program = {0};
    struct stat found, own;
    path_put(run, &path);
    bool is_own = shell_split(command, words) && strcmp(words->data, name) == 0 &&
                  shell_find(path.data + strlen("PATH="), span_of(name), &program) &&
                  stat(program.data, &found) == 0 && stat(copy_path(), &own) == 0 &&
                  found.st_dev == own.st_dev && found.st_ino == own.st_ino;
    buffer_free(&path);
    buffer_free(&program);
    return is_own;
}

static int words_start(struct task *task, const struct buffer *words, struct process_setup *setup,
                       struct error *error)
{
    char **index = shell_words_index(words);
    setup->program = index[0];
    setup->words = index + 1;
    int status = task_start(task, setup, error);
    free(index);
    return status;
}

static int command_start(struct run *run, struct task *task, const char *command,
                         const struct buffer *variables, struct process_setup *setup,
                         struct error *error)
{
    const struct job *job = &run->stream->job;
    const char *path = variables->data + strlen("PATH=");
    bool is_command = task->role == TASK_COMMAND;
    struct buffer words = {0};
    int status = -1;
    if (is_command && *job->sudo_user) {
        if (sudo_words_put(run, variables, &words, error) == 0)
            status = words_start(task, &words, setup, error);
        buffer_free(&words);
        return status;
    }
    /* After a change of directory, it takes the shell to put $PWD right. */
    if (!setup->directory && !*job->shell && plain_words_put(path, command, &words))
        status = words_start(task, &words, setup, error);
    if (status < 0) {
        /* Only for these shells is the wrapping of a reducer's stages written. */
        const char *shell = task->marked                               ? "sh"
                            : is_command || shell_is_posix(job->shell) ? job->shell
                                                                       : "";
        words.length = 0;
        shell_words_put(path, shell, command, &words);
        if (job->flags & JOB_COPY)
            buffer_printf(&words, "%s%c", copy_path(), 0);
        status = words_start(task, &words, setup, error);
    }
    buffer_free(&words);
    return status;
}

int run_task_start(struct run *run, struct task *task, const char *command,
                   const struct branch *leaf, bool with_stdin, struct error *error)
{
    const struct job *job = &run->stream->job;
    bool moves = run->owner->kind == NODE_PROCESS_LOCAL && *job->directory;
    struct buffer variables = {0};
    path_put(run, &variables);
    inherited_put(&variables);
    run_variables(run, task->errors.name, leaf, &variables);
    if (task->role == TASK_COMMAND && (job->flags & JOB_LOOP))
        buffer_printf(&variables, "TBON_LOOP=1%c", 0);
    /* A node's plain reducer is given its own leaves' rows as well as states. */
    if (task->role == TASK_LEAF_REDUCER ||
        (task->role == TASK_NODE_REDUCER && !(run->reduction && run->leaf_count)))
        buffer_printf(&variables, "TBON_LEVEL=%s%c", leaf ? "leaf" : "merge", 0);
    char **environment = shell_words_index(&variables);
    struct process_setup setup = {.environment = environment,
                                  .directory = moves ? job->directory : NULL,
                                  .with_stdin = with_stdin,
                                  .own_group = true};
    int status = command_start(run, task, command, &variables, &setup, error);
    /* A start waits for the child's turn on a processor, which on a busy machine is long. */
    channels_beat(run->owner);
    free(environment);
    buffer_free(&variables);
    return status;
}
