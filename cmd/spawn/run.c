/* The event loop of a run: opening its stream, taking what comes up, and reporting at its end. */
#include "cmd/spawn/run.h"

#include <signal.h>
#include <unistd.h>

#include "cli/outfile.h"
#include "cli/progress.h"
#include "cmd/spawn/down.h"
#include "cmd/spawn/output.h"
#include "cmd/spawn/password.h"
#include "cmd/spawn/signals.h"
#include "cmd/spawn/transfer.h"

/* The progress line names the leaves that are waited for, once there are so few. */
enum { STRAGGLERS_MAX = 8, POLL_MILLISECONDS = 250 };

struct run_state {
    struct client *client;
    struct report report;
    struct run_output output;
    struct downward down;
    struct transfer transfer;
    struct buffer description;
    struct spool lanes[LANE_COUNT];
    uint64_t acknowledged; /* the sum of the lanes' positions when they were last acknowledged */
    struct rank_set finished, failed;
    bool password_asked, done;
};

static void done_take(struct run_state *state, const struct spool *lane, const struct item *item)
{
    struct report *report = &state->report;
    struct cursor description = item_description(lane, item, &report->usages);
    outcome_merge(&report->outcome, &description);
    if (!cursor_done(&description))
        cli_fail("the root sent a damaged outcome");
    size_t length = item->body_end - item->body;
    report->usages.length = 0;
    spool_read(lane, item->body, buffer_reserve(&report->usages, length), length);
    report->usages.length = length;
    state->done = true;
}

static void password_send(struct run_state *state, struct span host)
{
    if (state->password_asked || !*state->report.job->sudo_user)
        return;
    state->password_asked = true;
    run_output_flush(&state->output, true);
    struct buffer password = {0};
    password_ask(host, &password);
    if (!signals_interrupted())
        permit_put(&state->client->out, 0, 0, ORDER_GO, buffer_string(&password));
    explicit_bzero(password.data, password.length);
    buffer_free(&password);
}

static void item_take(struct run_state *state, const struct spool *lane, const struct item *item)
{
    const struct job *job = state->report.job;
    struct cursor description = item_description(lane, item, &state->description);
    struct note note = {0};
    if (item->kind != ITEM_WAVE)
        note_decode(&note, &description);
    if ((item->kind == NOTE_STDOUT || item->kind == NOTE_RAW) &&
        !rank_set_has(&job->selected, note.rank))
        cli_fail("the root sent the output of a leaf that takes no part");
    if (item->kind == NOTE_ASK)
        password_send(state, note.name);
    else if (item->kind == NOTE_RAW && (job->flags & JOB_COPY))
        transfer_take(&state->transfer, note.rank, lane, item);
    else if (!state->report.interrupted || (item->kind != ITEM_WAVE && item->kind != NOTE_WAVE))
        run_output_item(&state->output, &note, &description, lane, item);
}

static void lane_take(struct run_state *state, struct spool *lane, struct cursor *payload)
{
    spool_put(lane, payload->at, payload->left);
    struct error error;
    for (struct item item; !state->done && item_at(lane, lane->start, &item);) {
        if (spool_check(&error) < 0)
            cli_die(&error);
        if (item.kind == ITEM_DONE)
            done_take(state, lane, &item);
        else
            item_take(state, lane, &item);
        spool_drop(lane, item.end);
    }
    if (spool_check(&error) < 0)
        cli_die(&error);
}

static void messages_take(struct run_state *state)
{
    for (struct message message; !state->done && client_message(state->client, &message);) {
        struct cursor *payload = &message.payload;
        if (message.type == MESSAGE_WAVES) {
            lane_take(state, &state->lanes[LANE_WAVES], payload);
        } else if (message.type == MESSAGE_NOTES) {
            lane_take(state, &state->lanes[LANE_NOTES], payload);
        } else if (message.type == MESSAGE_DOWN_ACK) {
            downward_acknowledge(&state->down, cursor_varint(payload));
        } else if (message.type == MESSAGE_PROGRESS) {
            rank_set_decode(&state->finished, payload);
            rank_set_decode(&state->failed, payload);
        }
    }
}

static void acknowledge(struct run_state *state)
{
    uint64_t waves = state->lanes[LANE_WAVES].start, notes = state->lanes[LANE_NOTES].start;
    if (waves + notes == state->acknowledged)
        return;
    state->acknowledged = waves + notes;
    struct buffer *out = &state->client->out;
    size_t start = message_begin(out, MESSAGE_ACK, 0);
    buffer_put_varint(out, waves);
    buffer_put_varint(out, notes);
    message_end(out, start);
}

/* Appends the hosts that are waited for: the last few, or under --at-once those whose turn it is.
 */
static void stragglers_put(const struct run_state *state, struct buffer *out)
{
    const struct job *job = state->report.job;
    struct rank_set awaited = {0};
    rank_set_copy(&awaited, &job->selected);
    rank_set_subtract(&awaited, &state->finished);
    if (job->at_once)
        rank_set_remove(&awaited, rank_set_at(&awaited, job->at_once), UINT32_MAX);
    if (awaited.count && rank_set_size(&awaited) <= STRAGGLERS_MAX) {
        buffer_put_text(out, "; waiting for ");
        report_put_hosts(state->client->plan, &awaited, out);
    }
    rank_set_free(&awaited);
}

static void progress_put(const struct run_state *state)
{
    const struct job *job = state->report.job;
    struct rank_set down = {0};
    struct buffer stragglers = {0};
    rank_set_copy(&down, &job->selected);
    rank_set_subtract(&down, &state->client->membership.up);
    stragglers_put(state, &stragglers);
    uint32_t failed_count = rank_set_size(&state->failed);
    progress_show("%u leaves: %u up, %u done, %u failed%s", job->size,
                  job->size - rank_set_size(&down), rank_set_size(&state->finished) - failed_count,
                  failed_count, buffer_string(&stragglers));
    rank_set_free(&down);
    buffer_free(&stragglers);
}

/* After an interrupt the tree ends the commands, and still says how far each leaf had come. */
static void interrupt_step(struct run_state *state)
{
    if (state->report.interrupted || !(signals_interrupted() || state->output.out.reader_gone))
        return;
    state->report.interrupted = true;
    permit_put(&state->client->out, 0, 0, ORDER_CANCEL, NULL);
}

/* If the reader of the result stalls, this process blocks and sends no credit, so leaves wait. */
static void run_poll(struct run_state *state)
{
    struct client *client = state->client;
    struct pollfd polls[1 + DOWN_POLLS];
    acknowledge(state);
    interrupt_step(state);
    if (state->report.interrupted) {
        polls[1] = polls[2] = (struct pollfd){.fd = -1};
    } else {
        downward_step(&state->down, polls + 1);
        transfer_step(&state->transfer);
    }
    bool was_full = client->out.length >= DOWN_WINDOW;
    client_send(client);
    run_output_flush(&state->output, false);
    bool shows_progress = state->report.job->flags & JOB_PROGRESS;
    /* The converter may write at any time, so a line of progress could land in its table. */
    if (shows_progress && !(state->output.out.converted && state->output.out.terminal))
        progress_put(state);
    polls[0] = (struct pollfd){client->fd,
                               (short)(POLLIN | (client->out.length || was_full ? POLLOUT : 0)), 0};
    if (poll(polls, COUNT_OF(polls), POLL_MILLISECONDS) <= 0)
        return;
    if (polls[1].revents)
        downward_read(&state->down);
    if (polls[0].revents & ~POLLOUT)
        client_receive(client);
    messages_take(state);
}

static void stream_open(struct client *client, const struct job *job)
{
    size_t start = message_begin(&client->out, MESSAGE_OPEN, 0);
    job_encode(job, 0, client->plan->end_rank, &client->out);
    message_end(&client->out, start);
}

static int run_conclude(struct run_state *state, struct run_options *run, struct tables *stats,
                        int failed_fd)
{
    struct report *report = &state->report;
    progress_clear();
    downward_finish(&state->down);
    transfer_finish(&state->transfer);
    report_complete(report);
    if (signals_interrupted() && isatty(STDERR_FILENO))
        outbuf_put(&state->output.err, span_of("\n"));
    run_output_flush(&state->output, true);
    run_output_collected(&state->output);
    enum status status = report_conclude(report);
    if (report->refuted)
        report_refuted(run->reducer, run->job.command);
    if (run->failed_path)
        report_write_failed(report, failed_fd, run->failed_path);
    run_output_finish(&state->output);
    if (run->stats_path)
        report_write(stats, report_stats(report));
    if (run->shows_clocks && status != STATUS_FAILED)
        report_write(&run->tables, report_clocks(report, &status));
    return run->gives_worst_exit ? report_worst_exit(report, status) : (int)status;
}

/* Every output is opened first, so that no command runs for a result that cannot be written. */
int run_execute(struct run_options *run, struct client *client)
{
    struct job *job = &run->job;
    job->size = rank_set_size(&job->selected);
    struct run_state state = {.client = client, .report = {.client = client, .job = job}};
    downward_start(&state.down, client, run);
    transfer_start(&state.transfer, run, &state.report, &state.down);
    signal(SIGPIPE, SIG_IGN);
    run_output_start(&state.output, run, &state.report);
    if (job->flags & JOB_LOOP)
        state.output.looped = &state.down.looped;
    struct tables stats = {.output_path = run->stats_path, .text_by_default = true};
    if (run->stats_path)
        tables_writer(&stats);
    int failed_fd = run->failed_path ? outfile_open(run->failed_path) : -1;
    signals_catch(client);
    signals_defer();

    /* Wait for slow logins first: a leaf that started late would be late for every wave. */
    if (job->sync.kind == SYNC_TIMEOUT)
        client_await_settled(client);
    stream_open(client, job);
    while (!state.done)
        run_poll(&state);
    signals_answered();
    int status = run_conclude(&state, run, &stats, failed_fd);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        spool_free(&state.lanes[lane]);
    rank_set_free(&state.finished);
    rank_set_free(&state.failed);
    buffer_free(&state.description);
    report_free(&state.report);
    signals_resume();
    return status;
}
