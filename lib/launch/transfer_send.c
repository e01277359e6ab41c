/* The sending side of a copy: listing files and folders, and reading those that are wanted. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "launch/transfer.h"

static bool file_describe(struct transfer_entry *entry, const char *source)
{
    int fd = open(source, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool measured = transfer_measure(fd, &entry->size, &entry->hash);
    close(fd);
    entry->other = measured ? memory_string(source) : NULL;
    return measured;
}

static bool link_describe(struct transfer_entry *entry, const char *source)
{
    char target[PATH_MAX];
    ssize_t length = readlink(source, target, sizeof target);
    entry->kind = ENTRY_LINK;
    entry->other = length < 0 ? NULL : memory_copy(target, (size_t)length);
    return length >= 0;
}

/* A folder's entry keeps its source in `other`, until what is in it has been listed. */
static void entry_add(struct transfer_sender *sender, const char *source, const char *path,
                      bool follows)
{
    struct stat found;
    if ((!follows || stat(source, &found) != 0) && lstat(source, &found) != 0) {
        transfer_fail(&sender->log, source, strerror(errno));
        return;
    }
    struct transfer_entry entry = {.mode = found.st_mode & 07777, .modified = found.st_mtim};
    if (S_ISDIR(found.st_mode)) {
        entry.kind = ENTRY_FOLDER;
        entry.other = memory_string(source);
    } else if (!S_ISREG(found.st_mode) && !S_ISLNK(found.st_mode)) {
        /* A socket or a pipe inside a folder holds no data, so the copy is whole without it. */
        bool failed = sender->log.failed || follows;
        transfer_fail(&sender->log, source, "left out, as it is no file, folder or link");
        sender->log.failed = failed;
        return;
    } else if (!(S_ISREG(found.st_mode) ? file_describe : link_describe)(&entry, source)) {
        transfer_fail(&sender->log, source, strerror(errno));
        return;
    }
    entry.path = memory_string(path);
    sender->entries =
        memory_grow(sender->entries, &sender->capacity, sender->count + 1, sizeof entry);
    sender->entries[sender->count++] = entry;
}

static void top_add(struct transfer_sender *sender, const char *source, const char *name,
                    bool follows)
{
    size_t name_count = sender->names.count;
    if (map_add(&sender->names, span_of(name)) < name_count)
        transfer_fail(&sender->log, source, "another path has the same last name");
    else
        entry_add(sender, source, name, follows);
}

/* With no `path`, what is in the folder goes straight into the destination. */
static void folder_list(struct transfer_sender *sender, const char *source, const char *path)
{
    DIR *folder = opendir(source);
    struct buffer inner_source = {0}, inner_path = {0};
    for (const struct dirent *found; folder && (errno = 0, found = readdir(folder));) {
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
            continue;
        inner_source.length = inner_path.length = 0;
        buffer_printf(&inner_source, "%s/%s", source, found->d_name);
        if (!path) {
            top_add(sender, buffer_string(&inner_source), found->d_name, false);
            continue;
        }
        buffer_printf(&inner_path, "%s/%s", path, found->d_name);
        entry_add(sender, buffer_string(&inner_source), buffer_string(&inner_path), false);
    }
    if (errno)
        transfer_fail(&sender->log, source, strerror(errno));
    if (folder)
        closedir(folder);
    buffer_free(&inner_source);
    buffer_free(&inner_path);
}

/* Returns the last name of a path, to be freed. */
static char *last_name(const char *path)
{
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    const char *slash = memrchr(path, '/', end), *name = slash ? slash + 1 : path;
    return memory_copy(name, (size_t)(path + end - name));
}

void transfer_sender_add(struct transfer_sender *sender, const char *path)
{
    char *name = last_name(path);
    size_t first = sender->count;
    if (!*name)
        transfer_fail(&sender->log, path, "it has no name to be copied under");
    else if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        folder_list(sender, path, NULL);
    else
        top_add(sender, path, name, true);
    for (size_t i = first; i < sender->count; i++)
        if (sender->entries[i].kind == ENTRY_FOLDER)
            folder_list(sender, sender->entries[i].other, sender->entries[i].path);
    free(name);
}

int transfer_sender_take(struct transfer_sender *sender, struct buffer *in)
{
    struct span left = buffer_span(in);
    struct rank_set numbers = {0};
    struct cursor payload;
    enum transfer_type type;
    int found, count = 0;
    for (; (found = transfer_parse(&left, &type, &payload)) > 0; count++) {
        rank_set_decode(&numbers, &payload);
        if (type != TRANSFER_WANT || !cursor_done(&payload))
            break;
        rank_set_add_within(&sender->wanted, &numbers, 0, (uint32_t)sender->count);
    }
    rank_set_subtract(&sender->wanted, &sender->sent);
    rank_set_free(&numbers);
    buffer_drop(in, in->length - left.length);
    return found ? -1 : count;
}

static void file_begin(struct transfer_sender *sender, struct buffer *out)
{
    uint32_t number = sender->number = sender->wanted.runs[0].first;
    rank_set_remove(&sender->wanted, number, number + 1);
    rank_set_add(&sender->sent, number, number + 1);
    const struct transfer_entry *entry = &sender->entries[number];
    size_t start = transfer_begin(out, TRANSFER_BEGIN);
    buffer_put_varint(out, number);
    transfer_end(out, start);
    errno = EINVAL;
    sender->file = entry->kind == ENTRY_FILE ? open(entry->other, O_RDONLY | O_CLOEXEC) : -1;
    sender->is_reading = sender->file >= 0;
    sender->offset = sender->hash = 0;
    if (sender->is_reading) {
        fstat(sender->file, &sender->opened);
    } else {
        transfer_fail(&sender->log, entry->other, strerror(errno));
        transfer_end(out, transfer_begin(out, TRANSFER_ABORT));
    }
}

/* Whether the bytes that were read are one version of the file. A log that has grown is one. */
static bool file_was_whole(const struct transfer_sender *sender)
{
    const struct transfer_entry *entry = &sender->entries[sender->number];
    bool begins_as_listed = sender->offset >= entry->size && sender->hash == entry->hash;
    if (!sender->sends_latest)
        return begins_as_listed && sender->offset == entry->size;
    const struct stat *then = &sender->opened;
    struct stat now;
    return begins_as_listed || (fstat(sender->file, &now) == 0 && now.st_size == then->st_size &&
                                now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
                                now.st_mtim.tv_nsec == then->st_mtim.tv_nsec);
}

static void file_continue(struct transfer_sender *sender, struct buffer *out)
{
    const struct transfer_entry *entry = &sender->entries[sender->number];
    size_t before = out->length, start = transfer_begin(out, TRANSFER_DATA);
    char *block = buffer_reserve(out, TRANSFER_BLOCK);
    ssize_t got = transfer_block_read(sender->file, block);
    if (got >= 0 && sender->offset <= entry->size)
        sender->hash = transfer_block_hash(sender->hash, block,
                                           MIN((uint64_t)got, entry->size - sender->offset));
    if (got > 0) {
        sender->offset += (size_t)got;
        out->length += (size_t)got;
        transfer_end(out, start);
    } else {
        out->length = before;
    }
    if (got == TRANSFER_BLOCK)
        return;
    bool is_whole = got >= 0 && file_was_whole(sender);
    if (!is_whole)
        transfer_fail(&sender->log, entry->other,
                      got < 0 ? strerror(errno) : "it changed while it was copied");
    transfer_end(out, transfer_begin(out, is_whole ? TRANSFER_END : TRANSFER_ABORT));
    close(sender->file);
    sender->is_reading = false;
}

bool transfer_sender_next(struct transfer_sender *sender, struct buffer *out)
{
    if (sender->listed < sender->count) {
        transfer_entry_put(out, &sender->entries[sender->listed++]);
    } else if (sender->listed == sender->count) {
        transfer_end(out, transfer_begin(out, TRANSFER_LISTED));
        sender->listed++;
    } else if (sender->is_reading) {
        file_continue(sender, out);
    } else if (sender->wanted.count) {
        file_begin(sender, out);
    } else {
        return false;
    }
    return true;
}

void transfer_sender_free(struct transfer_sender *sender)
{
    if (sender->is_reading)
        close(sender->file);
    transfer_entries_free(sender->entries, sender->count);
    map_free(&sender->names);
    rank_set_free(&sender->wanted);
    rank_set_free(&sender->sent);
}
