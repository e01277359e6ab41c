/* Files down the tree and back. Each file that any leaf lacks is sent once, to all of them. */
#include "cmd/spawn/transfer.h"

#include <errno.h>
#include <sys/resource.h>

#include "launch/shell.h"

struct transfer_leaf {
    struct buffer in;                  /* under --copy, what has come of its answer */
    struct transfer_receiver receiver; /* under --rcopy */
    char *folder;
};

bool folders_make(const char *path)
{
    char *prefix = memory_string(path);
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, 0777);
        *slash = '/';
    }
    free(prefix);
    struct stat found;
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno != EEXIST || stat(path, &found) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(found.st_mode);
}

char *transfer_command(const struct run_options *run)
{
    bool sends = run->copying == COPY_BACK;
    struct buffer command = {0};
    buffer_printf(&command, "exec \"$0\" tbon-spawn --helper=%s", sends ? "send" : "receive");
    for (size_t i = 0; i < (sends ? run->path_count : 1); i++) {
        buffer_put_u8(&command, ' ');
        shell_quote(&command, sends ? run->paths[i] : run->destination);
    }
    struct stat found;
    if (!sends && run->path_count == 1 && stat(run->paths[0], &found) == 0 &&
        S_ISREG(found.st_mode)) {
        buffer_put_u8(&command, ' ');
        shell_quote(&command, run->paths[0]);
    }
    return buffer_string(&command);
}

static void problem_say(void *context, const char *text)
{
    (void)context;
    cli_warn("%s", text);
}

void transfer_start(struct transfer *transfer, const struct run_options *run, struct report *report,
                    struct downward *down)
{
    *transfer = (struct transfer){
        .run = run, .report = report, .down = down, .sender = {.log = {.say = problem_say}}};
    if (!run->copying)
        return;
    transfer->leaves = memory_new(run->job.size, sizeof *transfer->leaves);
    for (size_t i = 0; run->copying == COPY_OUT && i < run->path_count; i++)
        transfer_sender_add(&transfer->sender, run->paths[i]);
    if (transfer->sender.log.failed)
        cli_fail("nothing was copied");
    if (run->copying == COPY_OUT)
        return;
    if (!folders_make(run->destination))
        cli_fail("%s: %s", run->destination, strerror(errno));
    /* A file may be arriving from every leaf at once. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
}

static void receiver_start(struct transfer *transfer, struct transfer_leaf *leaf, uint32_t rank)
{
    struct buffer folder = {0};
    buffer_printf(&folder, "%s/", transfer->run->destination);
    plan_leaf_name(transfer->report->client->plan, rank, true, &folder);
    leaf->folder = buffer_string(&folder);
    leaf->receiver = (struct transfer_receiver){
        .log = {.say = problem_say}, .folder = leaf->folder, .confined = true};
    if (!folders_make(leaf->folder))
        transfer_fail(&leaf->receiver.log, leaf->folder, strerror(errno));
}

static void bytes_send(struct transfer *transfer, uint32_t target)
{
    struct buffer *out = &transfer->out;
    for (size_t at = 0; at < out->length; at += DOWN_PIECE_BYTES)
        downward_send(transfer->down, target,
                      (struct span){out->data + at, MIN(out->length - at, DOWN_PIECE_BYTES)});
    out->length = 0;
}

void transfer_take(struct transfer *transfer, uint32_t rank, const struct spool *lane,
                   const struct item *item)
{
    struct transfer_leaf *leaf = &transfer->leaves[job_rank(&transfer->run->job, rank)];
    bool copies_out = transfer->run->copying == COPY_OUT;
    for (uint64_t at = item->body; at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        at += piece.length;
        if (copies_out) {
            buffer_put(&leaf->in, piece.data, piece.length);
            continue;
        }
        if (!leaf->folder)
            receiver_start(transfer, leaf, rank);
        transfer_receiver_take(&leaf->receiver, piece, &transfer->out);
    }
    bytes_send(transfer, rank);
    if (leaf->in.length && transfer_sender_take(&transfer->sender, &leaf->in) < 0)
        cli_fail("a host sent a damaged answer to --copy");
}

void transfer_step(struct transfer *transfer)
{
    bool has_more = transfer->run->copying == COPY_OUT;
    while (has_more && downward_has_room(transfer->down)) {
        while (has_more && transfer->out.length < TRANSFER_BLOCK)
            has_more = transfer_sender_next(&transfer->sender, &transfer->out);
        bytes_send(transfer, DOWN_ALL);
    }
}

void transfer_finish(struct transfer *transfer)
{
    const struct job *job = &transfer->run->job;
    for (uint32_t i = 0; transfer->leaves && i < job->size; i++) {
        struct transfer_leaf *leaf = &transfer->leaves[i];
        if (transfer->run->copying == COPY_BACK &&
            (leaf->receiver.log.failed || leaf->receiver.state != RECEIVER_DONE)) {
            uint32_t rank = rank_set_at(&job->selected, i);
            rank_set_add(&transfer->report->rejected, rank, rank + 1);
        }
        transfer_receiver_free(&leaf->receiver);
        buffer_free(&leaf->in);
        free(leaf->folder);
    }
    free(transfer->leaves);
    transfer_sender_free(&transfer->sender);
    buffer_free(&transfer->out);
}
