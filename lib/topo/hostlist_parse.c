/* Host lists as people write them: names, bracketed ranges, and files of both. */
#include <ctype.h>

#include "topo/host_run.h"
#include "topo/text_file.h"

enum { QUOTED_MOST = 80 };

struct range {
    uint64_t first, last, step;
    unsigned width;
};

/* A pair of brackets and the text before it; `range` and `value` say where counting has got to. */
struct group {
    struct span before;
    size_t first_range, end_range, range;
    uint64_t value;
};

/* One item of a list, such as r[1-2]n[1,3]-ib. */
struct pattern {
    struct group groups[HOST_NAME_MOST];
    size_t group_count;
    struct span after;
    struct range *ranges;
    size_t range_count, range_capacity;
    uint64_t name_count;
    struct buffer name;
};

static bool byte_in(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static int name_check(struct span name, struct error *error)
{
    if (name.length > HOST_NAME_MOST)
        return error_usage(error, "a host name has at most %d characters", HOST_NAME_MOST);
    bool starting = true;
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (byte <= ' ' || byte > '~')
            return error_usage(error, "a host name cannot hold the byte 0x%02x", byte);
        if (!isalnum(byte) && !strchr("_:.-@%+", byte))
            return error_usage(error, "a host name cannot hold '%c'", byte);
        if (starting && strchr(".-@%+", byte))
            return error_usage(error, "a host name cannot start with '%c'", byte);
        if (starting && byte == ':' && (i + 1 == name.length || name.data[i + 1] != ':'))
            return error_usage(error, "a host name cannot start with a single ':'");
        starting = byte == '@';
    }
    return starting ? error_usage(error, "the host name is missing") : 0;
}

static int error_quote(struct error *error, struct span text)
{
    return error_prefix(error, "%.*s%s", (int)MIN(text.length, QUOTED_MOST), text.data,
                        text.length > QUOTED_MOST ? "..." : "");
}

int hostlist_check_name(struct span name, struct error *error)
{
    return name_check(name, error) < 0 ? error_quote(error, name) : 0;
}

static void blanks_skip(struct cursor *text)
{
    while (text->left && byte_in(*text->at, " \t"))
        cursor_u8(text);
}

static bool byte_accept(struct cursor *text, char byte)
{
    return text->left && *text->at == byte && cursor_u8(text);
}

/* Returns the number of digits. */
static int number_read(struct cursor *text, uint64_t *value, struct error *error)
{
    blanks_skip(text);
    unsigned digits = host_number_read((struct span){text->at, text->left}, 0, value);
    cursor_take(text, digits);
    if (!digits)
        return error_usage(error, "brackets hold numbers and ranges, as in n[1-4,7]");
    if (text->left && host_is_digit(*text->at))
        return error_usage(error, "a number has at most %d digits", HOST_DIGITS_MOST);
    blanks_skip(text);
    return (int)digits;
}

static int range_read(struct cursor *text, struct range *range, struct error *error)
{
    int width = number_read(text, &range->first, error);
    if (width < 0)
        return -1;
    *range = (struct range){range->first, range->first, 1, (unsigned)width};
    if (!byte_accept(text, '-'))
        return 0;
    blanks_skip(text);
    bool padded = text->left && *text->at == '0';
    int last_width = number_read(text, &range->last, error);
    if (last_width < 0 || (byte_accept(text, '/') && number_read(text, &range->step, error) < 0))
        return -1;
    if (range->last < range->first)
        return error_usage(error, "the range runs backwards");
    if (last_width < width || (padded && last_width > width))
        return error_usage(error, "the ends of the range are padded to different widths");
    return range->step ? 0 : error_usage(error, "the step is 0");
}

static int too_many(struct error *error)
{
    return error_usage(error, "more than the limit of %d hosts", HOSTS_MOST);
}

/* Reads from after an opening bracket to after its closing one. */
static int group_read(struct pattern *pattern, struct span before, struct cursor *text,
                      struct error *error)
{
    if (pattern->group_count == COUNT_OF(pattern->groups))
        return error_usage(error, "too many brackets");
    size_t first = pattern->range_count;
    uint64_t count = 0;
    do {
        pattern->ranges = memory_grow(pattern->ranges, &pattern->range_capacity,
                                      pattern->range_count + 1, sizeof *pattern->ranges);
        struct range *range = &pattern->ranges[pattern->range_count++];
        if (range_read(text, range, error) < 0)
            return -1;
        count += (range->last - range->first) / range->step + 1;
        if (count > HOSTS_MOST / pattern->name_count)
            return too_many(error);
    } while (byte_accept(text, ','));
    if (!byte_accept(text, ']'))
        return error_usage(error, "expected ',' or ']' after a number or range");
    pattern->name_count *= count;
    pattern->groups[pattern->group_count++] =
        (struct group){before, first, pattern->range_count, first, pattern->ranges[first].first};
    return 0;
}

static int pattern_read(struct pattern *pattern, struct span item, struct error *error)
{
    pattern->group_count = pattern->range_count = 0;
    pattern->name_count = 1;
    struct cursor text = cursor_of(item);
    for (const char *bracket; (bracket = memchr(text.at, '[', text.left));) {
        struct span before = cursor_take(&text, (size_t)(bracket - text.at));
        cursor_u8(&text);
        if (group_read(pattern, before, &text, error) < 0)
            return -1;
    }
    pattern->after = cursor_take(&text, text.left);
    return 0;
}

static struct span pattern_name(struct pattern *pattern)
{
    pattern->name.length = 0;
    for (size_t i = 0; i < pattern->group_count; i++) {
        const struct group *group = &pattern->groups[i];
        buffer_put(&pattern->name, group->before.data, group->before.length);
        host_number_put(&pattern->name, group->value, pattern->ranges[group->range].width);
    }
    buffer_put(&pattern->name, pattern->after.data, pattern->after.length);
    return buffer_span(&pattern->name);
}

/* Counts on by one name, the last group fastest. */
static void pattern_advance(struct pattern *pattern)
{
    for (size_t i = pattern->group_count; i-- > 0;) {
        struct group *group = &pattern->groups[i];
        group->value += pattern->ranges[group->range].step;
        if (group->value <= pattern->ranges[group->range].last)
            return;
        bool carry = ++group->range == group->end_range;
        if (carry)
            group->range = group->first_range;
        group->value = pattern->ranges[group->range].first;
        if (!carry)
            return;
    }
}

/* One plain range cannot repeat a name, so an empty list takes it without looking at each. */
static int pattern_add_whole(struct pattern *pattern, struct hostlist *list, struct error *error)
{
    const struct range *range = pattern->ranges;
    pattern->groups[0].value = range->last;
    if (name_check(pattern_name(pattern), error) < 0)
        return -1;
    hostlist_append_run(list, &(struct host_run){pattern->groups[0].before, pattern->after,
                                                 range->width, range->first, pattern->name_count});
    return 0;
}

static int pattern_add(struct pattern *pattern, struct hostlist *list, struct error *error)
{
    if (!hostlist_count(list) && pattern->range_count == 1 && pattern->ranges->step == 1)
        return pattern_add_whole(pattern, list, error);
    for (size_t i = 0, found = 0; i < pattern->name_count; i++, pattern_advance(pattern)) {
        struct span name = pattern_name(pattern);
        if (name_check(name, error) < 0)
            return -1;
        if (hostlist_find(list, name, &found))
            continue;
        if (hostlist_count(list) >= HOSTS_MOST)
            return too_many(error);
        hostlist_append(list, name);
    }
    return 0;
}

/* The next item between commas or white space outside brackets; empty at the end. */
static struct span item_next(struct cursor *text)
{
    static const char separators[] = ", \t\r\n";
    while (text->left && byte_in(*text->at, separators))
        cursor_u8(text);
    size_t length = 0;
    for (bool inside = false; length < text->left; length++) {
        char byte = text->at[length];
        if (!inside && byte_in(byte, separators))
            break;
        inside = byte == '[' || (inside && byte != ']');
    }
    return cursor_take(text, length);
}

static int item_add(struct hostlist *list, struct span item, struct pattern *pattern,
                    struct error *error)
{
    if (pattern_read(pattern, item, error) < 0 || pattern_add(pattern, list, error) < 0)
        return error_quote(error, item);
    return 0;
}

static void pattern_free(struct pattern *pattern)
{
    free(pattern->ranges);
    buffer_free(&pattern->name);
}

int hostlist_add_file(struct hostlist *list, const char *path, struct error *error)
{
    struct buffer contents = {0};
    struct pattern pattern = {0};
    int status = text_file_read(path, &contents, error);
    struct cursor text = cursor_of(buffer_span(&contents));
    for (size_t number = 1; status == 0 && text.left; number++) {
        struct cursor line = cursor_of(text_file_line(&text));
        for (struct span item; status == 0 && (item = item_next(&line)).length;)
            if (item_add(list, item, &pattern, error) < 0)
                status = error_prefix(error, "%s:%zu", text_file_name(path), number);
    }
    pattern_free(&pattern);
    buffer_free(&contents);
    return status;
}

static int item_add_file(struct hostlist *list, struct span item, struct error *error)
{
    char *path = memory_copy(item.data + 1, item.length - 1);
    int status = hostlist_add_file(list, path, error);
    free(path);
    return status;
}

int hostlist_add(struct hostlist *list, const char *text, struct error *error)
{
    struct cursor items = cursor_of(span_of(text));
    struct pattern pattern = {0};
    struct span item = item_next(&items);
    int status = item.length ? 0 : error_usage(error, "the host list is empty");
    for (; status == 0 && item.length; item = item_next(&items))
        status = item.data[0] == '^' ? item_add_file(list, item, error)
                                     : item_add(list, item, &pattern, error);
    pattern_free(&pattern);
    return status;
}
