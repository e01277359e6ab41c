/* The node's side of sudo: copies that another user can read, the command line, and the password.
 */
#include "launch/sudo.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/channel.h"
#include "launch/copy.h"
#include "launch/shell.h"

#define SUDO_PROMPT "@tbon-sudo-asks\n"

enum { PIECE_BYTES = 4 << 20, SAID_BYTES_MAX = 4096 };

/* The first directory that every user can enter and that allows programs to run, or NULL. */
static const char *shared_directory(void)
{
    static const char *const candidates[] = {"/tmp", "/var/tmp", "/dev/shm"};
    struct statvfs mount;
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (statvfs(candidates[i], &mount) == 0 && !(mount.f_flag & ST_NOEXEC) &&
            access(candidates[i], W_OK) == 0)
            return candidates[i];
    return NULL;
}

/* The programs are copied once for each run, because the cache and the home may be private. */
static bool programs_copy(int target)
{
    struct span image = copy_image();
    int fd = openat(target, "tbon", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (fd < 0)
        return false;
    bool copied = io_write(fd, image.data, image.length) == 0 && fchmod(fd, 0755) == 0;
    copied &= close(fd) == 0;
    DIR *programs = opendir(copy_directory());
    char link[sizeof "tbon"];
    for (const struct dirent *entry; programs && (entry = readdir(programs));)
        if (readlinkat(dirfd(programs), entry->d_name, link, sizeof link) == sizeof link - 1 &&
            memcmp(link, "tbon", sizeof link - 1) == 0)
            copied &= symlinkat("tbon", target, entry->d_name) == 0;
    if (programs)
        closedir(programs);
    return copied;
}

/* A static program cannot ask the host's user database itself. */
static bool user_find(const char *user, uint32_t *uid)
{
    struct buffer command = {0};
    buffer_put_text(&command, "id -u -- ");
    shell_quote(&command, user);
    buffer_put_text(&command, " 2> /dev/null");
    FILE *answer = popen(buffer_string(&command), "re"); /* NOLINT(cert-env33-c) */
    char line[32] = "";
    bool found = answer && fgets(line, sizeof line, answer);
    if (answer)
        pclose(answer);
    buffer_free(&command);
    *uid = (uint32_t)strtoul(line, NULL, 10);
    return found;
}

/* Sets an access control list that opens a private file to one more user, for reading. */
static bool reader_admit(int fd, mode_t mode, uint32_t uid)
{
    enum { VERSION = 2, OWNER = 1, USER = 2, GROUP = 4, MASK = 0x10, OTHERS = 0x20 };
    uint16_t own = mode >> 6 & 7, theirs = own & 5;
    const struct {
        uint32_t version;
        struct {
            uint16_t tag, permissions;
            uint32_t id;
        } entries[5];
    } list = {
        VERSION,
        {{OWNER, own, 0}, {USER, theirs, uid}, {GROUP, 0, 0}, {MASK, theirs, 0}, {OTHERS, 0, 0}}};
    return uid == 0 || uid == geteuid() ||
           fsetxattr(fd, "system.posix_acl_access", &list, sizeof list, 0) == 0;
}

static bool file_copy(struct run *run, int source, int target, const char *name, uint32_t uid)
{
    struct stat found = {0};
    int from = openat(source, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool copied = from >= 0 && fstat(from, &found) == 0;
    if (copied && S_ISREG(found.st_mode)) {
        int to = openat(target, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        ssize_t sent = -1;
        while (to >= 0 && (sent = sendfile(to, from, NULL, PIECE_BYTES)) > 0)
            channels_beat(run->owner);
        copied = sent == 0 && fchmod(to, found.st_mode & 0777) == 0 &&
                 futimens(to, (struct timespec[]){found.st_atim, found.st_mtim}) == 0 &&
                 ((found.st_mode & S_IROTH) || reader_admit(to, found.st_mode, uid));
        if (to >= 0)
            close(to);
    }
    if (from >= 0)
        close(from);
    return copied;
}

static bool files_copy(struct run *run, uint32_t uid)
{
    int parent = run->sudo_copies.lock;
    mkdirat(parent, "files", 0700);
    int target = openat(parent, "files", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target < 0)
        return false;
    DIR *files = opendir(run_files_path(run));
    bool copied = files && reader_admit(target, 0700, uid);
    for (const struct dirent *entry; copied && (entry = readdir(files));)
        copied = file_copy(run, dirfd(files), target, entry->d_name, uid);
    if (files)
        closedir(files);
    close(target);
    return copied;
}

static int copies_make(struct run *run, struct error *error)
{
    const char *parent = shared_directory(), *user = run->stream->job.sudo_user;
    uint32_t uid = 0;
    if (!parent)
        return error_set(error,
                         "--sudo needs /tmp, /var/tmp or /dev/shm to be writable and not noexec");
    if (run_files_path(run) && strcmp(user, "root") != 0 && !user_find(user, &uid))
        return error_set(error, "there is no user called %s", user);
    if (scratch_make(&run->sudo_copies, parent, error) < 0)
        return -1;
    int directory = run->sudo_copies.lock;
    if (programs_copy(directory) && (!run_files_path(run) || files_copy(run, uid)) &&
        fchmod(directory, 0711) == 0)
        return 0;
    error_describe_errno(error, "cannot make copies for %s in %s", user, parent);
    scratch_remove(&run->sudo_copies);
    return -1;
}

static void word_put(struct buffer *out, const char *word)
{
    buffer_put(out, word, strlen(word) + 1);
}

int sudo_words_put(struct run *run, const struct buffer *variables, struct buffer *out,
                   struct error *error)
{
    const struct job *job = &run->stream->job;
    const char *path = getenv("PATH");
    if (!shell_find(path ? path : "/usr/bin:/bin", span_of("sudo"), out))
        return error_set(error, "sudo is not installed");
    if (!run->sudo_copies.path && copies_make(run, error) < 0)
        return -1;
    const char *copies = run->sudo_copies.path;
    const char *words[] = {"", "sudo", "-S", "-H", "-p", SUDO_PROMPT, "-u", job->sudo_user, "--"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        word_put(out, words[i]);
    buffer_printf(out, "%s/tbon-spawn%c--helper=sudo%c", copies, 0, 0);
    word_put(out, job->flags & JOB_COPY ? "copy" : job->flags & JOB_STDIN ? "stdin" : "no-stdin");
    word_put(out, job->shell);
    word_put(out, job->command);
    for (const char *at = variables->data; at < variables->data + variables->length;
         at += strlen(at) + 1)
        if (strncmp(at, "TBON_", 5) == 0 && strncmp(at, "TBON_FILES=", 11) != 0)
            word_put(out, at);
    if (run_files_path(run))
        buffer_printf(out, "TBON_FILES=%s/files%c", copies, 0);
    return 0;
}

static bool line_strip(struct buffer *line, const char *ending)
{
    size_t length = strlen(ending);
    if (line->length < length || memcmp(line->data + line->length - length, ending, length) != 0)
        return false;
    line->length -= length;
    return true;
}

static void line_take(struct sudo_dialogue *sudo, struct task *task)
{
    struct stream *stream = task->errors.stream;
    if (line_strip(&sudo->said, SUDO_BEGUN)) {
        sudo->state = SUDO_BEGUN_OR_UNUSED;
    } else if (line_strip(&sudo->said, SUDO_PROMPT)) {
        if (sudo->state == SUDO_STARTING && !stream->password)
            stream_note(stream, NOTE_ASK, task->errors.rank, task->errors.name, (struct span){0});
        if (sudo->state == SUDO_STARTING)
            sudo->state = SUDO_ASKING;
        else
            watch_close(&task->in);
    }
    if (sudo->said.length > 1)
        lines_put(&task->errors, buffer_span(&sudo->said));
    buffer_free(&sudo->said);
}

struct span sudo_hear(struct sudo_dialogue *sudo, struct task *task, struct span bytes)
{
    for (; bytes.length && sudo->state != SUDO_BEGUN_OR_UNUSED; bytes.data++, bytes.length--) {
        buffer_put(&sudo->said, bytes.data, 1);
        if (*bytes.data == '\n' || sudo->said.length >= SAID_BYTES_MAX)
            line_take(sudo, task);
    }
    return bytes;
}

void sudo_step(struct sudo_dialogue *sudo, struct task *task)
{
    const char *password = task->errors.stream->password;
    if (sudo->state != SUDO_ASKING || !password)
        return;
    sudo->state = SUDO_ANSWERED;
    if (!*password) {
        watch_close(&task->in);
        return;
    }
    watch_write(&task->in, span_of(password));
    watch_write(&task->in, span_of("\n"));
}
