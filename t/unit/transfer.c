/*
 * A confined receiver, given lists that no sender of ours would make; and files that change while
 * they are sent. It runs in an empty folder.
 */
#include <fcntl.h>
#include <unistd.h>

#include "check.h"
#include "launch/transfer.h"

static void ignore(void *context, const char *text)
{
    (void)context, (void)text;
}

/* Sends a link called "link" to the folder outside, and then a file at `path`. */
static bool file_is_accepted(const char *path)
{
    char link[] = "link", target[] = "../outside", *name = memory_string(path);
    struct buffer stream = {0}, reply = {0};
    transfer_entry_put(&stream,
                       &(struct transfer_entry){.kind = ENTRY_LINK, .path = link, .other = target});
    transfer_entry_put(&stream, &(struct transfer_entry){.mode = 0644, .path = name});
    transfer_end(&stream, transfer_begin(&stream, TRANSFER_LISTED));
    size_t start = transfer_begin(&stream, TRANSFER_BEGIN);
    buffer_put_varint(&stream, 1);
    transfer_end(&stream, start);
    transfer_end(&stream, transfer_begin(&stream, TRANSFER_END));
    struct transfer_receiver receiver = {
        .log = {.say = ignore}, .folder = "inside", .confined = true};
    for (size_t i = 0; i < stream.length; i++)
        transfer_receiver_take(&receiver, (struct span){stream.data + i, 1}, &reply);
    CHECK(receiver.state == RECEIVER_DONE && reply.length > 0, "%s: no answer, or no end", path);
    transfer_receiver_free(&receiver);
    buffer_free(&stream);
    buffer_free(&reply);
    free(name);
    return !receiver.log.failed;
}

/* Whether a file of three blocks arrives, if it takes another size after the first was sent. */
static bool resized_file_arrives(off_t size, bool sends_latest)
{
    int fd = open("source", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(ftruncate(fd, (off_t)3 * TRANSFER_BLOCK) == 0, "no file");
    unlink("inside/source");
    struct transfer_sender sender = {.log = {.say = ignore}, .sends_latest = sends_latest};
    struct transfer_receiver receiver = {.log = {.say = ignore}, .folder = "inside"};
    struct buffer stream = {0}, reply = {0};
    transfer_sender_add(&sender, "source");
    for (; transfer_sender_next(&sender, &stream); stream.length = 0) {
        CHECK(stream.length < TRANSFER_BLOCK || ftruncate(fd, size) == 0, "not resized");
        transfer_receiver_take(&receiver, buffer_span(&stream), &reply);
        transfer_sender_take(&sender, &reply);
    }
    struct stat found;
    bool arrived = stat("inside/source", &found) == 0;
    CHECK(arrived ? found.st_size == size : receiver.log.failed, "neither whole nor failed");
    transfer_sender_free(&sender);
    transfer_receiver_free(&receiver);
    buffer_free(&stream);
    buffer_free(&reply);
    close(fd);
    return arrived;
}

int main(void)
{
    CHECK(mkdir("inside", 0777) == 0 && mkdir("outside", 0777) == 0, "the folder is not empty");
    CHECK(file_is_accepted("..file") && access("inside/..file", F_OK) == 0,
          "a plain name is refused");
    char *here = getcwd(NULL, 0);
    struct buffer absolute = {0};
    buffer_printf(&absolute, "%s/outside/file", here);
    const char *paths[] = {"../outside/file",       "link/file", "./../outside/file", "", "..",
                           buffer_string(&absolute)};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        CHECK(!file_is_accepted(paths[i]), "'%s' is accepted", paths[i]);
    CHECK(rmdir("outside") == 0, "something was written outside");
    for (off_t blocks = 0; blocks < 5; blocks++) {
        CHECK(resized_file_arrives(blocks * TRANSFER_BLOCK, false) == (blocks == 3), "--copy");
        CHECK(resized_file_arrives(blocks * TRANSFER_BLOCK, true) == (blocks >= 3), "--rcopy");
    }
    buffer_free(&absolute);
    free(here);
    return 0;
}
