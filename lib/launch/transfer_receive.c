/* The receiving side of a copy. A file takes its name only when it is whole. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/transfer.h"

static const char *name_of(const struct transfer_entry *entry)
{
    const char *slash = strrchr(entry->path, '/');
    return slash ? slash + 1 : entry->path;
}

static void entry_fail(struct transfer_receiver *receiver, const struct transfer_entry *entry)
{
    const char *reason = strerror(errno);
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", receiver->folder, entry->path);
    transfer_fail(&receiver->log, buffer_string(&path), reason);
    buffer_free(&path);
}

static void parent_close(struct transfer_receiver *receiver)
{
    if (receiver->parent_path.length)
        close(receiver->parent);
    receiver->parent_path.length = 0;
}

static int folder_open(const struct transfer_receiver *receiver, int parent, const char *name,
                       int how)
{
    return openat(parent, name,
                  how | O_DIRECTORY | O_CLOEXEC | (receiver->confined ? O_NOFOLLOW : 0));
}

/* Returns the folder that an entry is in, which is opened a name at a time and kept open; or -1. */
static int parent_open(struct transfer_receiver *receiver, const struct transfer_entry *entry)
{
    struct buffer *open_path = &receiver->parent_path;
    size_t length = (size_t)(name_of(entry) - entry->path);
    if (open_path->length == length + 1 && memcmp(open_path->data, entry->path, length) == 0)
        return receiver->parent;
    parent_close(receiver);
    int fd = open(receiver->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (const char *at = entry->path; fd >= 0 && at < entry->path + length;
         at += strcspn(at, "/") + 1) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "/"), at);
        int inner = folder_open(receiver, fd, name, O_PATH);
        close(fd);
        fd = inner;
    }
    if (fd >= 0)
        buffer_put(open_path, entry->path, length + 1);
    return receiver->parent = fd;
}

static void temporary_choose(struct transfer_receiver *receiver)
{
    unsigned long long random = 0;
    if (getentropy(&random, sizeof random) != 0)
        random = (unsigned long long)getpid();
    snprintf(receiver->temporary, sizeof receiver->temporary, ".tbon-%016llx", random);
}

static bool temporary_rename(struct transfer_receiver *receiver, int parent, const char *name)
{
    bool renamed = renameat(parent, receiver->temporary, parent, name) == 0;
    int reason = errno;
    if (!renamed)
        unlinkat(parent, receiver->temporary, 0);
    *receiver->temporary = '\0';
    errno = reason;
    return renamed;
}

static bool attributes_set(int fd, const struct transfer_entry *entry)
{
    struct stat found;
    if (fstat(fd, &found) != 0)
        return false;
    bool is_dated = found.st_mtim.tv_sec == entry->modified.tv_sec &&
                    found.st_mtim.tv_nsec == entry->modified.tv_nsec;
    return ((found.st_mode & 07777) == entry->mode || fchmod(fd, entry->mode) == 0) &&
           (is_dated ||
            futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, entry->modified}) == 0);
}

/* Until the copy ends, its owner may write in a folder whatever its mode is to be. */
static bool folder_make(const struct transfer_receiver *receiver, int parent,
                        const struct transfer_entry *entry)
{
    const char *name = name_of(entry);
    struct stat found;
    if (receiver->confined && fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISLNK(found.st_mode))
        unlinkat(parent, name, 0);
    if (mkdirat(parent, name, entry->mode | S_IRWXU) != 0 && errno != EEXIST)
        return false;
    int fd = folder_open(receiver, parent, name, O_RDONLY);
    if (fd < 0)
        return false;
    if (fstat(fd, &found) == 0 && (found.st_mode & S_IRWXU) != S_IRWXU)
        fchmod(fd, found.st_mode | S_IRWXU);
    close(fd);
    return true;
}

static bool link_make(struct transfer_receiver *receiver, int parent,
                      const struct transfer_entry *entry)
{
    char target[PATH_MAX];
    const char *name = name_of(entry);
    ssize_t length = readlinkat(parent, name, target, sizeof target);
    if (length < 0 || !span_equal((struct span){target, (size_t)length}, span_of(entry->other))) {
        temporary_choose(receiver);
        if (symlinkat(entry->other, parent, receiver->temporary) != 0 ||
            !temporary_rename(receiver, parent, name))
            return false;
    }
    utimensat(parent, name, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, entry->modified},
              AT_SYMLINK_NOFOLLOW);
    return true;
}

/* Whether the file is there already, with the same bytes. It then gets the entry's mode and time.
 */
static bool file_is_kept(int parent, const struct transfer_entry *entry)
{
    struct stat found;
    if (fstatat(parent, name_of(entry), &found, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(found.st_mode) || (uint64_t)found.st_size != entry->size)
        return false;
    int fd = openat(parent, name_of(entry), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    uint64_t size = 0, hash = 0;
    bool kept =
        transfer_measure(fd, &size, &hash) && hash == entry->hash && attributes_set(fd, entry);
    close(fd);
    return kept;
}

static bool entry_take(struct transfer_receiver *receiver, struct cursor *payload)
{
    receiver->entries = memory_grow(receiver->entries, &receiver->capacity, receiver->count + 1,
                                    sizeof *receiver->entries);
    uint32_t number = (uint32_t)receiver->count++;
    struct transfer_entry *entry = &receiver->entries[number];
    transfer_entry_decode(entry, payload);
    if (!cursor_done(payload))
        return false;
    if (receiver->confined && entry->kind == ENTRY_FILE)
        entry->mode &= 0777;
    int parent = parent_open(receiver, entry);
    if (parent < 0 || (entry->kind == ENTRY_FOLDER && !folder_make(receiver, parent, entry)) ||
        (entry->kind == ENTRY_LINK && !link_make(receiver, parent, entry)))
        entry_fail(receiver, entry);
    else if (entry->kind == ENTRY_FILE && !file_is_kept(parent, entry))
        rank_set_add(&receiver->wanted, number, number + 1);
    return true;
}

/* Where the file system allows, the file has no name at first, so that a crash leaves nothing. */
static void file_begin(struct transfer_receiver *receiver, uint32_t number)
{
    const struct transfer_entry *entry = &receiver->entries[number];
    rank_set_remove(&receiver->wanted, number, number + 1);
    receiver->number = number;
    *receiver->temporary = '\0';
    int parent = parent_open(receiver, entry);
    receiver->file = parent < 0 ? -1 : openat(parent, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
    if (parent >= 0 && receiver->file < 0) {
        temporary_choose(receiver);
        receiver->file =
            openat(parent, receiver->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (receiver->file < 0)
        entry_fail(receiver, entry);
    else
        receiver->state = RECEIVER_STORING;
}

static void file_close(struct transfer_receiver *receiver)
{
    close(receiver->file);
    if (*receiver->temporary)
        unlinkat(parent_open(receiver, &receiver->entries[receiver->number]), receiver->temporary,
                 0);
    receiver->state = RECEIVER_WAITING;
}

/* A file that replaces another gets that one's owner, as it would from cp, if we may give it. */
static bool file_name(struct transfer_receiver *receiver, const struct transfer_entry *entry)
{
    const char *name = name_of(entry);
    int parent = parent_open(receiver, entry), fd = receiver->file;
    struct stat old;
    bool replaces = fstatat(parent, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (replaces && S_ISREG(old.st_mode) && fchown(fd, old.st_uid, old.st_gid) != 0 &&
        fchown(fd, (uid_t)-1, old.st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return false;
    /* Network file systems report a full disk only when a descriptor is closed. */
    if (parent < 0 || (*receiver->temporary && close(dup(fd)) != 0) || !attributes_set(fd, entry))
        return false;
    if (*receiver->temporary)
        return temporary_rename(receiver, parent, name);
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    if (!replaces && linkat(AT_FDCWD, self, parent, name, AT_SYMLINK_FOLLOW) == 0)
        return true;
    temporary_choose(receiver);
    return linkat(AT_FDCWD, self, parent, receiver->temporary, AT_SYMLINK_FOLLOW) == 0 &&
           temporary_rename(receiver, parent, name);
}

static bool file_continue(struct transfer_receiver *receiver, enum transfer_type type,
                          const struct cursor *payload)
{
    const struct transfer_entry *entry = &receiver->entries[receiver->number];
    if (type < TRANSFER_DATA)
        return false;
    if (type == TRANSFER_DATA && io_write(receiver->file, payload->at, payload->left) == 0)
        return true;
    if (type == TRANSFER_DATA || (type == TRANSFER_END && !file_name(receiver, entry)))
        entry_fail(receiver, entry);
    receiver->log.failed |= type == TRANSFER_ABORT;
    file_close(receiver);
    return true;
}

/* Inner folders come first, because an outer one may be about to lose its permissions. */
static void folders_finish(struct transfer_receiver *receiver)
{
    for (size_t i = receiver->count; i-- > 0;) {
        const struct transfer_entry *entry = &receiver->entries[i];
        int parent = entry->kind == ENTRY_FOLDER ? parent_open(receiver, entry) : -1;
        int fd = parent < 0 ? -1 : folder_open(receiver, parent, name_of(entry), O_RDONLY);
        if (fd < 0)
            continue;
        /* Another user's folder, which we may only write in, stays as it is. */
        if (!attributes_set(fd, entry) && errno != EPERM)
            entry_fail(receiver, entry);
        close(fd);
    }
    receiver->state = RECEIVER_DONE;
}

static void want_put(struct transfer_receiver *receiver, struct buffer *reply)
{
    size_t start = transfer_begin(reply, TRANSFER_WANT);
    rank_set_encode(&receiver->wanted, reply);
    transfer_end(reply, start);
    receiver->state = RECEIVER_WAITING;
}

/* Returns false if the message is damaged or out of place. */
static bool message_take(struct transfer_receiver *receiver, enum transfer_type type,
                         struct cursor *payload, struct buffer *reply)
{
    if (receiver->state == RECEIVER_STORING)
        return file_continue(receiver, type, payload);
    if (receiver->state == RECEIVER_LISTING && type == TRANSFER_ENTRY)
        return entry_take(receiver, payload);
    if (receiver->state == RECEIVER_LISTING) {
        if (type == TRANSFER_LISTED)
            want_put(receiver, reply);
        return type == TRANSFER_LISTED;
    }
    if (type != TRANSFER_BEGIN)
        return type >= TRANSFER_DATA;
    uint32_t number = (uint32_t)cursor_bounded(payload, UINT32_MAX - 1);
    if (cursor_done(payload) && rank_set_has(&receiver->wanted, number))
        file_begin(receiver, number);
    return cursor_done(payload);
}

static void give_up(struct transfer_receiver *receiver, struct buffer *reply)
{
    transfer_fail(&receiver->log, receiver->folder,
                  "the copy is damaged, or names a path outside this folder");
    receiver->wanted.count = 0;
    if (receiver->state == RECEIVER_LISTING)
        want_put(receiver, reply);
    if (receiver->state == RECEIVER_STORING)
        file_close(receiver);
    receiver->state = RECEIVER_DONE;
}

void transfer_receiver_take(struct transfer_receiver *receiver, struct span bytes,
                            struct buffer *reply)
{
    if (receiver->state == RECEIVER_DONE)
        return;
    buffer_put(&receiver->in, bytes.data, bytes.length);
    struct span left = buffer_span(&receiver->in);
    struct cursor payload;
    enum transfer_type type;
    for (int found;
         receiver->state != RECEIVER_DONE && (found = transfer_parse(&left, &type, &payload));) {
        if (found < 0 || !message_take(receiver, type, &payload, reply))
            give_up(receiver, reply);
        else if (receiver->state == RECEIVER_WAITING && receiver->wanted.count == 0)
            folders_finish(receiver);
    }
    buffer_drop(&receiver->in, receiver->in.length - left.length);
    /* A process may have thousands of receivers, so each keeps as little as it can between calls.
     */
    if (receiver->state == RECEIVER_DONE)
        buffer_free(&receiver->in);
    parent_close(receiver);
}

void transfer_receiver_free(struct transfer_receiver *receiver)
{
    if (receiver->state == RECEIVER_STORING)
        file_close(receiver);
    parent_close(receiver);
    transfer_entries_free(receiver->entries, receiver->count);
    rank_set_free(&receiver->wanted);
    buffer_free(&receiver->in);
    buffer_free(&receiver->parent_path);
}
