/* One input as a child of a node: finding its form, and ending its parts. */
#include "wave/child.h"

#include <math.h>

static uint64_t rows_allowed(const struct family *family)
{
    return family->options->every_rows ? family->options->every_rows : UINT64_MAX;
}

struct child *child_new(struct family *family, struct input *input, const struct origin *origin)
{
    struct child *child = memory_new(1, sizeof *child);
    child->family = family;
    child->input = input;
    child->origin = *origin;
    child->wake_at = INFINITY;
    child->rows_left = rows_allowed(family);
    child->feed.audience = &family->audience;
    return child;
}

static void reading_stop(struct child *child)
{
    if (child->ended)
        return;
    child->ended = true;
    if (child->family->audience.speaker == child)
        child->family->audience.speaker = NULL;
    text_reader_free(child->text);
    buffer_free(&child->held);
    feed_free(&child->feed);
    record_stream_free(&child->stream);
    input_close(child->input);
}

void child_free(struct child *child)
{
    if (!child)
        return;
    reading_stop(child);
    child_free(child->shelf);
    if (child->is_shelf)
        free(child->input);
    free(child);
}

bool child_is_cut(const struct child *child)
{
    return child->family->cuts && (child->form != CHILD_RECORDS || child->feed.raw);
}

uint64_t child_leaf_count(const struct child *child)
{
    return MAX(child->stream.mark.leaf_count + child->stream.mark.missing_count, 1);
}

static void part_end(struct child *child)
{
    child->part_count++;
    child->part_begun = child->lack_told = false;
    child->rows_left = rows_allowed(child->family);
}

void child_cut(struct child *child)
{
    struct family *family = child->family;
    const struct wave_mark *mark = &child->stream.mark;
    if (!family->audience.absent) {
        coverage_add_leaves(&family->coverage, child->stream.wave_count ? mark->leaf_count : 1,
                            &mark->ranks);
        family->coverage.mark.live |= family->cuts;
    }
    part_end(child);
}

/* A failed <(ssh ...) leaves an empty input, which must not pass for a leaf without rows. */
static int emptiness_check(const struct family *family, struct error *error)
{
    if (family->empty_name && family->records_name)
        return error_set(error, "%s: empty, while %s has records; did its command fail?",
                         family->empty_name, family->records_name);
    if (family->empty_name && family->options->refuse_empty)
        return error_set(error, "%s: empty", family->empty_name);
    return 0;
}

static enum child_step form_find(struct child *child, struct error *error)
{
    struct family *family = child->family;
    struct buffer *held = &child->held;
    if (input_open(child->input, error) < 0)
        return CHILD_FAILED;
    ssize_t got = source_read(child->input->source, buffer_reserve(held, FRAME_HEADER),
                              FRAME_HEADER, 0, error);
    if (got < 0)
        return got == SOURCE_PAUSED ? CHILD_PAUSED : CHILD_FAILED;
    held->length += (size_t)got;
    enum frame_sniff sniff = frame_sniff(buffer_span(held));
    if (sniff == SNIFF_NEED_MORE && got != SOURCE_END)
        return CHILD_MORE;
    if (sniff == SNIFF_RECORDS) {
        child->form = CHILD_RECORDS;
        child->stream =
            (struct record_stream){.source = child->input->source, .name = child->input->name};
        family->records_name = child->input->name;
    } else {
        child->form = family->audience.consumer->bytes ? CHILD_BYTES : CHILD_TEXT;
    }
    if (held->length == 0)
        family->empty_name = child->input->name;
    else
        source_unread(child->input->source, buffer_span(held));
    held->length = 0;
    return emptiness_check(family, error) < 0 ? CHILD_FAILED : CHILD_MORE;
}

static enum child_step form_step(struct child *child, struct error *error)
{
    switch (child->form) {
    case CHILD_TEXT:
        return child_text_step(child, error);
    case CHILD_BYTES:
        return child_bytes_step(child, error);
    case CHILD_RECORDS:
        return child_records_step(child, error);
    default:
        return form_find(child, error);
    }
}

/* Rows that no mark has ended are a last part; so is nothing at all, as a first part. */
static enum child_step end_reach(struct child *child)
{
    bool marked = child->form == CHILD_RECORDS && !child_is_cut(child);
    bool has_part = child->part_begun || (!marked && child->part_count == 0);
    if (has_part && !marked)
        child_cut(child);
    reading_stop(child);
    return has_part ? CHILD_PART : CHILD_ENDED;
}

enum child_step child_step(struct child *child, struct error *error)
{
    uint64_t rows_left = child->rows_left;
    enum child_step step = form_step(child, error);
    child->input->awaited = step == CHILD_PAUSED;
    child->part_begun |= child->rows_left != rows_left;
    if (step == CHILD_FAILED)
        return step;
    if (step == CHILD_ENDED)
        return end_reach(child);
    if (step == CHILD_PART)
        part_end(child);
    else if (child->rows_left == 0)
        child_cut(child);
    else
        return step;
    child->input->awaited = false;
    return input_rest(child->input, error) < 0 ? CHILD_FAILED : CHILD_PART;
}
