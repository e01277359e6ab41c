/* How a stream's commands are run: their environment, their directory, and by which shell. */
#include <sys/stat.h>
#include <unistd.h>

#include "launch/channel.h"
#include "launch/copy.h"
#include "launch/run.h"
#include "launch/shell.h"

/* Strings, each ended by a NUL, as a new array of pointers that is ended by NULL. */
static char **strings_index(const struct buffer *strings)
{
    size_t count = 0;
    for (size_t i = 0; i < strings->length; i++)
        count += strings->data[i] == '\0';
    char **index = memory_new(count + 1, sizeof *index), *at = strings->data;
    for (size_t i = 0; i < count; at += strlen(at) + 1)
        index[i++] = at;
    return index;
}

static bool path_has(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    for (const char *at = path; at; at = strchr(at, ':'), at += at != NULL)
        if (strncmp(at, directory, length) == 0 && (at[length] == ':' || at[length] == '\0'))
            return true;
    return false;
}

static void path_put(const struct site *site, struct buffer *out)
{
    const char *path = getenv("PATH");
    if (!path)
        path = "/usr/bin:/bin";
    buffer_put_text(out, "PATH=");
    if (site->files)
        buffer_printf(out, "%s:", site->files);
    if (!path_has(path, copy_directory()))
        buffer_printf(out, "%s:", copy_directory());
    buffer_printf(out, "%s%c", path, 0);
    if (site->files)
        buffer_printf(out, "TBON_FILES=%s%c", site->files, 0);
}

void run_variables(const struct run *run, const char *host, const struct branch *leaf,
                   struct buffer *out)
{
    const struct stream *stream = run->stream;
    buffer_printf(out, "TBON_HOST=%s%cTBON_SIZE=%u%c", host, 0, stream->job.size, 0);
    if (leaf)
        buffer_printf(out, "TBON_RANK=%u%c", job_rank(&stream->job, leaf->first_rank), 0);
    if ((stream->job.flags & JOB_CLOCKS) && !stream->clock_foreign)
        buffer_printf(out, "TBON_CLOCK_OFFSET=%.6f%cTBON_CLOCK_ERROR=%.6f%c", stream->clock_offset,
                      0, stream->clock_error + 1e-6, 0);
}

/* What an enclosing tree set must not pass for this one's. */
static void inherited_put(struct buffer *out)
{
    static const char *const ours[] = {"PATH=",      "TBON_HOST=",         "TBON_SIZE=",
                                       "TBON_RANK=", "TBON_CLOCK_OFFSET=", "TBON_CLOCK_ERROR=",
                                       "TBON_LOOP=", "TBON_FILES="};
    for (char **variable = environ; *variable; variable++) {
        bool kept = true;
        for (size_t i = 0; i < COUNT_OF(ours); i++)
            kept &= strncmp(*variable, ours[i], strlen(ours[i])) != 0;
        if (kept)
            buffer_put(out, *variable, strlen(*variable) + 1);
    }
}

/* Appends the path of the program that sh would run for a name; false if it might do otherwise. */
static bool program_find(const char *path, struct span name, struct buffer *out)
{
    static const char built_in[] = " alias bg cd command echo false fc fg getopts hash jobs kill "
                                   "printf pwd read test time true type ulimit umask unalias wait ";
    buffer_printf(out, " %.*s ", (int)name.length, name.data);
    if (strstr(built_in, buffer_string(out)) || memchr(name.data, '/', name.length))
        return false;
    for (const char *at = path; *at == '/'; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        out->length = 0;
        buffer_printf(out, "%.*s/%.*s", length, at, (int)name.length, name.data);
        if (access(buffer_string(out), X_OK) == 0)
            return true;
        at += length;
    }
    return false;
}

/* A program with plain arguments needs no shell, which would double its start-up. */
static bool plain_words_put(const char *path, const char *command, struct buffer *out)
{
    size_t length = strcspn(command, " ");
    if (!shell_is_plain(command) || !program_find(path, (struct span){command, length}, out))
        return false;
    for (const char *at = command; *at; at += length + strspn(at + length, " ")) {
        length = strcspn(at, " ");
        buffer_put_u8(out, '\0');
        buffer_put(out, at, length);
    }
    buffer_put_u8(out, '\0');
    return true;
}

const char *run_own_arguments(const struct run *run, const char *command, const char *name)
{
    struct buffer path = {0}, program = {0};
    struct span first = {command, strcspn(command, " ")};
    struct stat found, own;
    path_put(run->site, &path);
    bool is_own = shell_is_plain(command) && span_equal(first, span_of(name)) &&
                  program_find(path.data + strlen("PATH="), first, &program) &&
                  stat(program.data, &found) == 0 && stat(copy_path(), &own) == 0 &&
                  found.st_dev == own.st_dev && found.st_ino == own.st_ino;
    buffer_free(&path);
    buffer_free(&program);
    return is_own ? command + first.length : NULL;
}

static int words_start(struct task *task, const struct buffer *words, struct process_setup *setup,
                       struct error *error)
{
    char **index = strings_index(words);
    setup->program = index[0];
    setup->words = index + 1;
    int status = task_start(task, setup, error);
    free(index);
    return status;
}

int run_task_start(struct run *run, struct task *task, const char *command,
                   const struct branch *leaf, bool with_stdin, struct error *error)
{
    const struct job *job = &run->stream->job;
    bool moves = run->site->kind == SITE_LOCAL && *job->directory;
    struct buffer variables = {0}, words = {0};
    path_put(run->site, &variables);
    inherited_put(&variables);
    run_variables(run, task->errors.name, leaf, &variables);
    if (command == job->command && (job->flags & JOB_LOOP))
        buffer_printf(&variables, "TBON_LOOP=1%c", 0);
    char **environment = strings_index(&variables);
    struct process_setup setup = {.environment = environment,
                                  .directory = moves ? job->directory : NULL,
                                  .with_stdin = with_stdin,
                                  .own_group = true};
    int status = -1;
    /* After a change of directory, it takes the shell to put $PWD right. */
    if (!moves && plain_words_put(variables.data + strlen("PATH="), command, &words))
        status = words_start(task, &words, &setup, error);
    if (status < 0) {
        words.length = 0;
        buffer_printf(&words, "/bin/sh%c/bin/sh%c-c%c%s%c", 0, 0, 0, command, 0);
        status = words_start(task, &words, &setup, error);
    }
    /* A start waits for the child's turn on a processor, which on a busy machine is long. */
    channels_beat(run->site);
    free(environment);
    buffer_free(&words);
    buffer_free(&variables);
    return status;
}
