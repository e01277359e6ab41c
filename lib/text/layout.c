/* What a layout does once it has been chosen. */
#include "text/layout.h"

void text_layout_free(struct text_layout *layout)
{
    for (size_t i = 0; i < layout->column_count; i++)
        free((char *)layout->fields[i].name);
    for (size_t i = 0; i < layout->part_count; i++)
        free(layout->parts[i].grid.columns);
    free(layout->fields);
    free(layout->any_types);
    free(layout->parts);
    line_filter_free(&layout->filter);
    buffer_free(&layout->others.headers);
    column_sums_free(&layout->sums);
    buffer_free(&layout->reading);
    *layout = (struct text_layout){0};
}

const struct grid *text_layout_grid(const struct text_layout *layout, uint64_t line)
{
    size_t low = 0, high = layout->part_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(layout->parts[middle].first_line <= line ? &low : &high) = middle;
    }
    return &layout->parts[low].grid;
}

static bool is_among(const struct text_layout *layout, struct span headers, const char *line,
                     const char *end)
{
    for (const char *at = headers.data, *last = at + headers.length, *next; at < last; at = next) {
        next = line_end(at, last) + 1;
        if (header_compare(layout->dialect, (struct span){at, (size_t)(next - at)}, line, end) ==
            HEADER_REPEATED)
            return true;
    }
    return false;
}

void text_layout_pass_others(struct text_layout *layout, char *text, size_t length,
                             uint64_t first_line)
{
    struct other_tables *others = &layout->others;
    for (char *line = text, *end = text + length, *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', (size_t)(end - line));
        if (first_line++ < layout->next_line)
            continue;
        if (!span_trimmed(line, stop).length)
            others->within |= others->gaps_end_tables;
        else if (is_among(layout, buffer_span(&layout->filter.header), line, stop + 1))
            others->within = false;
        else if (is_among(layout, buffer_span(&others->headers), line, stop + 1))
            others->within = true;
        if (others->within)
            memset(line, ' ', (size_t)(stop - line));
    }
}
