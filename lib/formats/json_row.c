/* Reading a row of JSON in full, key by key, and learning its shape for the rows after it. */
#include "formats/json.h"
#include "formats/json_shapes.h"

enum { KEY_BYTES_MAX = 4096 };

/* A row_scan's state. */
struct json_scan {
    struct json_shapes shapes;
    struct buffer name; /* of the key that is being read, after those that it lies within */
    struct json_cursor parents[JSON_DEPTH_MAX]; /* the ends of rows whose children are being read */
    size_t parent_count;
};

struct row_parse {
    struct row_scan *scan;
    struct json_scan *json;
    struct json_cursor cursor;
    struct span first_key;
    struct json_cursor children; /* just inside their array, if the row has any */
    bool is_late;                /* the fault is that the key in `name` came too late */

    bool learns;
    uint32_t step;
    const char *text; /* where the shape's next text begins */
};

void json_scan_free(void *state)
{
    struct json_scan *json = state;
    json_shapes_free(&json->shapes);
    buffer_free(&json->name);
    free(json);
}

static void shape_extend(struct row_parse *parse, const char *end, int slot)
{
    if (parse->learns)
        parse->step = json_shapes_extend(&parse->json->shapes, parse->step,
                                         span_between(parse->text, end), slot);
    parse->text = parse->cursor.at;
}

static struct span value_of(struct row_scan *scan, struct span written)
{
    if (written.data[0] == '[')
        return json_container_value(scan, written);
    if (written.data[0] != '"')
        return written.data[0] == 'n' ? (struct span){0} : written;
    struct span text = {written.data + 1, written.length - 2};
    return memchr(text.data, '\\', text.length) ? json_string_decode(scan, text) : text;
}

/* In a document, as lsblk and findmnt write one, `children` that begin as their parent are rows. */
static bool children_take(struct row_parse *parse, struct span key, unsigned depth)
{
    const struct json_input *input = parse->scan->input->state;
    if (depth != 1 || !input->in_array || !span_equal(key, span_of("children")))
        return false;
    parse->learns = false;
    struct json_cursor first = parse->cursor;
    if (*first.at != '[')
        return false;
    if (!json_container_enter(&first, ']'))
        return true;
    if (*first.at != '{' || !json_container_enter(&first, '}') || !json_key_take(&first, &key) ||
        !span_equal(key, parse->first_key))
        return false;
    parse->children = (struct json_cursor){.at = parse->cursor.at + 1, .line = parse->cursor.line};
    return true;
}

static bool object_parse(struct row_parse *parse, unsigned depth);

/* An object's members are columns. The object itself is one only if it is wanted, as its text. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static bool nested_parse(struct row_parse *parse, int slot, unsigned depth)
{
    struct keys *keys = &parse->scan->input->keys;
    const char *start = parse->cursor.at;
    bool is_value = slot >= 0 && !keys->open;
    if (slot >= 0 && keys->open)
        keys_at(keys, (size_t)slot)->has_members = true;
    parse->learns &= !is_value && depth < JSON_DEPTH_MAX - SHAPE_ARRAY_DEPTH_MAX;
    buffer_put_u8(&parse->json->name, '.');
    if (!object_parse(parse, depth))
        return false;
    if (is_value)
        parse->scan->values[slot] =
            json_container_value(parse->scan, span_between(start, parse->cursor.at));
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static bool member_parse(struct row_parse *parse, struct span key, unsigned depth)
{
    struct json_cursor *cursor = &parse->cursor;
    struct buffer *name = &parse->json->name;
    char first = json_peek(cursor);
    if (children_take(parse, key, depth))
        return json_value_skip(cursor, depth);
    if (name->length + key.length > KEY_BYTES_MAX)
        return json_fail(cursor, "a key is longer than the limit of 4096 bytes");
    char *end = json_unescape(key, buffer_reserve(name, key.length));
    name->length = (size_t)(end - name->data);
    int slot = keys_slot(&parse->scan->input->keys, buffer_span(name));
    if (first == '{')
        return nested_parse(parse, slot, depth);
    const char *start = cursor->at;
    if (!json_value_skip(cursor, depth))
        return false;
    if (slot >= 0)
        parse->scan->values[slot] = value_of(parse->scan, span_between(start, cursor->at));
    parse->is_late = slot == SLOT_LATE && first != 'n';
    parse->learns &= slot != SLOT_LATE;
    shape_extend(parse, start, slot);
    return !parse->is_late;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static bool object_parse(struct row_parse *parse, unsigned depth)
{
    struct json_cursor *cursor = &parse->cursor;
    size_t prefix = parse->json->name.length;
    if (depth >= JSON_DEPTH_MAX)
        return json_fail(cursor, JSON_TOO_DEEP);
    for (bool more = json_container_enter(cursor, '}'); more;) {
        struct span key;
        parse->json->name.length = prefix;
        if (!json_key_take(cursor, &key))
            return false;
        if (!parse->first_key.data)
            parse->first_key = key;
        if (!member_parse(parse, key, depth + 1) || !json_separator_take(cursor, '}', &more))
            return false;
    }
    return true;
}

static void scan_move(struct row_scan *scan, struct json_cursor to)
{
    scan->at = to.at;
    scan->line = to.line;
}

static int row_parse(struct row_scan *scan, struct json_scan *json, struct error *error)
{
    struct row_parse parse = {.scan = scan,
                              .json = json,
                              .cursor = {.at = scan->at, .line = scan->line},
                              .learns = true,
                              .step = json_shapes_begin(&json->shapes),
                              .text = scan->at};
    scan->spare = scan->spare_start;
    json->name.length = 0;
    if (*scan->at != '{')
        parse.cursor.fault = "a row, which is an object in { }, is expected";
    if (parse.cursor.fault || !object_parse(&parse, 0)) {
        scan->line = parse.cursor.at < scan->end ? parse.cursor.line : scan->line;
        return parse.is_late ? keys_refuse_late(buffer_span(&json->name), error)
                             : json_error(&parse.cursor, scan->end, error);
    }
    shape_extend(&parse, parse.cursor.at, SLOT_NONE_FOLLOWS);
    scan->written = span_between(scan->at, parse.cursor.at);
    if (parse.children.at)
        json->parents[json->parent_count++] = parse.cursor;
    scan_move(scan, parse.children.at ? parse.children : parse.cursor);
    return 1;
}

/* Moves to the next row, and returns false if there is none. */
static bool row_seek(struct row_scan *scan, struct json_scan *json)
{
    struct json_cursor cursor = {.at = scan->at, .line = scan->line};
    while (json_gap_skip(&cursor) == ']' && json->parent_count)
        cursor = json->parents[--json->parent_count];
    cursor.at = MIN(cursor.at, scan->end);
    scan_move(scan, cursor);
    return scan->at < scan->end;
}

int json_parse(struct row_scan *scan, struct error *error)
{
    if (!scan->state)
        scan->state = memory_new(1, sizeof(struct json_scan));
    struct json_scan *json = scan->state;
    if (scan->at[0] == '\n' && scan->at[1] == '{' && scan->at + 1 < scan->end) {
        scan->at++;
        scan->line++;
    } else if (!row_seek(scan, json)) {
        return 0;
    }
    const char *start = scan->at;
    scan->written_line = scan->line;
    if (!json_shapes_read(&json->shapes, scan))
        return row_parse(scan, json, error);
    scan->written = span_between(start, scan->at);
    return 1;
}
