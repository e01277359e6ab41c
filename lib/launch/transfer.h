/*
 * Copying files and folders, as messages between a sender and a receiver. The sender lists its
 * entries, the receiver answers with those that it lacks, and the sender sends these. Neither side
 * does any I/O for the messages. A receiver passes over files that it did not ask for, so one
 * stream serves many receivers.
 */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/map.h"
#include "base/rank_set.h"

/* A message is its type as a byte, the length of its payload as four, and the payload. */
enum transfer_type {
    TRANSFER_ENTRY = 1, /* the next entry of the list; entries are numbered from 0 */
    TRANSFER_LISTED,    /* the list is whole */
    TRANSFER_WANT,      /* from the receiver: the numbers of the files that it lacks */
    TRANSFER_BEGIN,     /* the number of the file whose bytes follow */
    TRANSFER_DATA,
    TRANSFER_END,   /* of that file */
    TRANSFER_ABORT, /* that file could not be read, or changed meanwhile */
};

enum { TRANSFER_BLOCK = 32000, TRANSFER_MESSAGE_MAX = 64 << 20 };

struct transfer_entry {
    enum { ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK } kind;
    mode_t mode;
    struct timespec modified;
    uint64_t size, hash; /* of a file's bytes */
    char *path;          /* under the receiver's folder */
    char *other;         /* of a link, its target; of a sender's file, where it is read */
};

/* Either side reports a problem with one entry here, and goes on with the others. */
struct transfer_log {
    void (*say)(void *context, const char *text);
    void *context;
    bool failed;
};

/* All zeros, but for the log, has listed nothing. */
struct transfer_sender {
    struct transfer_log log;
    /* There is one receiver, so any whole version of a file will do, and not only the listed one.
     */
    bool sends_latest;
    struct transfer_entry *entries;
    size_t count, capacity;
    struct map names; /* of the paths that were given */
    size_t listed;    /* how many messages of the list have been sent */
    struct rank_set wanted, sent;
    bool is_reading;
    int file;
    uint32_t number;       /* of that file */
    struct stat opened;    /* as it was then */
    uint64_t offset, hash; /* how much has been read, and the hash of that up to its listed size */
};

/* Adds a file, or a folder and all in it, under its last name. Only `path` itself is followed if it
 * is a link. */
void transfer_sender_add(struct transfer_sender *sender, const char *path);
/* Takes the whole WANT messages at the front of `in`. Returns how many, or -1 if one is damaged. */
int transfer_sender_take(struct transfer_sender *sender, struct buffer *in);
/* Appends the next message. Returns false if there is none, until more is wanted. */
bool transfer_sender_next(struct transfer_sender *sender, struct buffer *out);
void transfer_sender_free(struct transfer_sender *sender);

/* Set the first group of members, and leave the rest zero. */
struct transfer_receiver {
    struct transfer_log log;
    const char *folder; /* it must exist */
    /* The sender is not trusted: no link is followed, and no file is made set-user-id. */
    bool confined;

    enum { RECEIVER_LISTING, RECEIVER_WAITING, RECEIVER_STORING, RECEIVER_DONE } state;
    struct transfer_entry *entries;
    size_t count, capacity;
    struct rank_set wanted;
    struct buffer in;
    struct buffer parent_path; /* of the folder that `parent` has open; empty if there is none */
    int parent, file;
    uint32_t number;    /* of that file */
    char temporary[32]; /* its name for now, or empty if it has none */
};

/* Takes more of the sender's bytes. The one WANT message is appended to `reply`, even after a
 * failure. */
void transfer_receiver_take(struct transfer_receiver *receiver, struct span bytes,
                            struct buffer *reply);
/* Removes what has come of a file that is not whole. */
void transfer_receiver_free(struct transfer_receiver *receiver);

/* The rest is shared by the two sides. */

size_t transfer_begin(struct buffer *out, enum transfer_type type);
void transfer_end(struct buffer *out, size_t start);
/* Moves past the message at the front of `bytes`: 1 if it is whole, 0 if more is needed, or -1. */
int transfer_parse(struct span *bytes, enum transfer_type *type, struct cursor *payload);
void transfer_entry_put(struct buffer *out, const struct transfer_entry *entry);
/* Fails the cursor if the path could lead out of a folder. The entry is still to be freed. */
void transfer_entry_decode(struct transfer_entry *entry, struct cursor *payload);
void transfer_entries_free(struct transfer_entry *entries, size_t count);
/* Reads TRANSFER_BLOCK bytes, or fewer at the end of the file. */
ssize_t transfer_block_read(int fd, char *block);
/* A file's hash is that of each block in turn, up to one that is not full. */
uint64_t transfer_block_hash(uint64_t before, const char *block, size_t length);
/* Reads a file to its end, for the size and hash of an entry. */
bool transfer_measure(int fd, uint64_t *size, uint64_t *hash);
/* Reports "PATH: REASON" as a failure. */
void transfer_fail(struct transfer_log *log, const char *path, const char *reason);
