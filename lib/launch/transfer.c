/* The messages of a copy, and what else its two sides share. */
#include "launch/transfer.h"

#include <limits.h>

#include "base/hash.h"
#include "base/io.h"

size_t transfer_begin(struct buffer *out, enum transfer_type type)
{
    buffer_put_u8(out, (uint8_t)type);
    buffer_put_u32(out, 0);
    return out->length;
}

void transfer_end(struct buffer *out, size_t start)
{
    uint32_t length = (uint32_t)(out->length - start);
    memcpy(out->data + start - sizeof length, &length, sizeof length);
}

int transfer_parse(struct span *bytes, enum transfer_type *type, struct cursor *payload)
{
    struct cursor cursor = cursor_of(*bytes);
    uint8_t code = cursor_u8(&cursor);
    uint32_t length = cursor_u32(&cursor);
    if (cursor.failed)
        return 0;
    if (code < TRANSFER_ENTRY || code > TRANSFER_ABORT || length > TRANSFER_MESSAGE_MAX)
        return -1;
    if (length > cursor.left)
        return 0;
    *type = code;
    *payload = cursor_of(cursor_take(&cursor, length));
    *bytes = cursor_take(&cursor, cursor.left);
    return 1;
}

void transfer_entry_put(struct buffer *out, const struct transfer_entry *entry)
{
    size_t start = transfer_begin(out, TRANSFER_ENTRY);
    buffer_put_varint(out, entry->kind);
    buffer_put_varint(out, entry->mode);
    buffer_put_u64(out, (uint64_t)entry->modified.tv_sec);
    buffer_put_varint(out, (uint64_t)entry->modified.tv_nsec);
    buffer_put_varint(out, entry->size);
    buffer_put_u64(out, entry->hash);
    buffer_put_span(out, span_of(entry->path));
    buffer_put_span(out, span_of(entry->kind == ENTRY_LINK ? entry->other : ""));
    transfer_end(out, start);
}

/* Whether every part of the path is a name: none is empty, "." or "..". */
static bool path_is_plain(const char *path)
{
    for (;; path++) {
        size_t length = strcspn(path, "/");
        if (length > NAME_MAX || (length <= 2 && strspn(path, ".") >= length))
            return false;
        path += length;
        if (!*path)
            return true;
    }
}

void transfer_entry_decode(struct transfer_entry *entry, struct cursor *payload)
{
    entry->kind = (unsigned)cursor_bounded(payload, ENTRY_LINK);
    entry->mode = (mode_t)cursor_bounded(payload, 07777);
    entry->modified.tv_sec = (time_t)cursor_u64(payload);
    entry->modified.tv_nsec = (long)cursor_bounded(payload, 999999999);
    entry->size = cursor_varint(payload);
    entry->hash = cursor_u64(payload);
    entry->path = cursor_string(payload);
    entry->other = cursor_string(payload);
    if (strlen(entry->path) >= PATH_MAX || !path_is_plain(entry->path))
        cursor_fail(payload);
}

void transfer_entries_free(struct transfer_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(entries[i].path);
        free(entries[i].other);
    }
    free(entries);
}

ssize_t transfer_block_read(int fd, char *block)
{
    size_t filled = 0;
    for (ssize_t got = 1; got > 0 && filled < TRANSFER_BLOCK; filled += (size_t)got)
        if ((got = io_read(fd, block + filled, TRANSFER_BLOCK - filled)) < 0)
            return -1;
    return (ssize_t)filled;
}

uint64_t transfer_block_hash(uint64_t before, const char *block, size_t length)
{
    return hash_mix(before ^ hash_bytes(block, length));
}

bool transfer_measure(int fd, uint64_t *size, uint64_t *hash)
{
    char block[TRANSFER_BLOCK];
    *size = *hash = 0;
    for (ssize_t got; (got = transfer_block_read(fd, block)) >= 0;) {
        *hash = transfer_block_hash(*hash, block, (size_t)got);
        *size += (size_t)got;
        if (got < TRANSFER_BLOCK)
            return true;
    }
    return false;
}

void transfer_fail(struct transfer_log *log, const char *path, const char *reason)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s: %s", path, reason);
    log->failed = true;
    log->say(log->context, buffer_string(&text));
    buffer_free(&text);
}
