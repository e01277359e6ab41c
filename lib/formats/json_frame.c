/*
 * Finding where JSON's rows end, so that chunks of them can be parsed apart. What lies around the
 * rows is overwritten with blanks, so the parser sees only a series of objects, on their own lines.
 * Each step either passes something whole, or leaves all as it was until more has been read.
 */
#include "formats/json.h"
#include "text/split.h"

enum frame_step { STEP_FAILED = -1, STEP_NEEDS_MORE, STEP_TAKEN };

struct framer {
    struct json_input *json;
    struct text_chunker *chunker;
    const char *end;
    struct json_cursor cursor;
    struct error *error;
};

/* Whether the token that stops at the cursor may be one that has not all been read yet. */
static bool is_cut(const struct framer *framer)
{
    enum { TOKEN_MAX = sizeof "-Infinity" };
    return !framer->chunker->ended && framer->end - framer->cursor.at < TOKEN_MAX &&
           !memchr(framer->cursor.at, '\n', (size_t)(framer->end - framer->cursor.at));
}

static enum frame_step step_fail(struct framer *framer, const char *fault)
{
    if (is_cut(framer))
        return STEP_NEEDS_MORE;
    if (fault)
        framer->cursor.fault = fault;
    return json_error(&framer->cursor, framer->end, framer->error);
}

/* Moves towards the bracket that closes a value. Returns false if a string is malformed. */
static bool brackets_pass(struct framer *framer)
{
    const char *at = framer->cursor.at;
    size_t depth = framer->json->depth;
    bool sound = true;
    for (; depth && at < framer->end; at++) {
        if (*at == '"') {
            const char *stop = json_plain_end(at + 1);
            framer->cursor.at = stop = *stop == '"' ? stop : json_string_end(stop);
            if (*stop != '"') {
                sound = is_cut(framer);
                break;
            }
            at = stop;
        } else {
            char folded = (char)(*at | ('{' - '['));
            depth += (size_t)((folded == '{') - (folded == '}'));
        }
    }
    framer->cursor.at = at;
    framer->json->depth = depth;
    return sound;
}

static enum frame_step container_enter(struct framer *framer, enum json_place place)
{
    framer->cursor.at++;
    framer->json->place = place;
    framer->json->depth = 1;
    return STEP_TAKEN;
}

static enum frame_step top_step(struct framer *framer, char first)
{
    struct json_input *json = framer->json;
    if (!json->in_array)
        return container_enter(framer, first == '{' ? JSON_IN_ROW : JSON_BROKEN);
    if (first != (json->path[0] ? '{' : '['))
        return step_fail(framer,
                         "more of the same kind as the first value, or the end, is expected");
    json->had_array = false;
    return container_enter(framer, json->path[0] ? JSON_AMONG_MEMBERS : JSON_AMONG_ROWS);
}

static enum frame_step wrapper_close(struct framer *framer)
{
    struct json_input *json = framer->json;
    if (!json->had_array)
        return error_set(framer->error,
                         "this object lacks \"%s\", which holds the rows of the first",
                         json->path[json->level]);
    framer->cursor.at++;
    if (json->level == 0)
        json->place = JSON_AT_TOP;
    else
        json->level--;
    return STEP_TAKEN;
}

static enum frame_step path_follow(struct framer *framer, char first)
{
    struct json_input *json = framer->json;
    bool is_last = !json->path[json->level + 1];
    if (first != (is_last ? '[' : '{'))
        return step_fail(framer, "the array of rows is expected");
    json->level += !is_last;
    json->had_array |= is_last;
    return container_enter(framer, is_last ? JSON_AMONG_ROWS : JSON_AMONG_MEMBERS);
}

static enum frame_step member_step(struct framer *framer)
{
    struct json_input *json = framer->json;
    struct json_cursor *cursor = &framer->cursor;
    struct span key;
    if (!json_key_take(cursor, &key))
        return step_fail(framer, NULL);
    char first = json_peek(cursor);
    if (span_equal(key, span_of(json->path[json->level])))
        return path_follow(framer, first);
    if (first == '[' && !json_peek(&(struct json_cursor){.at = cursor->at + 1}) &&
        !framer->chunker->ended)
        return STEP_NEEDS_MORE;
    if (!json->is_settled && json_begins_objects(cursor->at))
        return json_refuse_arrays(span_of(json->path[0]), key, framer->error);
    if (first == '{' || first == '[')
        return container_enter(framer, JSON_IN_OTHER);
    if (!json_value_skip(cursor, 0) || cursor->at == framer->end)
        return step_fail(framer, NULL);
    return STEP_TAKEN;
}

static enum frame_step rows_step(struct framer *framer, char first)
{
    if (first == '{')
        return container_enter(framer, JSON_IN_ROW);
    if (first != ']')
        return step_fail(framer, "a row, which is an object in { }, is expected");
    return container_enter(framer, framer->json->path[0] ? JSON_AMONG_MEMBERS : JSON_AT_TOP);
}

static enum frame_step other_step(struct framer *framer)
{
    const char *start = framer->cursor.at;
    if (!brackets_pass(framer) && framer->cursor.at == start)
        return error_set(framer->error, "bad JSON: a string is malformed");
    if (framer->json->depth == 0)
        framer->json->place = JSON_AMONG_MEMBERS;
    return framer->cursor.at > start ? STEP_TAKEN : STEP_NEEDS_MORE;
}

/* Takes one step among what is not rows. */
static enum frame_step outside_step(struct framer *framer)
{
    const char *start = framer->cursor.at;
    if (framer->json->place == JSON_IN_OTHER)
        return other_step(framer);
    char first = json_gap_skip(&framer->cursor);
    if (framer->cursor.at > start)
        return STEP_TAKEN;
    if (first == '\xef' && is_cut(framer))
        return STEP_NEEDS_MORE;
    if (framer->json->place == JSON_AT_TOP)
        return top_step(framer, first);
    if (framer->json->place == JSON_AMONG_ROWS)
        return rows_step(framer, first);
    return first == '}' ? wrapper_close(framer) : member_step(framer);
}

static enum frame_step row_step(struct framer *framer)
{
    struct json_input *json = framer->json;
    if (!brackets_pass(framer) || (json->depth && framer->chunker->ended))
        json->place = JSON_BROKEN;
    else if (json->depth == 0)
        json->place = json->in_array ? JSON_AMONG_ROWS : JSON_AT_TOP;
    return json->place == JSON_IN_ROW ? STEP_NEEDS_MORE : STEP_TAKEN;
}

static enum frame_step step_take(struct framer *framer)
{
    struct json_input *json = framer->json;
    struct text_chunker *chunker = framer->chunker;
    char *text = chunker->pending.data, *start = text + chunker->scanned;
    bool in_row = json->place == JSON_IN_ROW;
    framer->cursor = (struct json_cursor){.at = start};
    enum frame_step step = in_row ? row_step(framer) : outside_step(framer);
    if (step == STEP_TAKEN || in_row)
        chunker->scanned = (size_t)(framer->cursor.at - text);
    if (step != STEP_TAKEN || json->place == JSON_IN_ROW || json->place == JSON_BROKEN)
        return step;
    for (; !in_row && start < framer->cursor.at; start++)
        *start = *start == '\n' ? '\n' : ' ';
    chunker->whole = chunker->scanned;
    return step;
}

/* Within a value, no { can follow a }. So where a line ends and the next begins so, a row ends. */
static void lines_leap(struct json_input *json, struct text_chunker *chunker)
{
    const char *text = chunker->pending.data, *from = text + chunker->scanned;
    const char *at = text + chunker->pending.length;
    while ((at = memrchr(from, '\n', (size_t)(at - from)))) {
        struct span line = line_content(from, at);
        if (at[1] == '{' && line.length && line.data[line.length - 1] == '}') {
            chunker->whole = chunker->scanned = (size_t)(at + 1 - text);
            json->place = JSON_AT_TOP;
            return;
        }
    }
}

int json_frame(struct row_input *input, struct error *error)
{
    struct json_input *json = input->state;
    struct text_chunker *chunker = &input->chunker;
    const char *text = chunker->pending.data;
    struct framer framer = {json, chunker, text + chunker->pending.length, {.at = text}, error};
    /* Cutting a chunk has made the chunker forget how far the row after it was scanned. */
    if (json->place == JSON_IN_ROW && chunker->scanned == 0)
        json->place = json->in_array ? JSON_AMONG_ROWS : JSON_AT_TOP;
    if (!json->in_array && json->place != JSON_BROKEN)
        lines_leap(json, chunker);
    enum frame_step step = STEP_TAKEN;
    while (step == STEP_TAKEN && json->place != JSON_BROKEN &&
           (chunker->scanned < chunker->pending.length || json->place == JSON_IN_ROW))
        step = step_take(&framer);
    if (json->place == JSON_BROKEN) {
        chunker->whole = chunker->pending.length;
    } else if (step != STEP_FAILED && chunker->ended && json->place != JSON_AT_TOP) {
        framer.cursor.at = framer.end;
        step = step_fail(&framer, NULL);
    }
    if (step != STEP_FAILED || chunker->whole)
        return 0;
    size_t lines = lines_count(span_between(text, framer.cursor.at));
    return error_prefix(
        error, "%s:%llu", chunker->file,
        (unsigned long long)(chunker->lines_cut + lines + (framer.cursor.at < framer.end)));
}
