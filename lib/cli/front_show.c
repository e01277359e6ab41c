/* Showing a stream's lines and waves. */
#include "cli/front_show.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/outfile.h"
#include "cli/progress.h"
#include "table/escape.h"

enum { FLUSH_BYTES = 65536 };

void show_start(struct show *show, const struct errand *errand, struct report *report)
{
    int fd = errand->shows_clocks ? STDOUT_FILENO : outfile_open(errand->tables.output_path);
    *show = (struct show){.errand = errand,
                          .report = report,
                          .result_fd = fd,
                          .out = {.fd = fd, .terminal = isatty(fd)},
                          .err = {.fd = STDERR_FILENO, .terminal = isatty(STDERR_FILENO)}};
    const char *outdir = errand->outdir;
    if (!outdir)
        return;
    buffer_printf(&show->name, "%s/.", outdir);
    if ((mkdir(outdir, 0777) != 0 && errno != EEXIST) ||
        access(buffer_string(&show->name), W_OK) != 0)
        cli_fail("%s: %s", outdir, strerror(errno));
}

/* The converter has said why, if it failed. */
static void converter_await(struct show *show)
{
    int status = 0;
    close(show->out.fd);
    waitpid(show->converter, &status, 0);
    front_set_helper(0, show->converter = 0);
    if (!WIFEXITED(status))
        cli_fail("tbon-cat was killed");
    if (WEXITSTATUS(status) != STATUS_COMPLETE && WEXITSTATUS(status) != STATUS_PARTIAL)
        exit(STATUS_FAILED);
}

static void outlet_flush(struct show *show, struct outlet *outlet)
{
    if (outlet->bytes.length == 0)
        return;
    progress_clear();
    if (io_write(outlet->fd, outlet->bytes.data, outlet->bytes.length) < 0 &&
        outlet == &show->out) {
        const char *path = show->errand->tables.output_path;
        if (errno != EPIPE)
            cli_fail("%s: %s", path ? path : "stdout", strerror(errno));
        if (show->converter)
            converter_await(show);
        exit(STATUS_COMPLETE);
    }
    outlet->bytes.length = 0;
}

void show_flush(struct show *show)
{
    outlet_flush(show, &show->out);
    outlet_flush(show, &show->err);
}

/* Tabs and the line's end stay as they are. */
static void line_escape(struct buffer *out, struct span line)
{
    for (size_t start = 0, at = 0; at <= line.length; at++) {
        if (at < line.length && line.data[at] != '\t' && line.data[at] != '\n')
            continue;
        escape_terminal(out, (struct span){line.data + start, at - start});
        buffer_put(out, line.data + at, at < line.length);
        start = at + 1;
    }
}

static void line_put(struct outlet *outlet, struct span line)
{
    if (outlet->terminal)
        line_escape(&outlet->bytes, line);
    else
        buffer_put(&outlet->bytes, line.data, line.length);
}

static void text_put(struct show *show, struct outlet *outlet, struct span label,
                     const struct spool *lane, const struct item *item)
{
    bool at_start = true;
    for (uint64_t at = item->body; at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        const char *newline = memchr(piece.data, '\n', piece.length);
        if (newline && (label.length || outlet->terminal))
            piece.length = (size_t)(newline - piece.data) + 1;
        if (at_start && label.length) {
            line_put(outlet, label);
            buffer_put_text(&outlet->bytes, ": ");
        }
        at += piece.length;
        at_start = newline != NULL;
        buffer_put(outlet->terminal ? &outlet->line : &outlet->bytes, piece.data, piece.length);
        if (outlet->terminal && (newline || at == item->body_end)) {
            line_put(outlet, buffer_span(&outlet->line));
            outlet->line.length = 0;
        }
        if (at_start && outlet->bytes.length >= FLUSH_BYTES)
            outlet_flush(show, outlet);
    }
}

/* Text must not spoil records that have begun. */
static struct outlet *text_outlet(struct show *show)
{
    if (show->shown == SHOWN_RECORDS)
        return &show->err;
    show->shown = SHOWN_TEXT;
    return &show->out;
}

static void converter_start(struct show *show, enum format format)
{
    static const char *const names[] = {"rec", "csv", "tsv", "json", "table"};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (show->converter = fork()) < 0)
        cli_fail("cannot start tbon-cat: %s", strerror(errno));
    if (show->converter == 0) {
        dup2(ends[0], STDIN_FILENO);
        dup2(show->result_fd, STDOUT_FILENO);
        execl("/proc/self/exe", "tbon-cat", "--quiet", "--to", names[format],
              show->errand->tables.deflate ? "-z" : NULL, NULL);
        perror("tbon-cat");
        _exit(STATUS_FAILED);
    }
    front_set_helper(0, show->converter);
    close(ends[0]);
    show->out.fd = ends[1];
}

static void records_begin(struct show *show, bool live)
{
    if (show->shown == SHOWN_TEXT)
        cli_fail("some leaves gave text and some gave records");
    const struct tables *tables = &show->errand->tables;
    enum format format = tables_format(tables, show->result_fd);
    if (format != FORMAT_RECORDS || tables->deflate)
        converter_start(show, format);
    show->shown = SHOWN_RECORDS;
    frame_put_start(&show->out.bytes, live);
    if (show->echo) {
        show->scratch.length = 0;
        frame_put_start(&show->scratch, true);
        spool_put(show->echo, show->scratch.data, show->scratch.length);
    }
}

static void records_put(struct show *show, struct span bytes)
{
    if (show->echo)
        spool_put(show->echo, bytes.data, bytes.length);
    buffer_put(&show->out.bytes, bytes.data, bytes.length);
    if (show->out.bytes.length >= FLUSH_BYTES)
        outlet_flush(show, &show->out);
}

/* Ends a wave that covers these leaves and lacks show->missing. */
static void mark_put(struct show *show, const struct rank_set *covered)
{
    const struct job *job = &show->errand->job;
    show->ranks.count = 0;
    for (size_t i = 0; i < covered->count; i++) {
        uint32_t first = job_rank(job, covered->runs[i].first);
        rank_set_add(&show->ranks, first, first + covered->runs[i].end - covered->runs[i].first);
    }
    show->name.length = 0;
    if (show->missing.count)
        report_put_hosts(show->report->front->plan, &show->missing, &show->name);
    show->scratch.length = 0;
    frame_put_wave(&show->scratch,
                   &(struct wave_mark){.number = show->wave_count++,
                                       .leaf_count = rank_set_size(covered),
                                       .missing_count = rank_set_size(&show->missing),
                                       .ranks = show->ranks,
                                       .missing_hosts = buffer_string(&show->name)});
    records_put(show, buffer_span(&show->scratch));
}

static void wave_show(struct show *show, const struct spool *lane, const struct item *item,
                      struct cursor *description)
{
    const struct job *job = &show->errand->job;
    struct portion *portion = &show->portion;
    portion_decode(portion, description);
    if (!cursor_done(description))
        cli_fail("the root sent a damaged wave");
    show->missing.count = 0;
    if (item->kind == ITEM_WAVE)
        rank_set_copy(&show->missing, &job->selected);
    rank_set_subtract(&show->missing, &portion->covered);
    rank_set_subtract(&show->missing, &portion->ended);
    rank_set_union(&show->report->missed, &show->missing);
    show->report->given |= portion->covered.count > 0;
    if (!portion->records) {
        if (show->shown == SHOWN_RECORDS)
            rank_set_union(&show->report->missed, &portion->covered);
        if (item->body < item->body_end)
            text_put(show, text_outlet(show), (struct span){0}, lane, item);
        return;
    }
    if (show->shown != SHOWN_RECORDS)
        records_begin(show, portion->live || item->kind == NOTE_WAVE);
    for (uint64_t at = splice_next(&show->splice, portion, lane, item->body, item->body_end);
         at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        at += piece.length;
        records_put(show, piece);
    }
    mark_put(show, &portion->covered);
}

/* No descriptor is kept, since there may be more leaves than a process can have files open. */
static void raw_store(struct show *show, uint32_t rank, const struct spool *lane,
                      const struct item *item)
{
    const struct errand *errand = show->errand;
    if (!rank_set_has(&errand->job.selected, rank))
        cli_fail("the root sent the output of a leaf that takes no part");
    struct buffer *path = &show->name;
    path->length = 0;
    buffer_printf(path, "%s/", errand->outdir);
    plan_leaf_name(show->report->front->plan, rank, true, path);
    int how = rank_set_has(&show->begun, rank) ? O_APPEND : O_TRUNC;
    rank_set_add(&show->begun, rank, rank + 1);
    int fd = open(buffer_string(path), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | how, 0666);
    bool stored = fd >= 0;
    for (uint64_t at = item->body; stored && at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        stored = io_write(fd, piece.data, piece.length) == 0;
        at += piece.length;
        show->report->given = true;
    }
    if (!stored || close(fd) != 0)
        cli_fail("%s: %s", path->data, strerror(errno));
}

static void warning_show(struct show *show, struct span name, const struct spool *lane,
                         const struct item *item)
{
    char text[1024];
    size_t length = MIN(item->body_end - item->body, sizeof text);
    spool_read(lane, item->body, text, length);
    show_flush(show);
    cli_warn("%.*s: %.*s", (int)name.length, name.data, (int)length, text);
}

void show_item(struct show *show, const struct spool *lane, const struct item *item)
{
    struct cursor description = item_description(lane, item, &show->scratch);
    struct note note = {0};
    if (item->kind != ITEM_WAVE)
        note_decode(&note, &description);
    struct span label = show->errand->unlabelled ? (struct span){0} : note.name;
    switch (item->kind) {
    case NOTE_STDOUT:
        show->report->given = true;
        text_put(show, text_outlet(show), label, lane, item);
        break;
    case NOTE_STDERR:
        text_put(show, &show->err, label, lane, item);
        break;
    case NOTE_RAW:
        raw_store(show, note.rank, lane, item);
        break;
    case NOTE_WARNING:
        warning_show(show, note.name, lane, item);
        break;
    default:
        wave_show(show, lane, item, &description);
    }
}

/* Records that went up alone say nothing of other leaves, so a last wave names those cut off. */
static void absent_mark(struct show *show)
{
    const struct outcome *outcome = &show->report->outcome;
    show->missing.count = 0;
    for (size_t i = 0; i < outcome->count; i++)
        if (outcome->groups[i].state != STATE_OK)
            rank_set_union(&show->missing, &outcome->groups[i].ranks);
    if (show->missing.count)
        mark_put(show, &(struct rank_set){0});
}

void show_finish(struct show *show, enum status status)
{
    if (show->shown == SHOWN_RECORDS && show->errand->job.sync.kind == SYNC_NONE)
        absent_mark(show);
    /* Records without their end tell any reader that something went wrong. */
    if (show->shown == SHOWN_RECORDS && status != STATUS_FAILED)
        frame_put_end(&show->out.bytes);
    show_flush(show);
    if (show->converter)
        converter_await(show);
    if (status != STATUS_FAILED && !show->errand->shows_clocks)
        outfile_commit(show->result_fd);
    struct buffer *buffers[] = {&show->out.bytes, &show->out.line, &show->err.bytes,
                                &show->err.line,  &show->scratch,  &show->name};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    splice_free(&show->splice);
    portion_free(&show->portion);
    rank_set_free(&show->missing);
    rank_set_free(&show->ranks);
    rank_set_free(&show->begun);
}
