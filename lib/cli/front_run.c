/* One stream, from the front: opening it, taking what comes up, and the reports at its end. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/front_down.h"
#include "cli/front_show.h"
#include "cli/outfile.h"
#include "cli/progress.h"

struct passage {
    struct front *front;
    struct report report;
    struct show show;
    struct downward down;
    struct spool lanes[LANE_COUNT];
    uint64_t acknowledged; /* the sum of the lanes' positions */
    uint32_t finished_count, failed_count;
    bool done;
};

static void done_take(struct passage *passage, const struct spool *lane, const struct item *item)
{
    struct report *report = &passage->report;
    struct cursor description = item_description(lane, item, &report->usages);
    outcome_merge(&report->outcome, &description);
    if (!cursor_done(&description))
        cli_fail("the root sent a damaged outcome");
    size_t length = item->body_end - item->body;
    report->usages.length = 0;
    spool_read(lane, item->body, buffer_reserve(&report->usages, length), length);
    report->usages.length = length;
    passage->done = true;
}

static void lane_take(struct passage *passage, struct spool *lane, struct cursor *payload)
{
    spool_put(lane, payload->at, payload->left);
    struct error error;
    for (struct item item; !passage->done && item_at(lane, lane->start, &item);) {
        if (spool_check(&error) < 0)
            cli_die(&error);
        if (item.kind == ITEM_DONE)
            done_take(passage, lane, &item);
        else
            show_item(&passage->show, lane, &item);
        spool_drop(lane, item.end);
    }
    if (spool_check(&error) < 0)
        cli_die(&error);
}

static uint32_t ranks_count(struct cursor *payload)
{
    struct rank_set ranks = {0};
    rank_set_decode(&ranks, payload);
    uint32_t count = rank_set_size(&ranks);
    rank_set_free(&ranks);
    return count;
}

static void messages_take(struct passage *passage)
{
    for (struct message message; !passage->done && front_message(passage->front, &message);) {
        struct cursor *payload = &message.payload;
        if (message.type == MESSAGE_WAVES) {
            lane_take(passage, &passage->lanes[LANE_WAVES], payload);
        } else if (message.type == MESSAGE_NOTES) {
            lane_take(passage, &passage->lanes[LANE_NOTES], payload);
        } else if (message.type == MESSAGE_DOWN_ACK) {
            downward_acknowledge(&passage->down, cursor_varint(payload));
        } else if (message.type == MESSAGE_PROGRESS) {
            passage->finished_count = ranks_count(payload);
            passage->failed_count = ranks_count(payload);
        }
    }
}

static void acknowledge(struct passage *passage)
{
    uint64_t waves = passage->lanes[LANE_WAVES].start, notes = passage->lanes[LANE_NOTES].start;
    if (waves + notes == passage->acknowledged)
        return;
    passage->acknowledged = waves + notes;
    struct buffer *out = &passage->front->out;
    size_t start = message_begin(out, MESSAGE_ACK, 0);
    buffer_put_varint(out, waves);
    buffer_put_varint(out, notes);
    message_end(out, start);
}

static void progress_put(const struct passage *passage)
{
    const struct job *job = passage->report.job;
    struct rank_set down = {0};
    rank_set_copy(&down, &job->selected);
    rank_set_subtract(&down, &passage->front->census.up);
    progress_show("%u leaves: %u up, %u done, %u failed", job->size,
                  job->size - rank_set_size(&down), passage->finished_count - passage->failed_count,
                  passage->failed_count);
    rank_set_free(&down);
}

/* A reader that has stopped holds this process in a write, and so, by want of credit, the leaves.
 */
static void passage_turn(struct passage *passage)
{
    struct front *front = passage->front;
    struct pollfd polls[1 + DOWN_POLLS];
    acknowledge(passage);
    downward_step(&passage->down, polls + 1);
    bool was_full = front->out.length >= DOWN_WINDOW;
    front_send(front);
    show_flush(&passage->show);
    bool shows_progress = passage->report.job->flags & JOB_PROGRESS;
    /* The converter writes when it will, so a line of progress could land in its table. */
    if (shows_progress && !(passage->show.converter && passage->show.out.terminal))
        progress_put(passage);
    polls[0] = (struct pollfd){front->fd,
                               (short)(POLLIN | (front->out.length || was_full ? POLLOUT : 0)), 0};
    if (poll(polls, COUNT_OF(polls), shows_progress ? 250 : -1) <= 0)
        return;
    if (polls[1].revents)
        downward_read(&passage->down);
    if (polls[0].revents & ~POLLOUT)
        front_receive(front);
    messages_take(passage);
}

static void failed_write(int fd, const char *path, const struct plan *plan,
                         const struct rank_set *ranks)
{
    struct hostlist *hosts = plan_names_of(plan, ranks);
    struct buffer lines = {0};
    for (size_t i = 0; i < hostlist_count(hosts); i++) {
        hostlist_name(hosts, i, &lines);
        buffer_put_u8(&lines, '\n');
    }
    if (io_write(fd, lines.data, lines.length) < 0)
        cli_fail("%s: %s", path, strerror(errno));
    outfile_commit(fd);
    buffer_free(&lines);
    hostlist_free(hosts);
}

static void stream_ask(struct front *front, const struct job *job)
{
    size_t start = message_begin(&front->out, MESSAGE_OPEN, 0);
    job_encode(job, 0, front->plan->end_rank, &front->out);
    message_end(&front->out, start);
}

/* Every output is opened first, so that no command runs for a result that cannot be written. */
int front_run(struct front *front, struct errand *errand)
{
    struct job *job = &errand->job;
    job->size = rank_set_size(&job->selected);
    struct passage passage = {.front = front, .report = {.front = front, .job = job}};
    downward_start(&passage.down, front, errand);
    signal(SIGPIPE, SIG_IGN);
    show_start(&passage.show, errand, &passage.report);
    if (job->flags & JOB_LOOP)
        passage.show.echo = &passage.down.echo;
    struct tables stats = {.output_path = errand->stats_path, .text_by_default = true};
    if (errand->stats_path)
        tables_writer(&stats);
    int failed_fd = errand->failed_path ? outfile_open(errand->failed_path) : -1;
    front_catch_signals(front);

    /* A leaf that started late, for a slow login, would be late for every wave. */
    if (job->sync.kind == SYNC_TIMEOUT)
        front_await_settled(front);
    stream_ask(front, job);
    while (!passage.done)
        passage_turn(&passage);
    progress_clear();
    downward_finish(&passage.down);
    show_flush(&passage.show);

    struct report *report = &passage.report;
    struct rank_set unsuccessful = {0};
    enum status status = report_conclude(report, &unsuccessful);
    if (errand->failed_path)
        failed_write(failed_fd, errand->failed_path, front->plan, &unsuccessful);
    show_finish(&passage.show, status);
    if (errand->stats_path)
        report_write(&stats, report_stats(report));
    if (errand->shows_clocks && status != STATUS_FAILED)
        report_write(&errand->tables, report_clocks(report, &status));
    for (int lane = 0; lane < LANE_COUNT; lane++)
        spool_free(&passage.lanes[lane]);
    rank_set_free(&unsuccessful);
    rank_set_free(&report->missed);
    outcome_free(&report->outcome);
    buffer_free(&report->usages);
    return (int)status;
}
