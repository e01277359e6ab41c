/* Host lists as people write them: names and bracketed ranges. */
#include <ctype.h>

#include "topo/host_run.h"
#include "topo/text_file.h"

enum { QUOTED_MAX = 80 };

struct range {
    uint64_t first, last, step;
    unsigned width;
};

/* A pair of brackets and the text before it; `range` and `value` are its current number. */
struct group {
    struct span before;
    size_t first_range, end_range, range;
    uint64_t value;
};

/* One item of a list, such as r[1-2]n[1,3]-ib. */
struct pattern {
    struct group groups[HOST_LENGTH_MAX];
    size_t group_count;
    struct span after;
    struct range *ranges;
    size_t range_count, range_capacity;
    uint64_t name_count;
    struct buffer name;
};

static int name_check(struct span name, struct error *error)
{
    if (name.length > HOST_LENGTH_MAX)
        return error_usage(error, "a host name has at most %d characters", HOST_LENGTH_MAX);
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
    return error_prefix(error, "%.*s%s", (int)MIN(text.length, QUOTED_MAX), text.data,
                        text.length > QUOTED_MAX ? "..." : "");
}

int hostlist_check_name(struct span name, struct error *error)
{
    return name_check(name, error) < 0 ? error_quote(error, name) : 0;
}

/* Returns the number of digits. */
static int number_read(struct cursor *text, uint64_t *value, struct error *error)
{
    text_skip(text, " \t");
    unsigned digits = host_number_read((struct span){text->at, text->left}, 0, value);
    cursor_take(text, digits);
    if (!digits)
        return error_usage(error, "brackets hold numbers and ranges, as in n[1-4,7]");
    if (text->left && host_is_digit(*text->at))
        return error_usage(error, "a number has at most %d digits", HOST_DIGITS_MAX);
    text_skip(text, " \t");
    return (int)digits;
}

static int range_read(struct cursor *text, struct range *range, struct error *error)
{
    int width = number_read(text, &range->first, error);
    if (width < 0)
        return -1;
    *range = (struct range){range->first, range->first, 1, (unsigned)width};
    if (!text_accept(text, "-"))
        return 0;
    text_skip(text, " \t");
    bool padded = text_begins(text, "0");
    int last_width = number_read(text, &range->last, error);
    if (last_width < 0 || (text_accept(text, "/") && number_read(text, &range->step, error) < 0))
        return -1;
    if (range->last < range->first)
        return error_usage(error, "the range runs backwards");
    if (last_width < width || (padded && last_width > width))
        return error_usage(error, "the ends of the range are padded to different widths");
    return range->step ? 0 : error_usage(error, "the step is 0");
}

static int too_many(struct error *error)
{
    return error_usage(error, "more than the limit of %d hosts", HOSTS_MAX);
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
        if (count > HOSTS_MAX / pattern->name_count)
            return too_many(error);
    } while (text_accept(text, ","));
    if (!text_accept(text, "]"))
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
    for (const char *bracket; text.left && (bracket = memchr(text.at, '[', text.left));) {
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

/* Moves to the next name; the last group varies fastest. */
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
    for (size_t i = 0; i < pattern->name_count; i++, pattern_advance(pattern)) {
        struct span name = pattern_name(pattern);
        if (name_check(name, error) < 0)
            return -1;
        if (hostlist_intern(list, name) >= HOSTS_MAX)
            return too_many(error);
    }
    return 0;
}

/* Takes the brackets off an IPv6 address that is written [::1] or user@[::1]. */
static struct span address_unbracket(struct span item, struct buffer *plain)
{
    const char *open = memchr(item.data, '[', item.length), *last = item.data + item.length - 1;
    if (!open || *last != ']' || (open > item.data && open[-1] != '@') ||
        !memchr(open, ':', (size_t)(last - open)) || memchr(open, ']', (size_t)(last - open)))
        return item;
    plain->length = 0;
    buffer_put(plain, item.data, (size_t)(open - item.data));
    buffer_put(plain, open + 1, (size_t)(last - open - 1));
    return buffer_span(plain);
}

int hostlist_add_items(struct hostlist *list, struct span text, struct error *error)
{
    static const char separators[] = ", \t\r\n";
    struct cursor items = cursor_of(text);
    struct buffer plain = {0};
    /* The groups are many, and need no clearing for each line of a file. */
    struct pattern pattern;
    pattern.ranges = NULL;
    pattern.range_capacity = 0;
    pattern.name = (struct buffer){0};
    int status = 0;
    while (text_skip(&items, separators), status == 0 && items.left) {
        struct span item = text_take_item(&items, separators);
        if (pattern_read(&pattern, address_unbracket(item, &plain), error) < 0 ||
            pattern_add(&pattern, list, error) < 0)
            status = error_quote(error, item);
    }
    free(pattern.ranges);
    buffer_free(&pattern.name);
    buffer_free(&plain);
    return status;
}

int hostlist_add(struct hostlist *list, const char *text, struct error *error)
{
    if (!text[strspn(text, ", \t\r\n")])
        return error_usage(error, "the host list is empty");
    return hostlist_add_items(list, span_of(text), error);
}

int hostlist_unite(struct hostlist *list, const struct hostlist *other, struct error *error)
{
    if (hostlist_count(list) == 0) {
        hostlist_append_slice(list, other, 0, hostlist_count(other));
        return 0;
    }
    struct buffer name = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < hostlist_count(other); i++)
        if (hostlist_intern(list, hostlist_get(other, i, &name)) >= HOSTS_MAX)
            status = too_many(error);
    buffer_free(&name);
    return status;
}
