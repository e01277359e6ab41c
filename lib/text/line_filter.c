/* The lines among a table's rows that are not rows. */
#include "text/line_filter.h"

#include <ctype.h>
#include <strings.h>

#include "text/vocabulary.h"

/* Lines are compared with titles and names one by one, so only so many are remembered. */
enum { TITLES_MAX = 4096, NAMES_MAX = 32 };

static void first_bytes_add(struct line_filter *filter, const char *bytes)
{
    for (; *bytes; bytes++)
        filter->first_bytes[(unsigned char)*bytes] = true;
}

_Static_assert(NAMES_MAX + 6 <= LINE_START_WORDS_MAX, "every name and label has a place");

static void start_add(struct line_filter *filter, struct span word)
{
    if (!word.length)
        return;
    char text[8] = {*word.data, filter->dialect.delimiter};
    struct line_start start = {.length = (uint32_t)MIN(word.length, sizeof text)};
    memcpy(text, word.data, start.length);
    memset(&start.mask, 0xff, MAX(start.length, 2));
    start.bytes = (word_load(text) | EACH_BYTE('a' - 'A')) & start.mask;
    struct line_start *known = &filter->starts[line_start_index(start.bytes)];
    if (known->length) {
        start.next = LINE_START_HASHES + filter->displaced_count++;
        filter->starts[start.next] = *known;
    }
    *known = start;
}

void line_filter_start(struct line_filter *filter)
{
    for (size_t i = 0; i < COUNT_OF(filter->starts); i++)
        filter->starts[i].bytes = 1; /* which no line has under an empty mask */
    if (filter->dialect.delimiter == TEXT_VERBATIM)
        return;
    first_bytes_add(filter, " \t\r\n#`\"(\xef\x81\x1f");
    first_bytes_add(filter, (char[]){filter->dialect.delimiter, 0});
    first_bytes_add(filter, filter->has_rules ? "-=+|\xe2" : "");
    first_bytes_add(filter, filter->clocked ? "012A" : "");
    if (filter->has_subtotals)
        memset(filter->first_bytes, true, sizeof filter->first_bytes);
    start_add(filter, span_of("total"));
    start_add(filter, span_of("totals"));
    start_add(filter, span_of("grand total"));
    start_add(filter, span_of("sum"));
    start_add(filter, span_of("all"));
}

void line_filter_free(struct line_filter *filter)
{
    buffer_free(&filter->header);
    buffer_free(&filter->titles);
}

static struct span line_trimmed(const char *line, const char *end)
{
    return span_trimmed(line + mark_length(line), line_end(line, end));
}

void line_filter_add_title(struct line_filter *filter, struct span line)
{
    struct span title = line_trimmed(line.data, line.data + line.length);
    if (!title.length || filter->titles.length + title.length > TITLES_MAX)
        return;
    buffer_put(&filter->titles, title.data, title.length);
    buffer_put_u8(&filter->titles, '\n');
    filter->first_bytes[(unsigned char)title.data[0]] = true;
}

void line_filter_set_header(struct line_filter *filter, struct span line)
{
    buffer_put(&filter->header, line.data, line.length);
    buffer_string(&filter->header);
    struct text_split split = text_split_in(filter->dialect, line.data, line.data + line.length);
    struct text_field name;
    for (size_t i = 0; i < NAMES_MAX && text_split_next(&split, &name); i++) {
        start_add(filter, name.text);
        if (i == 0 && name.text.length == 1 && name.text.data[1] != filter->dialect.delimiter)
            start_add(filter, (struct span){name.text.data, 2});
    }
}

bool text_is_comment(const char *line)
{
    if (line[0] != '#')
        return line[0] == '`' && line[1] == '`' && line[2] == '`';
    size_t at = 1;
    while (isupper((unsigned char)line[1]) && (isalpha((unsigned char)line[at]) || line[at] == '-'))
        at++;
    return is_blank(line[1]) || line[1] == '\n' || line[1] == '#' ||
           (at > 1 && line[at] == ':' && line[at + 1] == ' ');
}

bool text_is_rule(const char *line)
{
    size_t run = 0, longest = 0;
    bool has_bar = false;
    for (; *line != '\n'; line++) {
        bool is_drawn = line[0] == '\xe2' && (line[1] == '\x94' || line[1] == '\x95') &&
                        line[2] != '\n' && !delimiter_length(line, TEXT_BOX);
        bool is_dash = is_drawn || *line == '-' || *line == '=';
        if (!is_dash && !(*line && strchr("+|: \t\r,;", *line)))
            return false;
        has_bar |= (*line == '|' || *line == '+') && run;
        run = is_dash || *line == ':' ? run + is_dash : 0;
        longest = MAX(longest, run);
        line += is_drawn ? 2 : 0;
    }
    return longest >= 3 || has_bar;
}

bool text_is_banner(const char *line)
{
    enum { RUN_MIN = 3 };
    if (*line != '-' && *line != '=' && !(is_digit(*line) && line[1] != '\n' && line[2] == ':'))
        return false;
    struct span text = span_trimmed(line, line + strcspn(line, "\n"));
    if (is_digit(*line))
        return memmem(text.data, text.length, "  LINUX RESTART", strlen("  LINUX RESTART"));
    if (strncmp(line, "==> ", 4) == 0) /* head and tail, before each of several files */
        return memcmp(text.data + text.length - 3, "<==", 3) == 0;
    size_t left = strspn(line, "-="), right = 0;
    while (right < text.length && text.data[text.length - 1 - right] == *line)
        right++;
    return left >= RUN_MIN && right >= RUN_MIN && left + right < text.length;
}

/* Splits off the first fields, apart from a time of day or its label, and returns their number. */
static size_t fields_take(struct text_split *split, struct span *fields)
{
    size_t count = 0;
    bool timed = false;
    for (struct text_field field; count < NAMES_MAX && text_split_next(split, &field);) {
        struct span text = field.text;
        bool skipped = !count && split->delimiter == TEXT_BLANKS &&
                       (timed ? text.length == 2 && text.data[1] == 'M'
                              : word_is_clock(text) || span_equal(text, span_of("Average:")));
        timed |= skipped;
        if (!skipped)
            fields[count++] = text;
    }
    return count;
}

static bool names_are_equal(struct span a, struct span b)
{
    return a.length == b.length && strncasecmp(a.data, b.data, a.length) == 0;
}

static bool rests_are_equal(struct text_split *a, struct text_split *b)
{
    struct text_field one, other;
    while (text_split_next(a, &one))
        if (!text_split_next(b, &other) || !names_are_equal(one.text, other.text))
            return false;
    return !text_split_next(b, &other);
}

enum header_likeness header_compare(struct text_dialect dialect, struct span header,
                                    const char *line, const char *end)
{
    struct span names[NAMES_MAX], fields[NAMES_MAX];
    struct text_split above = text_split_in(dialect, header.data, header.data + header.length);
    struct text_split row = text_split_in(dialect, line, end);
    size_t name_count = fields_take(&above, names), count = fields_take(&row, fields);
    size_t equal = 0, shared = 0;
    bool has_number = false;
    for (size_t i = 0; i < count; i++) {
        equal += i < name_count && names_are_equal(fields[i], names[i]);
        has_number |= fields[i].length && is_digit(fields[i].data[fields[i].length - 1]) &&
                      is_digit(*fields[i].data);
    }
    if (equal == name_count && count == name_count && rests_are_equal(&above, &row))
        return HEADER_REPEATED;
    for (size_t n = 0; n < name_count && !has_number; n++) {
        size_t i = 0;
        while (i < count && !names_are_equal(fields[i], names[n]))
            i++;
        shared += i < count && names[n].length;
    }
    bool most = shared * 3 >= 2 * MIN(name_count, count) && shared * 2 >= MAX(name_count, count);
    return shared >= 2 && most ? HEADER_SHARES_NAMES : HEADER_UNLIKE;
}

/* With a delimiter, a line that begins with # is a row if it has the fields of one. */
static bool is_comment(const struct line_filter *filter, const char *line, const char *end)
{
    while (*line == ' ')
        line++;
    if (filter->dialect.delimiter == TEXT_BLANKS || filter->column_count == 1 || *line != '#')
        return text_is_comment(line);
    struct text_split split = text_split_in(filter->dialect, line, end);
    size_t count = 0;
    for (struct text_field field; text_split_next(&split, &field);)
        count++;
    return count < filter->column_count || (count > filter->column_count && text_is_comment(line));
}

static bool is_title(const struct line_filter *filter, const char *line, const char *end)
{
    if (!filter->titles.length)
        return false;
    struct span text = line_trimmed(line, end);
    const char *at = filter->titles.data, *last = at + filter->titles.length;
    for (const char *stop; at < last; at = stop + 1) {
        stop = line_end(at, last);
        if (span_equal(text, (struct span){at, (size_t)(stop - at)}))
            return true;
    }
    return false;
}

/* A cheap test that saves splitting most of the rows that begin with a blank or a quote. */
static bool may_begin_with_name(const struct line_filter *filter, const char *line)
{
    line += strspn(line, " ");
    line += filter->dialect.bordered ? delimiter_length(line, filter->dialect.delimiter) : 0;
    line += strspn(line, " ");
    line += *line == '"';
    uint64_t bytes = word_load(line) | EACH_BYTE('a' - 'A');
    const struct line_start *start = &filter->starts[line_start_index(bytes)];
    while ((bytes & start->mask) != start->bytes && start->next)
        start = &filter->starts[start->next];
    return (bytes & start->mask) == start->bytes || filter->clocked || *line == '"' ||
           *line == filter->dialect.delimiter || is_blank(*line) || *line == '#' ||
           (*line != '\n' && line[1] == '"');
}

/* Whether the header is a comment with a label, as #Fields: is, and the line has that label too. */
static bool has_header_label(const struct line_filter *filter, const char *line)
{
    const char *header = filter->header.data;
    size_t length = strcspn(header, " ");
    return *header == '#' && header[length - 1] == ':' && strncmp(header, line, length) == 0;
}

static enum line_role role_by_names(const struct line_filter *filter, const char *line,
                                    const char *end)
{
    struct span header = buffer_span(&filter->header);
    enum header_likeness likeness =
        header.length ? header_compare(filter->dialect, header, line, end) : HEADER_UNLIKE;
    bool moved = likeness == HEADER_REPEATED && filter->spacing_fixed &&
                 strncmp(header.data, line, header.length) != 0;
    if (likeness == HEADER_REPEATED && !moved)
        return LINE_DROPPED;
    if (likeness != HEADER_UNLIKE || (header.length && has_header_label(filter, line)))
        return LINE_OTHER_HEADER;
    struct text_split split = text_split_in(filter->dialect, line, end);
    struct text_field first;
    if (!text_split_next(&split, &first))
        return LINE_ROW;
    if (filter->clocked && word_is_average(first.text))
        return LINE_DROPPED;
    return word_is_total(first.text) || text_hints_at_total(first.text) ? LINE_MAYBE_TOTAL
                                                                        : LINE_ROW;
}

enum line_role line_filter_judge(const struct line_filter *filter, const char *line,
                                 const char *end)
{
    line += mark_length(line);
    const char *at = line;
    size_t delimiters = 0;
    for (; is_blank(*at) || *at == filter->dialect.delimiter; at++)
        delimiters += *at == filter->dialect.delimiter && *at != TEXT_BLANKS && *at != TEXT_BOX;
    if (*at == '\n')
        return delimiters && delimiters + 1 == filter->column_count ? LINE_ALL_MISSING
                                                                    : LINE_DROPPED;
    enum line_role role =
        may_begin_with_name(filter, line) ? role_by_names(filter, line, end) : LINE_ROW;
    if (role == LINE_OTHER_HEADER && (*at != '#' || has_header_label(filter, line)))
        return role;
    bool is_dropped =
        is_comment(filter, line, end) || is_title(filter, line, end) ||
        (filter->has_rules && (text_is_rule(line) || text_is_banner(line))) ||
        (*at == '(' && filter->header.length && line_is_row_count(line_trimmed(at, end)));
    bool may_lack_label = at > line;
    if (role == LINE_ROW && (filter->has_subtotals || (may_lack_label && filter->has_labels)))
        role = LINE_MAYBE_TOTAL;
    return is_dropped ? LINE_DROPPED : role;
}
