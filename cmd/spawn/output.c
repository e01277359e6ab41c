/* Writing what a run sends up: lines, waves, warnings and the files of --outdir. */
#include "cmd/spawn/output.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/outfile.h"
#include "cmd/spawn/outdir.h"
#include "cmd/spawn/reducer.h"

/* Text that no reducer takes can be in these formats only as a report. */
static bool report_is_implied(const struct run_options *run)
{
    enum format format = tables_format(&run->tables, STDOUT_FILENO);
    return (format == FORMAT_JSON || format == FORMAT_PROM) && !run->display && !run->reducer &&
           !run->outdir && !run->unlabelled && !run->copying && !run->shows_clocks;
}

void run_output_start(struct run_output *output, struct run_options *run, struct report *report)
{
    const char *path = run->tables.output_path;
    int fd = run->shows_clocks ? STDOUT_FILENO : outfile_open(path);
    *output = (struct run_output){
        .run = run,
        .report = report,
        .display = report_is_implied(run) ? DISPLAY_REPORT : run->display,
        .result_fd = fd,
        .out = {.fd = fd, .name = path ? path : "stdout", .terminal = isatty(fd)},
        .err = {.fd = STDERR_FILENO, .terminal = isatty(STDERR_FILENO)},
        .fold = fold_new(&output->err, run->job.size),
        .collection = {.report = report},
        .marks = {.report = report}};
    output->out.outlives_reader = run->failed_path || run->stats_path;
    if (run->outdir)
        outdir_start(run->outdir, report->client->plan, &run->job.selected);
}

void run_output_flush(struct run_output *output, bool all)
{
    outbuf_flush(&output->out);
    if (all)
        fold_flush(&output->fold);
    else
        fold_step(&output->fold);
    outbuf_flush(&output->err);
}

/* Once records have begun, text goes to stderr, so that it does not corrupt them. */
static struct outbuf *text_destination(struct run_output *output)
{
    if (output->wrote == WROTE_RECORDS)
        return &output->err;
    output->wrote = WROTE_TEXT;
    return &output->out;
}

static void records_begin(struct run_output *output, bool live)
{
    if (output->wrote == WROTE_TEXT)
        cli_fail("some leaves gave text and some gave records");
    if (output->run->display)
        cli_fail("-b, --diff and --report are for text, and the command writes records: give it "
                 "--to csv");
    output->display = DISPLAY_LINES;
    const struct tables *tables = &output->run->tables;
    enum format format = tables_format(tables, output->result_fd);
    if (format != FORMAT_RECORDS || tables->deflate)
        outbuf_convert(&output->out, format, tables->deflate);
    output->wrote = WROTE_RECORDS;
    frame_put_start(&output->out.bytes, live);
    if (output->looped) {
        output->scratch.length = 0;
        frame_put_start(&output->scratch, true);
        spool_put(output->looped, output->scratch.data, output->scratch.length);
    }
}

static void records_put(struct run_output *output, struct span bytes)
{
    if (output->looped)
        spool_put(output->looped, bytes.data, bytes.length);
    outbuf_put(&output->out, bytes);
}

static void mark_put(struct run_output *output)
{
    output->scratch.length = 0;
    result_marks_close(&output->marks, &output->scratch);
    records_put(output, buffer_span(&output->scratch));
}

static void wave_put(struct run_output *output, const struct spool *lane, const struct item *item,
                     struct cursor *description)
{
    const struct job *job = &output->run->job;
    struct portion *portion = &output->portion;
    portion_decode(portion, description);
    if (!cursor_done(description))
        cli_fail("the root sent a damaged wave");
    output->missing.count = 0;
    if (item->kind == ITEM_WAVE)
        rank_set_copy(&output->missing, &job->selected);
    rank_set_subtract(&output->missing, &portion->covered);
    rank_set_subtract(&output->missing, &portion->ended);
    rank_set_union(&output->report->missed, &output->missing);
    output->report->has_output |= portion->covered.count > 0;
    if ((job->flags & JOB_CHECKED) && !portion->records && rank_set_size(&portion->covered) > 1)
        portion->refuted |=
            reducer_is_known_wrong(output->run->reducer, item->body == item->body_end);
    output->report->refuted |= portion->refuted;
    portion_add_inner(&output->report->inner, portion);
    if (portion->refuted)
        return;
    if (!portion->records) {
        if (output->wrote == WROTE_RECORDS)
            rank_set_union(&output->report->missed, &portion->covered);
        if (item->body < item->body_end)
            outbuf_put_lines(text_destination(output), (struct span){0}, lane, item);
        return;
    }
    bool live = portion->live || item->kind == NOTE_WAVE;
    if (output->wrote != WROTE_RECORDS)
        records_begin(output, live);
    mark_put(output);
    for (uint64_t at = splice_next(&output->splice, portion, lane, item->body, item->body_end);
         at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        at += piece.length;
        records_put(output, piece);
    }
    result_marks_open(&output->marks, portion, &output->missing);
    /* Otherwise the mark waits, because the last one is to name the leaves that failed. */
    if (live || output->looped)
        mark_put(output);
}

static void stdout_put(struct run_output *output, const struct note *note, const struct spool *lane,
                       const struct item *item)
{
    const struct run_options *run = output->run;
    output->report->has_output |= item->body < item->body_end;
    if (item->kind == NOTE_RAW)
        outdir_put(run->outdir, output->report->client->plan, note->rank, lane, item);
    else if (!output->display)
        outbuf_put_lines(text_destination(output), run->unlabelled ? (struct span){0} : note->name,
                         lane, item);
    if (output->display) {
        output->wrote = WROTE_TEXT;
        collection_put(&output->collection, note->rank, COLLECTED_STDOUT, lane, item);
    }
}

/* What --report has in its table is not also shown. */
static void stderr_put(struct run_output *output, const struct note *note, const struct spool *lane,
                       const struct item *item)
{
    const struct run_options *run = output->run;
    if (output->display == DISPLAY_REPORT && rank_set_has(&run->job.selected, note->rank)) {
        collection_put(&output->collection, note->rank, COLLECTED_STDERR, lane, item);
        if (run->display == DISPLAY_REPORT)
            return;
    }
    if (run->unlabelled)
        outbuf_put_lines(&output->err, (struct span){0}, lane, item);
    else
        fold_put(&output->fold, note->name, false, lane, item);
}

void run_output_item(struct run_output *output, const struct note *note, struct cursor *description,
                     const struct spool *lane, const struct item *item)
{
    switch (item->kind) {
    case NOTE_STDOUT:
    case NOTE_RAW:
        stdout_put(output, note, lane, item);
        break;
    case NOTE_STDERR:
        stderr_put(output, note, lane, item);
        break;
    case NOTE_WARNING:
        fold_put(&output->fold, note->name, true, lane, item);
        break;
    default:
        wave_put(output, lane, item, description);
    }
}

void run_output_collected(struct run_output *output)
{
    if (output->display != DISPLAY_CLASSES && output->display != DISPLAY_DIFFERENCES)
        return;
    collection_write_classes(&output->collection, output->display == DISPLAY_DIFFERENCES,
                             &output->out);
    outbuf_flush(&output->out);
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

/* Whether stdout is a pipe to the stdin of one of our programs. */
static bool reader_is_ours(void)
{
    struct stat out, self;
    if (fstat(STDOUT_FILENO, &out) != 0 || !S_ISFIFO(out.st_mode) ||
        stat("/proc/self/exe", &self) != 0)
        return false;
    glob_t processes = {0};
    glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
    struct buffer path = {0};
    bool found = false;
    for (size_t i = 0; i < processes.gl_pathc && !found; i++) {
        path.length = 0;
        buffer_printf(&path, "%s/exe", processes.gl_pathv[i]);
        if (!is_same_file(buffer_string(&path), &self))
            continue;
        path.length -= strlen("exe");
        buffer_put_text(&path, "fd/0");
        found = is_same_file(buffer_string(&path), &out);
    }
    globfree(&processes);
    buffer_free(&path);
    return found;
}

/* Text has no way to say that it is not whole, and records would be noise to a reader of text. */
static bool reader_takes_records(const struct run_output *output)
{
    const struct run_options *run = output->run;
    if (run->tables.output_path || output->display == DISPLAY_REPORT)
        return false;
    return (run->expects_records && tables_format(&run->tables, STDOUT_FILENO) == FORMAT_RECORDS) ||
           reader_is_ours();
}

/* Where no wave came, a reader of records must still learn that there is no result. */
static void records_finish(struct run_output *output)
{
    struct buffer *out = &output->out.bytes;
    if (output->wrote == WROTE_RECORDS)
        result_marks_finish(&output->marks, out);
    if (output->report->has_result) {
        if (output->wrote == WROTE_RECORDS)
            frame_put_end(out);
    } else if (output->wrote == WROTE_NOTHING && reader_takes_records(output)) {
        frame_put_abort(out, "tbon-spawn: the run gave no result");
    }
}

void run_output_finish(struct run_output *output)
{
    records_finish(output);
    if (output->report->interrupted)
        outbuf_abandon(&output->out);
    outbuf_finish(&output->out);
    outbuf_finish(&output->err);
    if (output->display == DISPLAY_REPORT) {
        output->run->tables.text_by_default = true;
        collection_write_report(&output->collection, &output->run->tables);
    } else if (output->report->has_result && !output->run->shows_clocks) {
        outfile_commit(output->result_fd);
    }
    collection_free(&output->collection);
    buffer_free(&output->scratch);
    splice_free(&output->splice);
    portion_free(&output->portion);
    rank_set_free(&output->missing);
    result_marks_free(&output->marks);
}
