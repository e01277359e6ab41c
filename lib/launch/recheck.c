/* Running a reducer of text again: on its own result, and on two of its inputs in two groupings. */
#include "launch/recheck.h"

#include <math.h>

#include "base/hash.h"
#include "base/number.h"
#include "launch/run.h"

/* The input of each trial: the texts a and b, and p, the output of the trial before. The first must
 * give a back. Then the second and third of each three must agree; a median shows itself in only
 * one of the two orders. */
static const char *const trial_inputs[RECHECK_TRIALS] = {"a", "aa", "pb", "aab", "bb", "ap", "abb"};

enum { TRIAL_OUTPUT_MAX = 16 * SPECIMEN_BYTES_MAX };

static void digest_put(struct line_digest *digest, struct span bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        digest->line = (digest->line + (unsigned char)bytes.data[i] + 1) * HASH_GOLDEN;
        digest->line ^= digest->line >> 32;
        if (bytes.data[i] == '\n')
            *digest = (struct line_digest){digest->sum + hash_mix(digest->line), 0};
    }
}

static uint64_t digest_finish(struct line_digest *digest)
{
    if (digest->line)
        digest_put(digest, span_of("\n"));
    return digest->sum;
}

/* What a text says, in any order, and how far rounding may have moved the sum of its numbers. */
struct gist {
    uint64_t words;
    double sum, slack;
};

static struct gist gist_of(const struct buffer *text)
{
    const double rounding = 2e-5, summing = 1e-13; /* awk prints six digits */
    struct gist gist = {0};
    for (size_t start = 0, end; start < text->length; start = end + 1) {
        for (end = start; end < text->length && !strchr(" \t\r\n,;:=[]{}()\"", text->data[end]);)
            end++;
        struct span word = {text->data + start, end - start};
        struct number number;
        enum number_kind kind = number_parse(word, &number);
        if (kind >= NUMBER_INT && isfinite(number.real)) {
            gist.sum += number.real;
            gist.slack += fabs(number.real) * (kind == NUMBER_INT ? summing : rounding);
        } else if (word.length) {
            struct line_digest digest = {0};
            digest_put(&digest, word);
            gist.words += digest_finish(&digest);
        }
    }
    return gist;
}

/* `inner` is an output that one of the two was made from, and whose rounding it has. */
static bool texts_agree(const struct buffer *inner, const struct buffer *one,
                        const struct buffer *other)
{
    struct gist a = gist_of(one), b = gist_of(other);
    return a.words == b.words && !(fabs(a.sum - b.sum) > gist_of(inner).slack + a.slack + b.slack);
}

void recheck_put(struct recheck *recheck, struct span bytes)
{
    spool_put(&recheck->feed.bytes, bytes.data, bytes.length);
    digest_put(&recheck->first, bytes);
}

static void output_take(void *owner, struct span bytes)
{
    struct recheck *recheck = owner;
    if (recheck->runs == 1)
        digest_put(&recheck->second, bytes);
    else if (recheck->outputs[recheck->runs - 2].length <= TRIAL_OUTPUT_MAX)
        buffer_put(&recheck->outputs[recheck->runs - 2], bytes.data, bytes.length);
}

static void trial_feed(const struct stream *stream, struct recheck *recheck, size_t trial)
{
    spool_free(&recheck->feed.bytes);
    for (const char *part = trial_inputs[trial]; *part; part++) {
        const struct buffer *text =
            *part == 'p' ? &recheck->outputs[trial - 1] : &stream->specimens[*part - 'a'];
        spool_put(&recheck->feed.bytes, text->data, text->length);
        if (text->length && text->data[text->length - 1] != '\n')
            spool_put(&recheck->feed.bytes, "\n", 1);
    }
}

/* What a trial says on stderr is not about the user's data, and is dropped. */
static int next_run_start(struct run *run, struct recheck *recheck, struct error *error)
{
    struct stream *stream = run->stream;
    struct buffer command = {0};
    if (recheck->runs)
        trial_feed(stream, recheck, recheck->runs - 1);
    buffer_printf(&command, "%s%s", recheck->runs++ ? "exec 2> /dev/null\n" : "",
                  stream->job.reducer);
    recheck->feed.state = QUEUE_CLOSED;
    task_stop(&recheck->task);
    recheck->task = (struct task){
        .role = TASK_NODE_REDUCER,
        .owner = recheck,
        .output = output_take,
        .errors = {.stream = stream, .kind = NOTE_STDERR, .name = stream->node->name}};
    int status = run_task_start(run, &recheck->task, buffer_string(&command), NULL, true, error);
    buffer_free(&command);
    return status;
}

/* Returns whether the check is over. A trial that fails shows nothing: its input may be cut. */
static bool last_run_judge(struct stream *stream, struct recheck *recheck)
{
    bool failed = recheck->task.process->exit != 0, refuted;
    size_t trials = recheck->runs - 1;
    const struct buffer *outputs = recheck->outputs;
    if (trials == 0)
        refuted = failed || digest_finish(&recheck->first) != digest_finish(&recheck->second);
    else if (failed || recheck->outputs[trials - 1].length > TRIAL_OUTPUT_MAX)
        return true;
    else if (trials == 1)
        refuted =
            !stream->specimen_is_cut && !texts_agree(stream->specimens, stream->specimens, outputs);
    else
        refuted = trials % 3 == 1 &&
                  !texts_agree(&outputs[trials - 3], &outputs[trials - 2], &outputs[trials - 1]);
    if (refuted)
        stream_reducer_refute(stream);
    return refuted || trials == RECHECK_TRIALS || !stream->specimens[trials > 0].length;
}

bool recheck_step(struct run *run, struct recheck *recheck)
{
    struct stream *stream = run->stream;
    struct spool *feed = &recheck->feed.bytes;
    if (!recheck->runs && (spool_size(feed) == 0 || stream->answers.form == SNIFF_RECORDS))
        return true;
    for (bool starts = !recheck->runs;; starts = true) {
        struct error error;
        if (starts && next_run_start(run, recheck, &error) < 0) {
            stream_break(stream, "%s", error.text);
            return true;
        }
        spool_drop(feed, feed->start + task_feed(&recheck->task, &recheck->feed));
        if (!task_step(&recheck->task))
            return false;
        if (last_run_judge(stream, recheck))
            return true;
    }
}

void recheck_free(struct recheck *recheck)
{
    task_stop(&recheck->task);
    spool_free(&recheck->feed.bytes);
    for (size_t i = 0; i < RECHECK_TRIALS; i++)
        buffer_free(&recheck->outputs[i]);
}
