/* Differences between texts, by Myers's greedy search for the fewest changed lines. */
#include "reduce/diff.h"

/* Texts that need more changes get one hunk for all between their common beginning and end. */
enum { CHANGES_MAX = 1000 };

struct text {
    struct span *lines; /* each with its line end */
    bool *is_changed;
    long count;
};

static struct text text_split(struct span whole)
{
    struct text text = {0};
    size_t capacity = 0;
    text.lines = memory_grow(NULL, &capacity, 1, sizeof *text.lines);
    while (whole.length) {
        const char *end = memchr(whole.data, '\n', whole.length);
        size_t length = end ? (size_t)(end - whole.data) + 1 : whole.length;
        text.lines = memory_grow(text.lines, &capacity, (size_t)text.count + 1, sizeof *text.lines);
        text.lines[text.count++] = (struct span){whole.data, length};
        whole = (struct span){whole.data + length, whole.length - length};
    }
    text.is_changed = memory_new((size_t)text.count, sizeof *text.is_changed);
    return text;
}

/* Round d of the search holds, for the diagonals -d, -d + 2 ... d, how far into `old` each got. */
static long *reach_at(long *reaches, long round, long diagonal)
{
    return &reaches[round * (round + 1) / 2 + (diagonal + round) / 2];
}

static bool comes_by_insertion(long *reaches, long round, long diagonal)
{
    return diagonal == -round ||
           (diagonal != round && *reach_at(reaches, round - 1, diagonal - 1) <
                                     *reach_at(reaches, round - 1, diagonal + 1));
}

static void path_mark(long *reaches, long round, long diagonal, struct text *old, struct text *new)
{
    for (; round > 0; round--) {
        bool inserts = comes_by_insertion(reaches, round, diagonal);
        diagonal += inserts ? 1 : -1;
        long x = *reach_at(reaches, round - 1, diagonal);
        if (inserts)
            new->is_changed[x - diagonal] = true;
        else
            old->is_changed[x] = true;
    }
}

static bool round_search(long *reaches, long round, struct text *old, struct text *new)
{
    for (long diagonal = -round; diagonal <= round; diagonal += 2) {
        long x = 0;
        if (round > 0)
            x = comes_by_insertion(reaches, round, diagonal)
                    ? *reach_at(reaches, round - 1, diagonal + 1)
                    : *reach_at(reaches, round - 1, diagonal - 1) + 1;
        while (x < old->count &&
               x - diagonal < new->count &&span_equal(old->lines[x], new->lines[x - diagonal]))
            x++;
        *reach_at(reaches, round, diagonal) = x;
        if (x == old->count && x - diagonal == new->count) {
            path_mark(reaches, round, diagonal, old, new);
            return true;
        }
    }
    return false;
}

static void middle_mark(struct text *old, struct text *new)
{
    long first = 0, old_end = old->count, new_end = new->count;
    while (first < MIN(old_end, new_end) && span_equal(old->lines[first], new->lines[first]))
        first++;
    for (; first < MIN(old_end, new_end) &&
           span_equal(old->lines[old_end - 1], new->lines[new_end - 1]);
         old_end--)
        new_end--;
    for (long i = first; i < old_end; i++)
        old->is_changed[i] = true;
    for (long i = first; i < new_end; i++)
        new->is_changed[i] = true;
}

static void changes_mark(struct text *old, struct text *new)
{
    long *reaches = NULL;
    size_t capacity = 0;
    bool found = false;
    for (long round = 0; round <= CHANGES_MAX && !found; round++) {
        reaches = memory_grow(reaches, &capacity, (size_t)((round + 1) * (round + 2) / 2),
                              sizeof *reaches);
        found = round_search(reaches, round, old, new);
    }
    free(reaches);
    if (!found)
        middle_mark(old, new);
}

static long changed_run(const struct text *text, long first)
{
    long end = first;
    while (end < text->count && text->is_changed[end])
        end++;
    return end - first;
}

static void range_put(char sign, long first, long count, struct buffer *out)
{
    buffer_printf(out, " %c%ld", sign, first + (count > 0));
    if (count != 1)
        buffer_printf(out, ",%ld", count);
}

static void lines_put(char sign, const struct text *text, long first, long count,
                      struct buffer *out)
{
    for (long i = first; i < first + count; i++) {
        struct span line = text->lines[i];
        buffer_put_u8(out, (uint8_t)sign);
        buffer_put(out, line.data, line.length);
        if (line.data[line.length - 1] != '\n')
            buffer_put_text(out, "\n\\ No newline at end of file\n");
    }
}

void diff_put(struct span old_bytes, struct span new_bytes, struct buffer *out)
{
    struct text old = text_split(old_bytes), new = text_split(new_bytes);
    changes_mark(&old, &new);
    for (long x = 0, y = 0; x < old.count || y < new.count; x++, y++) {
        long removed = changed_run(&old, x), added = changed_run(&new, y);
        if (removed + added == 0)
            continue;
        buffer_put_text(out, "@@");
        range_put('-', x, removed, out);
        range_put('+', y, added, out);
        buffer_put_text(out, " @@\n");
        lines_put('-', &old, x, removed, out);
        lines_put('+', &new, y, added, out);
        x += removed;
        y += added;
    }
    free(old.lines);
    free(old.is_changed);
    free(new.lines);
    free(new.is_changed);
}
