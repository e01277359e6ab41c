/* Host lists as runs of numbered names: storing, finding and encoding them. */
#include "base/map.h"
#include "topo/host_run.h"

/* A host_run whose prefix and suffix lie one after the other in the list's text. */
struct stored_run {
    size_t text_at, prefix_length, suffix_length;
    size_t start; /* the index of its first name */
    uint64_t first;
    unsigned width;
};

struct hostlist {
    struct stored_run *runs;
    size_t run_count, run_capacity, count;
    struct buffer text, scratch;
    struct map index; /* of the first `indexed` names: see index_entry */
    size_t indexed;
};

void host_number_put(struct buffer *out, uint64_t value, unsigned width)
{
    char digits[20];
    size_t at = sizeof digits;
    for (; value || sizeof digits - at < width; value /= 10)
        digits[--at] = (char)('0' + value % 10);
    buffer_put(out, digits + at, sizeof digits - at);
}

unsigned host_number_read(struct span text, size_t at, uint64_t *value)
{
    unsigned digits = 0;
    *value = 0;
    for (; at < text.length && digits < HOST_DIGITS_MAX && host_is_digit(text.data[at]); digits++)
        *value = *value * 10 + (uint64_t)(text.data[at++] - '0');
    return digits;
}

void host_run_name(const struct host_run *run, size_t index, struct buffer *out)
{
    buffer_put(out, run->prefix.data, run->prefix.length);
    if (run->width)
        host_number_put(out, run->first + index, run->width);
    buffer_put(out, run->suffix.data, run->suffix.length);
}

struct hostlist *hostlist_new(void)
{
    struct hostlist *list = memory_new(1, sizeof *list);
    list->index.value_size = 10 * sizeof(uint32_t);
    buffer_string(&list->text);
    return list;
}

void hostlist_free(struct hostlist *list)
{
    if (!list)
        return;
    free(list->runs);
    map_free(&list->index);
    buffer_free(&list->text);
    buffer_free(&list->scratch);
    free(list);
}

size_t hostlist_count(const struct hostlist *list)
{
    return list->count;
}

size_t hostlist_run_count(const struct hostlist *list)
{
    return list->run_count;
}

struct host_run hostlist_run(const struct hostlist *list, size_t index)
{
    const struct stored_run *run = &list->runs[index];
    const char *text = list->text.data + run->text_at;
    size_t end = index + 1 < list->run_count ? run[1].start : list->count;
    return (struct host_run){{text, run->prefix_length},
                             {text + run->prefix_length, run->suffix_length},
                             run->width,
                             run->first,
                             end - run->start};
}

static size_t run_holding(const struct hostlist *list, size_t index)
{
    size_t low = 0, high = list->run_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (list->runs[middle].start <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void hostlist_name(const struct hostlist *list, size_t index, struct buffer *out)
{
    if (index >= list->count)
        return;
    size_t at = run_holding(list, index);
    struct host_run run = hostlist_run(list, at);
    host_run_name(&run, index - list->runs[at].start, out);
}

struct span hostlist_get(const struct hostlist *list, size_t index, struct buffer *out)
{
    out->length = 0;
    hostlist_name(list, index, out);
    return (struct span){buffer_string(out), out->length};
}

static bool run_continues(const struct hostlist *list, const struct host_run *run)
{
    if (!list->run_count || !run->width)
        return false;
    struct host_run last = hostlist_run(list, list->run_count - 1);
    return last.width == run->width && last.first + last.count == run->first &&
           span_equal(last.prefix, run->prefix) && span_equal(last.suffix, run->suffix);
}

void hostlist_append_run(struct hostlist *list, const struct host_run *run)
{
    if (!run_continues(list, run)) {
        list->runs =
            memory_grow(list->runs, &list->run_capacity, list->run_count + 1, sizeof *list->runs);
        list->runs[list->run_count++] = (struct stored_run){.text_at = list->text.length,
                                                            .prefix_length = run->prefix.length,
                                                            .suffix_length = run->suffix.length,
                                                            .start = list->count,
                                                            .first = run->first,
                                                            .width = run->width};
        buffer_put(&list->text, run->prefix.data, run->prefix.length);
        buffer_put(&list->text, run->suffix.data, run->suffix.length);
    }
    list->count += run->count;
}

/* Makes a plain name a run of one, whose number is where it first differs from `next`. */
static struct host_run run_towards(struct span name, struct span next)
{
    size_t at = 0;
    while (at < MIN(name.length, next.length) && name.data[at] == next.data[at])
        at++;
    while (at > 0 && host_is_digit(name.data[at - 1]))
        at--;
    struct host_run run = {.prefix = {name.data, at}, .count = 1};
    run.width = host_number_read(name, at, &run.first);
    run.suffix = (struct span){name.data + at + run.width, name.length - at - run.width};
    return run;
}

/* Lengthens the last run if `name` is the name that would come next in it. */
static bool last_run_extend(struct hostlist *list, struct span name)
{
    struct stored_run *last = &list->runs[list->run_count - 1];
    struct host_run run = hostlist_run(list, list->run_count - 1);
    if (!last->width)
        run = run_towards(run.prefix, name);
    if (!run.width || run.first + run.count > HOST_NUMBER_MAX || name.length > HOST_LENGTH_MAX)
        return false;
    list->scratch.length = 0;
    host_run_name(&run, run.count, &list->scratch);
    if (!span_equal(buffer_span(&list->scratch), name))
        return false;
    if (!last->width) {
        memmove(list->text.data + last->text_at + run.prefix.length, run.suffix.data,
                run.suffix.length);
        list->text.length -= run.width;
        last->prefix_length = run.prefix.length;
        last->suffix_length = run.suffix.length;
        last->first = run.first;
        last->width = run.width;
    }
    list->count++;
    return true;
}

void hostlist_append(struct hostlist *list, struct span name)
{
    if (!list->run_count || !last_run_extend(list, name))
        hostlist_append_run(list, &(struct host_run){.prefix = name, .count = 1});
}

void hostlist_append_slice(struct hostlist *list, const struct hostlist *from, size_t first,
                           size_t count)
{
    count = first < from->count ? MIN(count, from->count - first) : 0;
    for (size_t at = run_holding(from, first); count > 0; at++) {
        struct host_run run = hostlist_run(from, at);
        size_t skipped = first - from->runs[at].start;
        run.first += skipped;
        run.count = MIN(run.count - skipped, count);
        hostlist_append_run(list, &run);
        first += run.count;
        count -= run.count;
    }
}

/*
 * Finds where the index keeps a name's first position plus one; the name is in `scratch`. Names
 * that differ only in their last digit share a key, which keeps the index of numbered hosts small.
 */
static uint32_t *index_entry(struct hostlist *list, bool adds)
{
    size_t end = list->scratch.length, digit = 0;
    while (end > 0 && !host_is_digit(list->scratch.data[end - 1]))
        end--;
    if (end > 0) {
        digit = (size_t)(list->scratch.data[end - 1] - '0');
        list->scratch.data[end - 1] = '0';
    }
    struct span key = buffer_span(&list->scratch);
    uint32_t number = adds ? map_add(&list->index, key) : map_find(&list->index, key);
    return number == MAP_ABSENT ? NULL : (uint32_t *)map_value(&list->index, number) + digit;
}

bool hostlist_find(struct hostlist *list, struct span name, size_t *index)
{
    for (; list->indexed < list->count; list->indexed++) {
        hostlist_get(list, list->indexed, &list->scratch);
        uint32_t *entry = index_entry(list, true);
        if (!*entry)
            *entry = (uint32_t)list->indexed + 1;
    }
    list->scratch.length = 0;
    buffer_put(&list->scratch, name.data, name.length);
    const uint32_t *entry = index_entry(list, false);
    if (!entry || !*entry)
        return false;
    *index = *entry - 1;
    return true;
}

size_t hostlist_intern(struct hostlist *list, struct span name)
{
    size_t index = list->count;
    if (!hostlist_find(list, name, &index))
        hostlist_append(list, name);
    return index;
}

static struct span name_without_user(struct span name)
{
    const char *at = name.length ? memrchr(name.data, '@', name.length) : NULL;
    return at ? (struct span){at + 1, name.length - (size_t)(at + 1 - name.data)} : name;
}

void hostlist_match(const struct hostlist *list, const struct hostlist *names,
                    struct rank_set *indexes)
{
    struct hostlist *wanted = hostlist_new();
    hostlist_append_slice(wanted, names, 0, names->count);
    struct buffer name = {0};
    for (size_t i = 0, found = 0; wanted->count && i < list->count; i++) {
        struct span whole = hostlist_get(list, i, &name), host = name_without_user(whole);
        if (hostlist_find(wanted, whole, &found) ||
            (host.length < whole.length && hostlist_find(wanted, host, &found)))
            rank_set_add(indexes, (uint32_t)i, (uint32_t)i + 1);
    }
    buffer_free(&name);
    hostlist_free(wanted);
}

void hostlist_remove(struct hostlist *list, const struct hostlist *names)
{
    struct rank_set removed = {0};
    hostlist_match(list, names, &removed);
    struct hostlist *other = hostlist_new();
    for (size_t i = 0, first = 0; i <= removed.count; i++) {
        size_t end = i < removed.count ? removed.runs[i].first : list->count;
        hostlist_append_slice(other, list, first, end - first);
        if (i < removed.count)
            first = removed.runs[i].end;
    }
    struct hostlist kept = *other;
    *other = *list;
    *list = kept;
    hostlist_free(other);
    rank_set_free(&removed);
}

void hostlist_encode(const struct hostlist *list, struct buffer *out)
{
    buffer_put_varint(out, list->run_count);
    for (size_t i = 0; i < list->run_count; i++) {
        struct host_run run = hostlist_run(list, i);
        buffer_put_span(out, run.prefix);
        buffer_put_varint(out, run.width);
        if (run.width) {
            buffer_put_span(out, run.suffix);
            buffer_put_varint(out, run.first);
            buffer_put_varint(out, run.count);
        }
    }
}

static bool run_decode(struct host_run *run, struct cursor *cursor)
{
    *run = (struct host_run){.prefix = cursor_span(cursor), .suffix = span_of(""), .count = 1};
    run->width = (unsigned)cursor_bounded(cursor, HOST_DIGITS_MAX);
    if (run->width) {
        run->suffix = cursor_span(cursor);
        run->first = cursor_bounded(cursor, HOST_NUMBER_MAX);
        run->count = cursor_bounded(cursor, HOST_NUMBER_MAX + 1 - run->first);
        if (run->prefix.length + run->suffix.length > HOST_LENGTH_MAX)
            return false;
    }
    return !cursor->failed && run->count > 0 && !memchr(run->prefix.data, 0, run->prefix.length) &&
           !memchr(run->suffix.data, 0, run->suffix.length);
}

void hostlist_decode(struct hostlist *list, struct cursor *cursor)
{
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--) {
        struct host_run run;
        if (run_decode(&run, cursor) && list->count + run.count <= HOSTS_MAX)
            hostlist_append_run(list, &run);
        else
            cursor_fail(cursor);
    }
}
