/* Recognising JSON, and judging by its first value whether that is a row or holds the rows. */
#include <strings.h>

#include "formats/driver.h"
#include "formats/formats.h"
#include "formats/json.h"
#include "table/agreement.h"

/* An array in the first object that may hold the rows. */
struct candidate {
    struct span path[JSON_WRAPPERS_MAX];
    size_t length;
    size_t names_found; /* how many of the user's names its objects have */
};

struct survey {
    const char *const *names;
    struct json_cursor cursor;
    struct buffer name;
    struct span path[JSON_WRAPPERS_MAX];
    size_t member_count; /* of the first object itself */
    uint64_t own_names;  /* a bit for each of the user's names that it has outside its arrays */

    struct candidate best, rival; /* a rival is as good as the best */
    struct span empty; /* the key of its last empty array that has a usual name for rows */
};

void json_input_free(void *state)
{
    struct json_input *json = state;
    for (size_t i = 0; json->path[i]; i++)
        free(json->path[i]);
    free(json);
}

int json_refuse_arrays(struct span one, struct span other, struct error *error)
{
    int length = (int)MIN(one.length, 80);
    return error_set(error,
                     "the rows may be those of \"%.*s\" or of \"%.*s\"; name a column that only "
                     "one has, or pick one with jq '.%.*s'",
                     length, one.data, (int)MIN(other.length, 80), other.data, length, one.data);
}

static uint64_t names_equal(const char *const *names, struct span name)
{
    uint64_t bits = 0;
    for (size_t i = 0; names && names[i] && i < 64; i++)
        if (strlen(names[i]) == name.length && strncasecmp(names[i], name.data, name.length) == 0)
            bits |= UINT64_C(1) << i;
    return bits;
}

static bool is_usual_for_rows(struct span key)
{
    static const char *const usual[] = {"items", "results", "rows", "records",
                                        "data",  "jobs",    NULL};
    return names_equal(usual, key) != 0;
}

static void candidate_note(struct survey *survey, size_t length, uint64_t names)
{
    struct candidate found = {.length = length, .names_found = (size_t)__builtin_popcountll(names)};
    memcpy(found.path, survey->path, sizeof found.path);
    if (length > 1 && !names)
        return;
    if (!survey->best.length || found.names_found > survey->best.names_found) {
        survey->best = found;
        survey->rival.length = 0;
    } else if (found.names_found == survey->best.names_found) {
        survey->rival = found;
    }
}

static bool object_survey(struct survey *survey, unsigned depth, size_t name_start,
                          uint64_t *found);

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static bool array_survey(struct survey *survey, unsigned depth)
{
    struct json_cursor *cursor = &survey->cursor;
    size_t name_start = survey->name.length;
    uint64_t found = 0;
    bool sound = true;
    for (bool more = json_container_enter(cursor, ']'); more && sound;) {
        survey->name.length = name_start;
        sound = (json_peek(cursor) == '{' ? object_survey(survey, depth + 1, name_start, &found)
                                          : json_value_skip(cursor, depth + 1)) &&
                json_separator_take(cursor, ']', &more);
    }
    candidate_note(survey, depth, found);
    return sound;
}

/* Notes in `found` which of the user's names the object has. `depth` counts those around it. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static bool object_survey(struct survey *survey, unsigned depth, size_t name_start, uint64_t *found)
{
    struct json_cursor *cursor = &survey->cursor;
    struct buffer *name = &survey->name;
    bool may_wrap = found == &survey->own_names && depth < JSON_WRAPPERS_MAX;
    size_t prefix = name->length;
    struct span key;
    for (bool more = json_container_enter(cursor, '}'), sound; more;) {
        if (!json_key_take(cursor, &key))
            return false;
        name->length = prefix;
        buffer_put(name, key.data, key.length);
        buffer_put_u8(name, '.');
        *found |= names_equal(
            survey->names, (struct span){name->data + name_start, name->length - name_start - 1});
        survey->member_count += depth == 0;
        if (may_wrap)
            survey->path[depth] = key;
        char first = json_peek(cursor);
        if (depth == 0 && first == '[' &&
            json_peek(&(struct json_cursor){.at = cursor->at + 1}) == ']' &&
            (survey->member_count == 1 || is_usual_for_rows(key)))
            survey->empty = key;
        if (may_wrap && json_begins_objects(cursor->at))
            sound = array_survey(survey, depth + 1);
        else if (first == '{' && depth + 1 < JSON_DEPTH_MAX)
            sound = object_survey(survey, depth + 1, name_start, found);
        else
            sound = json_value_skip(cursor, depth + 1);
        if (!sound || !json_separator_take(cursor, '}', &more))
            return false;
    }
    return true;
}

/*
 * The user's names decide, if the object or one of its arrays has them. If not, an object that has
 * an array of objects is a wrapper when it has nothing else, or when no other object follows it.
 */
static bool survey_finds_wrapper(struct survey *survey, bool is_alone)
{
    size_t own_count = (size_t)__builtin_popcountll(survey->own_names);
    if (own_count || survey->best.names_found)
        return survey->best.names_found > own_count ||
               (is_alone && survey->best.names_found == own_count && survey->best.length == 1);
    if (!survey->best.length && survey->empty.data &&
        (survey->member_count == 1 || is_usual_for_rows(survey->empty)))
        survey->best = (struct candidate){.path = {survey->empty}, .length = 1};
    return survey->best.length && (is_alone || survey->member_count == 1);
}

/* Declares where the rows are, so that a lone line among JSON lines is not taken for a document. */
static int rows_claim(const struct row_input *input, struct span array, struct error *error)
{
    struct buffer reading = {0};
    claim_put(&reading, (struct claim){CLAIM_ROWS, 0, array, array.length == 0});
    int status = agreement_add_reading(&input->reader->sink->agreement, buffer_span(&reading),
                                       &input->reader->origin, error);
    buffer_free(&reading);
    return status < 0 ? -1 : 1;
}

static int wrapper_choose(struct row_input *input, struct json_input *json, struct survey *survey,
                          enum sample_extent extent, struct error *error)
{
    const struct buffer *text = &input->chunker.pending;
    bool is_whole = object_survey(survey, 0, 0, &survey->own_names);
    bool is_alone = !is_whole || !json_gap_skip(&survey->cursor);
    bool has_arrays = survey->best.length || survey->empty.data;
    bool may_be_cut =
        !memchr(survey->cursor.at, '\n', (size_t)(text->data + text->length - survey->cursor.at));
    if (extent == SAMPLE_PART && (is_whole ? is_alone && has_arrays : may_be_cut))
        return 0;
    /* A stream that pauses after one line is taken to have a row a line. */
    if (extent == SAMPLE_FINAL && is_whole && survey->cursor.line <= 1)
        is_alone = false;
    if ((!is_whole && !may_be_cut) || !survey_finds_wrapper(survey, is_alone))
        return survey->best.length || survey->empty.data ? rows_claim(input, span_of(""), error)
                                                         : 1;
    const struct candidate *best = &survey->best, *rival = &survey->rival;
    /* One line may as well be the only row of JSON lines as a whole document. */
    if (is_whole && survey->cursor.line <= 1 && survey->own_names &&
        best->names_found == (size_t)__builtin_popcountll(survey->own_names))
        return error_set(error,
                         "%s: both the object and those in its \"%.*s\" have the columns; pick the "
                         "rows with jq '[.]' or jq '.%.*s'",
                         input->chunker.file, (int)MIN(best->path->length, 80), best->path->data,
                         (int)MIN(best->path->length, 80), best->path->data);
    if (rival->length) {
        json_refuse_arrays(best->path[best->length - 1], rival->path[rival->length - 1], error);
        return error_prefix(error, "%s", input->chunker.file);
    }
    json->in_array = true;
    json->is_settled = best->names_found > 0;
    for (size_t i = 0; i < best->length; i++)
        json->path[i] = memory_copy(best->path[i].data, best->path[i].length);
    return json->is_settled || survey->member_count == 1 ? 1
                                                         : rows_claim(input, best->path[0], error);
}

int json_start(struct row_input *input, enum sample_extent extent, struct error *error)
{
    if (!input->state)
        input->state = memory_new(1, sizeof(struct json_input));
    struct json_input *json = input->state;
    struct survey survey = {.names = input->names, .cursor.at = input->chunker.pending.data};
    char first = json_gap_skip(&survey.cursor);
    json->in_array = first == '[';
    if (first != '{')
        return first || extent != SAMPLE_PART;
    int status = wrapper_choose(input, json, &survey, extent, error);
    buffer_free(&survey.name);
    return status;
}

/* Whether a line is an array of several values, or begins one that `text_end` cuts short. */
static bool is_other_array(const char *at, const char *text_end)
{
    struct json_cursor cursor = {.at = at};
    bool is_whole = json_value_skip(&cursor, 0);
    return memchr(at, ',', (size_t)(cursor.at - at)) &&
           (is_whole ? strchr("\r\n", *cursor.at) != NULL : text_end - cursor.at < TEXT_PADDING);
}

/* Arrays of other things than objects are matched too, so that they are refused as JSON. */
static enum format_match start_match(struct span start, bool is_all)
{
    enum { LOOKED_AT = 4096 };
    char text[LOOKED_AT + TEXT_PADDING] = "";
    size_t length = MIN(start.length, LOOKED_AT);
    if (length)
        memcpy(text, start.data, length);
    struct json_cursor cursor = {.at = text +
                                       (memcmp(text, "\xef\xbb\xbf", 3) ? *text == '\x1e' : 3)};
    bool in_array = json_peek(&cursor) == '[', fits = false;
    const char *outermost = cursor.at;
    cursor.at += in_array;
    char first = json_peek(&cursor);
    if (first == '{') {
        cursor.at++;
        fits = json_peek(&cursor) == '"';
    }
    if (!fits && (first == '{' ? *cursor.at == '}' : in_array && first == ']')) {
        cursor.at++;
        fits = *cursor.at == '\n' || *cursor.at == '\r' || (in_array && first == '{') ||
               (is_all && !*cursor.at);
    }
    if (!fits && in_array && first && strchr("[\"-0123456789", first)) {
        bool has_line = is_all || length == LOOKED_AT || strchr(cursor.at, '\n');
        if (!has_line)
            return FORMAT_UNDECIDED;
        fits = cursor.line || is_other_array(outermost, text + LOOKED_AT);
    }
    if (fits)
        return FORMAT_MATCHES;
    bool needs_more = cursor.at == text + length || (length < 3 && *text == '\xef');
    return needs_more && !is_all && length < LOOKED_AT ? FORMAT_UNDECIDED : FORMAT_DIFFERS;
}

static bool line_fits(struct span line, const char *const *names)
{
    (void)names;
    return (line.length == 1 && (*line.data == '[' || *line.data == '{')) ||
           start_match(line, true) == FORMAT_MATCHES;
}

/* JSON under a line of something else is matched so that the error can name that line. */
static enum format_match json_match(const struct reader *reader, struct span start, bool is_all)
{
    const char *const *names = reader->sink->consumer->names;
    enum format_match match = start_match(start, is_all);
    if (match != FORMAT_DIFFERS || !names || !*names || names_include_position(names))
        return match;
    return lines_match(reader, start, is_all, true, line_fits);
}

static void *json_open(struct reader *reader)
{
    static const struct row_format rows = {.has_keys = true,
                                           .has_arrays = true,
                                           .start = json_start,
                                           .frame = json_frame,
                                           .parse = json_parse,
                                           .input_free = json_input_free,
                                           .scan_free = json_scan_free};
    return driver_open(reader, &rows);
}

const struct input_format json_format = {json_match, json_open, driver_step, driver_close, false};
