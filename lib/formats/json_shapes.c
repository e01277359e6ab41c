/* Reading a row of JSON by the shapes of the rows before it. */
#include "formats/json_shapes.h"

enum { STEPS_MAX = 1 << 13, TEXT_BYTES_MAX = 1 << 18, CHOICES_MAX = 16 };

struct shape_step {
    byte_vector head; /* the start of the text */
    uint32_t head_mask;
    uint32_t offset, length;
    uint32_t newlines; /* in this text and those before it */
    int32_t slot;
    uint32_t next,
        other; /* the first step that can follow, and the next choice for this one; or 0 */
};

void json_shapes_free(struct json_shapes *shapes)
{
    free(shapes->steps);
    buffer_free(&shapes->texts);
}

static uint32_t step_add(struct json_shapes *shapes, struct span text, int slot)
{
    shapes->steps =
        memory_grow(shapes->steps, &shapes->capacity, shapes->count + 1, sizeof *shapes->steps);
    size_t head_length = MIN(text.length, sizeof(byte_vector));
    struct shape_step *step = &shapes->steps[shapes->count];
    *step = (struct shape_step){.head_mask = (1U << head_length) - 1,
                                .offset = (uint32_t)shapes->texts.length,
                                .length = (uint32_t)text.length,
                                .slot = slot};
    memcpy(&step->head, text.data, head_length);
    for (size_t i = 0; i < text.length; i++)
        step->newlines += text.data[i] == '\n';
    buffer_put(&shapes->texts, text.data, text.length);
    text_pad(&shapes->texts);
    return (uint32_t)shapes->count++;
}

uint32_t json_shapes_begin(struct json_shapes *shapes)
{
    if (shapes->count > STEPS_MAX || shapes->texts.length > TEXT_BYTES_MAX)
        shapes->count = shapes->texts.length = 0;
    return shapes->count ? 0 : step_add(shapes, span_of(""), SLOT_NONE_FOLLOWS);
}

/* When a step has too many choices, the new one takes the last one's place. */
uint32_t json_shapes_extend(struct json_shapes *shapes, uint32_t step, struct span text, int slot)
{
    uint32_t last = 0, at = shapes->steps[step].next;
    for (size_t i = 1; at; at = shapes->steps[at].other, i++) {
        const struct shape_step *choice = &shapes->steps[at];
        if (span_equal(text, (struct span){shapes->texts.data + choice->offset, choice->length}))
            return at;
        last = i < CHOICES_MAX ? at : last;
    }
    at = step_add(shapes, text, slot);
    shapes->steps[at].newlines += shapes->steps[step].newlines;
    *(last ? &shapes->steps[last].other : &shapes->steps[step].next) = at;
    return at;
}

static inline unsigned vector_differences(const char *at, byte_vector other)
{
    return ~(unsigned)vector_bits((byte_vector)(vector_load(at) == other));
}

static ALWAYS_INLINE bool step_matches(const struct json_shapes *shapes,
                                       const struct shape_step *step, const char *at)
{
    if (vector_differences(at, step->head) & step->head_mask)
        return false;
    for (size_t done = sizeof(byte_vector); __builtin_expect(done < step->length, false);
         done += sizeof(byte_vector))
        if (vector_differences(at + done, vector_load(shapes->texts.data + step->offset + done)) &
            ((1U << MIN(step->length - done, sizeof(byte_vector))) - 1))
            return false;
    return true;
}

/* A quote comes first, which tells the sample that the value is no array. */
struct span json_string_decode(struct row_scan *scan, struct span text)
{
    *scan->spare++ = '"';
    const char *start = scan->spare;
    scan->spare = json_unescape(text, scan->spare);
    return span_between(start, scan->spare);
}

/* Wanted objects may lie within each other, so they keep to the first half of the spare room. */
struct span json_container_value(struct row_scan *scan, struct span text)
{
    if (!memchr(text.data, '\n', text.length) ||
        scan->spare_middle - scan->spare < (ptrdiff_t)text.length)
        return text;
    *scan->spare++ = ':';
    const char *start = scan->spare, *end = text.data + text.length;
    for (struct json_cursor cursor = {.at = text.data}; cursor.at < end;) {
        const char *stop = json_peek(&cursor) == '"' ? json_string_end(cursor.at + 1) : cursor.at;
        scan->spare = mempcpy(scan->spare, cursor.at, (size_t)(stop + 1 - cursor.at));
        cursor.at = stop + 1;
    }
    return span_between(start, scan->spare);
}

static const char *escaped_take(struct row_scan *scan, int slot, const char *start)
{
    const char *end = json_string_end(start);
    if (*end != '"')
        return NULL;
    if (slot >= 0)
        scan->values[slot] = json_string_decode(scan, span_between(start, end));
    return end + 1;
}

/* An array that is nested deeply is left to the full parser, which knows how deep it lies. */
static const char *array_take(struct row_scan *scan, int slot, const char *start, uint32_t *line)
{
    struct json_cursor cursor = {.at = start};
    if (!json_value_skip(&cursor, JSON_DEPTH_MAX - SHAPE_ARRAY_DEPTH_MAX))
        return NULL;
    if (slot >= 0)
        scan->values[slot] = json_container_value(scan, span_between(start, cursor.at));
    *line += cursor.line;
    return cursor.at;
}

/* Returns the end of any value but an object, or NULL. */
static const char *other_take(struct row_scan *scan, int slot, const char *at,
                              uint32_t *array_lines)
{
    if (*at == '"')
        return escaped_take(scan, slot, at + 1);
    if (*at == '[')
        return array_take(scan, slot, at, array_lines);
    const char *end = json_scalar_end(at);
    if (end)
        row_set(scan, slot, *at == 'n' ? (struct span){0} : span_between(at, end));
    return end;
}

/* The same for the commonest values: strings without escapes, and plain positive numbers. */
static ALWAYS_INLINE const char *plain_take(struct span *values, int slot, const char *at)
{
    const char *end;
    if (*at == '"') {
        end = json_plain_end(at + 1);
        if (slot >= 0)
            values[slot] = span_between(at + 1, end);
        return *end == '"' ? end + 1 : NULL;
    }
    end = json_digits_end(at);
    if (end == at)
        return NULL;
    if (*end != ',') {
        if (*end == '.' && is_digit(end[1]))
            end = json_digits_end(end + 1);
        if ((*end | ('a' - 'A')) == 'e')
            return NULL;
    }
    if (slot >= 0)
        values[slot] = span_between(at, end);
    return end;
}

/*
 * Follows steps from `*at` while the values are plain. It calls nothing, so its vectors stay in
 * registers. Returns the step at which it stopped, having passed its text; or NULL if none fits.
 */
static __attribute__((noinline)) const struct shape_step *
steps_follow(const struct json_shapes *shapes, uint32_t index, struct span *values,
             const char **place)
{
    const struct shape_step *steps = shapes->steps;
    for (const char *at = *place, *end; index;) {
        const struct shape_step *step = &steps[index];
        if (__builtin_expect(!step_matches(shapes, step, at), false)) {
            index = step->other;
            continue;
        }
        at += step->length;
        index = step->next;
        if (!index || !(end = plain_take(values, step->slot, at))) {
            *place = at;
            return step;
        }
        at = end;
    }
    return NULL;
}

bool json_shapes_read(const struct json_shapes *shapes, struct row_scan *scan)
{
    const char *at = scan->at, *end;
    uint32_t array_lines = 0, index = shapes->count ? shapes->steps->next : 0;
    for (const struct shape_step *step; (step = steps_follow(shapes, index, scan->values, &at));) {
        if (step->slot == SLOT_NONE_FOLLOWS) {
            scan->at = at;
            scan->line += step->newlines + array_lines;
            return true;
        }
        end = other_take(scan, step->slot, at, &array_lines);
        at = end ? end : at - step->length;
        index = end ? step->next : step->other;
    }
    return false;
}
